package engine_test

import (
	"strings"
	"testing"

	"github.com/agt/agt/engine"
	"github.com/agt/agt/engine/enginetest"
	"github.com/agt/agt/engine/model"
)

func TestARefusedRunGivesTheProvidersExplanation(t *testing.T) {
	script := enginetest.Script(enginetest.Say("It is 100% unsafe.").Stopped(model.StopRefusal))
	run := newFixture(t, script, "").start(engine.RunOptions{})
	wantStop(t, run, "failed", "refusal")
	if !strings.HasSuffix(run.Detail, ": It is 100% unsafe.") {
		t.Errorf("got %q", run.Detail)
	}
}
