package engine

import (
	"context"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/agt/agt/engine/internal/journal"
	"github.com/agt/agt/engine/internal/policy"
	"github.com/agt/agt/engine/internal/queue"
	"github.com/agt/agt/engine/internal/trust"
	"github.com/agt/agt/layering"
	"github.com/agt/agt/resources"
)

const maxKeyBytes = 256

// Queue holds runs for workers, and starts those that are scheduled.
type Queue struct{ engine *Engine }

// Queue returns the queue service.
func (e *Engine) Queue() Queue { return Queue{e} }

// EnqueueOptions is what a queued run takes with it to any worker.
type EnqueueOptions struct {
	// Key, if set, makes a repeated Enqueue return the first run.
	Key string
	// Model, Allow and Approve are as in [RunOptions].
	Model   string
	Allow   []resources.Capability
	Approve []string
}

// Enqueue adds a run for a worker to start. added is false if the key already had one.
func (q Queue) Enqueue(ctx context.Context, agent, input string, options EnqueueOptions) (run *Run, added bool, err error) {
	request, err := q.request(agent, input, options)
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
	stored, _, err := j.Load(ctx, id)
	if added {
		// The run is safe in the journal, where a worker's sweep finds it if this fails.
		_ = jobs.Dispatch(ctx, journal.Summary{ID: id, Status: journal.Queued})
	}
	return recordOf(stored), added, err
}

func (q Queue) request(agent, input string, options EnqueueOptions) (journal.Request, error) {
	snapshot, key := q.engine.Snapshot(), options.Key
	if _, err := valid(snapshot, resources.KindAgent, agent); err != nil {
		return journal.Request{}, err
	}
	if options.Model != "" {
		if snapshot.Agents[agent].Harness != "" {
			return journal.Request{}, errHarnessModel(agent)
		}
		if _, err := modelBinding(snapshot, options.Model); err != nil {
			return journal.Request{}, err
		}
	}
	if len(key) > maxKeyBytes || !utf8.ValidString(key) || strings.ContainsFunc(key, unicode.IsControl) || strings.HasPrefix(key, queue.ScheduleKeyPrefix) {
		return journal.Request{}, refuse("invalid", "use a short name for the work, such as issue-1234",
			"a key is one line of at most %d bytes, and does not begin with %q", maxKeyBytes, queue.ScheduleKeyPrefix)
	}
	request, err := q.engine.Runs().request(journal.KindQueued, agent, input, options.Model)
	request.Key = key
	return request, err
}

// List returns the queue's runs that have not ended, newest first. A limit of 0 means all.
func (q Queue) List(ctx context.Context, limit int) ([]*Run, error) {
	return q.engine.Runs().list(ctx, journal.Filter{Kind: journal.KindQueued, Open: true, Limit: limit})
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
			status.Enabled, status.Trusted = s.Enabled, e.Trust().covers(trust.Schedule(s))
			if s.Enabled {
				status.Next = s.Next(time.Now())
			}
		}
		statuses = append(statuses, status)
	}
	for i := range statuses {
		runs, err := e.Runs().list(ctx, journal.Filter{Schedule: statuses[i].Name, Limit: 1})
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
