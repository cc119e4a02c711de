// Package journal is the append-only event log of runs, and the approvals
// they ask for. A run's state is the fold of its events. Only the run's one
// [Owner] appends to it.
package journal

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/agt/agt/resources"
)

// Journal is safe for concurrent use, also by several processes.
type Journal struct {
	driver driver
}

// Close closes the database.
func (j *Journal) Close() error { return j.driver.close() }

func newID() string {
	id := make([]byte, 8)
	rand.Read(id)
	return hex.EncodeToString(id)
}

// NotFound returns the error for an unknown "run" or "approval".
func NotFound(noun, id string) error {
	hint := "`agt agent history` lists the runs"
	if noun == "approval" {
		hint = "`agt approval list` lists those that wait"
	}
	return &resources.Error{Code: "not_found", Message: fmt.Sprintf("no %s %q", noun, id), Hint: hint}
}

// Find returns the id of the only run that begins with prefix.
func (j *Journal) Find(ctx context.Context, prefix string) (string, error) {
	return j.find(ctx, "run", prefix)
}

func (j *Journal) find(ctx context.Context, noun, prefix string) (string, error) {
	var ids []string
	var id string
	// Ids are hexadecimal, so "g" sorts after all that can follow the prefix.
	err := j.driver.transact(ctx, read, func(t tx) error {
		return t.query(`SELECT id FROM `+noun+`s WHERE id >= ?1 AND id < ?2 ORDER BY id LIMIT 4`,
			[]any{prefix, prefix + "g"}, []any{&id}, func() error {
				if strings.HasPrefix(id, prefix) {
					ids = append(ids, id)
				}
				return nil
			})
	})
	switch {
	case err != nil:
		return "", err
	case len(ids) == 0 || prefix == "":
		return "", NotFound(noun, prefix)
	case len(ids) > 1:
		return "", &resources.Error{
			Code:    "invalid",
			Message: fmt.Sprintf("%q begins more than one %s: %s", prefix, noun, strings.Join(ids, ", ")),
			Hint:    "give more of the id",
		}
	}
	return ids[0], nil
}

// Events returns a run's log.
func (j *Journal) Events(ctx context.Context, id string) ([]Event, error) {
	var events []Event
	var data string
	err := j.driver.transact(ctx, read, func(t tx) error {
		return t.query(`SELECT event FROM events WHERE run = ?1 ORDER BY seq`, []any{id}, []any{&data}, func() error {
			events = append(events, Event{})
			if err := json.Unmarshal([]byte(data), &events[len(events)-1]); err != nil {
				return &resources.Error{
					Code: "invalid", Message: fmt.Sprintf("event %d of run %s is damaged: %v", len(events), id, err),
					Hint: "restore the journal from a backup",
				}
			}
			return nil
		})
	})
	if err == nil && len(events) == 0 {
		err = NotFound("run", id)
	}
	return events, err
}

// Load returns a run as an onlooker sees it, with its log: one that has no
// owner is interrupted if it was running, or waiting with a session that is now gone.
func (j *Journal) Load(ctx context.Context, id string) (*Run, []Event, error) {
	// An owner that comes or goes between the two looks is alive at one of them.
	ownedBefore, err := j.Owned(ctx, id)
	if err != nil {
		return nil, nil, err
	}
	events, err := j.Events(ctx, id)
	if err != nil {
		return nil, nil, err
	}
	run := Fold(id, events)
	needsOwner := run.Status == Running || run.Reason == ReasonApproval && run.Pin != nil && run.Pin.NotResumable != ""
	if run.Live = ownedBefore; !needsOwner || run.Live {
		return run, events, nil
	}
	if run.Live, err = j.Owned(ctx, id); !run.Live {
		run.Status, run.Reason = Interrupted, ReasonDied
		run.Abandon()
	}
	return run, events, err
}

// Owned reports whether a live process owns the run.
func (j *Journal) Owned(ctx context.Context, id string) (bool, error) {
	return j.driver.locked(ctx, id)
}

// Filter selects runs. A zero field selects all.
type Filter struct {
	Kind     Kind
	Agent    string
	Schedule string
	// Open leaves out the runs that are final.
	Open bool
	// Before selects the runs that last changed before it.
	Before time.Time
	Limit  int
}

const isOpen = `status IN ('queued', 'running', 'waiting', 'interrupted')`

// Summary is a run as last recorded, whether or not its owner still lives.
type Summary struct {
	ID     string
	Status Status
	Reason string

	CreatedAt, UpdatedAt time.Time
}

// List returns the runs that f selects, newest first.
func (j *Journal) List(ctx context.Context, f Filter) ([]Summary, error) {
	before, limit, open := int64(math.MaxInt64), int64(math.MaxInt64), ""
	if !f.Before.IsZero() {
		before = f.Before.UnixMicro()
	}
	if f.Limit > 0 {
		limit = int64(f.Limit)
	}
	if f.Open {
		open = `AND ` + isOpen
	}
	var runs []Summary
	var id, status, reason string
	var created, updated int64
	err := j.driver.transact(ctx, read, func(t tx) error {
		return t.query(`SELECT id, status, reason, created, updated FROM runs
			WHERE ?1 IN ('', kind) AND ?2 IN ('', agent) AND ?3 IN ('', schedule) AND updated < ?4 `+open+`
			ORDER BY created DESC LIMIT ?5`,
			[]any{string(f.Kind), f.Agent, f.Schedule, before, limit}, []any{&id, &status, &reason, &created, &updated}, func() error {
				runs = append(runs, Summary{ID: id, Status: Status(status), Reason: reason, CreatedAt: time.UnixMicro(created), UpdatedAt: time.UnixMicro(updated)})
				return nil
			})
	})
	return runs, err
}

// Stamp returns a value that changes when a run or an approval does. It reads
// only the open runs.
func (j *Journal) Stamp(ctx context.Context) (string, error) {
	var newest, open, updated, pending int64
	err := j.driver.transact(ctx, read, func(t tx) error {
		return t.query(`SELECT (SELECT COALESCE(MAX(created), 0) FROM runs), COUNT(*), COALESCE(MAX(updated), 0),
			(SELECT COUNT(*) FROM approvals WHERE state = 'pending') FROM runs WHERE `+isOpen,
			nil, []any{&newest, &open, &updated, &pending}, nil)
	})
	return fmt.Sprint(newest, open, updated, pending), err
}

// RequestCancel asks the run's owner to stop it for good.
func (j *Journal) RequestCancel(ctx context.Context, id string) error {
	return j.driver.transact(ctx, writeSynced, func(t tx) error {
		_, err := t.exec(`UPDATE runs SET cancel = 1 WHERE id = ?1`, id)
		return err
	})
}

// Delete removes a run that nobody owns, with its events and approvals.
func (j *Journal) Delete(ctx context.Context, id string) error {
	unlock, err := j.driver.lock(ctx, id)
	if err != nil {
		return err
	}
	err = j.driver.transact(ctx, write, func(t tx) error {
		_, events := t.exec(`DELETE FROM events WHERE run = ?1`, id)
		_, approvals := t.exec(`DELETE FROM approvals WHERE run = ?1`, id)
		_, runs := t.exec(`DELETE FROM runs WHERE id = ?1`, id)
		return errors.Join(events, approvals, runs)
	})
	unlock(err == nil)
	return err
}
