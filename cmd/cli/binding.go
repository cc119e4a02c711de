package cli

import (
	"slices"
	"strconv"

	"github.com/agt/agt/cmd/internal/render"
	"github.com/agt/agt/engine"
	"github.com/agt/agt/layering"
	"github.com/agt/agt/resources"
)

type bindingsCmd struct {
	List     bindingsListCmd     `cmd:"" help:"List bindings." example:"agt tool bindings list"`
	Show     bindingsShowCmd     `cmd:"" help:"Show a binding, and the schema that a model sees." example:"agt tool bindings show project.search"`
	Validate bindingsValidateCmd `cmd:"" help:"Check bindings, starting nothing." example:"agt tool bindings validate"`

	Create bindingsCreateCmd `cmd:"" help:"Write a new binding." example:"agt tool bindings create docs.read --implementation builtin.scoped_file_read --setting root=docs"`
	Delete bindingsDeleteCmd `cmd:"" help:"Move a binding to the trash." example:"agt tool bindings delete docs.read"`
}

type bindingsValidateCmd struct {
	Name string `arg:"" optional:"" help:"Check only this one."`
	strictFlag
}

func (c bindingsValidateCmd) Run(a *app, e *engine.Engine) error {
	return c.validate(a, e, c.Name, resources.KindTool)
}

type bindingsListCmd struct{}

func (bindingsListCmd) Run(a *app, e *engine.Engine) error {
	type listed struct {
		layering.Entry
		Implementation string `json:"implementation"`
		Description    string `json:"description"`
	}
	snapshot := e.Snapshot()
	bindings := []listed{}
	for _, entry := range entriesOf(snapshot, resources.KindTool) {
		t, _ := snapshot.Tool(entry.Name)
		bindings = append(bindings, listed{entry, t.Implementation, t.Description})
	}
	return a.print(map[string][]listed{"bindings": bindings}, func(p *render.Printer) {
		if len(bindings) == 0 {
			a.err.Line("No bindings yet. `agt tool bindings create` writes one.")
		}
		table := p.Table()
		for _, b := range bindings {
			table.Row(p.Bold(b.Name), b.Implementation, describe(p, b.Entry, b.Description), layerMark(p, b.Entry))
		}
		table.Flush()
	})
}

type bindingsShowCmd struct {
	Name string `arg:"" predictor:"binding" help:"The binding."`
}

func (c bindingsShowCmd) Run(a *app, e *engine.Engine) error {
	entry, err := e.Resources().Find(resources.KindTool, c.Name)
	if err != nil {
		return err
	}
	tools, err := e.Tools().List("")
	if err != nil {
		return err
	}
	tools = slices.DeleteFunc(tools, func(t engine.ToolInfo) bool { return t.Name != entry.Name })
	t, _ := e.Snapshot().Tool(entry.Name)
	var resource any = t.Script
	if t.Binding != nil {
		resource = t.Binding
	}
	return a.show(entry, resource, tools, func(row addRow) {
		row("description", t.Description)
		row("implementation", t.Implementation)
		row("needs", join(t.Needs))
		if b := t.Binding; b != nil {
			row("config", string(b.Config))
			if len(b.Fixed) > 0 {
				fixed, _ := render.JSON(b.Fixed, "")
				row("fixed", fixed)
			}
			row("sources", join(b.Restrictions.Sources))
			row("paths", join(b.Restrictions.Paths))
			if n := b.Restrictions.MaxOutputBytes; n > 0 {
				row("output", "at most "+strconv.Itoa(n)+" bytes")
			}
		}
		for _, t := range tools {
			row("arguments", parameters(t.InputSchema))
		}
	})
}
