package queue

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/agt/agt/engine/internal/journal"
)

// modelRest is how long a run waits after its model had no capacity for it.
const modelRest = time.Minute

// Due reports whether a run that nobody owns can go on. asking says that one of
// its requests for approval is still undecided.
func Due(run journal.Summary, asking bool) bool {
	switch {
	case run.Status.Final():
		return false
	case run.Status == journal.Waiting:
		return run.Reason != journal.ReasonUncertain && run.Reason != journal.ReasonQuestion && !asking
	}
	// A time that is still to come was stamped before the clock was set back.
	return run.Reason != journal.ReasonUnavailable || time.Since(run.UpdatedAt).Abs() >= modelRest
}

// sweep dispatches the runs that are due and have neither an owner nor a job.
// busy reports that some run is on its way, here or in another worker.
func (w *worker) sweep(ctx context.Context) (busy bool, err error) {
	w.mu.Lock()
	active, left := maps.Clone(w.active), maps.Clone(w.left)
	w.mu.Unlock()
	dispatched, err := w.queue.dispatched(ctx)
	if err != nil {
		return true, err
	}
	j := w.queue.journal
	runs, err := j.List(ctx, journal.Filter{Kind: journal.KindQueued, Open: true})
	if err != nil {
		return true, err
	}
	asking, err := j.Asking(ctx)
	if err != nil {
		return true, err
	}
	var due []journal.Summary
	ended := maps.Clone(left)
	for _, run := range slices.Backward(runs) {
		delete(ended, run.ID)
		l, isLeft := left[run.ID]
		if active[run.ID] || !Due(run, asking[run.ID]) || isLeft && (w.Drain || time.Now().Before(l.until)) {
			continue
		}
		if busy = true; dispatched[run.ID] {
			continue
		}
		if owned, err := j.Owned(ctx, run.ID); err != nil {
			return true, err
		} else if !owned {
			due = append(due, run)
		}
	}
	w.mu.Lock()
	maps.DeleteFunc(w.left, func(run string, _ leaving) bool { _, ok := ended[run]; return ok })
	maps.Copy(active, w.active)
	for run := range active {
		busy = busy || !w.patient[run] || !asking[run]
	}
	w.mu.Unlock()
	return busy, w.queue.Dispatch(ctx, due...)
}
