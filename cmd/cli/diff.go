package cli

import (
	"fmt"

	"github.com/agt/agt/cmd/internal/render"
	"github.com/agt/agt/engine"
	"github.com/agt/agt/layering/history"
	"github.com/agt/agt/resources"
)

type diffCmd struct {
	Revision    string `arg:"" optional:"" name:"rev" help:"What to compare the files with; HEAD by default. REV... is where HEAD branched from REV."`
	Authority   bool   `help:"Say what each agent can newly do, or no longer do."`
	FailOnWiden bool   `help:"As --authority, and exit 1 if any agent can do more."`
	Behaviour   bool   `aliases:"behavior" help:"Say how the tests' recorded answers, calls and verdicts have changed."`
	Format      string `enum:"text,markdown" default:"text" placeholder:"FORMAT" help:"text, or markdown for a pull request."`
}

const formatMarkdown = "markdown"

func (c diffCmd) Run(a *app, e *engine.Engine) error {
	ofAuthority := c.Authority || c.FailOnWiden
	switch {
	case ofAuthority && c.Behaviour:
		return usage("--behaviour and --authority are two reports: run diff once for each")
	case c.Format == formatMarkdown && a.JSON:
		return usage("--format markdown and --json cannot be combined")
	case ofAuthority:
		return c.authority(a, e)
	case c.Behaviour:
		return c.behaviour(a, e)
	case c.Format == formatMarkdown:
		return usage("--format markdown needs --authority or --behaviour")
	}
	changes, err := e.History().Diff(a.ctx, c.Revision)
	if c.Revision == "last" && resources.CodeOf(err) == resources.CodeNotFound {
		return resources.CodeNotFound.Errorf("%v", err).WithHint("to see what the last run changed, use `agt agent diff last`")
	}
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
	defer a.warnOfStaged(e)
	widened := 0
	for _, change := range changes {
		if change.Direction == "widened" {
			widened++
		}
	}
	passed := !c.FailOnWiden || widened == 0
	return a.printCheck(map[string][]engine.AuthorityChange{"changes": changes}, passed, func(p *render.Printer) {
		switch {
		case c.Format == formatMarkdown:
			p.Printf("%s", authorityComment(changes, widened).Finish(c.asText("--authority")))
		case len(changes) == 0:
			p.Line(sameAuthority)
		default:
			printAuthority(p, "", changes)
			p.Line("\n%d widened, %d narrowed", widened, len(changes)-widened)
		}
	})
}

const sameAuthority = "No agent can do more, or less, than before."

// asText returns the command that prints the same report as text, with nothing left out. report is its flag.
func (c diffCmd) asText(report string) string { return "agt diff " + c.Revision + " " + report }

// authorityComment returns the changes as Markdown. Those that widen come first, because a long comment is cut at its end.
func authorityComment(changes []engine.AuthorityChange, widened int) *render.Comment {
	comment := &render.Comment{}
	if len(changes) == 0 {
		comment.Add("**" + sameAuthority + "**")
		return comment
	}
	comment.Add(fmt.Sprintf("**What agents may do: %d widened, %d narrowed.**\n\n", widened, len(changes)-widened))
	for _, direction := range []string{"widened", "narrowed"} {
		for _, change := range changes {
			if string(change.Direction) == direction {
				where := render.Code(fmt.Sprintf("%s:%d", change.File, change.Line))
				comment.Add(fmt.Sprintf("- **%s** %s %s: %s at %s\n",
					direction, change.Kind, render.Code(change.Agent), render.Code(change.What), where))
			}
		}
	}
	return comment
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
