// Package journal is the append-only event log of runs, and the approvals
// they ask for. A run's state is the fold of its events. Only the run's one
// [Owner] appends to it.
package journal

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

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

// NotFound returns the error for an unknown "run", "approval" or "note".
func NotFound(noun, id string) error {
	hint := "`agt agent history` lists the runs"
	switch noun {
	case "approval":
		hint = "`agt approval list` lists those that wait"
	case "note":
		hint = "`agt memory list` lists the notes"
	}
	return resources.CodeNotFound.Errorf("no %s %q", noun, id).WithHint(hint)
}

// Last names the newest run that was not delegated. No id begins with it.
const Last = "last"

// Find returns the id of the only run that begins with prefix, or of the newest for [Last].
func (j *Journal) Find(ctx context.Context, prefix string) (string, error) {
	if prefix != Last {
		return j.find(ctx, "run", prefix)
	}
	newest, err := j.List(ctx, Filter{Roots: true, Limit: 1})
	if len(newest) == 0 {
		return "", cmp.Or(err, NotFound("run", prefix))
	}
	return newest[0].ID, nil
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
		return "", resources.CodeInvalid.Errorf("%q begins more than one %s: %s", prefix, noun, strings.Join(ids, ", ")).
			WithHint("give more of the id")
	}
	return ids[0], nil
}

// Events returns a run's log.
func (j *Journal) Events(ctx context.Context, id string) ([]Event, error) {
	var events []Event
	var data string
	err := j.driver.transact(ctx, read, func(t tx) error {
		return t.query(`SELECT event FROM events WHERE run = ?1 ORDER BY seq`, []any{id}, []any{&data}, func() error {
			event, err := decodeEvent(id, int64(len(events)), data)
			events = append(events, event)
			return err
		})
	})
	if err == nil && len(events) == 0 {
		err = NotFound("run", id)
	}
	return events, err
}

func decodeEvent(run string, seq int64, data string) (Event, error) {
	var event Event
	if err := json.Unmarshal([]byte(data), &event); err != nil {
		return event, resources.CodeInvalid.Errorf("event %d of run %s is damaged: %v", seq+1, run, err).
			WithHint("restore the journal from a backup")
	}
	return event, nil
}

// Load returns a run's state and log, without claiming it. A run that has no owner is
// reported as interrupted if it was running, or if it waits for approval and cannot be resumed.
func (j *Journal) Load(ctx context.Context, id string) (*State, []Event, error) {
	// Look for an owner both before and after reading, so that one who starts or ends meanwhile is seen.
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
	run.Live = ownedBefore
	if !needsOwner || run.Live {
		return run, events, nil
	}
	run.Live, err = j.Owned(ctx, id)
	if !run.Live {
		run.Status, run.Reason = Interrupted, ReasonDied
		run.Abandon()
	}
	return run, events, err
}

// Owned reports whether a live process owns the run.
func (j *Journal) Owned(ctx context.Context, id string) (bool, error) {
	return j.driver.locked(ctx, id)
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

// Delete removes a run that nobody owns, with its events and approvals and
// the runs below it. It fails with ErrContinued if the run is part of a later run's conversation.
func (j *Journal) Delete(ctx context.Context, id string, below ...string) error {
	unlock, err := j.driver.lock(ctx, id)
	if err != nil {
		return err
	}
	err = j.driver.transact(ctx, write, func(t tx) error {
		later, err := followUps(t, id)
		if err != nil {
			return err
		}
		if len(later) > 0 {
			return ErrContinued
		}
		for _, id := range slices.Concat(below, []string{id}) {
			if err := deleteRun(t, id); err != nil {
				return err
			}
		}
		return nil
	})
	unlock(err == nil)
	return err
}

func deleteRun(t tx, id string) error {
	_, link := t.exec(`DELETE FROM follow_ups WHERE run = ?1`, id)
	_, events := t.exec(`DELETE FROM events WHERE run = ?1`, id)
	_, turns := t.exec(`DELETE FROM turns WHERE run = ?1`, id)
	_, approvals := t.exec(`DELETE FROM approvals WHERE run = ?1`, id)
	_, runs := t.exec(`DELETE FROM runs WHERE id = ?1`, id)
	return errors.Join(dropTexts(t, id), link, events, turns, approvals, runs)
}

// Writable fails, with the cause, if the journal can only be read.
func (j *Journal) Writable(ctx context.Context) error {
	return j.driver.transact(ctx, write, func(tx) error { return nil })
}

// Shrink gives the space of deleted runs back to the file system.
func (j *Journal) Shrink(ctx context.Context) error { return j.driver.shrink(ctx) }

// inOrder returns an SQL expression for a new row's "created" column. now is the parameter
// that holds the time, and rows is a FROM clause. The value is later than that of all those
// rows, even if the clock was set back.
func inOrder(now, rows string) string {
	return `(SELECT CASE WHEN MAX(created) >= ` + now + ` THEN MAX(created) + 1 ELSE ` + now + ` END FROM ` + rows + `)`
}
