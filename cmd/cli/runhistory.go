package cli

import (
	"cmp"
	"slices"
	"time"

	"github.com/agt/agt/cmd/internal/render"
	"github.com/agt/agt/engine"
)

type agentHistoryCmd struct {
	Limit  uint           `short:"n" default:"20" placeholder:"N" help:"Show at most N runs; 0 shows all."`
	Agent  string         `placeholder:"NAME" predictor:"agent" help:"Show only this agent's runs."`
	Status *engine.Status `placeholder:"STATUS" enum:"queued,running,waiting,interrupted,completed,failed,cancelled" help:"Show only the runs that are queued, running, waiting, interrupted, completed, failed or cancelled."`
	Search string         `placeholder:"WORDS" help:"Show only the runs that have all these words in their input or their answer."`
}

func (c agentHistoryCmd) Run(a *app, e *engine.Engine) error {
	filter := engine.RunFilter{Agent: c.Agent, Text: c.Search, Limit: int(c.Limit)}
	if c.Status != nil {
		filter.Status = *c.Status
	}
	runs, err := e.Runs().List(a.ctx, filter)
	if err != nil {
		return err
	}
	return a.print(map[string][]*engine.Run{"runs": runs}, func(p *render.Printer) {
		if len(runs) == 0 && (filter.Agent != "" || filter.Status != "" || filter.Text != "") {
			a.err.Line("No run matches.")
			return
		}
		if len(runs) == 0 {
			a.err.Line("No runs yet. `agt agent run NAME INPUT` starts one.")
			return
		}
		columns := []string{"RUN", "STARTED", "AGENT", "STATUS", "REASON", "TURNS", "CALLS", "INPUT"}
		withParents := slices.ContainsFunc(runs, func(run *engine.Run) bool { return run.Parent != "" })
		if withParents {
			columns = slices.Insert(columns, 1, "PARENT")
		}
		table := p.Table(columns...)
		for _, run := range runs {
			row := []any{run.ID, render.Ago(run.CreatedAt), cmp.Or(run.Agent, "-"), p.Status(run.Status), run.Reason}
			row = append(row, run.Turns, len(run.Calls), render.Brief(run.Input, 40))
			if withParents {
				row = slices.Insert(row, 1, any(cmp.Or(render.Short(run.Parent), "-")))
			}
			table.Row(row...)
		}
		table.Flush()
	})
}

type agentPruneCmd struct {
	Before age  `required:"" placeholder:"AGE" help:"Delete the runs that last changed longer ago than this, such as 30d. Those that are queued, running or waiting are kept, and so are those that a kept run continues."`
	DryRun bool `help:"Say what would be deleted, and delete nothing."`
}

func (c agentPruneCmd) Run(a *app, e *engine.Engine) error {
	ids, err := e.Runs().Prune(a.ctx, time.Now().Add(-time.Duration(c.Before)), c.DryRun)
	if err != nil {
		return err
	}
	result := struct {
		Pruned int      `json:"pruned"`
		Runs   []string `json:"runs"`
	}{len(ids), ids}
	return a.print(result, func(p *render.Printer) {
		if c.DryRun {
			p.Line("would delete %s", render.Count(len(ids), "run"))
		} else {
			p.Line("deleted %s", render.Count(len(ids), "run"))
		}
	})
}
