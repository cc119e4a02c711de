package journal

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// Filter selects runs. A zero field selects all.
type Filter struct {
	Kind     Kind
	Agent    string
	Schedule string
	// Open leaves out the runs that are final.
	Open bool
	// Roots leaves out the runs that were delegated.
	Roots bool
	// Status selects the runs that may have it. Only [Journal.Load] can tell whether an open run is interrupted.
	Status Status
	// Text selects the runs that have each of its words, in any case, in their input or their last output.
	// A word may also be the first 8 or more characters of their id.
	Text string
	// Before selects the runs that last changed before it.
	Before time.Time
	// OlderThan is the id of a run, and selects those that were created before it.
	OlderThan string
	// DownTo is the id of a run, and leaves out those that were created before it.
	DownTo string
	Limit  int
	// Brief selects nothing. Callers pass it on to [Journal.LoadListed].
	Brief bool
}

const isOpen = `status IN ('queued', 'running', 'waiting', 'interrupted')`

// Summary is a run as last recorded, whether or not its owner still lives.
type Summary struct {
	ID     string
	Status Status
	Reason string

	UpdatedAt time.Time
}

// errEnough ends a query early.
var errEnough = errors.New("enough rows")

// List returns the runs that f selects, newest first.
func (j *Journal) List(ctx context.Context, f Filter) ([]Summary, error) {
	where, args := f.conditions()
	words := strings.Fields(strings.ToLower(f.Text))
	var id, status, reason, first, last string
	var updated int64
	columns := `id, status, reason, updated`
	row := []any{&id, &status, &reason, &updated}
	limit := ""
	if len(words) > 0 {
		// The databases differ in how they read JSON and fold case, so the words are sought here.
		columns += `, COALESCE((SELECT event FROM events WHERE run = runs.id AND seq = 0), ''),
			COALESCE((SELECT event FROM events WHERE run = runs.id AND seq = runs.events - 1), '')`
		row = append(row, &first, &last)
	} else if f.Limit > 0 {
		args = append(args, int64(f.Limit))
		limit = fmt.Sprint(" LIMIT ?", len(args))
	}
	var runs []Summary
	add := func() error {
		if len(words) > 0 && !hasWords(words, id, first, last) {
			return nil
		}
		runs = append(runs, Summary{ID: id, Status: Status(status), Reason: reason, UpdatedAt: time.UnixMicro(updated)})
		if len(words) > 0 && len(runs) == f.Limit {
			return errEnough
		}
		return nil
	}
	err := j.driver.transact(ctx, read, func(t tx) error {
		err := t.query(`SELECT `+columns+` FROM runs WHERE `+where+` ORDER BY created DESC`+limit, args, row, add)
		if errors.Is(err, errEnough) {
			return nil
		}
		return err
	})
	return runs, err
}

// LoadListed is [Journal.Load] for a run that [Journal.List] returned, and is quicker if the
// run has ended. With brief, an ended run has only its request, times, status, tokens and cost.
func (j *Journal) LoadListed(ctx context.Context, listed Summary, brief bool) (*State, error) {
	if !listed.Status.Final() {
		state, _, err := j.Load(ctx, listed.ID)
		return state, err
	}
	if brief {
		return j.skim(ctx, listed)
	}
	events, err := j.Events(ctx, listed.ID)
	if err != nil {
		return nil, err
	}
	return Fold(listed.ID, events), nil
}

// skim reads a run's first event and the index of its turns.
func (j *Journal) skim(ctx context.Context, listed Summary) (*State, error) {
	const query = `SELECT COALESCE((SELECT event FROM events WHERE run = ?1 AND seq = 0), ''), COUNT(*),
			CAST(COALESCE(SUM(input_tokens), 0) AS BIGINT), CAST(COALESCE(SUM(output_tokens), 0) AS BIGINT),
			CAST(COALESCE(SUM(cost), 0) AS BIGINT), CAST(COALESCE(SUM(priced), 0) AS BIGINT)
		FROM turns WHERE run = ?1`
	var first string
	var turns, input, output, cost, priced int64
	err := j.driver.transact(ctx, read, func(t tx) error {
		return t.query(query, []any{listed.ID}, []any{&first, &turns, &input, &output, &cost, &priced}, nil)
	})
	if err != nil {
		return nil, err
	}
	if first == "" {
		return nil, NotFound("run", listed.ID)
	}
	created, err := decodeEvent(listed.ID, 0, first)
	if err != nil {
		return nil, err
	}
	run := Fold(listed.ID, []Event{created})
	run.Status = listed.Status
	run.Reason = listed.Reason
	run.UpdatedAt = listed.UpdatedAt.UTC()
	run.Usage.InputTokens = int(input)
	run.Usage.OutputTokens = int(output)
	if turns > 0 && priced == turns {
		run.Usage.CostUSD = new(dollars(cost))
	}
	return run, nil
}

// conditions returns the filter as a WHERE clause. It has a condition only
// for each field that is set, so that the database can choose an index.
func (f Filter) conditions() (where string, args []any) {
	conditions := []string{"TRUE"}
	add := func(isSet bool, condition string, value any) {
		if isSet {
			args = append(args, value)
			conditions = append(conditions, fmt.Sprintf(condition, len(args)))
		}
	}
	add(f.Kind != "" && f.Kind != KindQueued, `kind = ?%d`, string(f.Kind))
	add(f.Kind == KindQueued, `kind IN ('queued', ?%d)`, queuedOnBranch)
	add(f.Agent != "", `agent = ?%d`, f.Agent)
	add(f.Schedule != "", `schedule = ?%d`, f.Schedule)
	add(f.Status != "" && f.Status != Interrupted, `status = ?%d`, string(f.Status))
	add(!f.Before.IsZero(), `updated < ?%d`, f.Before.UnixMicro())
	add(f.OlderThan != "", `created < (SELECT created FROM runs WHERE id = ?%d)`, f.OlderThan)
	add(f.DownTo != "", `created >= (SELECT created FROM runs WHERE id = ?%d)`, f.DownTo)
	if f.Status == Interrupted {
		conditions = append(conditions, `status IN ('running', 'waiting', 'interrupted')`)
	}
	if f.Roots {
		conditions = append(conditions, `kind <> 'delegated'`)
	}
	if f.Open {
		conditions = append(conditions, isOpen)
	}
	return strings.Join(conditions, " AND "), args
}

// hasWords reports whether every word is in a run's input or last output, or begins
// its id. first and last are the run's first and last events, as JSON.
func hasWords(words []string, id, first, last string) bool {
	input := gjson.Get(first, "request.input").Str
	output := gjson.Get(last, "text").Str
	text := strings.ToLower(input + "\n" + output)
	for _, word := range words {
		// A short word, such as "add", would begin an id by chance.
		beginsID := len(word) >= 8 && strings.HasPrefix(id, word)
		if !beginsID && !strings.Contains(text, word) {
			return false
		}
	}
	return true
}
