package cli

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/agt/agt/cmd/internal/render"
	"github.com/agt/agt/engine"
)

type agentHistoryCmd struct {
	Limit uint   `default:"20" placeholder:"N" help:"Show at most N runs; 0 shows all."`
	Agent string `placeholder:"NAME" help:"Show only this agent's runs."`
}

func (c agentHistoryCmd) Run(a *app, e *engine.Engine) error {
	runs, err := e.Runs().List(a.ctx, engine.RunFilter{Agent: c.Agent, Limit: int(c.Limit)})
	if err != nil {
		return err
	}
	return a.print(map[string][]*engine.Run{"runs": runs}, func(p *render.Printer) {
		if len(runs) == 0 {
			a.err.Line("No runs yet. `agt agent run NAME INPUT` starts one.")
			return
		}
		table := p.Table("RUN", "STARTED", "AGENT", "STATUS", "REASON", "TURNS", "CALLS", "INPUT")
		for _, run := range runs {
			table.Row(run.ID, render.Ago(run.CreatedAt), cmp.Or(run.Agent, "-"), p.Status(run.Status), run.Reason, run.Turns, len(run.Calls), render.Brief(run.Input, 40))
		}
		table.Flush()
	})
}

const day = 24 * time.Hour

// age is a duration that can also be given in days or weeks, or as the date that it reaches back to.
type age time.Duration

func (a *age) UnmarshalText(text []byte) error {
	d, err := time.ParseDuration(string(text))
	for suffix, unit := range map[string]time.Duration{"d": day, "w": 7 * day} {
		if number, ok := strings.CutSuffix(string(text), suffix); ok {
			var n uint64
			n, err = strconv.ParseUint(number, 10, 13)
			d = time.Duration(n) * unit
		}
	}
	if date, dateErr := time.ParseInLocation(time.DateOnly, string(text), time.Local); dateErr == nil {
		d, err = time.Since(date), nil
	}
	if err != nil || d < 0 {
		return fmt.Errorf("%q is not a length of time such as 90m, 12h, 30d or 2w, nor a past date such as 2026-01-31", text)
	}
	*a = age(d)
	return nil
}

type agentPruneCmd struct {
	Before age  `required:"" placeholder:"AGE" help:"Delete the runs that last changed longer ago than this, such as 30d. Those that are queued, running or waiting are kept."`
	DryRun bool `help:"Only say what would be deleted."`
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
