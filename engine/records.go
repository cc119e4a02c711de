package engine

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/agt/agt/engine/internal/journal"
	"github.com/agt/agt/engine/model"
)

// Get returns the run that id, or a prefix of it, names, and its log.
func (r Runs) Get(ctx context.Context, prefix string) (*Run, []Event, error) {
	j, id, err := r.find(ctx, prefix)
	if err != nil {
		return nil, nil, err
	}
	run, events, err := j.Load(ctx, id)
	return recordOf(run), events, err
}

// RunFilter selects runs. A zero field selects all.
type RunFilter struct {
	Agent string
	Limit int
}

// List returns the runs that filter selects, newest first.
func (r Runs) List(ctx context.Context, filter RunFilter) ([]*Run, error) {
	return r.list(ctx, journal.Filter{Agent: filter.Agent, Limit: filter.Limit})
}

func (r Runs) list(ctx context.Context, filter journal.Filter) ([]*Run, error) {
	runs := []*Run{}
	j, err := r.engine.existingJournal(ctx)
	if j == nil {
		return runs, err
	}
	summaries, err := j.List(ctx, filter)
	if err != nil {
		return nil, err
	}
	for _, summary := range summaries {
		switch run, _, err := j.Load(ctx, summary.ID); {
		case err == nil:
			runs = append(runs, &run.Record)
		case codeOf(err) == "invalid":
			r.engine.warn(withHint(err))
		case codeOf(err) != "not_found": // which it is if it was just pruned
			return nil, err
		}
	}
	return runs, nil
}

// Stamp returns a value that changes when a run or an approval does, in any
// process. It is cheap enough to poll.
func (r Runs) Stamp(ctx context.Context) (string, error) {
	j, err := r.engine.existingJournal(ctx)
	if j == nil {
		return "", err
	}
	return j.Stamp(ctx)
}

// Resolve records what became of an uncertain call. With outcome "done" the
// model is told that it took effect; with "retry" the next resume makes it
// again, which this approves. callID may be empty where only one is uncertain.
func (r Runs) Resolve(ctx context.Context, id, callID, outcome string) (*Run, error) {
	if outcome != "done" && outcome != "retry" {
		return nil, refuse("usage", "use done or retry", "unknown outcome %q", outcome)
	}
	owner, run, err := r.claim(ctx, id)
	if err != nil {
		return nil, err
	}
	defer owner.Release()
	if run.Status.Final() {
		return nil, ended(run)
	}
	uncertain := run.CallsWith(journal.CallUncertain)
	if callID == "" && len(uncertain) == 1 {
		callID = uncertain[0].ID
	}
	if call := run.Call(callID); call == nil || call.Status != journal.CallUncertain {
		hint := "none of its calls is uncertain"
		if len(uncertain) > 0 {
			hint = fmt.Sprintf("the uncertain one is %s (%s)", uncertain[0].ID, uncertain[0].Tool)
		}
		return nil, refuse("not_found", hint, "run %s has no uncertain call %q", run.ID, callID)
	}

	resolved := Event{Type: journal.EventResolved, Call: callID, Outcome: journal.CallPending, Status: journal.Waiting, Reason: journal.ReasonResolved}
	if outcome == "done" {
		resolved.Outcome = journal.CallCompleted
		resolved.Result = &model.Result{CallID: callID, Text: "The call took effect, as a person has confirmed. Its output was lost."}
	}
	if len(uncertain) > 1 {
		resolved.Reason = journal.ReasonUncertain
	}
	if err := owner.Append(ctx, resolved); err != nil {
		return nil, err
	}
	if len(uncertain) == 1 && (run.Pin == nil || run.Pin.NotResumable != "") {
		return &run.Record, owner.Stop(ctx, journal.Failed, journal.ReasonNotResumable, "its session is gone, so it cannot go on")
	}
	return &run.Record, nil
}

// Prune deletes the runs that last changed before a time, and returns their
// ids. It keeps those that are queued, running or waiting for a person.
func (r Runs) Prune(ctx context.Context, before time.Time, dryRun bool) ([]string, error) {
	pruned := []string{}
	j, err := r.engine.existingJournal(ctx)
	if j == nil {
		return pruned, err
	}
	summaries, err := j.List(ctx, journal.Filter{Before: before})
	if err != nil {
		return nil, err
	}
	for _, summary := range summaries {
		if !summary.Status.Final() {
			run, _, err := j.Load(ctx, summary.ID)
			if err != nil {
				return pruned, err
			}
			if run.Status != journal.Interrupted || len(run.CallsWith(journal.CallUncertain)) > 0 {
				continue
			}
		}
		if !dryRun {
			if err := j.Delete(ctx, summary.ID); errors.Is(err, journal.ErrOwned) {
				continue
			} else if err != nil {
				return pruned, err
			}
		}
		pruned = append(pruned, summary.ID)
	}
	return pruned, nil
}
