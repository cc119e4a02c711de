package engine_test

import (
	"context"
	"errors"
	"testing"

	"github.com/agt/agt/engine"
	"github.com/agt/agt/engine/model"
)

// failingAfter is a model whose every request costs a dollar, and then fails.
func failingAfter(err error) model.Model {
	return modelFunc(func(context.Context, model.Request) (model.Response, error) {
		return model.Response{Usage: model.Usage{InputTokens: 1000}}, err
	})
}

func TestAFailedRequestCountsForCost(t *testing.T) {
	f := newTeam(t, team{"tester": {model: failingAfter(errors.New("a tool call has no name"))}})
	run := f.start(engine.RunOptions{})
	wantStop(t, run, "failed", "model_error")
	if used := f.get(run.ID).Usage; used.InputTokens != 1000 || used.CostUSD == nil || *used.CostUSD != 1 {
		t.Errorf("the run used %+v", used)
	}
}

func TestAnOutageSpendsTheBudgetOfCostButNoTurns(t *testing.T) {
	const limits = "[agent.execution]\nmax_turns = 1\nmax_cost_usd = 2"
	f := newTeam(t, team{"tester": {model: failingAfter(model.ErrUnavailable), extra: limits}})
	run := f.start(engine.RunOptions{})
	if run = f.resume(run.ID); run.Status.Final() {
		t.Fatalf("the run has ended: %s", run.Detail)
	}
	wantStop(t, f.resume(run.ID), "failed", "max_cost_usd")
}
