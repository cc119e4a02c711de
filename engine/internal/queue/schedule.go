package queue

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/agt/agt/engine/internal/journal"
	"github.com/agt/agt/engine/internal/policy"
	"github.com/agt/agt/resources"
)

// ScheduleKeyPrefix begins the keys of scheduled runs, and no others.
const ScheduleKeyPrefix = "schedule/"

// clock starts scheduled runs. Every worker has one, and they agree through
// the journal: a run's key names the run before it, so each has one successor.
type clock struct {
	queue *Queue
	// seen is keyed by a schedule's name and version.
	seen map[[2]string]*sighting
}

type sighting struct {
	// first is when the worker first saw the schedule, and next when it looks again.
	first, next time.Time
}

func newClock(q *Queue) *clock { return &clock{queue: q, seen: map[[2]string]*sighting{}} }

func (c *clock) tick(ctx context.Context, schedules []*resources.Schedule, now time.Time) error {
	var errs []error
	seen := make(map[[2]string]*sighting, len(schedules))
	for _, s := range schedules {
		key := [2]string{s.Name, s.Origin.Version}
		if seen[key] = c.seen[key]; seen[key] == nil {
			seen[key] = &sighting{first: now}
		}
		if now.Before(seen[key].next) {
			continue
		}
		if err := c.start(ctx, s, seen[key].first, now); err != nil {
			errs = append(errs, fmt.Errorf("schedule %s: %w", s.Name, err))
			continue
		}
		seen[key].next = s.Next(now)
	}
	c.seen = seen
	return errors.Join(errs...)
}

// start enqueues one run if any of the schedule's times has come since its last
// run ended or, if it has had none, since first.
func (c *clock) start(ctx context.Context, s *resources.Schedule, first, now time.Time) error {
	j := c.queue.journal
	runs, err := j.List(ctx, journal.Filter{Schedule: s.Name, Limit: 1})
	if err != nil {
		return err
	}
	since, key := first, ScheduleKeyPrefix+s.Name+"/first"
	for _, last := range runs {
		if !last.Status.Final() {
			return nil
		}
		since, key = last.UpdatedAt, ScheduleKeyPrefix+s.Name+"/after/"+last.ID
		if since.Before(last.CreatedAt) { // it ended on a machine whose clock is behind
			since = last.CreatedAt
		}
	}
	if due := s.Next(since); due.IsZero() || due.After(now) {
		return nil
	}
	id, added, err := j.Enqueue(ctx, journal.Request{Kind: journal.KindQueued, Agent: s.Agent, Input: s.Input, Key: key, Schedule: s.Name}, policy.Grants{})
	if !added || err != nil {
		return err
	}
	return c.queue.Dispatch(ctx, journal.Summary{ID: id, Status: journal.Queued})
}
