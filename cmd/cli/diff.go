package cli

import (
	"fmt"

	"github.com/agt/agt/cmd/internal/render"
	"github.com/agt/agt/engine"
	"github.com/agt/agt/layering/history"
)

type diffCmd struct {
	Revision    string `arg:"" optional:"" name:"rev" help:"What to compare the files with; HEAD by default. REV... is where HEAD branched from REV."`
	Authority   bool   `help:"Say what each agent can newly do, or no longer do."`
	FailOnWiden bool   `help:"As --authority, and exit 1 if any agent can do more."`
}

func (c diffCmd) Run(a *app, e *engine.Engine) error {
	if c.Authority || c.FailOnWiden {
		return c.authority(a, e)
	}
	changes, err := e.History().Diff(a.ctx, c.Revision)
	if err != nil {
		return err
	}
	return a.print(map[string][]history.Change{"changes": append([]history.Change{}, changes...)}, func(p *render.Printer) {
		if len(changes) == 0 {
			a.err.Line("No resource differs.")
		}
		for i, change := range changes {
			if i > 0 {
				p.Line("")
			}
			heading := p.Table()
			heading.Row(changeMark(p, change.Change), p.Bold(change.ID), remarks(p, change))
			heading.Flush()
			p.Diff(change.Patch)
		}
	})
}

func (c diffCmd) authority(a *app, e *engine.Engine) error {
	changes, err := e.History().Authority(a.ctx, c.Revision)
	if err == nil && len(changes) == 0 {
		err = a.expectProject(e, c.FailOnWiden)
	}
	if err != nil {
		return err
	}
	widened := 0
	for _, change := range changes {
		if change.Direction == "widened" {
			widened++
		}
	}
	err = a.print(map[string][]engine.AuthorityChange{"changes": changes}, func(p *render.Printer) {
		if len(changes) == 0 {
			p.Line("No agent can do more, or less, than before.")
			return
		}
		printAuthority(p, "", changes)
		p.Line("\n%d widened, %d narrowed", widened, len(changes)-widened)
	})
	if err == nil && c.FailOnWiden && widened > 0 {
		return exitFailure
	}
	return err
}

// printAuthority writes changes under the agent that each is about.
func printAuthority(p *render.Printer, indent string, changes []engine.AuthorityChange) {
	for i, change := range changes {
		if i == 0 || changes[i-1].Agent != change.Agent {
			p.Line("%s%s %s", indent, change.Kind, p.Bold(change.Agent))
		}
		direction := p.Yellow("widened ")
		if change.Direction != "widened" {
			direction = p.Green("narrowed")
		}
		p.Line("%s  %s  %s  %s", indent, direction, change.What, p.Dim(fmt.Sprintf("%s:%d", change.File, change.Line)))
	}
}
