package cli

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/agt/agt/cmd/internal/render"
	"github.com/agt/agt/engine"
	"github.com/agt/agt/resources"
)

type mcpProbeCmd struct {
	serverArg
	Schemas bool `help:"Show the whole instructions, and each tool's whole description and schema."`
	traceFlag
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
	probe, err := c.servers(a, e).Probe(a.ctx, entry.Name)
	if err != nil {
		return err
	}
	err = a.print(probe, func(p *render.Printer) {
		details := []string{probe.Product, "protocol " + probe.Protocol, render.Duration(time.Since(began))}
		if probe.Product == "" {
			details = details[1:]
		}
		p.Line("%s: %s %s", p.Bold(probe.Server), toolsSummary(probe.Tools), p.Dim("· "+strings.Join(details, " · ")))
		if probe.Instructions != "" {
			c.printInstructions(p, probe.Instructions)
		}
		c.printTools(p, probe.Tools)
		printPrompts(p, probe.Prompts)
		printResources(p, slices.Concat(probe.Resources, probe.ResourceTemplates))
		for _, warning := range probe.Warnings {
			a.warn(warning)
		}
	})
	if err == nil && len(probe.Withheld) > 0 {
		withheld := render.Count(len(probe.Withheld), "tool")
		a.err.Line(`%s MCP server "%s" failed at step "schema": %s withheld`, a.err.Red("error:"), probe.Server, withheld)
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
			p.Line("\n%s %s", p.Bold(t.Name), p.Dim("· "+render.Count(t.Tokens, "token")))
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
		const gaps = 4 * 2 // between the five columns
		otherColumns := longest + len("read-only") + argumentsWidth + len("TOKENS")
		descriptionWidth = max(20, p.Width-otherColumns-gaps)
	}
	p.Line("")
	table := p.Table("TOOL", "HINT", "ARGUMENTS", "DESCRIPTION", "TOKENS")
	for _, t := range tools {
		var hint render.Text
		if t.ReadOnly {
			hint = p.Green("read-only")
		}
		arguments := render.Brief(parameters(t.InputSchema), argumentsWidth)
		table.Row(p.Bold(t.Name), hint, arguments, render.Brief(t.Description, descriptionWidth), t.Tokens)
	}
	table.Flush()
}

func (c mcpProbeCmd) printInstructions(p *render.Printer, instructions string) {
	p.Line("\n%s", p.Dim("INSTRUCTIONS"))
	if !c.Schemas {
		instructions = render.Brief(instructions, 300)
	}
	p.Indented("", instructions)
}

func printPrompts(p *render.Printer, prompts []engine.ServerPrompt) {
	if len(prompts) == 0 {
		return
	}
	p.Line("")
	table := p.Table("PROMPT", "ARGUMENTS", "DESCRIPTION")
	for _, prompt := range prompts {
		table.Row(p.Bold(prompt.Name), promptArguments(prompt), render.Brief(prompt.Description, 60))
	}
	table.Flush()
}

// promptArguments lists a prompt's arguments, with "?" after the optional ones.
func promptArguments(prompt engine.ServerPrompt) string {
	var names []string
	for _, argument := range prompt.Arguments {
		if !argument.Required {
			argument.Name += "?"
		}
		names = append(names, argument.Name)
	}
	return join(names)
}

func printResources(p *render.Printer, all []engine.ServerResource) {
	const most = 50
	if len(all) == 0 {
		return
	}
	p.Line("")
	table := p.Table("RESOURCE", "TYPE", "DESCRIPTION")
	for _, r := range all[:min(len(all), most)] {
		table.Row(p.Bold(cmp.Or(r.URI, r.URITemplate)), r.MIMEType, render.Brief(cmp.Or(r.Description, r.Name), 60))
	}
	table.Flush()
	if len(all) > most {
		p.Line("and %d more, which --json lists", len(all)-most)
	}
}

func totalTokens(tools []engine.ProbedTool) (total int) {
	for _, t := range tools {
		total += t.Tokens
	}
	return total
}

func toolsSummary(tools []engine.ProbedTool) string {
	if len(tools) == 0 {
		return "0 tools"
	}
	return render.Count(len(tools), "tool") + ", about " + render.Count(totalTokens(tools), "token")
}
