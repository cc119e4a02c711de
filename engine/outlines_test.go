package engine_test

import (
	"testing"

	"github.com/agt/agt/engine"
	"github.com/agt/agt/engine/enginetest"
	"github.com/agt/agt/resources"
)

func TestOutlines(t *testing.T) {
	f := newFixture(t, enginetest.Script(enginetest.Say("one"), enginetest.Say("two")), "")
	named := f.start(engine.RunOptions{Key: "mine"})
	f.follow(named.ID, "left", engine.RunOptions{})
	alone := f.start(engine.RunOptions{})
	fork := f.follow(named.ID, "right", engine.RunOptions{})
	_, err := f.Runs().Start(t.Context(), "tester", "again", engine.RunOptions{Key: "mine"})
	if resources.CodeOf(err) != resources.CodeConflict {
		t.Errorf("using a key twice gave %v", err)
	}

	got, err := f.Runs().Outlines(t.Context(), "tester")
	must(t, err)
	if len(got) != 2 || got[1].Newest != alone.ID {
		t.Fatalf("the outlines are %+v", got)
	}
	if got[0].Key != "mine" || got[0].First != named.ID || got[0].Newest != fork.ID {
		t.Errorf("the forked conversation is %+v", got[0])
	}
}
