package engine

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/agt/agt/engine/internal/journal"
	"github.com/agt/agt/engine/internal/queue"
	"github.com/agt/agt/resources"
)

// workers is what an engine knows of its own workers.
type workers struct {
	working atomic.Int32
	// failures holds, by run, the error with which one of them last left that run.
	failures sync.Map
}

// noting wraps advance, so that each run's latest failure is kept until the run goes on.
func (w *workers) noting(advance func(context.Context, queue.Task) error) func(context.Context, queue.Task) error {
	return func(ctx context.Context, task queue.Task) error {
		err := advance(ctx, task)
		if err == nil {
			w.failures.Delete(task.Run)
		} else {
			w.failures.Store(task.Run, err)
		}
		return err
	}
}

// Working reports whether [Queue.Work] is running in this engine.
func (q Queue) Working() bool { return q.engine.workers.working.Load() > 0 }

// Holdup says why a run of the queue does not go on: this engine has no worker, or its
// worker tried and failed. It is nil for a run that is on its way, or that waits for a person.
func (q Queue) Holdup(ctx context.Context, run *Run) error {
	if run.Kind != journal.KindQueued || run.Status.Final() || run.Live {
		return nil
	}
	j, err := q.engine.existingJournal(ctx)
	if j == nil {
		return err
	}
	asking, err := j.Asking(ctx)
	if err != nil || !queue.Due(journal.Summary{Status: run.Status, Reason: run.Reason, UpdatedAt: run.UpdatedAt}, asking[run.ID]) {
		return err
	}
	if !q.Working() {
		return resources.CodeBusy.Errorf("no worker has taken it up, and none runs in this process").
			WithHint("start `agt worker`; if one is running, read its warnings")
	}
	failure, _ := q.engine.workers.failures.Load(run.ID)
	err, _ = failure.(error)
	return err
}
