package run

import (
	"context"
	"path/filepath"
	"slices"
	"testing"

	"github.com/agt/agt/engine/internal/journal"
)

func TestPagesOfASearchAreBoundedAndMissNoRun(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	j, err := journal.OpenSQLite(t.Context(), filepath.Join(t.TempDir(), "journal"))
	check(err)
	defer j.Close()
	for _, input := range []string{"tern a", "tern b", "tern c", "gull", "gull", "gull", "gull", "gull", "tern d"} {
		owner, _, err := j.Create(t.Context(), journal.Request{Kind: journal.KindDirect, Agent: "scribe", Input: input})
		check(err)
		check(owner.Stop(t.Context(), journal.Completed, "", ""))
		owner.Release()
	}
	host := &Host{Store: Store{Existing: func(context.Context) (*journal.Journal, error) { return j, nil }}}
	filter := journal.Filter{Text: "tern", Limit: 2}
	pages := [][]string{{"tern d"}, nil, {"tern c", "tern b"}, {"tern a"}}
	for i, want := range pages {
		runs, next, err := host.Page(t.Context(), filter, 3)
		check(err)
		var got []string
		for _, run := range runs {
			got = append(got, run.Input)
		}
		if !slices.Equal(got, want) || (next == "") != (i == len(pages)-1) {
			t.Fatalf("page %d has %q and goes on at %q, want %q", i+1, got, next, want)
		}
		filter.OlderThan = next
	}
}
