package cli

import (
	"slices"
	"strings"
	"time"

	"github.com/agt/agt/cmd/internal/render"
	"github.com/agt/agt/engine"
)

type usageCmd struct {
	Since *age   `placeholder:"AGE" help:"Count only the turns taken since then, such as 7d or 2026-01-31."`
	By    string `enum:"agent,model,day" default:"agent" placeholder:"WHAT" help:"One row for each agent, model or day."`
}

func (c usageCmd) Run(a *app, e *engine.Engine) error {
	var since time.Time
	if c.Since != nil {
		since = time.Now().Add(-time.Duration(*c.Since))
	}
	rows, err := e.Models().Usage(a.ctx, since, c.By)
	if err != nil {
		return err
	}
	return a.print(map[string][]engine.UsageRow{"rows": rows}, func(p *render.Printer) {
		if len(rows) == 0 {
			a.err.Line("No model has taken a turn in that time.")
			return
		}
		table := p.Table(strings.ToUpper(c.By), "RUNS", "TOKENS IN", "TOKENS OUT", "COST")
		for _, row := range rows {
			table.Row(row.Key, row.Runs, row.InputTokens, row.OutputTokens, render.Cost(row))
		}
		if len(rows) > 1 {
			// One run can count in several rows, so runs have no total.
			total := render.TotalUsage(rows)
			table.Row(p.Bold("total"), "", total.InputTokens, total.OutputTokens, render.Cost(total))
		}
		table.Flush()
		if slices.ContainsFunc(rows, func(row engine.UsageRow) bool { return row.UnpricedTurns > 0 }) {
			a.err.Hint("some turns had no price; [models.ALIAS.price] in config.toml gives later ones a cost")
		}
	})
}
