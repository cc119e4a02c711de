package journal

import (
	"errors"
	"reflect"
	"strings"
	"testing"

	"github.com/agt/agt/engine/model"
)

// followUp adds a run that continues parent, or that begins a conversation if parent is nil.
func followUp(t *testing.T, j *Journal, parent *State, input string, events ...Event) *State {
	created := Event{Request: &Request{Kind: KindDirect, Input: input}}
	if parent != nil {
		created.Request.Parent = parent.ID
		created.Request.Relation = RelationFollowUp
		created.Mark = parent.KeptFrom
	}
	owner, _, err := j.CreateWith(t.Context(), created)
	check(t, err)
	defer owner.Release()
	check(t, owner.Append(t.Context(), events...))
	check(t, owner.Stop(t.Context(), Completed, "", ""))
	state := load(t, j, owner.ID)
	check(t, j.Inherit(t.Context(), state))
	return state
}

func testChain(t *testing.T, open func() *Journal) {
	j := open()
	one := followUp(t, j, nil, "one")
	two := followUp(t, j, one, "two", turn("a"), finished("a"))
	three := followUp(t, j, two, "three", Event{Type: EventSummary, Text: "It began.", Mark: Mark{Run: two.ID}})
	four := followUp(t, open(), three, "four")

	var said []string
	for _, message := range four.Conversation().Messages() {
		said = append(said, string(message.Role)+":"+strings.TrimPrefix(message.Text(), summaryHeading))
	}
	want := "user:It began. user:two assistant: tool: user:three user:four"
	if got := strings.Join(said, " "); got != want || len(four.Earlier()) != 2 {
		t.Errorf("from %d earlier runs, the conversation is %q", len(four.Earlier()), got)
	}
	if all := must(j.Exchanges(t.Context(), must(j.Find(t.Context(), Last)))); len(all) != 4 || all[0].Run.Input != "one" {
		t.Errorf("the whole conversation is %+v", all)
	}

	if all := must(j.Outlines(t.Context(), "")); len(all) != 1 || all[0].First != one.ID || all[0].Newest != four.ID {
		t.Errorf("the outlines are %+v", all)
	}

	if err := j.Delete(t.Context(), three.ID); !errors.Is(err, ErrContinued) {
		t.Errorf("deleting a run that is continued gave %v", err)
	}
	check(t, j.Delete(t.Context(), four.ID))
	check(t, j.Delete(t.Context(), three.ID))
	if _, _, err := j.Create(t.Context(), four.Request); err == nil {
		t.Error("a run continues one that is deleted")
	}
}

func testOffers(t *testing.T, open func() *Journal) {
	j := open()
	tools := []model.Tool{{Name: "read", InputSchema: []byte(`{"type":"object"}`)}}
	var runs []string
	var offer Offer
	for range 2 {
		owner := create(t, j)
		owner.Observe = func(e Event) { offer = e.Offer }
		check(t, owner.AppendOffered(t.Context(), turn(), "Be\x00 brief.", tools))
		owner.Release()
		runs = append(runs, owner.ID)
	}
	check(t, j.Delete(t.Context(), runs[0]))
	system, stored, err := j.Offered(t.Context(), offer)
	if err != nil || system != "Be\x00 brief." || !reflect.DeepEqual(stored, tools) {
		t.Errorf("the offer is %q and %+v (%v)", system, stored, err)
	}
	check(t, j.Delete(t.Context(), runs[1]))
	if _, _, err := j.Offered(t.Context(), offer); err == nil {
		t.Error("a prompt outlived its last run")
	}
}
