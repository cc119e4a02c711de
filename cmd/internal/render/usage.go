package render

import (
	"fmt"

	"github.com/agt/agt/engine"
	"github.com/agt/agt/engine/model"
)

// Usage shows the tokens of a request to a model, and its cost if that is known.
func Usage(used model.Usage) string {
	text := fmt.Sprintf("%d tokens in, %d out", used.InputTokens, used.OutputTokens)
	if used.CostUSD != nil {
		text += ", " + Dollars(*used.CostUSD)
	}
	return text
}

// TotalUsage adds up rows. One run can count in several, so the total has no Runs.
func TotalUsage(rows []engine.UsageRow) engine.UsageRow {
	var total engine.UsageRow
	var cost float64
	for _, row := range rows {
		total.InputTokens += row.InputTokens
		total.OutputTokens += row.OutputTokens
		total.UnpricedTurns += row.UnpricedTurns
		if row.CostUSD != nil {
			cost += *row.CostUSD
			total.CostUSD = &cost
		}
	}
	return total
}

// Cost shows what a row cost, as far as that is known.
func Cost(row engine.UsageRow) string {
	switch {
	case row.CostUSD == nil:
		return "unknown"
	case row.UnpricedTurns > 0:
		return "at least " + Dollars(*row.CostUSD)
	}
	return Dollars(*row.CostUSD)
}
