package run

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/agt/agt/engine/internal/gate"
	"github.com/agt/agt/engine/internal/journal"
	"github.com/agt/agt/engine/internal/loop"
	"github.com/agt/agt/engine/internal/queue"
	"github.com/agt/agt/engine/internal/trust"
	"github.com/agt/agt/layering"
	"github.com/agt/agt/resources"
)

// Worker advances the runs that a queue hands to it, and tells the queue which schedules may run.
type Worker struct {
	host    *Host
	journal *journal.Journal
	spec    Spec

	// trusted holds the schedules that may run, as checked at that time and under that snapshot.
	trusted  []*resources.Schedule
	checked  time.Time
	snapshot *layering.Snapshot
	// warned holds each version of a schedule whose lack of trust has been reported.
	warned map[string]bool
	// heldUp holds, by schedule, the id of the last run that was reported because it could not start.
	heldUp sync.Map
}

// NewWorker returns a worker that takes up each run as spec says, unattended.
func (h *Host) NewWorker(j *journal.Journal, spec Spec) *Worker {
	spec.Unattended = true
	spec.Approvals.Mode = gate.Park
	return &Worker{host: h, journal: j, spec: spec, warned: map[string]bool{}}
}

// Schedules returns those that are enabled and trusted. It reads the trust file at most once a second.
func (w *Worker) Schedules() []*resources.Schedule {
	snapshot := w.host.Files.Snapshot()
	if snapshot == w.snapshot && time.Since(w.checked) < time.Second {
		return w.trusted
	}
	w.trusted = nil
	w.checked = time.Now()
	w.snapshot = snapshot
	for _, s := range snapshot.Schedules {
		version := s.Name + "@" + s.Origin.Version
		switch {
		case !s.Enabled:
		case w.host.Tools.Trust.Covers(trust.Schedule(snapshot, s)):
			redacted := *s
			redacted.Input = w.host.Secrets().Redact(s.Input)
			w.trusted = append(w.trusted, &redacted)
		case !w.warned[version]:
			w.warned[version] = true
			w.host.Warn(fmt.Sprintf("schedule %s will not run until it is trusted: run `agt trust`", s.Name))
		}
	}
	return w.trusted
}

// Advance takes a task's run to its next stop. It does nothing if another
// process has the run, or has already done what the task was for.
func (w *Worker) Advance(ctx context.Context, task queue.Task) error {
	owner, state, err := w.host.claim(ctx, task.Run)
	switch {
	case resources.CodeOf(err) == resources.CodeBusy, resources.CodeOf(err) == resources.CodeNotFound:
		return nil
	case journal.IsOutage(err):
		return fmt.Errorf("%w: %w", queue.ErrRetry, err)
	case err != nil:
		return err
	}
	defer owner.Release()
	if due, err := w.isDue(ctx, state); !due {
		return err
	}

	defer w.host.watchForTrouble(ctx, &state.Record)()
	began, err := w.resume(ctx, task, owner, state)
	switch {
	case resources.CodeOf(err) == resources.CodeNotResumable:
		return endTree(ctx, owner, &state.Record, journal.Failed, journal.ReasonNotResumable, "its worker stopped, and "+state.Pin.NotResumable)
	case resources.CodeOf(err) == resources.CodeChanged && state.Schedule != "":
		// End the run. If it waited for a worker that has the old files, it would hold up its schedule for ever.
		return endTree(ctx, owner, &state.Record, journal.Failed, journal.ReasonChanged, err.Error())
	case err != nil && began && !errors.As(err, new(childRefusal)):
		return fmt.Errorf("%w: %w", queue.ErrRetry, err)
	case err != nil && state.Schedule != "" && ctx.Err() == nil:
		if earlier, _ := w.heldUp.Swap(state.Schedule, state.ID); earlier != state.ID {
			w.host.reportHoldup(ctx, &state.Record, err)
		}
	}
	return err
}

func (w *Worker) isDue(ctx context.Context, state *journal.State) (bool, error) {
	summary := journal.Summary{Status: state.Status, Reason: state.Reason, UpdatedAt: state.UpdatedAt}
	if state.Status != journal.Waiting {
		return queue.Due(summary, false), nil
	}
	asking, err := w.journal.Asking(ctx)
	if err != nil {
		return false, err
	}
	return queue.Due(summary, asking[state.ID]), nil
}

// resume goes on with a claimed run. began reports whether it appended any event.
func (w *Worker) resume(ctx context.Context, task queue.Task, owner *journal.Owner, state *journal.State) (began bool, err error) {
	// A worker that is stopping does not stay for a person's answer.
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	var waiting, tied atomic.Bool // tied says that the run cannot go on in another process
	go func() {
		select {
		case <-task.Stopping:
			if waiting.Load() && tied.Load() && task.Drained() {
				const why = "it waited for approval when its worker had drained the queue, and cannot go on in another; " +
					"enqueue it with --approve, or use a worker without --drain"
				cancel(loop.Stop{Status: journal.Failed, Reason: journal.ReasonNotResumable, Text: why})
			} else if waiting.Load() {
				cancel(nil)
			}
		case <-ctx.Done():
		}
	}()

	spec := w.spec
	spec.Drain = task.Stopping
	spec.Approvals.Announce = func(journal.Approval) { task.Waiting() }
	spec.OnEvent = func(record *journal.Record, event journal.Event) {
		began = true
		tied.Store(record.Pin != nil && record.Pin.NotResumable != "")
		waiting.Store(record.Status == journal.Waiting)
		if w.spec.OnEvent != nil {
			w.spec.OnEvent(record, event)
		}
	}
	owner.Observe = func(event journal.Event) {
		state.Apply(event)
		spec.OnEvent(&state.Record, event)
	}
	_, err = w.host.resume(ctx, owner, state, spec)
	return began, err
}
