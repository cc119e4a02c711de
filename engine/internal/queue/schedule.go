package queue

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/agt/agt/engine/internal/journal"
	"github.com/agt/agt/engine/internal/policy"
	"github.com/agt/agt/engine/internal/worktree"
	"github.com/agt/agt/resources"
)

// ScheduleKeyPrefix begins the keys of scheduled runs, and no others.
const ScheduleKeyPrefix = "schedule/"

// maxSetback is the longest that schedules wait for a clock which is behind
// their last run, so that no time starts two runs. A clock that is further
// behind has been corrected, and schedules follow it.
const maxSetback = 3 * time.Hour

// clock starts scheduled runs. Every worker has one, and they agree through
// the journal: a run's key names the run before it, so each has one successor.
type clock struct {
	queue *Queue
	warn  func(error)
	// seen is keyed by a schedule's name and version.
	seen map[[2]string]*sighting
	// latest is the time of the last tick.
	latest time.Time
}

type sighting struct {
	// first is when the worker first saw the schedule, and next when it looks again.
	first, next time.Time
}

func newClock(q *Queue, warn func(error)) *clock { return &clock{queue: q, warn: warn} }

func (c *clock) tick(ctx context.Context, schedules []*resources.Schedule, now time.Time) error {
	now = now.Round(0) // the monotonic reading would hide a clock that was set back
	if now.Before(c.latest) {
		for _, s := range c.seen {
			s.next = time.Time{}
			if now.Before(s.first) {
				s.first = now
			}
		}
	}
	c.latest = now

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
	after := ""
	due := isDue(s, first, now)
	if len(runs) > 0 {
		last := runs[0]
		if !last.Status.Final() {
			return nil
		}
		after = last.ID
		if due, err = c.isDueAfter(ctx, s, last, now); err != nil {
			return err
		}
	}
	if !due {
		return nil
	}
	id, added, err := j.Enqueue(ctx, ScheduledRequest(s, after), policy.Grants{})
	if !added || err != nil {
		return err
	}
	return c.queue.Dispatch(ctx, journal.Summary{ID: id, Status: journal.Queued})
}

// ScheduledRequest describes the schedule's run that follows the one with the id after, which is empty for its first.
func ScheduledRequest(s *resources.Schedule, after string) journal.Request {
	request := journal.Request{Kind: journal.KindQueued, Agent: s.Agent, Input: s.Input, Schedule: s.Name}
	request.Key = ScheduleKeyPrefix + s.Name + "/first"
	if after != "" {
		request.Key = ScheduleKeyPrefix + s.Name + "/after/" + after
	}
	if s.Worktree {
		request.Branch = worktree.NewBranch(s.Agent)
	}
	return request
}

func isDue(s *resources.Schedule, since, now time.Time) bool {
	next := s.Next(since)
	return !next.IsZero() && !next.After(now)
}

// isDueAfter reports whether a schedule whose last run has ended starts another.
func (c *clock) isDueAfter(ctx context.Context, s *resources.Schedule, last journal.Summary, now time.Time) (bool, error) {
	events, err := c.queue.journal.Events(ctx, last.ID)
	since := last.UpdatedAt
	// The run may have ended on a machine whose clock is behind. A damaged log must not stop the schedule.
	if err == nil && since.Before(events[0].Time) {
		since = events[0].Time
	} else if err != nil && resources.CodeOf(err) != resources.CodeInvalid {
		return false, err
	}
	behind := since.Sub(now).Round(time.Minute)
	switch {
	case behind > maxSetback:
		c.warn(fmt.Errorf("schedule %s: the clock is %s behind its last run; it runs now, and then by this clock", s.Name, behind))
		return true, nil
	case behind > 0:
		c.warn(fmt.Errorf("schedule %s waits until %s: the clock is behind its last run", s.Name, s.Next(since).Format(time.DateTime+" MST")))
	}
	return isDue(s, since, now), nil
}
