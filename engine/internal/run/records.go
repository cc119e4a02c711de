package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/agt/agt/engine/internal/journal"
	"github.com/agt/agt/engine/internal/problem"
	"github.com/agt/agt/resources"
)

func (h *Host) find(ctx context.Context, prefix string) (*journal.Journal, string, error) {
	j, err := h.Store.Existing(ctx)
	if j == nil {
		return nil, "", cmp.Or(err, journal.NotFound("run", prefix))
	}
	id, err := j.Find(ctx, prefix)
	return j, id, err
}

// Get returns the run that id, or a prefix of it, names, with its children, and its log.
func (h *Host) Get(ctx context.Context, prefix string) (*journal.Record, []journal.Event, error) {
	j, id, err := h.find(ctx, prefix)
	if err != nil {
		return nil, nil, err
	}
	state, events, err := j.Load(ctx, id)
	if err != nil {
		return nil, nil, err
	}
	return &state.Record, events, j.LoadChildren(ctx, &state.Record)
}

// Conversation returns the run that id, or a prefix of it, names, after all the runs that it continues.
func (h *Host) Conversation(ctx context.Context, prefix string) ([]journal.Exchange, error) {
	j, id, err := h.find(ctx, prefix)
	if err != nil {
		return nil, err
	}
	exchanges, err := j.Exchanges(ctx, id)
	for _, exchange := range exchanges {
		err = cmp.Or(err, j.LoadChildren(ctx, exchange.Run))
	}
	return exchanges, err
}

// FollowUps returns the runs that continue the run that id, or a prefix of it, names.
func (h *Host) FollowUps(ctx context.Context, prefix string) ([]string, error) {
	j, id, err := h.find(ctx, prefix)
	if err != nil {
		return nil, err
	}
	return j.FollowUps(ctx, id)
}

// List returns the runs that filter selects, newest first. A damaged run is left out, with a warning.
func (h *Host) List(ctx context.Context, filter journal.Filter) ([]*journal.Record, error) {
	runs := []*journal.Record{}
	j, err := h.Store.Existing(ctx)
	if j == nil {
		return runs, err
	}
	limit := filter.Limit
	if filter.Status != "" && !filter.Status.Final() && filter.Status != journal.Queued {
		filter.Limit = 0 // Some of these turn out to have another status.
	}
	summaries, err := j.List(ctx, filter)
	if err != nil {
		return nil, err
	}
	warned := ""
	for _, summary := range summaries {
		if limit > 0 && len(runs) == limit {
			break
		}
		state, err := j.LoadListed(ctx, summary, filter.Brief)
		switch {
		case err == nil && filter.Status != "" && state.Status != filter.Status:
		case err == nil:
			runs = append(runs, &state.Record)
		case resources.CodeOf(err) == resources.CodeNotFound:
			// It was pruned just now.
		case resources.CodeOf(err) == resources.CodeInvalid:
			if err.Error() != warned { // a damaged file fails many runs alike
				h.Warn(problem.Explain(err))
			}
			warned = err.Error()
		default:
			return nil, err
		}
	}
	return runs, nil
}

// Page returns one page of [Host.List], and the OlderThan of the next, which is "" after the last.
// A search has no index, so one page of it reads no more than searched runs.
func (h *Host) Page(ctx context.Context, filter journal.Filter, searched int) (runs []*journal.Record, next string, err error) {
	if filter.Text != "" {
		filter.DownTo, err = h.lastToSearch(ctx, filter, searched)
		if err != nil {
			return nil, "", err
		}
	}
	size := filter.Limit
	if size > 0 {
		filter.Limit++ // One more shows whether there is a next page.
	}
	runs, err = h.List(ctx, filter)
	if size > 0 && len(runs) > size {
		return runs[:size], runs[size-1].ID, err
	}
	return runs, filter.DownTo, err
}

// lastToSearch returns the oldest run that a page of a search reads, or "" if it reads all that are left.
func (h *Host) lastToSearch(ctx context.Context, filter journal.Filter, searched int) (string, error) {
	j, err := h.Store.Existing(ctx)
	if j == nil {
		return "", err
	}
	filter.Text, filter.Limit = "", searched+1
	runs, err := j.List(ctx, filter)
	if len(runs) <= searched {
		return "", err
	}
	return runs[searched-1].ID, err
}

// Prune deletes the runs that last changed before a time, and returns their
// ids. It keeps those that are queued, running or waiting for a person, and
// those that a kept run continues. A delegated run goes with its root.
func (h *Host) Prune(ctx context.Context, before time.Time, dryRun bool) ([]string, error) {
	pruned := []string{}
	j, err := h.Store.Existing(ctx)
	if j == nil {
		return pruned, err
	}
	summaries, err := j.List(ctx, journal.Filter{Roots: true, Before: before})
	if err != nil {
		return nil, err
	}
	// The newest comes first, so a run's follow-ups have had their turn before it.
	gone := map[string]bool{}
	for _, summary := range summaries {
		goes, err := isPrunable(ctx, j, summary, gone)
		var below []string
		if goes {
			below = runsBelow(ctx, j, summary.ID)
		}
		if goes && !dryRun {
			err = h.delete(ctx, j, summary.ID, below)
		}
		switch {
		case errors.Is(err, journal.ErrOwned), errors.Is(err, journal.ErrContinued):
		case err != nil:
			return pruned, err
		case goes:
			gone[summary.ID] = true
			pruned = append(append(pruned, summary.ID), below...)
		}
	}
	if dryRun {
		return pruned, nil
	}
	if err := h.Changes.Sweep(before); err != nil {
		h.Warn("the copies of changed files were not freed: " + err.Error())
	}
	if err := j.ExpireNotes(ctx, "", time.Time{}); err != nil {
		h.Warn("the expired notes were not deleted: " + err.Error())
	}
	if err := j.Shrink(ctx); err != nil {
		h.Warn("the journal's file could not be made smaller: " + err.Error())
	}
	return pruned, nil
}

// runsBelow returns the ids of the runs that a run has delegated to, and theirs, as far as they can be read.
func runsBelow(ctx context.Context, j *journal.Journal, id string) (ids []string) {
	state, _, err := j.Load(ctx, id)
	if err != nil {
		return nil
	}
	for _, call := range state.Calls {
		if call.Child != "" {
			ids = append(append(ids, call.Child), runsBelow(ctx, j, call.Child)...)
		}
	}
	return ids
}

// delete deletes a run, those below it, and all that is kept for it outside the journal.
func (h *Host) delete(ctx context.Context, j *journal.Journal, id string, below []string) error {
	// Of a damaged run nothing is known, and it is deleted all the same.
	state, _, damaged := j.Load(ctx, id)
	if err := j.Delete(ctx, id, below...); err != nil {
		return err
	}
	// A checkout serves a whole conversation, whose first run is the last to go.
	if damaged == nil && state.Branch != "" && !state.Continues() {
		checkout := h.Worktrees.Checkout(state.Branch)
		if err := checkout.Retire(ctx, commitMessage(state)); err != nil {
			h.Warn(fmt.Sprintf("the checkout %s is left: %s", checkout.Top(), problem.Explain(err)))
		}
	}
	return h.Changes.Log(id, "").Delete()
}

func isPrunable(ctx context.Context, j *journal.Journal, summary journal.Summary, gone map[string]bool) (bool, error) {
	later, err := j.FollowUps(ctx, summary.ID)
	if err != nil || slices.ContainsFunc(later, func(id string) bool { return !gone[id] }) {
		return false, err
	}
	if summary.Status.Final() {
		return true, nil
	}
	state, _, err := j.Load(ctx, summary.ID)
	if err != nil {
		return false, err
	}
	err = j.LoadChildren(ctx, &state.Record)
	return err == nil && state.Status == journal.Interrupted && len(uncertainIn(&state.Record)) == 0, err
}
