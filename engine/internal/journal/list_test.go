package journal

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func testFilters(t *testing.T, open func() *Journal) {
	j := open()
	add := func(input string, status Status, output string) string {
		owner, _, err := j.Create(t.Context(), Request{Kind: KindDirect, Agent: "scribe", Input: input})
		check(t, err)
		defer owner.Release()
		check(t, owner.Stop(t.Context(), status, "", output))
		return owner.ID
	}
	first := add("Fähre <b> 100%", Completed, "It sails at noon.")
	second := add("Which ferry?", Failed, "no answer")
	third := add("FÄHRE again", Completed, "")
	for _, c := range []struct {
		filter Filter
		want   []string
	}{
		{Filter{Text: "fähre"}, []string{third, first}},
		{Filter{Text: "fähre", Limit: 1}, []string{third}},
		{Filter{Text: "fähre", OlderThan: third}, []string{first}},
		{Filter{Text: "fähre", DownTo: second}, []string{third}},
		{Filter{Text: "NOON <b>"}, []string{first}},
		{Filter{Text: "%"}, []string{first}},
		{Filter{Text: "request"}, nil},
		{Filter{Text: second[:10]}, []string{second}},
		{Filter{Status: Failed}, []string{second}},
		{Filter{Status: Completed, OlderThan: second, Agent: "scribe", Limit: 5}, []string{first}},
	} {
		var got []string
		for _, run := range must(j.List(t.Context(), c.filter)) {
			got = append(got, run.ID)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%+v selects %v, want %v", c.filter, got, c.want)
		}
	}
}

func testBrief(t *testing.T, open func() *Journal) {
	j := open()
	for _, turns := range [][]Event{nil, {turnOf("a", new(0.1)), turnOf("a", new(0.2))}, {turnOf("a", new(0.1)), turnOf("b", nil)}} {
		owner := create(t, j)
		check(t, owner.Append(t.Context(), turns...))
		check(t, owner.Stop(t.Context(), Failed, ReasonMaxTurns, ""))
		owner.Release()
		listed := must(j.List(t.Context(), Filter{Limit: 1}))[0]
		summary := func(brief bool) []any {
			run := must(j.LoadListed(t.Context(), listed, brief))
			return []any{run.Request, run.Status, run.Reason, run.CreatedAt, run.Usage}
		}
		if diff := cmp.Diff(summary(false), summary(true)); diff != "" {
			t.Errorf("(-whole +brief):\n%s", diff)
		}
	}
}
