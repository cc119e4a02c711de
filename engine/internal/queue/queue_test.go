package queue

import (
	"context"
	"errors"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/agt/agt/engine/internal/journal"
	"github.com/agt/agt/engine/internal/policy"
	"github.com/agt/agt/resources"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T) *Queue {
	dir := filepath.Join(t.TempDir(), "a #b 100%")
	j, err := journal.OpenSQLite(t.Context(), filepath.Join(dir, "journal"))
	check(t, err)
	q, err := Open(t.Context(), j, filepath.Join(dir, "queue"))
	check(t, err)
	t.Cleanup(func() { check(t, errors.Join(q.Close(), j.Close())) })
	return q
}

// enqueue adds runs that have no job, as a process killed half-way would.
func enqueue(t *testing.T, q *Queue, n int) (last string) {
	for range n {
		var err error
		last, _, err = q.journal.Enqueue(t.Context(), journal.Request{Kind: journal.KindQueued}, policy.Grants{})
		check(t, err)
	}
	return last
}

func complete(ctx context.Context, q *Queue, id string) error {
	owner, _, err := q.journal.Claim(ctx, id)
	if err != nil {
		return err
	}
	defer owner.Release()
	return owner.Stop(ctx, journal.Completed, "", "")
}

func drain(t *testing.T, q *Queue, concurrency int, advance func(context.Context, Task) error) map[string]error {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	left, err := q.Work(ctx, Worker{
		Concurrency: concurrency, Drain: true, Advance: advance,
		Schedules: func() []*resources.Schedule { return nil }, Warn: func(err error) { t.Log(err) },
	})
	check(t, errors.Join(err, ctx.Err()))
	return left
}

func TestDrainFindsRunsWithoutJobsAndKeepsToItsConcurrency(t *testing.T) {
	q := open(t)
	refused := enqueue(t, q, 20)
	var running atomic.Int32
	left := drain(t, q, 3, func(ctx context.Context, task Task) error {
		if n := running.Add(1); n > 3 {
			t.Errorf("%d runs at once", n)
		}
		defer running.Add(-1)
		if task.Run == refused {
			return errors.New("not here")
		}
		return complete(ctx, q, task.Run)
	})
	runs, err := q.journal.List(t.Context(), journal.Filter{Open: true})
	if err != nil || len(runs) != 1 || len(left) != 1 || left[refused] == nil {
		t.Errorf("open %v, left %v, %v", runs, left, err)
	}
}

func TestWaitingRunHoldsUpNoOther(t *testing.T) {
	q := open(t)
	enqueue(t, q, 3)
	var arrived atomic.Int32
	all := make(chan struct{})
	drain(t, q, 1, func(ctx context.Context, task Task) error {
		if task.Waiting(); arrived.Add(1) == 3 {
			close(all)
		}
		select {
		case <-all:
		case <-task.Stopping:
		}
		return complete(ctx, q, task.Run)
	})
}

func TestSweepAddsOneJobARun(t *testing.T) {
	q := open(t)
	enqueue(t, q, 2)
	w := &worker{queue: q}
	for range 3 {
		_, err := w.sweep(t.Context())
		check(t, err)
	}
	var jobs int
	check(t, q.db.QueryRow(`SELECT count(*) FROM river_job`).Scan(&jobs))
	if jobs != 2 {
		t.Errorf("%d jobs", jobs)
	}
}

func TestScheduleNeverOverlapsAndCatchesUpOnce(t *testing.T) {
	q := open(t)
	yearly := []*resources.Schedule{{Name: "yearly", Agent: "a", Input: "go", Cron: "0 0 1 1 *", Timezone: "UTC"}}
	warn := func(err error) { t.Error(err) }
	clocks := []*clock{newClock(q, warn), newClock(q, warn), newClock(q, warn)}
	after := func(years, want int) (newest string) {
		t.Helper()
		var workers sync.WaitGroup
		for _, c := range clocks {
			workers.Go(func() {
				if err := c.tick(t.Context(), yearly, time.Now().AddDate(years, 0, 0)); err != nil {
					t.Error(err)
				}
			})
		}
		workers.Wait()
		runs, err := q.journal.List(t.Context(), journal.Filter{Schedule: "yearly"})
		if err != nil || len(runs) != want {
			t.Fatalf("after %d years: %d runs, want %d; %v", years, len(runs), want, err)
		}
		if want == 0 {
			return ""
		}
		return runs[0].ID
	}
	after(0, 0)
	first := after(1, 1)
	after(2, 1) // the first has not ended
	check(t, complete(t.Context(), q, first))
	clocks = []*clock{newClock(q, warn), newClock(q, warn)}
	after(0, 1) // no time has come since it ended
	clocks = []*clock{newClock(q, warn), newClock(q, warn)}
	after(9, 2) // nine were missed
}
