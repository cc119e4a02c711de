package run

import (
	"context"
	"fmt"
	"slices"

	"github.com/agt/agt/engine/internal/journal"
	"github.com/agt/agt/engine/model"
	"github.com/agt/agt/resources"
)

// Resolve records what became of an uncertain call. The outcome is "done" or
// "retry". callID may be empty where only one call is uncertain. For a call of
// a delegated run, it returns the root.
func (h *Host) Resolve(ctx context.Context, id, callID, outcome string) (*journal.Record, error) {
	if outcome != "done" && outcome != "retry" {
		return nil, resources.CodeUsage.Errorf("unknown outcome %q", outcome).WithHint("use done or retry")
	}
	j, id, err := h.find(ctx, id)
	if err != nil {
		return nil, err
	}
	owner, root, err := h.claimRoot(ctx, id)
	if err != nil {
		return nil, err
	}
	defer owner.Release()
	if root.Status.Final() {
		return nil, errEnded(root)
	}
	defer h.watchForTrouble(ctx, &root.Record)()
	if err := j.LoadChildren(ctx, &root.Record); err != nil {
		return nil, err
	}
	uncertain := uncertainIn(&root.Record)
	call, err := pickUncertain(uncertain, id, root.ID, callID)
	if err != nil {
		return nil, err
	}
	if call.run.ID == root.ID {
		return &root.Record, resolveIn(ctx, owner, root, call.ID, outcome)
	}

	// The root is told first. If this process dies between the two, the next resume finds the call still uncertain.
	if len(uncertain) == 1 {
		if err := owner.Append(ctx, childResolved()); err != nil {
			return nil, err
		}
	}
	childOwner, child, err := h.claim(ctx, call.run.ID)
	if err != nil {
		return nil, err
	}
	defer childOwner.Release()
	if err := resolveIn(ctx, childOwner, child, call.ID, outcome); err != nil {
		return nil, err
	}
	return &root.Record, j.LoadChildren(ctx, &root.Record)
}

// pickUncertain finds the call that a person means. The root's id stands for any run in its tree.
func pickUncertain(uncertain []uncertainCall, run, root, callID string) (uncertainCall, error) {
	matches := slices.DeleteFunc(slices.Clone(uncertain), func(call uncertainCall) bool {
		return run != root && call.run.ID != run || callID != "" && call.ID != callID
	})
	if len(matches) == 1 {
		return matches[0], nil
	}
	hint := "none of its calls is uncertain"
	if len(uncertain) > 0 {
		first := uncertain[0]
		hint = fmt.Sprintf("the uncertain one is %s (%s)", first.ID, first.Tool)
		if first.run.ID != run {
			hint += ", in run " + first.run.ID
		}
	}
	return uncertainCall{}, resources.CodeNotFound.Errorf("run %s has no uncertain call %q", run, callID).WithHint(hint)
}

func resolveIn(ctx context.Context, owner *journal.Owner, state *journal.State, callID, outcome string) error {
	wasLast := len(state.CallsWith(journal.CallUncertain)) == 1
	if err := owner.Append(ctx, resolved(callID, outcome, wasLast)); err != nil {
		return err
	}
	if wasLast && (state.Pin == nil || state.Pin.NotResumable != "") {
		return owner.Stop(ctx, journal.Failed, journal.ReasonNotResumable, "its session is gone, so it cannot go on")
	}
	return nil
}

func resolved(callID, outcome string, wasLast bool) journal.Event {
	event := journal.Event{
		Type:    journal.EventResolved,
		Call:    callID,
		Outcome: journal.CallPending,
		Status:  journal.Waiting,
		Reason:  journal.ReasonUncertain,
	}
	if wasLast {
		event.Reason = journal.ReasonResolved
	}
	if outcome == "done" {
		event.Outcome = journal.CallCompleted
		event.Result = &model.Result{CallID: callID, Text: "The call took effect, as a person has confirmed. Its output was lost."}
	}
	return event
}
