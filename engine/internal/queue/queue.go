// Package queue hands runs to workers, through River. The journal is the
// truth: a job only says "advance this run", so it may be lost or repeated,
// and every worker sweeps the journal for runs that lack one.
package queue

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/riverdriver/riversqlite"
	"github.com/riverqueue/river/rivermigrate"
	"github.com/riverqueue/river/rivertype"
	_ "modernc.org/sqlite" // River needs a database/sql driver

	"github.com/agt/agt/engine/internal/journal"
)

// Queue is the jobs of one journal.
type Queue struct {
	journal *journal.Journal
	connect func(*river.Config) (client, error)
	// inserter is a client that works no jobs.
	inserter client
	// db is nil in PostgreSQL, where the journal owns the connections.
	db *sql.DB
}

// client is a River client, whatever its database.
type client interface {
	InsertMany(context.Context, []river.InsertManyParams) ([]*rivertype.JobInsertResult, error)
	JobList(context.Context, *river.JobListParams) (*river.JobListResult, error)
	Start(context.Context) error
	Stop(context.Context) error
}

// job asks for a run to be advanced.
type job struct {
	Run string `json:"run"`
}

// Kind is one that the first release does not know. If a worker of that release is still running, it drops
// the job, and takes only the runs that its own sweep finds. Those leave out the ones that have a branch.
func (job) Kind() string { return "advance_run" }

// KindAliases names the jobs that the first release has stored.
func (job) KindAliases() []string { return []string{"advance"} }

// Open opens the queue of a journal: in its schema if it is in PostgreSQL, and
// otherwise in the SQLite file at path, which may be deleted while not in use.
func Open(ctx context.Context, j *journal.Journal, path string) (*Queue, error) {
	if err := j.Writable(ctx); err != nil {
		return nil, err
	}
	q := &Queue{journal: j}
	var err error
	if pool, schema := j.Postgres(); pool != nil {
		err = journal.Exclusively(ctx, pool, schema, func() error { return attach(ctx, q, riverpgxv5.New(pool), schema) })
	} else {
		err = q.openSQLite(ctx, path)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("cannot open the queue: %w", err), q.Close())
	}
	return q, nil
}

func (q *Queue) openSQLite(ctx context.Context, path string) (err error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	opening := flock.New(path + ".lock")
	defer opening.Close()
	if _, err := opening.TryLockContext(ctx, 5*time.Millisecond); err != nil {
		return err
	}
	source := url.URL{
		Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"),
		RawQuery: "_txlock=immediate&_pragma=busy_timeout(60000)&_pragma=journal_mode(WAL)&_pragma=synchronous(NORMAL)",
	}
	if q.db, err = sql.Open("sqlite", source.String()); err != nil {
		return err
	}
	q.db.SetMaxOpenConns(1)
	if err := attach(ctx, q, riversqlite.New(q.db), ""); err != nil {
		return fmt.Errorf("%s: %w (if the file is damaged, delete it: no run is lost with it)", path, err)
	}
	return nil
}

// attach brings River's tables up to date. River's log is dropped: an outage
// that it meets, the sweep meets too, and reports once.
func attach[Tx any](ctx context.Context, q *Queue, driver riverdriver.Driver[Tx], schema string) error {
	silent := slog.New(slog.DiscardHandler)
	migrator, err := rivermigrate.New(driver, &rivermigrate.Config{Schema: schema, Logger: silent})
	if err != nil {
		return err
	}
	if _, err := migrator.Migrate(ctx, rivermigrate.DirectionUp, nil); err != nil {
		return err
	}
	q.connect = func(config *river.Config) (client, error) {
		config.Schema, config.Logger, config.MaxAttempts = schema, silent, 1
		return river.NewClient(driver, config)
	}
	q.inserter, err = q.connect(&river.Config{})
	return err
}

// Close leaves the journal open.
func (q *Queue) Close() error {
	if q.db == nil {
		return nil
	}
	return q.db.Close()
}

// Dispatch adds a job for each run. Those that have begun go before new ones.
func (q *Queue) Dispatch(ctx context.Context, runs ...journal.Summary) error {
	for batch := range slices.Chunk(runs, 1000) {
		jobs := make([]river.InsertManyParams, len(batch))
		for i, run := range batch {
			jobs[i] = river.InsertManyParams{Args: job{run.ID}, InsertOpts: &river.InsertOpts{Priority: 1}}
			if run.Status == journal.Queued {
				jobs[i].InsertOpts.Priority = 2
			}
		}
		if _, err := q.inserter.InsertMany(ctx, jobs); err != nil {
			return err
		}
	}
	return nil
}

// dispatched returns the runs that have a job that no worker has taken yet.
// A job from before the clock was set back does not count: River holds it until its time.
func (q *Queue) dispatched(ctx context.Context) (map[string]bool, error) {
	const pageSize = 5000
	const maxClockSkew = time.Minute
	runs := map[string]bool{}
	params := river.NewJobListParams().States(rivertype.JobStateAvailable).OrderBy(river.JobListOrderByID, river.SortOrderAsc).First(pageSize)
	for {
		page, err := q.inserter.JobList(ctx, params)
		if err != nil {
			return nil, err
		}
		for _, row := range page.Jobs {
			var args job
			if json.Unmarshal(row.EncodedArgs, &args) == nil && time.Until(row.ScheduledAt) < maxClockSkew {
				runs[args.Run] = true
			}
		}
		if len(page.Jobs) < pageSize {
			return runs, nil
		}
		params = params.After(page.LastCursor)
	}
}
