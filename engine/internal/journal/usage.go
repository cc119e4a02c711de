package journal

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"
)

// Costs are added up in billionths of a dollar, so that sums are exact.
func nanodollars(dollars float64) int64 { return int64(math.Round(dollars * 1e9)) }

func dollars(nanodollars int64) float64 { return float64(nanodollars) / 1e9 }

// Grouping says what the rows of [Journal.Usage] stand for.
type Grouping string

// The groupings. A day is one of the local time zone.
const (
	ByAgent Grouping = "agent"
	ByModel Grouping = "model"
	ByDay   Grouping = "day"
)

// UsageRow adds up the turns of one agent, model or day.
type UsageRow struct {
	Key string `json:"key"`
	// Runs counts the runs that took those turns. One run can count for several models or days.
	Runs         int   `json:"runs"`
	InputTokens  int64 `json:"input_tokens"`
	OutputTokens int64 `json:"output_tokens"`
	// CostUSD is that of the turns whose cost is known, and nil if there are none.
	CostUSD *float64 `json:"cost_usd,omitempty"`
	// UnpricedTurns counts the turns that CostUSD leaves out.
	UnpricedTurns int64 `json:"unpriced_turns,omitempty"`
}

// quarterHour is in microseconds. In every time zone, a day begins on one.
const quarterHour = int64(15 * time.Minute / time.Microsecond)

// Usage adds up the turns taken since a time, in order of key. It reads no events.
func (j *Journal) Usage(ctx context.Context, since time.Time, by Grouping) ([]UsageRow, error) {
	type sum struct {
		UsageRow
		runs        map[string]bool
		nanodollars int64
	}
	sums := map[string]*sum{}
	var run, agent, model string
	var quarter, input, output, cost, priced, turns int64
	add := func() error {
		key := agent
		switch by {
		case ByModel:
			key = model
		case ByDay:
			key = time.UnixMicro(quarter * quarterHour).Format(time.DateOnly)
		}
		s := sums[key]
		if s == nil {
			s = &sum{UsageRow: UsageRow{Key: key}, runs: map[string]bool{}}
			sums[key] = s
		}
		s.runs[run] = true
		s.InputTokens += input
		s.OutputTokens += output
		s.UnpricedTurns += turns - priced
		if priced > 0 {
			s.nanodollars += cost
			s.CostUSD = new(dollars(s.nanodollars))
		}
		return nil
	}
	query := fmt.Sprintf(`SELECT run, agent, model, taken / %d,
			CAST(SUM(input_tokens) AS BIGINT), CAST(SUM(output_tokens) AS BIGINT), CAST(SUM(cost) AS BIGINT),
			CAST(SUM(priced) AS BIGINT), COUNT(*)
		FROM turns WHERE taken >= ?1 GROUP BY 1, 2, 3, 4`, quarterHour)
	err := j.driver.transact(ctx, read, func(t tx) error {
		row := []any{&run, &agent, &model, &quarter, &input, &output, &cost, &priced, &turns}
		return t.query(query, []any{since.UnixMicro()}, row, add)
	})
	rows := []UsageRow{}
	for _, key := range slices.Sorted(maps.Keys(sums)) {
		s := sums[key]
		s.Runs = len(s.runs)
		rows = append(rows, s.UsageRow)
	}
	return rows, err
}

// turnRow returns the values of an [EventTurn] in the table of turns.
func turnRow(run string, seq int64, agent string, e Event) []any {
	var cost, priced int64
	if e.Usage.CostUSD != nil {
		cost = nanodollars(*e.Usage.CostUSD)
		priced = 1
	}
	input, output := int64(e.Usage.InputTokens), int64(e.Usage.OutputTokens)
	return []any{run, seq, e.Time.UnixMicro(), agent, e.Model, input, output, cost, priced}
}

func insertTurns(t tx, rows ...[]any) error {
	var tuples []string
	var args []any
	for _, row := range rows {
		var parameters []string
		for _, value := range row {
			args = append(args, value)
			parameters = append(parameters, fmt.Sprint("?", len(args)))
		}
		tuples = append(tuples, "("+strings.Join(parameters, ", ")+")")
	}
	_, err := t.exec(`INSERT INTO turns VALUES `+strings.Join(tuples, ", "), args...)
	return err
}

// indexOldTurns fills the table of turns from the events of a journal that had no such table.
func indexOldTurns(t tx) error {
	var rows [][]any
	var run, agent, data string
	var seq int64
	// Those turns do not name their model, but the pin before them does.
	pinned := map[string]string{}
	err := t.query(`SELECT run, seq, agent, event FROM events JOIN runs ON runs.id = events.run
		WHERE event LIKE '{"type":"turn"%' OR event LIKE '{"type":"pinned"%' ORDER BY run, seq`,
		nil, []any{&run, &seq, &agent, &data}, func() error {
			var e Event
			// A damaged event must not keep the other runs from opening.
			if json.Unmarshal([]byte(data), &e) != nil {
				return nil
			}
			if e.Pin != nil {
				pinned[run] = e.Pin.Model
				return nil
			}
			e.Model = pinned[run]
			rows = append(rows, turnRow(run, seq, agent, e))
			return nil
		})
	if err != nil {
		return err
	}
	const rowsPerStatement = 50
	for batch := range slices.Chunk(rows, rowsPerStatement) {
		if err := insertTurns(t, batch...); err != nil {
			return err
		}
	}
	return nil
}
