package loop

import (
	"context"
	"fmt"

	"github.com/agt/agt/engine/internal/journal"
)

const (
	budgetNote = "[agt] This run's budget is nearly spent: "
	// nearlySpent is the share of a budget at which the model is warned.
	nearlySpent = 0.8
)

// warnOfBudget tells the model, once in a run, that it should come to an end.
func (l *Loop) warnOfBudget(ctx context.Context, run *journal.State) error {
	if !l.WarnsOfBudget || run.Turns == 0 || run.WasTold(budgetNote) {
		return nil
	}
	left := l.littleLeft(run)
	if left == "" {
		return nil
	}
	note := budgetNote + left + ". Finish what you can, and answer with what is done and what remains."
	return l.Gate.Owner.Append(ctx, journal.Event{Type: journal.EventNote, Text: note})
}

// littleLeft says what remains of a budget that is nearly spent, or returns "".
func (l *Loop) littleLeft(run *journal.State) string {
	spent := l.Share.spentBy(&run.Record)
	budgets := []struct {
		format      string
		used, limit float64
	}{
		// The turn that is about to begin counts, so that the warning comes before the last one.
		{"turns left after this one: %.0f", float64(spent.turns + 1), float64(l.Limits.MaxTurns)},
		{"seconds left: %.0f", run.Active.Seconds(), float64(l.Limits.TimeoutSeconds)},
		{"tokens left: %.0f", float64(spent.tokens), float64(l.Limits.MaxTotalTokens)},
		{"tool calls left: %.0f", float64(spent.calls), float64(l.Limits.MaxToolCalls)},
		{"dollars left: %.2f", spent.cost, l.Limits.MaxCostUSD},
	}
	for _, b := range budgets {
		if b.limit > 0 && b.used >= b.limit*nearlySpent {
			return fmt.Sprintf(b.format, b.limit-b.used)
		}
	}
	return ""
}
