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

// kindOf returns the first of kinds that has a resource of this name. If none has, it returns kinds[0].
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
	// WritingRuns names the programs that may load what an agent writes.
	WritingRuns []string `json:"writing_runs,omitempty"`
	// Delegates are the agents that an agent can delegate to, directly or through others.
	Delegates []engine.Delegate `json:"delegates,omitempty"`
}

// addRow adds a row to the table of a show command. A row with an empty value is left out.
type addRow func(label, value string)

// show prints a resource: a table of the rows that details adds and of where the resource
// comes from, and then its tools. Literal credentials are masked.
func (a *app) show(entry layering.Entry, resource any, tools []engine.ToolInfo, details func(row addRow)) error {
	return a.printShown(shown{Entry: entry, Tools: tools}, resource, details)
}

// printShown is show for a caller that fills in more of the result.
func (a *app) printShown(result shown, resource any, details func(row addRow)) error {
	encoded, err := render.JSON(resource, "")
	if err != nil {
		return err
	}
	result.Resource = json.RawMessage(resources.Mask(encoded))
	entry := result.Entry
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
		if len(result.Tools) > 0 {
			p.Line("")
			printDecisions(p, result.Tools)
		}
		for _, t := range result.Tools {
			if t.Sandbox != nil {
				p.Line("\n%s runs in a sandbox that %s.", t.Name, t.Sandbox.String())
			}
		}
		printDelegates(p, result.Delegates)
		if len(result.WritingRuns) > 0 {
			p.Line("\n%s", p.Yellow("Writing files amounts to running code here, since these may load them:"))
			for _, program := range result.WritingRuns {
				p.Line("  %s", program)
			}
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

// layerMark names the layer that an entry comes from, unless that is the project's own.
func layerMark(p *render.Printer, entry layering.Entry) render.Text {
	if entry.Layer == resources.LayerProject || entry.Layer == "" {
		return ""
	}
	return p.Dim(string(entry.Layer))
}
