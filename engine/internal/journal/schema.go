package journal

import (
	"context"
	"fmt"

	"github.com/agt/agt/resources"
)

// migrations returns the statements that lead to each version of the schema,
// from version 1. A released entry never changes. Times are Unix microseconds.
func migrations() [][]string {
	return [][]string{{
		// A row of runs is an index over the run's events, and its owner's epoch.
		`CREATE TABLE runs (
			id TEXT PRIMARY KEY, kind TEXT NOT NULL, agent TEXT NOT NULL, key TEXT UNIQUE, schedule TEXT NOT NULL,
			status TEXT NOT NULL, reason TEXT NOT NULL, created BIGINT NOT NULL, updated BIGINT NOT NULL,
			epoch BIGINT NOT NULL, events BIGINT NOT NULL, cancel BIGINT NOT NULL)`,
		`CREATE INDEX runs_by_time ON runs (created)`,
		`CREATE INDEX runs_by_status ON runs (status)`,
		`CREATE TABLE events (run TEXT NOT NULL, seq BIGINT NOT NULL, event TEXT NOT NULL, PRIMARY KEY (run, seq))`,
		`CREATE TABLE approvals (
			id TEXT PRIMARY KEY, run TEXT NOT NULL, digest TEXT NOT NULL, state TEXT NOT NULL,
			created BIGINT NOT NULL, expires BIGINT NOT NULL, request TEXT NOT NULL)`,
		`CREATE INDEX approvals_by_digest ON approvals (digest)`,
		`CREATE INDEX approvals_by_run ON approvals (run)`,
	}}
}

// migrate brings the schema up to date. The caller keeps other processes out.
func migrate(ctx context.Context, d driver) error {
	return d.transact(ctx, write, func(t tx) error {
		if _, err := t.exec(`CREATE TABLE IF NOT EXISTS journal_versions (version BIGINT PRIMARY KEY)`); err != nil {
			return err
		}
		var version int64
		if err := t.query(`SELECT COALESCE(MAX(version), 0) FROM journal_versions`, nil, []any{&version}, nil); err != nil {
			return err
		}
		steps := migrations()
		if version > int64(len(steps)) {
			return &resources.Error{
				Code:    "invalid",
				Message: fmt.Sprintf("the journal has format %d, and this agt reads up to %d", version, len(steps)),
				Hint:    "upgrade agt",
			}
		}
		for _, statements := range steps[version:] {
			for _, statement := range statements {
				if _, err := t.exec(statement); err != nil {
					return err
				}
			}
			version++
			if _, err := t.exec(`INSERT INTO journal_versions VALUES (?1)`, version); err != nil {
				return err
			}
		}
		return nil
	})
}
