package engine

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/agt/agt/engine/internal/gate"
	"github.com/agt/agt/engine/internal/journal"
	"github.com/agt/agt/engine/internal/policy"
	"github.com/agt/agt/engine/internal/problem"
	"github.com/agt/agt/engine/internal/queue"
	"github.com/agt/agt/engine/internal/run"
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
	// OnChildEvent is OnEvent for the runs that those delegate to.
	OnChildEvent func(*Run, Event)
}

// Work advances queued runs and starts scheduled ones, under the engine's
// snapshot of the moment, and never asks for trust on a run's behalf. When ctx
// ends, it stops each run at a safe point and returns. A draining worker fails
// if it could not advance a run, unless that run is pinned to other resources.
func (q Queue) Work(ctx context.Context, options WorkerOptions) error {
	if options.Concurrency < 0 || options.Concurrency > maxConcurrency {
		return resources.CodeUsage.Errorf("the concurrency must be from 1 to %d", maxConcurrency)
	}
	e := q.engine
	e.workers.working.Add(1)
	defer e.workers.working.Add(-1)
	j, jobs, err := e.jobs(ctx)
	for deadline := time.Now().Add(startPatience); journal.IsOutage(err) && time.Now().Before(deadline) && ctx.Err() == nil; {
		time.Sleep(time.Second / 2)
		j, jobs, err = e.jobs(ctx)
	}
	if err != nil {
		return err
	}
	worker := e.runs.NewWorker(j, run.Spec{
		Grants:       policy.Grants{Allow: options.Allow, Approve: options.Approve},
		Approvals:    gate.Approvals{Lifetime: options.ApprovalLifetime},
		NoSync:       options.NoSync,
		OnEvent:      options.OnEvent,
		OnChildEvent: options.OnChildEvent,
	})
	left, err := jobs.Work(ctx, queue.Worker{
		Concurrency: cmp.Or(options.Concurrency, defaultConcurrency),
		Drain:       options.Drain,
		Advance:     e.workers.noting(worker.Advance),
		Schedules:   worker.Schedules,
		Ready:       options.OnReady,
		Warn:        func(err error) { e.warn(problem.Explain(err)) },
	})
	if err != nil || !options.Drain || ctx.Err() != nil {
		return err
	}
	for _, id := range slices.Sorted(maps.Keys(left)) {
		if resources.CodeOf(left[id]) != resources.CodeChanged {
			return fmt.Errorf("the queue is not drained: run %s could not go on: %w", id, left[id])
		}
	}
	return nil
}
