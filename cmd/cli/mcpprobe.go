package cli

import (
	"strings"
	"time"

	"github.com/agt/agt/cmd/internal/render"
	"github.com/agt/agt/engine"
	"github.com/agt/agt/resources"
)

type mcpProbeCmd struct {
	serverArg
	Schemas bool `help:"Show each tool's whole description and schema."`
}

func (c mcpProbeCmd) Run(a *app, e *engine.Engine) error {
	entry, err := e.Resources().Find(resources.KindMCP, c.ref())
	if err != nil {
		return err
	}
	if server := e.Snapshot().Servers[entry.Name]; !server.Disabled {
		verb := "connecting to"
		if server.Transport == resources.TransportStdio {
			verb = "starting"
		}
		a.err.Line("%s %s", a.err.Dim(verb), server.Target())
	}
	began := time.Now()
	probe, err := e.Servers().Probe(a.ctx, entry.Name)
	if err != nil {
		return err
	}
	err = a.print(probe, func(p *render.Printer) {
		p.Line("%s: %s %s", p.Bold(probe.Server), render.Count(len(probe.Tools), "tool"),
			p.Dim("· "+strings.TrimPrefix(probe.Product+" · ", " · ")+"protocol "+probe.Protocol+" · "+render.Duration(time.Since(began))))
		c.printTools(p, probe.Tools)
		for _, warning := range probe.Warnings {
			a.warn(warning)
		}
	})
	if err == nil && len(probe.Withheld) > 0 {
		a.err.Line("%s MCP server \"%s\" failed at step \"schema\": %s withheld", a.err.Red("error:"), probe.Server, render.Count(len(probe.Withheld), "tool"))
		return exitFailure
	}
	return err
}

func (c mcpProbeCmd) printTools(p *render.Printer, tools []engine.ProbedTool) {
	if len(tools) == 0 {
		return
	}
	if c.Schemas {
		for _, t := range tools {
			schema, _ := render.JSON(t.InputSchema, "  ")
			p.Line("\n%s", p.Bold(t.Name))
			p.Indented("  ", t.Description+"\n"+schema)
		}
		return
	}
	const argumentsWidth = 34
	descriptionWidth := 80
	if p.IsTerminal() {
		longest := 0
		for _, t := range tools {
			longest = max(longest, len(t.Name))
		}
		descriptionWidth = max(20, p.Width-longest-argumentsWidth-len("read-only")-6)
	}
	p.Line("")
	table := p.Table("TOOL", "HINT", "ARGUMENTS", "DESCRIPTION")
	for _, t := range tools {
		var hint render.Text
		if t.ReadOnly {
			hint = p.Green("read-only")
		}
		table.Row(p.Bold(t.Name), hint, render.Brief(parameters(t.InputSchema), argumentsWidth), render.Brief(t.Description, descriptionWidth))
	}
	table.Flush()
}
