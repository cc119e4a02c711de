package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"github.com/agt/agt/engine/internal/gate"
	"github.com/agt/agt/engine/internal/journal"
	"github.com/agt/agt/engine/internal/queue"
	"github.com/agt/agt/engine/internal/trust"
	"github.com/agt/agt/layering"
	"github.com/agt/agt/resources"
)

const (
	defaultConcurrency = 4
	maxConcurrency     = 10000
	// startPatience lets a worker start while its database restarts.
	startPatience = 15 * time.Second
)

// WorkerOptions says how a worker works.
type WorkerOptions struct {
	// Concurrency is the most runs at once; 4 by default. One that waits for a person does not count.
	Concurrency int
	// Drain returns once no run can go on without a person.
	Drain bool
	// Allow and Approve are granted to each run, beside what it was enqueued with.
	Allow   []resources.Capability
	Approve []string
	// ApprovalLifetime and NoSync are as in [RunOptions].
	ApprovalLifetime time.Duration
	NoSync           bool
	// OnReady is called once the worker takes runs.
	OnReady func()
	// OnEvent sees each event once it is stored. Different runs call it
	// concurrently. It must not keep the run.
	OnEvent func(*Run, Event)
}

// Work advances queued runs and starts scheduled ones, under the engine's
// snapshot of the moment, and never asks for trust on a run's behalf. When ctx
// ends, it stops each run at a safe point and returns. A draining worker fails
// if it could not advance a run, unless that run is pinned to other resources.
func (q Queue) Work(ctx context.Context, options WorkerOptions) error {
	if options.Concurrency < 0 || options.Concurrency > maxConcurrency {
		return refuse("usage", "", "the concurrency must be from 1 to %d", maxConcurrency)
	}
	e := q.engine
	j, jobs, err := e.jobs(ctx)
	for deadline := time.Now().Add(startPatience); journal.IsOutage(err) && time.Now().Before(deadline) && ctx.Err() == nil; {
		time.Sleep(time.Second / 2)
		j, jobs, err = e.jobs(ctx)
	}
	if err != nil {
		return err
	}
	w := &worker{engine: e, journal: j, options: options, warned: map[string]bool{}}
	left, err := jobs.Work(ctx, queue.Worker{
		Concurrency: cmp.Or(options.Concurrency, defaultConcurrency), Drain: options.Drain,
		Advance: w.advance, Schedules: w.schedules,
		Ready: options.OnReady,
		Warn:  func(err error) { e.warn(withHint(err)) },
	})
	if err != nil || !options.Drain || ctx.Err() != nil {
		return err
	}
	for _, id := range slices.Sorted(maps.Keys(left)) {
		if codeOf(left[id]) != "changed" {
			return fmt.Errorf("the queue is not drained: run %s could not go on: %w", id, left[id])
		}
	}
	return nil
}

func codeOf(err error) string {
	if known, ok := errors.AsType[*resources.Error](err); ok {
		return known.Code
	}
	return ""
}

func withHint(err error) string {
	if known, ok := errors.AsType[*resources.Error](err); ok && known.Hint != "" {
		return fmt.Sprintf("%v\n  hint: %s", err, known.Hint)
	}
	return err.Error()
}

type worker struct {
	engine  *Engine
	journal *journal.Journal
	options WorkerOptions

	// trusted holds the schedules that may run, as of checked and under snapshot.
	trusted  []*resources.Schedule
	snapshot *layering.Snapshot
	checked  time.Time
	warned   map[string]bool
}

// schedules reads the trust file at most once a second, and warns once of each version that lacks trust.
func (w *worker) schedules() []*resources.Schedule {
	snapshot := w.engine.Snapshot()
	if snapshot == w.snapshot && time.Since(w.checked) < time.Second {
		return w.trusted
	}
	w.trusted, w.snapshot, w.checked = nil, snapshot, time.Now()
	for _, s := range snapshot.Schedules {
		switch version := s.Name + "@" + s.Origin.Version; {
		case !s.Enabled:
		case w.engine.Trust().covers(trust.Schedule(s)):
			redacted := *s
			redacted.Input = w.engine.Redact(s.Input)
			w.trusted = append(w.trusted, &redacted)
		case !w.warned[version]:
			w.warned[version] = true
			w.engine.warn(fmt.Sprintf("schedule %s will not run until it is trusted: run `agt trust`", s.Name))
		}
	}
	return w.trusted
}

// advance takes a run to its next stop, unless the job has been overtaken.
func (w *worker) advance(ctx context.Context, task queue.Task) error {
	runs := w.engine.Runs()
	owner, run, err := runs.claim(ctx, task.Run)
	if code := codeOf(err); code == "busy" || code == "not_found" {
		return nil
	} else if journal.IsOutage(err) {
		return fmt.Errorf("%w: %w", queue.ErrRetry, err)
	} else if err != nil {
		return err
	}
	defer owner.Release()
	if due, err := w.due(ctx, run); !due {
		return err
	}
	ctx, cancel := context.WithCancel(context.WithValue(ctx, unattendedKey{}, true))
	defer cancel()
	began := false
	var waiting atomic.Bool
	go func() {
		select {
		case <-task.Stopping:
			if waiting.Load() {
				cancel()
			}
		case <-ctx.Done():
		}
	}()
	observe := func(run *Run, event Event) {
		waiting.Store(run.Status == journal.Waiting)
		if began = true; w.options.OnEvent != nil {
			w.options.OnEvent(run, event)
		}
	}
	owner.Observe = func(event Event) { run.Apply(event); observe(&run.Record, event) }
	_, err = runs.resume(ctx, owner, run, RunOptions{
		CallOptions: CallOptions{
			Allow: w.options.Allow, Approve: w.options.Approve, ApprovalLifetime: w.options.ApprovalLifetime,
			OnApproval: string(gate.Park), Announce: func(Approval) { task.Waiting() },
		},
		NoSync: w.options.NoSync, OnEvent: observe, drain: task.Stopping,
	})
	switch {
	case codeOf(err) == "not_resumable":
		return owner.Stop(ctx, journal.Failed, journal.ReasonNotResumable, "its worker stopped, and "+run.Pin.NotResumable)
	case err != nil && began:
		return fmt.Errorf("%w: %w", queue.ErrRetry, err)
	}
	return err
}

func (w *worker) due(ctx context.Context, run *journal.Run) (bool, error) {
	var asking map[string]bool
	if run.Status == journal.Waiting {
		var err error
		if asking, err = w.journal.Asking(ctx); err != nil {
			return false, err
		}
	}
	return queue.Due(journal.Summary{Status: run.Status, Reason: run.Reason, UpdatedAt: run.UpdatedAt}, asking[run.ID]), nil
}

type unattendedKey struct{}

// unattended reports whether ctx is that of a worker's run, which prompts nobody.
func unattended(ctx context.Context) bool { return ctx.Value(unattendedKey{}) != nil }
