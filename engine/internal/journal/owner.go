package journal

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/agt/agt/engine/internal/policy"
	"github.com/agt/agt/resources"
)

var (
	// ErrOwned means that a live process has the run.
	ErrOwned = errors.New("another process has the run")
	// ErrLost means that the run was claimed by someone else since.
	ErrLost = errors.New("another process has taken over the run")
)

// Owner is the right to append to a run. It is safe for concurrent use.
type Owner struct {
	ID    string
	Agent string
	// Observe, if set before use, sees each event once it is stored, in order.
	Observe func(Event)

	journal *Journal
	// root is empty unless the run was delegated.
	root   string
	epoch  int64
	unlock func(forGood bool)

	mu    sync.Mutex
	final bool
}

// Create adds a run and owns it. Its state is that of the returned event.
func (j *Journal) Create(ctx context.Context, req Request) (*Owner, Event, error) {
	return j.CreateWith(ctx, Event{Request: &req})
}

// CreateWith is Create for a run whose first event holds more than its request.
func (j *Journal) CreateWith(ctx context.Context, created Event) (*Owner, Event, error) {
	id := newID()
	unlock, err := j.driver.lock(ctx, id)
	if err != nil {
		return nil, Event{}, err
	}
	created = asFirstEvent(created)
	err = j.driver.transact(ctx, write, func(t tx) error {
		added, err := insertRun(t, id, created)
		if err == nil && !added {
			return resources.CodeConflict.Errorf("another run has the key %q", created.Request.Key)
		}
		return err
	})
	if err != nil {
		unlock(true)
		return nil, Event{}, err
	}
	return &Owner{ID: id, Agent: created.Request.Agent, journal: j, unlock: unlock}, created, nil
}

// asFirstEvent makes e the first event of a run that starts now.
func asFirstEvent(e Event) Event {
	e.Type = EventCreated
	e.Time = time.Now().UTC()
	e.Status = Running
	return e
}

// Enqueue adds a run that nobody owns yet, and returns its id. If a run has
// the same key, it returns that one's id and adds nothing.
func (j *Journal) Enqueue(ctx context.Context, req Request, grants policy.Grants) (id string, added bool, err error) {
	id = newID()
	created := Event{Type: EventCreated, Time: time.Now().UTC(), Status: Queued, Request: &req, Grants: grants}
	err = j.driver.transact(ctx, writeSynced, func(t tx) error {
		added, err = insertRun(t, id, created)
		if err != nil || added {
			return err
		}
		return t.query(`SELECT id FROM runs WHERE key = ?1`, []any{req.Key}, []any{&id}, nil)
	})
	return id, added, err
}

func insertRun(t tx, id string, created Event) (added bool, err error) {
	req := created.Request
	n, err := t.exec(`INSERT INTO runs VALUES (?1, ?2, ?3, NULLIF(?4, ''), ?5, ?6, '', `+inOrder("?7", "runs")+`, ?7, 0, 1, 0)
		ON CONFLICT (key) DO NOTHING`,
		id, req.indexedKind(), req.Agent, req.Key, req.Schedule, string(created.Status), created.Time.UnixMicro())
	if n == 0 || err != nil {
		return false, err
	}
	if req.Continues() {
		if err := insertFollowUp(t, id, req.Parent); err != nil {
			return false, err
		}
	}
	return true, insertEvent(t, id, 0, created)
}

func insertEvent(t tx, run string, seq int64, e Event) error {
	data, err := json.Marshal(e)
	if err == nil {
		_, err = t.exec(`INSERT INTO events VALUES (?1, ?2, ?3)`, run, seq, string(data))
	}
	return err
}

// Claim takes over a run that no live process owns, and returns its state.
// Any earlier owner can append no more.
func (j *Journal) Claim(ctx context.Context, id string) (*Owner, *State, error) {
	unlock, err := j.driver.lock(ctx, id)
	if err != nil {
		return nil, nil, err
	}
	owner := &Owner{ID: id, journal: j, unlock: unlock}
	err = j.driver.transact(ctx, write, func(t tx) error {
		return t.query(`UPDATE runs SET epoch = epoch + 1 WHERE id = ?1 RETURNING epoch`, []any{id}, []any{&owner.epoch}, nil)
	})
	var events []Event
	if err == nil {
		events, err = j.Events(ctx, id)
	}
	if err != nil {
		unlock(false)
		return nil, nil, err
	}
	run := Fold(id, events)
	run.Abandon()
	owner.Agent = run.Agent
	owner.final = run.Status.Final()
	owner.root = run.Root
	return owner, run, nil
}

// Release gives the run up.
func (o *Owner) Release() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.unlock(o.final)
}

// Journal returns the journal that the run is in.
func (o *Owner) Journal() *Journal { return o.journal }

// Append stores events, all or none, even if ctx has ended: what happened is
// recorded. An EventCallStarted that names an approval uses it up in the same
// transaction, or fails with ErrApprovalSpent.
func (o *Owner) Append(ctx context.Context, events ...Event) error {
	return o.append(ctx, events, nil)
}

// appendTimeout limits an append, which goes on even if its caller's context ends.
const appendTimeout = 2 * time.Minute

// append stores events in one transaction. also, if not nil, runs last in the same transaction.
func (o *Owner) append(ctx context.Context, events []Event, also func(tx) error) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), appendTimeout)
	defer cancel()
	o.mu.Lock()
	defer o.mu.Unlock()

	mode := write
	if slices.ContainsFunc(events, Event.mustSync) {
		mode = writeSynced
	}
	now := time.Now().UTC()
	err := o.journal.driver.transact(ctx, mode, func(t tx) error {
		for i := range events {
			events[i].Time = now
			if err := o.store(t, events[i]); err != nil {
				return err
			}
		}
		if also == nil {
			return nil
		}
		return also(t)
	})
	if err != nil {
		return err
	}
	for _, e := range events {
		o.final = o.final || e.Status.Final()
		if o.Observe != nil {
			o.Observe(e)
		}
	}
	return nil
}

// store writes one event, and updates the tables that index it. It
// fails with ErrLost if another owner has claimed the run since.
func (o *Owner) store(t tx, e Event) error {
	var count int64
	err := t.query(`UPDATE runs SET events = events + 1, updated = ?3 WHERE id = ?1 AND epoch = ?2 RETURNING events`,
		[]any{o.ID, o.epoch, e.Time.UnixMicro()}, []any{&count}, nil)
	if err != nil {
		return err
	}
	if count == 0 {
		return ErrLost
	}
	if e.Status != "" {
		if _, err := t.exec(`UPDATE runs SET status = ?2, reason = ?3 WHERE id = ?1`, o.ID, string(e.Status), e.Reason); err != nil {
			return err
		}
	}
	if e.Type == EventCallStarted && e.Approval != "" {
		if err := useApproval(t, e.Approval, e.Time); err != nil {
			return err
		}
	}
	if IsBilled(e) {
		if err := insertTurns(t, turnRow(o.ID, count-1, o.Agent, e)); err != nil {
			return err
		}
	}
	return insertEvent(t, o.ID, count-1, e)
}

// CancelRequested reports whether someone has asked for the run to be cancelled.
func (o *Owner) CancelRequested(ctx context.Context) (bool, error) {
	var cancel int64
	err := o.journal.driver.transact(ctx, read, func(t tx) error {
		return t.query(`SELECT cancel FROM runs WHERE id = ?1`, []any{o.ID}, []any{&cancel}, nil)
	})
	return cancel != 0, err
}

// Stop records that the run stopped. text is the output of a completed run,
// and otherwise says what happened. A final stop withdraws the run's requests
// for approval.
func (o *Owner) Stop(ctx context.Context, status Status, reason, text string) error {
	stopped := Event{Type: EventStopped, Status: status, Reason: reason, Text: text}
	return o.append(ctx, []Event{stopped}, func(t tx) error {
		if !status.Final() {
			return nil
		}
		return withdrawApprovals(t, o.ID)
	})
}
