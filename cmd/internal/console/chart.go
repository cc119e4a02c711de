package console

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/agt/agt/cmd/internal/render"
	"github.com/agt/agt/engine"
)

// measure is a quantity that can be charted for each row of usage: runs, tokens or cost.
type measure struct {
	name  string
	value func(engine.UsageRow) float64
	text  func(engine.UsageRow) string
}

func measures() []measure {
	runs := func(row engine.UsageRow) float64 { return float64(row.Runs) }
	cost := func(row engine.UsageRow) float64 { return *cmp.Or(row.CostUSD, new(0.0)) }
	return []measure{
		{"Runs", runs, func(row engine.UsageRow) string { return amount(runs(row)) }},
		{"Tokens", tokensOf, func(row engine.UsageRow) string { return amount(tokensOf(row)) }},
		{"Cost", cost, render.Cost},
	}
}

func tokensOf(row engine.UsageRow) float64 { return float64(row.InputTokens + row.OutputTokens) }

// amount shortens a large count, as in 12.3k.
func amount(n float64) string {
	switch {
	case n >= 1e6:
		return fmt.Sprintf("%.1fM", n/1e6)
	case n >= 1e4:
		return fmt.Sprintf("%.1fk", n/1e3)
	}
	return fmt.Sprintf("%.0f", n)
}

// chart shows one measure, with a bar for each day that has a row.
type chart struct {
	Name, Total string
	// Peak is the highest bar. Its Length is 0 if there is nothing to chart.
	Peak        bar
	First, Last time.Time
	Days        int
	Bars        []bar
}

// bar is a row's value.
type bar struct {
	Key, Text string
	// Length is a percentage of the longest bar. Day is the number of days since the chart's first.
	Length, Day int
}

func (m measure) peak(rows []engine.UsageRow) engine.UsageRow {
	if len(rows) == 0 {
		return engine.UsageRow{}
	}
	return slices.MaxFunc(rows, func(a, b engine.UsageRow) int { return cmp.Compare(m.value(a), m.value(b)) })
}

func (m measure) bar(row, peak engine.UsageRow) bar {
	b := bar{Key: row.Key, Text: m.text(row)}
	if m.value(row) > 0 {
		b.Length = max(1, int(100*m.value(row)/m.value(peak)))
	}
	return b
}

func (m measure) byDay(rows []engine.UsageRow, first time.Time, days int, total engine.UsageRow) chart {
	peak := m.peak(rows)
	c := chart{
		Name:  m.name,
		Total: m.text(total),
		Peak:  m.bar(peak, peak),
		First: first,
		Last:  first.AddDate(0, 0, days-1),
		Days:  days,
	}
	for _, row := range rows {
		date, _ := time.ParseInLocation(time.DateOnly, row.Key, time.Local) // The key of a day is a date.
		b := m.bar(row, peak)
		// Round, because a day has 23 or 25 hours when the clocks change.
		b.Day = int(date.Sub(first).Round(24*time.Hour) / (24 * time.Hour))
		c.Bars = append(c.Bars, b)
	}
	return c
}
