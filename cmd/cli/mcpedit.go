package cli

import (
	"path"

	"github.com/agt/agt/cmd/internal/render"
	"github.com/agt/agt/engine"
	"github.com/agt/agt/layering"
	"github.com/agt/agt/resources"
)

type mcpCreateCmd struct {
	serverArg
	File string `required:"" placeholder:"FILE" help:"JSON with one server, as its README or another client writes it; - for stdin."`
	editFlags
}

func (c mcpCreateCmd) Run(a *app, e *engine.Engine) error {
	return c.editFromFile(a, e, c.target(resources.KindMCP, c.ref()), engine.EditCreate, c.File)
}

type mcpUpdateCmd mcpCreateCmd

func (c mcpUpdateCmd) Run(a *app, e *engine.Engine) error {
	return c.editFromFile(a, e, c.target(resources.KindMCP, c.ref()), engine.EditUpdate, c.File)
}

type mcpDeleteCmd struct {
	serverArg
	deleteFlags
}

func (c mcpDeleteCmd) Run(a *app, e *engine.Engine) error {
	return c.delete(a, e, resources.KindMCP, c.ref())
}

type categoryCmd struct {
	Create categoryCreateCmd `cmd:"" help:"Make an empty category." example:"agt mcp category create team"`
	List   categoryListCmd   `cmd:"" help:"List categories." example:"agt mcp category list"`
	Delete categoryDeleteCmd `cmd:"" help:"Delete a category." example:"agt mcp category delete team --recursive --dry-run"`
}

type categoryCreateCmd struct {
	Name string `arg:"" help:"The new category's name."`
	editFlags
}

func (c categoryCreateCmd) Run(a *app, e *engine.Engine) error {
	return c.edit(a, e, engine.EditCategory{Name: c.Name, Global: c.Global})
}

type categoryDeleteCmd struct {
	Name      string `arg:"" help:"The category."`
	Recursive bool   `short:"r" help:"Also delete its servers, and what refers to them."`
	editFlags
}

func (c categoryDeleteCmd) Run(a *app, e *engine.Engine) error {
	return c.edit(a, e, engine.EditCategory{Name: c.Name, Global: c.Global, Delete: true, Recursive: c.Recursive})
}

type categoryListCmd struct{}

func (categoryListCmd) Run(a *app, e *engine.Engine) error {
	type listed struct {
		layering.Category
		Servers int `json:"servers"`
	}
	snapshot, counts, categories := e.Snapshot(), map[string]int{}, []listed{}
	for _, entry := range entriesOf(snapshot, resources.KindMCP) {
		counts[path.Dir(path.Dir(entry.File))]++
	}
	for _, category := range snapshot.Categories {
		categories = append(categories, listed{category, counts[category.Dir]})
	}
	return a.print(map[string][]listed{"categories": categories}, func(p *render.Printer) {
		if len(categories) == 0 {
			a.err.Line("No categories yet. A server's category is made with it.")
		}
		table := p.Table()
		for _, c := range categories {
			table.Row(p.Bold(c.Name), render.Count(c.Servers, "server"), p.Dim(c.Dir))
		}
		table.Flush()
	})
}
