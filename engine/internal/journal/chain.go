package journal

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/agt/agt/resources"
)

// A run stores only its own events. Its conversation is the chain of runs that
// it continues, which the table of follow-ups links.

// ErrContinued means that a run cannot be deleted, because another run continues it.
var ErrContinued = errors.New("another run continues the run")

// Exchange is one run of a conversation, with its log.
type Exchange struct {
	Run    *Record `json:"run"`
	Events []Event `json:"events"`
}

// Exchanges returns a run's conversation, oldest first: the runs that it continues, and then the run itself.
func (j *Journal) Exchanges(ctx context.Context, id string) ([]Exchange, error) {
	newest, events, err := j.Load(ctx, id)
	if err != nil {
		return nil, err
	}
	var exchanges []Exchange
	if newest.Continues() {
		logs, err := j.chain(ctx, newest.Parent, "", "")
		if err != nil {
			return nil, err
		}
		for _, log := range logs {
			exchanges = append(exchanges, Exchange{Run: &Fold(log.run, log.events).Record, Events: log.events})
		}
	}
	return append(exchanges, Exchange{Run: &newest.Record, Events: events}), nil
}

// Inherit reads the earlier runs of a run's conversation into it, in one query. It skips
// the runs that a summary has replaced, and the events that a model never sees.
func (j *Journal) Inherit(ctx context.Context, run *State) error {
	allSummarized := run.ID != "" && run.KeptFrom.Run == run.ID
	if !run.Continues() || allSummarized {
		return nil
	}
	// Every stored event begins with {"type":" so the six characters after
	// that identify these types. Comparing them is cheaper than decoding JSON.
	const seenByModel = `WHERE SUBSTR(event, 10, 6) NOT IN ('starte', 'pinned', 'call_s', 'asked"', 'answer', 'stoppe')`
	logs, err := j.chain(ctx, run.Parent, run.KeptFrom.Run, seenByModel)
	run.earlier = make([]*State, len(logs))
	for i, log := range logs {
		run.earlier[i] = Fold(log.run, log.events)
	}
	return err
}

// runLog is some or all of a run's events.
type runLog struct {
	run    string
	events []Event
}

// chainRow is one stored event of a conversation. depth counts the runs that came after its own.
type chainRow struct {
	run, event string
	depth, seq int64
}

// chain returns the events of newest and of the runs that it continues, oldest
// run first. It goes back no further than oldest, if that is set.
func (j *Journal) chain(ctx context.Context, newest, oldest, where string) ([]runLog, error) {
	var rows []chainRow
	var next chainRow
	query := `WITH RECURSIVE chain (id, depth) AS (
			SELECT id, CAST(0 AS BIGINT) FROM runs WHERE id = ?1
			UNION ALL SELECT parent, depth + 1 FROM chain JOIN follow_ups ON follow_ups.run = chain.id WHERE chain.id <> ?2)
		SELECT id, depth, seq, event FROM chain JOIN events ON events.run = chain.id ` + where
	err := j.driver.transact(ctx, read, func(t tx) error {
		return t.query(query, []any{newest, oldest}, []any{&next.run, &next.depth, &next.seq, &next.event}, func() error {
			rows = append(rows, next)
			return nil
		})
	})
	if err != nil {
		return nil, err
	}
	// The rows are sorted here, because the database would copy every event to sort them.
	slices.SortFunc(rows, func(a, b chainRow) int { return cmp.Or(cmp.Compare(b.depth, a.depth), cmp.Compare(a.seq, b.seq)) })

	events, err := decodeRows(rows)
	if err != nil {
		return nil, err
	}
	var logs []runLog
	start := 0
	for i, row := range rows {
		if i+1 == len(rows) || rows[i+1].run != row.run {
			logs = append(logs, runLog{run: row.run, events: events[start : i+1 : i+1]})
			start = i + 1
		}
	}
	if len(logs) == 0 {
		return nil, errGone(newest)
	}
	first := logs[0].events[0].Request
	if first != nil && first.Continues() && logs[0].run != oldest {
		return nil, errGone(first.Parent)
	}
	return logs, nil
}

// decodeRows decodes the events in parallel, because decoding is most of the time that a long conversation adds to each message.
func decodeRows(rows []chainRow) ([]Event, error) {
	const rowsPerTask = 64
	events := make([]Event, len(rows))
	var tasks errgroup.Group
	tasks.SetLimit(runtime.GOMAXPROCS(0))
	for start := 0; start < len(rows); start += rowsPerTask {
		tasks.Go(func() (err error) {
			for i := start; i < min(start+rowsPerTask, len(rows)) && err == nil; i++ {
				events[i], err = decodeEvent(rows[i].run, rows[i].seq, rows[i].event)
			}
			return err
		})
	}
	return events, tasks.Wait()
}

func errGone(run string) error {
	return resources.CodeNotFound.Errorf("run %s, which is part of this conversation, is no longer in the journal", run).
		WithHint("`agt agent run` starts a new conversation")
}

// FollowUps returns the runs that continue a run.
func (j *Journal) FollowUps(ctx context.Context, id string) (runs []string, err error) {
	err = j.driver.transact(ctx, read, func(t tx) error {
		runs, err = followUps(t, id)
		return err
	})
	return runs, err
}

func followUps(t tx, id string) ([]string, error) {
	var runs []string
	var run string
	err := t.query(`SELECT run FROM follow_ups WHERE parent = ?1 ORDER BY run`, []any{id}, []any{&run}, func() error {
		runs = append(runs, run)
		return nil
	})
	return runs, err
}

func insertFollowUp(t tx, run, parent string) error {
	added, err := t.exec(`INSERT INTO follow_ups SELECT ?1, id FROM runs WHERE id = ?2`, run, parent)
	if err == nil && added == 0 {
		return errGone(parent)
	}
	return err
}
