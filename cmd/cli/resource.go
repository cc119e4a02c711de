package cli

import (
	"encoding/json"
	"slices"

	"github.com/agt/agt/cmd/internal/render"
	"github.com/agt/agt/engine"
	"github.com/agt/agt/layering"
	"github.com/agt/agt/resources"
)

func entriesOf(snapshot *layering.Snapshot, kinds ...resources.Kind) []layering.Entry {
	return slices.DeleteFunc(slices.Clone(snapshot.Entries), func(entry layering.Entry) bool { return !slices.Contains(kinds, entry.Kind) })
}

// kindOf returns the one of kinds that has a resource of this name, or else the first.
func kindOf(snapshot *layering.Snapshot, name string, kinds ...resources.Kind) resources.Kind {
	for _, kind := range kinds {
		if _, ok := snapshot.Entry(resources.ID{Kind: kind, Name: name}); ok {
			return kind
		}
	}
	return kinds[0]
}

// shown is the JSON of every show command.
type shown struct {
	layering.Entry
	Resource json.RawMessage   `json:"resource"`
	Tools    []engine.ToolInfo `json:"tools,omitzero"`
}

// show prints a resource: where it comes from, what details adds to that
// table, and its tools. Literal credentials are masked.
func (a *app) show(entry layering.Entry, resource any, tools []engine.ToolInfo, details func(row func(label, value string))) error {
	encoded, err := render.JSON(resource, "")
	if err != nil {
		return err
	}
	result := shown{Entry: entry, Resource: json.RawMessage(resources.Mask(encoded)), Tools: tools}
	return a.print(result, func(p *render.Printer) {
		p.Line("%s %s", entry.Kind, p.Bold(entry.Name))
		table := p.Table()
		row := func(label, value string) {
			if value != "" {
				table.Row(p.Dim("  "+label), resources.Mask(value))
			}
		}
		details(row)
		if entry.File != "" {
			row("file", entry.File+" ("+string(entry.Layer)+" layer)")
		}
		row("shadows", entry.Shadows)
		row("version", render.Short(entry.Version))
		table.Flush()
		if len(tools) > 0 {
			p.Line("")
			printDecisions(p, tools)
		}
	})
}

func printDecisions(p *render.Printer, tools []engine.ToolInfo) {
	table := p.Table("TOOL", "DECISION", "RULE")
	for _, t := range tools {
		rule := t.Why()
		if t.ApprovedBy != "" {
			rule += "; approved ahead: " + t.ApprovedBy
		}
		if t.Unresolved {
			rule += "; schema unresolved"
		}
		table.Row(t.Name, p.Status(t.Verdict), rule)
	}
	table.Flush()
}

// describe returns a description for a list, or says that the resource is invalid.
func describe(p *render.Printer, entry layering.Entry, description string) any {
	if !entry.Valid {
		return p.Red("invalid: see `agt validate`")
	}
	return render.Brief(description, 70)
}
