package queue

import (
	"strings"
	"testing"
	"time"

	"github.com/riverqueue/river"

	"github.com/agt/agt/engine/internal/journal"
	"github.com/agt/agt/resources"
)

func TestSchedulesWhenTheClockGoesBack(t *testing.T) {
	q := open(t)
	often := []*resources.Schedule{{Name: "often", Agent: "a", Input: "go", Cron: "@every 1m", Timezone: "UTC"}}
	var warning string
	c := newClock(q, func(err error) { warning = err.Error() })
	// tickAt sets the worker's clock that far from the journal's, and completes any new run.
	tickAt := func(offset time.Duration, wantRuns int, wantWarning string) {
		t.Helper()
		warning = ""
		check(t, c.tick(t.Context(), often, time.Now().Add(offset)))
		runs, err := q.journal.List(t.Context(), journal.Filter{Schedule: "often"})
		check(t, err)
		if len(runs) != wantRuns || !strings.Contains(warning, wantWarning) {
			t.Fatalf("at %s: %d runs and the warning %q", offset, len(runs), warning)
		}
		if len(runs) > 0 && !runs[0].Status.Final() {
			check(t, complete(t.Context(), q, runs[0].ID))
		}
	}
	const year = 365 * 24 * time.Hour
	tickAt(year, 0, "")
	tickAt(0, 0, "")
	tickAt(2*time.Minute, 1, "")
	tickAt(-time.Hour, 1, "waits until")
	tickAt(-year, 2, "it runs now")
	tickAt(-year, 2, "")
}

func TestWorkFromBeforeTheClockWentBackIsDue(t *testing.T) {
	q := open(t)
	tomorrow := time.Now().Add(24 * time.Hour)
	if !Due(journal.Summary{Status: journal.Interrupted, Reason: journal.ReasonUnavailable, UpdatedAt: tomorrow}, false) {
		t.Error("a run rests until the clock has caught up")
	}
	_, err := q.inserter.InsertMany(t.Context(), []river.InsertManyParams{{Args: job{"a"}, InsertOpts: &river.InsertOpts{ScheduledAt: tomorrow}}})
	check(t, err)
	_, err = q.db.ExecContext(t.Context(), `UPDATE river_job SET state = 'available'`)
	check(t, err)
	if runs, err := q.dispatched(t.Context()); err != nil || runs["a"] {
		t.Errorf("a job that no worker can take counts: %v, %v", runs, err)
	}
}
