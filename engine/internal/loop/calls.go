package loop

import (
	"context"
	"errors"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/agt/agt/engine/internal/gate"
	"github.com/agt/agt/engine/internal/journal"
	"github.com/agt/agt/engine/internal/policy"
	"github.com/agt/agt/engine/model"
)

const maxConcurrentCalls = 8

// call makes the first pending call, or the reads that lead the list together.
// So a read never overtakes a write that the model put before it.
func (l *Loop) call(ctx context.Context, run *journal.Run, pending []*journal.Call) error {
	if limit := l.Limits.MaxToolCalls; limit > 0 {
		left := limit - (len(run.Calls) - len(pending))
		if left <= 0 {
			return failed(journal.ReasonMaxToolCalls, "it wants more calls than max_tool_calls = %d", limit)
		}
		pending = pending[:min(left, len(pending))]
	}
	var batch []gate.Request
	for i, call := range pending {
		if i > 0 && (!l.concurrent(call) || !l.concurrent(pending[0])) {
			break
		}
		req := gate.Request{Call: model.Call{ID: call.ID, Tool: call.Tool, Arguments: call.Arguments}, Asked: call.Approval, Retry: call.Retry}
		if slices.Contains(run.Approved, call.Tool) {
			req.ApprovedBy = "a person, for the rest of the run"
		}
		batch = append(batch, req)
	}

	var calls errgroup.Group
	calls.SetLimit(maxConcurrentCalls)
	for _, req := range batch {
		calls.Go(func() error {
			_, err := l.Gate.Call(ctx, l.Tools, req)
			return err
		})
	}
	err := calls.Wait()
	if errors.Is(err, gate.ErrParked) {
		return Stop{Status: journal.Waiting, Reason: journal.ReasonApproval}
	}
	return err
}

func (l *Loop) concurrent(call *journal.Call) bool {
	t := l.Tools.Find(call.Tool)
	return t != nil && t.ReadOnly() && t.Decision.Verdict == policy.Allow
}
