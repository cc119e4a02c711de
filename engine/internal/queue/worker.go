package queue

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/riverqueue/river"

	"github.com/agt/agt/resources"
)

const (
	tickInterval  = 250 * time.Millisecond
	sweepInterval = time.Second
	// leaveFor is how long a worker passes over a run that it could not advance.
	leaveFor = 15 * time.Second
	// stopGrace fits within the 30 seconds that Kubernetes allows by default.
	stopGrace = 25 * time.Second
)

// ErrRetry marks a failure of Advance after which the run is tried again at once.
var ErrRetry = errors.New("cut short in this worker")

// Worker advances a journal's queued runs.
type Worker struct {
	Concurrency int
	// Drain returns once no run can go on without a person.
	Drain bool
	// Advance takes a run to its next stop. Its error leaves the run to other
	// workers for a while, unless it wraps ErrRetry.
	Advance func(context.Context, Task) error
	// Schedules returns those that may start runs now.
	Schedules func() []*resources.Schedule
	// Ready, if set, is called once the worker takes jobs; Warn, with each new problem.
	Ready func()
	Warn  func(error)
}

// Task is a run in a worker's hands.
type Task struct {
	Run string
	// Stopping is closed when the run should stop at its next safe point.
	// Advance's context ends a while later.
	Stopping <-chan struct{}
	// Drained reports whether the worker stops because only people could move its runs on.
	Drained func() bool
	// Waiting gives the run's place to another, while Advance goes on waiting for a person.
	Waiting func()
}

// worker is a Worker at work.
type worker struct {
	Worker
	queue *Queue
	// runs is the context of Advance, which outlasts that of Work by stopGrace.
	runs     context.Context
	stopping <-chan struct{}
	drained  atomic.Bool
	tasks    sync.WaitGroup
	// idle hastens the next sweep.
	idle chan struct{}

	mu     sync.Mutex
	active map[string]bool
	// patient holds the active runs that have given up their place to wait for a person.
	patient map[string]bool
	left    map[string]leaving
}

type leaving struct {
	why   error
	until time.Time
}

// Work works until ctx ends or the queue is drained. It returns the open runs
// that it could not advance, and why.
func (q *Queue) Work(ctx context.Context, options Worker) (left map[string]error, err error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	runs, abort := context.WithCancel(context.WithoutCancel(ctx))
	defer abort()
	w := &worker{
		Worker: options, queue: q, runs: runs, stopping: ctx.Done(),
		idle: make(chan struct{}, 1), active: map[string]bool{}, patient: map[string]bool{}, left: map[string]leaving{},
	}
	workers := river.NewWorkers()
	river.AddWorker(workers, river.WorkFunc(w.work))
	client, err := q.connect(&river.Config{
		Workers: workers, Queues: map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: w.Concurrency}},
		JobTimeout: -1, FetchCooldown: 2 * time.Millisecond, FetchPollInterval: tickInterval,
		CompletedJobRetentionPeriod: time.Minute,
	})
	if err == nil {
		err = client.Start(runs)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot start the worker: %w", err)
	}
	if w.Ready != nil {
		w.Ready()
	}
	w.watch(ctx)

	stop()
	defer time.AfterFunc(stopGrace, abort).Stop()
	_ = client.Stop(runs) // fails only once the grace is over
	// No task starts after stop; the lock waits for any that was just starting.
	w.mu.Lock()
	left = make(map[string]error, len(w.left))
	for run, l := range w.left {
		left[run] = l.why
	}
	w.mu.Unlock()
	w.tasks.Wait()
	return left, nil
}

// watch starts scheduled runs and sweeps, until ctx ends or the queue is drained.
func (w *worker) watch(ctx context.Context) {
	clock := newClock(w.queue, w.Warn)
	var nextSweep time.Time
	var reported string
	for first := true; ; first = false {
		var err error
		// A draining worker looks once, or a frequent schedule would keep it for ever.
		if first || !w.Drain {
			err = clock.tick(ctx, w.Schedules(), time.Now())
		}
		if start := time.Now(); start.After(nextSweep) {
			busy, sweepErr := w.sweep(ctx)
			if err = errors.Join(err, sweepErr); w.Drain && !busy && err == nil {
				w.drained.Store(true)
				return
			}
			// Sweeps of a long backlog get at most a tenth of the time.
			nextSweep = time.Now().Add(min(max(sweepInterval, 10*time.Since(start)), leaveFor))
			if err == nil {
				reported = ""
			}
		}
		if err != nil && ctx.Err() == nil && err.Error() != reported {
			reported = err.Error()
			w.Warn(err)
		}
		select {
		case <-ctx.Done():
			return
		case <-w.idle:
			nextSweep = time.Time{}
		case <-time.After(tickInterval):
		}
	}
}

// work holds one of River's places until the run stops, or waits for a person.
func (w *worker) work(_ context.Context, j *river.Job[job]) error {
	run := j.Args.Run
	if !w.begin(run) {
		return nil
	}
	free := make(chan struct{})
	release := sync.OnceFunc(func() { close(free) })
	waiting := func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.patient[run] = true
		release()
	}
	go func() {
		defer release()
		w.end(run, w.Advance(w.runs, Task{Run: run, Stopping: w.stopping, Drained: w.drained.Load, Waiting: waiting}))
	}()
	<-free
	return nil
}

func (w *worker) begin(run string) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	select {
	case <-w.stopping:
		return false
	default:
	}
	if w.active[run] || time.Now().Before(w.left[run].until) {
		return false
	}
	w.active[run] = true
	w.tasks.Add(1)
	return true
}

func (w *worker) end(run string, err error) {
	defer w.tasks.Done()
	w.mu.Lock()
	before := w.left[run].why
	delete(w.active, run)
	delete(w.patient, run)
	if delete(w.left, run); err != nil && !errors.Is(err, ErrRetry) {
		w.left[run] = leaving{err, time.Now().Add(leaveFor)}
	}
	idle := len(w.active) == 0
	w.mu.Unlock()
	if errors.Is(err, ErrRetry) {
		w.Warn(fmt.Errorf("run %s: %w", run, err))
	} else if err != nil && (before == nil || before.Error() != err.Error()) {
		w.Warn(fmt.Errorf("run %s is left for later or for another worker: %w", run, err))
	}
	if idle && w.Drain && err == nil {
		time.AfterFunc(tickInterval/10, w.wakeIfIdle)
	}
}

func (w *worker) wakeIfIdle() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.active) == 0 && len(w.idle) == 0 {
		w.idle <- struct{}{}
	}
}
