package engine

import (
	"context"
	"time"

	"github.com/agt/agt/engine/internal/journal"
	"github.com/agt/agt/engine/internal/policy"
	"github.com/agt/agt/engine/internal/queue"
	"github.com/agt/agt/engine/internal/trust"
	"github.com/agt/agt/engine/internal/worktree"
	"github.com/agt/agt/layering"
	"github.com/agt/agt/resources"
)

// Queue holds runs for workers, and starts those that are scheduled.
type Queue struct{ engine *Engine }

// Queue returns the queue service.
func (e *Engine) Queue() Queue { return Queue{e} }

// EnqueueOptions is what a queued run takes with it to any worker.
type EnqueueOptions struct {
	// Key, if set, makes a repeated Enqueue return the first run.
	Key string
	// Worktree, Model, Allow and Approve are as in [RunOptions].
	Worktree bool
	Model    string
	Allow    []resources.Capability
	Approve  []string
}

// Enqueue adds a run for a worker to start. added is false if the key already had one.
func (q Queue) Enqueue(ctx context.Context, agent, input string, options EnqueueOptions) (run *Run, added bool, err error) {
	request := journal.Request{Kind: journal.KindQueued, Agent: agent, Input: input, Model: options.Model, Key: options.Key}
	if options.Worktree {
		if err := q.engine.runs.Worktrees.Check(ctx); err != nil {
			return nil, false, err
		}
		request.Branch = worktree.NewBranch(agent)
	}
	request, err = q.engine.runs.AdmitQueued(request)
	if err != nil {
		return nil, false, err
	}
	j, jobs, err := q.engine.jobs(ctx)
	if err != nil {
		return nil, false, err
	}
	id, added, err := j.Enqueue(ctx, request, policy.Grants{Allow: options.Allow, Approve: options.Approve})
	if err != nil {
		return nil, false, err
	}
	run, _, err = q.engine.runs.Get(ctx, id)
	if added {
		// The run is safe in the journal, where a worker's sweep finds it if this fails.
		_ = jobs.Dispatch(ctx, journal.Summary{ID: id, Status: journal.Queued})
	}
	return run, added, err
}

// List returns the queue's runs that have not ended, newest first. A limit of 0 means all.
func (q Queue) List(ctx context.Context, limit int) ([]*Run, error) {
	return q.engine.runs.List(ctx, journal.Filter{Kind: journal.KindQueued, Open: true, Limit: limit})
}

// ScheduleStatus is where a schedule stands. One that is not valid has only its entry.
type ScheduleStatus struct {
	layering.Entry
	Agent    string `json:"agent"`
	Input    string `json:"input"`
	Cron     string `json:"cron"`
	Timezone string `json:"timezone"`
	Enabled  bool   `json:"enabled"`
	Trusted  bool   `json:"trusted"`
	// Next is its next time, if it is enabled.
	Next time.Time `json:"next,omitzero"`
	// Last is its newest run, if it has had one.
	Last *Run `json:"last,omitempty"`
}

// Schedules returns every schedule. If the journal cannot be read it warns,
// and leaves out their last runs.
func (q Queue) Schedules(ctx context.Context) []ScheduleStatus {
	e, snapshot := q.engine, q.engine.Snapshot()
	statuses := []ScheduleStatus{}
	for _, entry := range snapshot.Entries {
		if entry.Kind != resources.KindSchedule {
			continue
		}
		status := ScheduleStatus{Entry: entry}
		if s := snapshot.Schedules[entry.Name]; s != nil {
			status.Agent, status.Input, status.Cron, status.Timezone = s.Agent, resources.Mask(s.Input), s.Cron, s.Timezone
			status.Enabled, status.Trusted = s.Enabled, e.trust.Covers(trust.Schedule(snapshot, s))
			if s.Enabled {
				status.Next = s.Next(time.Now())
			}
		}
		statuses = append(statuses, status)
	}
	for i := range statuses {
		runs, err := e.runs.List(ctx, journal.Filter{Schedule: statuses[i].Name, Limit: 1})
		if err != nil {
			e.warn("the last runs are not shown: " + err.Error())
			break
		}
		if len(runs) > 0 {
			statuses[i].Last = runs[0]
		}
	}
	return statuses
}

// RunSchedule starts a schedule's run now, in this process, even if the schedule is disabled.
// It refuses while the schedule's last run has not ended. The schedule says what is run, so
// the options that describe a new run are not used. A call that nobody can be asked about parks.
func (q Queue) RunSchedule(ctx context.Context, name string, options RunOptions) (*Run, error) {
	return q.engine.runs.StartScheduled(ctx, name, options.spec())
}

// jobs opens the journal and its queue, which then stay open.
func (e *Engine) jobs(ctx context.Context) (*journal.Journal, *queue.Queue, error) {
	j, err := e.journal(ctx)
	if err != nil {
		return nil, nil, err
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.queue == nil {
		e.queue, err = queue.Open(ctx, j, e.project.Abs(e.Snapshot().Config.DB.Path)+"-queue")
	}
	return j, e.queue, err
}
