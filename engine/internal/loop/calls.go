package loop

import (
	"cmp"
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

// call makes the first pending call. If the list starts with several reads, it makes those together.
// So a read never overtakes a write that the model put before it.
func (l *Loop) call(ctx context.Context, run *journal.State, pending []*journal.Call) error {
	if limit := l.Limits.MaxToolCalls; limit > 0 {
		left := limit - (len(run.Calls) - len(pending))
		if left <= 0 {
			return failed(journal.ReasonMaxToolCalls, "it wants more calls than max_tool_calls = %d", limit)
		}
		pending = pending[:min(left, len(pending))]
	}
	var batch []gate.Request
	children := map[string]string{}
	for i, call := range pending {
		if i > 0 && (!l.concurrent(call) || !l.concurrent(pending[0])) {
			break
		}
		req := gate.Request{Call: model.Call{ID: call.ID, Tool: call.Tool, Arguments: call.Arguments}, Asked: call.Approval, Retry: call.Retry}
		req.Seen = run.Seen()
		if slices.Contains(run.Approved, call.Tool) {
			req.ApprovedBy = "a person, for the rest of the run"
		}
		if call.Child != "" {
			children[call.ID] = call.Child
			req.ApprovedBy = "whatever let it start run " + call.Child
		}
		batch = append(batch, req)
	}
	allowed, err := l.Share.takeCalls(len(batch))
	if err != nil {
		return err
	}

	err = together(batch[:allowed], func(req gate.Request) error {
		ctx, cancel := l.withAsker(ctx, req.ID)
		defer cancel(nil)
		ctx, halted := l.withInvoker(ctx, cancel, req.ID, children[req.ID])
		_, err := l.Gate.Call(ctx, l.Tools, req)
		return cmp.Or(halted(), err)
	})
	if errors.Is(err, gate.ErrParked) {
		return Stop{Status: journal.Waiting, Reason: journal.ReasonApproval}
	}
	return err
}

// together makes the calls at the same time, and returns the first error.
func together(batch []gate.Request, call func(gate.Request) error) error {
	// A new goroutine would have to grow its stack to the journal's depth, at each call.
	if len(batch) == 1 {
		return call(batch[0])
	}
	var calls errgroup.Group
	calls.SetLimit(maxConcurrentCalls)
	for _, req := range batch {
		calls.Go(func() error { return call(req) })
	}
	return calls.Wait()
}

func (l *Loop) concurrent(call *journal.Call) bool {
	t := l.Tools.Find(call.Tool)
	if t == nil || t.Decision.Verdict != policy.Allow {
		return false
	}
	if t.Definition.Traits.Delegates {
		return l.delegatesReading(call.Arguments)
	}
	return t.ReadOnly() && t.Implementation != askImplementation
}
