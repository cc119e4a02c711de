package run

import (
	"context"

	"github.com/agt/agt/engine/internal/journal"
	"github.com/agt/agt/engine/internal/problem"
	"github.com/agt/agt/resources"
)

// recoverWork does what a killed process had no time for: it commits the run's work to its branch, and
// records what the run has changed. A run that waits may have been killed too; if it was not, there is nothing new to find.
// Only a failure of the journal is an error, so that trouble with git cannot keep a person from cancelling.
func (h *Host) recoverWork(ctx context.Context, owner *journal.Owner, state *journal.State) error {
	// A delegated run's work is its root's, and a served run's is not recorded.
	recordsWork := state.Kind == journal.KindDirect || state.Kind == journal.KindQueued
	mayBeKilled := state.Status == journal.Running || state.Status == journal.Waiting
	if !recordsWork || !mayBeKilled {
		return nil
	}
	if state.Branch != "" && !h.Worktrees.Checkout(state.Branch).LeftOpen() {
		return nil
	}
	_, checkout, err := h.enter(ctx, state)
	if resources.CodeOf(err) == resources.CodeBusy {
		return nil // Another follow-up has the checkout, and will commit all that is in it.
	}
	if err != nil {
		h.Warn("the work of run " + state.ID + " was not committed: " + problem.Explain(err))
		return nil
	}
	if checkout != nil {
		defer checkout.Close(context.WithoutCancel(ctx))
	}
	h.closeCutOffCall(ctx, state)
	h.commitAtStop(ctx, checkout, state)
	return h.recordFiles(ctx, owner, state, journal.EventRecovered)
}

// closeCutOffCall records what was changed by the call during which the run's process died, if there is one.
func (h *Host) closeCutOffCall(ctx context.Context, state *journal.State) {
	if err := h.changesOf(state).Recover(ctx); err != nil {
		h.Warn("undo will not cover the call that was cut off: " + err.Error())
	}
}
