package run

import (
	"context"
	"time"

	"github.com/agt/agt/engine/internal/journal"
	"github.com/agt/agt/engine/internal/loop"
	"github.com/agt/agt/resources"
)

const (
	cancelPatience = 30 * time.Second
	cancelPoll     = 50 * time.Millisecond
)

// Cancel ends a run for good, and the whole tree that it is in. If another process has the run, Cancel asks it to stop and waits.
func (h *Host) Cancel(ctx context.Context, prefix string) (*journal.Record, error) {
	j, id, err := h.findRoot(ctx, prefix)
	if err != nil {
		return nil, err
	}
	state, _, err := j.Load(ctx, id)
	switch {
	case err != nil:
		return nil, err
	case state.Status.Final():
		return nil, errEnded(state)
	case state.Kind == journal.KindServed && state.Status != journal.Interrupted:
		return nil, resources.CodeBusy.Errorf("run %s records the calls to a running server", id).WithHint("stop the server instead")
	}
	if err := j.RequestCancel(ctx, id); err != nil {
		return nil, err
	}
	deadline := time.Now().Add(cancelPatience)
	for time.Now().Before(deadline) {
		owner, state, err := h.claim(ctx, id)
		if err == nil {
			return endOwned(ctx, owner, state, loop.Cancelled().Text)
		}
		if resources.CodeOf(err) != resources.CodeBusy {
			return nil, err
		}
		time.Sleep(cancelPoll)
	}
	return nil, resources.CodeTimeout.Errorf("the process that has run %s does not respond", id).
		WithHint("the request stands, and the run ends once its process goes on")
}

// endOwned records that a run is cancelled, and why, unless its last owner has ended it.
// The runs below it end first. It releases the owner.
func endOwned(ctx context.Context, owner *journal.Owner, state *journal.State, why string) (*journal.Record, error) {
	defer owner.Release()
	if err := endChildren(ctx, owner.Journal(), &state.Record); err != nil {
		return nil, err
	}
	if state.Status.Final() {
		return &state.Record, nil
	}
	owner.Observe = state.Apply
	return &state.Record, owner.Stop(ctx, journal.Cancelled, journal.ReasonCancelled, why)
}
