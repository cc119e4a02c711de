package run

import (
	"context"
	"fmt"
	"slices"

	"github.com/agt/agt/engine/internal/journal"
	"github.com/agt/agt/engine/model"
	"github.com/agt/agt/resources"
)

// A tree of runs is resumed, cancelled and pruned as one, through its root.
// Only the root's owner ever claims a run below it.

// findRoot returns the id of the run that prefix names, or of its root if it was delegated.
func (h *Host) findRoot(ctx context.Context, prefix string) (*journal.Journal, string, error) {
	j, id, err := h.find(ctx, prefix)
	if err != nil {
		return nil, "", err
	}
	root, err := j.RootOf(ctx, id)
	return j, root, err
}

// claimRoot is [Host.claim] for the root of a run's tree.
func (h *Host) claimRoot(ctx context.Context, prefix string) (*journal.Owner, *journal.State, error) {
	_, root, err := h.findRoot(ctx, prefix)
	if err != nil {
		return nil, nil, err
	}
	return h.claim(ctx, root)
}

// endChildren cancels the runs below a run that have not ended, and loads them as they then are.
func endChildren(ctx context.Context, j *journal.Journal, run *journal.Record) error {
	ctx = context.WithoutCancel(ctx)
	if err := j.LoadChildren(ctx, run); err != nil {
		return err
	}
	for _, child := range run.Children {
		if !slices.ContainsFunc(child.Tree(), isOpen) {
			continue
		}
		owner, state, err := j.Claim(ctx, child.ID)
		if err != nil {
			return err
		}
		ended, err := endOwned(ctx, owner, state, "the run that delegated it has ended")
		if err != nil {
			return err
		}
		*child = *ended
	}
	return nil
}

func isOpen(run *journal.Record) bool { return !run.Status.Final() }

// endTree ends a run that is not being advanced. The runs below it end first, since nothing could end them later.
func endTree(ctx context.Context, owner *journal.Owner, run *journal.Record, status journal.Status, reason, text string) error {
	if err := endChildren(ctx, owner.Journal(), run); err != nil {
		return err
	}
	return owner.Stop(ctx, status, reason, text)
}

// uncertainCall is a call that nobody knows the outcome of, with the run that made it.
type uncertainCall struct {
	*journal.Call
	run *journal.Record
}

// uncertainIn lists those of a run whose children are loaded, and of the open runs below it.
func uncertainIn(top *journal.Record) (calls []uncertainCall) {
	for _, run := range top.Tree() {
		if run != top && !isOpen(run) {
			continue
		}
		for _, call := range run.CallsWith(journal.CallUncertain) {
			calls = append(calls, uncertainCall{call, run})
		}
	}
	return calls
}

// askerBelow returns the run below this one whose question this one shows, or nil.
func askerBelow(run *journal.Record) *journal.Record {
	if run.Question == nil {
		return nil
	}
	id := run.Call(run.Question.Call).Child
	for _, child := range run.Children {
		if child.ID != id || child.Question == nil {
			continue
		}
		if child.Call(child.Question.Call).Child == "" {
			return child
		}
		return askerBelow(child)
	}
	return nil
}

// answerBelow gives a message to the run in the tree that has asked for it, and resumes the tree.
func (h *Host) answerBelow(ctx context.Context, root *parent, asker string, spec Spec) (*journal.Record, error) {
	if len(spec.Attachments) > 0 {
		return nil, resources.CodeUsage.Errorf("this message answers a question of run %s, which was delegated and takes only text", asker).
			WithHint("send it without attachments")
	}
	spec.Agent = root.Agent
	request, err := h.Admit(spec.Request)
	if err != nil {
		return nil, err
	}
	// The root stops showing the question first. If this process dies between the two, the question is asked again.
	if err := root.owner.Append(ctx, childResolved()); err != nil {
		return nil, err
	}
	owner, state, err := h.claim(ctx, asker)
	if err != nil {
		return nil, err
	}
	call := state.Question.Call
	err = owner.Append(ctx, journal.Event{
		Type:    journal.EventCallFinished,
		Call:    call,
		Outcome: journal.CallCompleted,
		Result:  &model.Result{CallID: call, Text: request.Input},
		Status:  journal.Waiting,
		Reason:  journal.ReasonResolved,
	})
	owner.Release()
	if err != nil {
		return nil, err
	}
	return h.resume(ctx, root.owner, root.State, spec)
}

// childResolved tells a root that what a run below it waited for is settled.
func childResolved() journal.Event {
	return journal.Event{Type: journal.EventChildren, Status: journal.Waiting, Reason: journal.ReasonResolved}
}

// errDelegated refuses, for a delegated run, what only its root can do. why says so, and command is for the root.
func errDelegated(run *journal.Record, why, command string) error {
	return resources.CodeUsage.Errorf("run %s was delegated, so %s", run.ID, why).
		WithHint(fmt.Sprintf("use its root: `agt agent %s %s`", command, run.Root))
}
