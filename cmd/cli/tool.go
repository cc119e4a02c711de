package cli

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/agt/agt/cmd/internal/render"
	"github.com/agt/agt/engine"
	"github.com/agt/agt/engine/tool"
	"github.com/agt/agt/resources"
)

type toolCmd struct {
	List     toolListCmd `cmd:"" help:"List the tools that agents can be given." example:"agt tool list"`
	Call     toolCallCmd `cmd:"" help:"Call a tool, checked and journalled as in a run." example:"agt tool call search --args '{\"query\": \"release\"}'"`
	Bindings bindingsCmd `cmd:"" help:"Manage bindings: tool names that narrow an implementation." example:"agt tool bindings list"`
}

type toolListCmd struct{}

func (toolListCmd) Run(a *app, e *engine.Engine) error {
	tools, err := e.Tools().List("")
	if err != nil {
		return err
	}
	return a.print(map[string][]engine.ToolInfo{"tools": tools}, func(p *render.Printer) {
		table := p.Table("TOOL", "NEEDS", "HOST", "DESCRIPTION")
		for _, t := range tools {
			table.Row(p.Bold(t.Name), join(t.Needs), p.Status(t.Verdict), render.Brief(t.Description, 70))
		}
		table.Flush()
	})
}

type toolCallCmd struct {
	Name string `arg:"" predictor:"tool" help:"A built-in, a binding, a script tool or mcp.<server>.<tool>."`
	Args string `placeholder:"JSON" default:"{}" help:"The arguments, as a JSON object; - for stdin."`
	callFlags
}

func (c toolCallCmd) Run(a *app, e *engine.Engine) error {
	options, err := c.options(a)
	if err != nil {
		return err
	}
	arguments, err := a.readArguments(c.Args)
	if err != nil {
		return err
	}
	result, err := e.Tools().Call(a.ctx, c.Name, arguments, options)
	if resources.CodeOf(err) == resources.CodeApprovalRequired {
		a.report(err)
		return exitWaiting
	}
	if err != nil {
		return err
	}
	return a.print(map[string]any{"result": resultValue(result)}, func(p *render.Printer) { printToolResult(p, result) })
}

// readArguments returns the JSON that --args gives.
func (a *app) readArguments(flag string) (json.RawMessage, error) {
	if flag == "-" {
		return a.readFile("-")
	}
	return json.RawMessage(flag), nil
}

// resultValue returns what --json prints for a result: its structured value if it has one, and otherwise its text.
func resultValue(result tool.Result) any {
	if result.JSON != nil {
		return result.JSON
	}
	return result.Text
}

func printToolResult(p *render.Printer, result tool.Result) {
	if result.JSON != nil && result.Text == string(result.JSON) {
		result.Text, _ = render.JSON(result.JSON, "  ")
	}
	p.Indented("", result.Text)
	for _, media := range result.Media {
		printAttachment(p, media.MIMEType, len(media.Data))
	}
}

func printAttachment(p *render.Printer, mimeType string, size int) {
	p.Line("%s", p.Dim("["+mimeType+", "+render.Count(size, "byte")+"]"))
}

// parameters lists a schema's properties, with "?" after the optional ones.
func parameters(schema json.RawMessage) string {
	var object struct {
		Properties map[string]json.RawMessage
		Required   []string
	}
	if json.Unmarshal(schema, &object) != nil {
		return ""
	}
	names := slices.Clone(object.Required)
	for _, name := range slices.Sorted(maps.Keys(object.Properties)) {
		if !slices.Contains(object.Required, name) {
			names = append(names, name+"?")
		}
	}
	return join(names)
}
