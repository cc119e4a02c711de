package journal

import "github.com/agt/agt/resources"

// migration leads from one version of the schema to the next.
type migration struct {
	statements []string
	// fill, if set, then derives the rows of new tables from those that exist.
	fill func(tx) error
}

func (m migration) apply(t tx) error {
	for _, statement := range m.statements {
		if _, err := t.exec(statement); err != nil {
			return err
		}
	}
	if m.fill == nil {
		return nil
	}
	return m.fill(t)
}

// migrations returns the steps that lead to each version of the schema, from
// version 1. A released entry never changes. Times are Unix microseconds.
func migrations() []migration {
	return []migration{{statements: []string{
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
	}}, {fill: indexOldTurns, statements: []string{
		// A row of turns is an index over one turn's event. Its cost is in billionths of a dollar, and counts if priced is 1.
		`CREATE TABLE turns (
			run TEXT NOT NULL, seq BIGINT NOT NULL, taken BIGINT NOT NULL, agent TEXT NOT NULL, model TEXT NOT NULL,
			input_tokens BIGINT NOT NULL, output_tokens BIGINT NOT NULL, cost BIGINT NOT NULL, priced BIGINT NOT NULL,
			PRIMARY KEY (run, seq))`,
	}}, {statements: []string{
		// A row of follow_ups says that a run inherits its parent's conversation.
		`CREATE TABLE follow_ups (run TEXT PRIMARY KEY, parent TEXT NOT NULL)`,
		`CREATE INDEX follow_ups_by_parent ON follow_ups (parent)`,
		// A row of texts is a system prompt or a list of tools. It is kept while a row of text_uses names it.
		`CREATE TABLE texts (digest TEXT PRIMARY KEY, body TEXT NOT NULL)`,
		`CREATE TABLE text_uses (run TEXT NOT NULL, digest TEXT NOT NULL, PRIMARY KEY (run, digest))`,
		`CREATE INDEX text_uses_by_digest ON text_uses (digest)`,
	}}, {statements: []string{
		// These keep the lists that are read often from scanning a long history.
		`CREATE INDEX IF NOT EXISTS runs_by_agent ON runs (agent, created)`,
		`CREATE INDEX IF NOT EXISTS runs_by_schedule ON runs (schedule, created)`,
		`CREATE INDEX IF NOT EXISTS runs_by_status_and_time ON runs (status, created)`,
		`DROP INDEX IF EXISTS runs_by_status`,
		`CREATE INDEX IF NOT EXISTS approvals_by_state ON approvals (state)`,
		`CREATE INDEX IF NOT EXISTS turns_by_time ON turns (taken)`,
	}}, {statements: []string{
		`CREATE TABLE notes (
			id TEXT PRIMARY KEY, agent TEXT NOT NULL, scope TEXT NOT NULL, run TEXT NOT NULL,
			saved BIGINT NOT NULL, expires BIGINT NOT NULL, body TEXT NOT NULL)`,
	}}}
}

// formatOf returns the version of the journal's schema, unless this agt is too old for it.
func formatOf(t tx) (version int64, err error) {
	err = t.query(`SELECT COALESCE(MAX(version), 0) FROM journal_versions`, nil, []any{&version}, nil)
	if known := len(migrations()); version > int64(known) {
		return 0, resources.CodeInvalid.Errorf("the journal has format %d, and this agt reads up to %d", version, known).
			WithHint("upgrade agt")
	}
	return version, err
}

// migrate brings the schema up to date. The caller keeps other processes out.
func migrate(t tx) error {
	if _, err := t.exec(`CREATE TABLE IF NOT EXISTS journal_versions (version BIGINT PRIMARY KEY)`); err != nil {
		return err
	}
	version, err := formatOf(t)
	if err != nil {
		return err
	}
	for _, step := range migrations()[version:] {
		if err := step.apply(t); err != nil {
			return err
		}
		version++
		if _, err := t.exec(`INSERT INTO journal_versions VALUES (?1)`, version); err != nil {
			return err
		}
	}
	return nil
}
