package cli

import (
	"path"

	"github.com/agt/agt/cmd/internal/render"
	"github.com/agt/agt/engine"
	"github.com/agt/agt/layering"
	"github.com/agt/agt/resources"
)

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
	snapshot := e.Snapshot()
	counts := map[string]int{}
	for _, entry := range entriesOf(snapshot, resources.KindMCP) {
		counts[path.Dir(path.Dir(entry.File))]++
	}
	categories := []listed{}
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
