package engine_test

import (
	"context"
	"sync/atomic"
	"testing"
	"time"

	"github.com/agt/agt/engine"
)

func TestALeadsClockStopsWhileItsChildWaitsForAPerson(t *testing.T) {
	var writes atomic.Int32
	f := newTeam(t, team{"tester": leadOf("writer"), "writer": callerOf("go.write", "{}")}, countingWrite(&writes))
	const thinking = 200 * time.Millisecond
	run := f.start(engine.RunOptions{CallOptions: engine.CallOptions{Prompt: func(context.Context, engine.Approval) engine.Answer {
		time.Sleep(thinking)
		return engine.AnswerYes
	}}})
	if idle := run.UpdatedAt.Sub(run.CreatedAt) - run.Active; idle < thinking {
		t.Errorf("the person took %v, and the lead's clock stood for only %v", thinking, idle)
	}
}
