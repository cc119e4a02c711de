package queue

import (
	"context"
	"database/sql"
	"errors"
	"path/filepath"
	"testing"

	"github.com/riverqueue/river"

	"github.com/agt/agt/engine/internal/journal"
	"github.com/agt/agt/engine/internal/policy"
)

// releasedJob is a job as the first release stores it, and the only kind that its workers take.
type releasedJob struct {
	Run string `json:"run"`
}

func (releasedJob) Kind() string { return "advance" }

func TestJobsOfTheFirstReleaseAreWorked(t *testing.T) {
	q := open(t)
	// No sweep finds a run that is not in the journal, so only its job can bring it to the worker.
	const stored = "stored"
	_, err := q.inserter.InsertMany(t.Context(), []river.InsertManyParams{{Args: releasedJob{stored}}})
	check(t, err)
	enqueue(t, q, 1)
	worked := make(chan string, 10)
	drain(t, q, 1, func(ctx context.Context, task Task) error {
		worked <- task.Run
		return complete(ctx, q, task.Run)
	})
	close(worked)
	for run := range worked {
		if run == stored {
			return
		}
	}
	t.Error("the stored job was not worked")
}

func TestWorkersOfTheFirstReleaseFindNoRunThatHasABranch(t *testing.T) {
	if (job{}).Kind() == (releasedJob{}).Kind() {
		t.Error("they would take its job")
	}

	file := filepath.Join(t.TempDir(), "journal")
	j, err := journal.OpenSQLite(t.Context(), file)
	check(t, err)
	db, err := sql.Open("sqlite", file)
	check(t, err)
	t.Cleanup(func() { check(t, errors.Join(db.Close(), j.Close())) })
	_, _, err = j.Enqueue(t.Context(), journal.Request{Kind: journal.KindQueued, Branch: "agt/a-1"}, policy.Grants{})
	check(t, err)

	var swept int
	check(t, db.QueryRow(`SELECT COUNT(*) FROM runs WHERE kind = 'queued'`).Scan(&swept))
	if swept != 0 {
		t.Error("their sweep would find it")
	}
	runs, err := j.List(t.Context(), journal.Filter{Kind: journal.KindQueued, Open: true})
	check(t, err)
	if len(runs) != 1 {
		t.Errorf("today's sweep finds %d runs", len(runs))
	}
}
