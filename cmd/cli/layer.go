package cli

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/agt/agt/cmd/internal/render"
	"github.com/agt/agt/engine"
	"github.com/agt/agt/resources"
)

type layerCmd struct {
	Add    layerAddCmd    `cmd:"" help:"Copy a git repository's resources into .ctx/layers." example:"agt layer add team git@example.com:team/agents.git --ref v1"`
	Update layerUpdateCmd `cmd:"" help:"Copy layers again from where their refs point, showing the change in authority first." example:"agt layer update team" example:"agt layer update --check"`
	List   layerListCmd   `cmd:"" help:"List the shared layers, with their addresses and commits." example:"agt layer list"`
	Delete layerDeleteCmd `cmd:"" help:"Move a shared layer to the trash." example:"agt layer delete team"`
}

type layerFlags struct {
	DryRun bool `help:"Show what would change, and write nothing."`
}

// options returns the engine's options, with a Review that prints each change before it is written.
func (f layerFlags) options(a *app) engine.LayerOptions {
	review := func(change *engine.LayerChange) error {
		if !a.JSON {
			printLayerChange(a.out, change)
		}
		return nil
	}
	return engine.LayerOptions{DryRun: f.DryRun, Attended: a.person != nil, Review: review}
}

func printLayerChange(p *render.Printer, change *engine.LayerChange) {
	if len(change.Files) == 0 {
		return
	}
	const maxShown = 20
	table := p.Table()
	for _, file := range change.Files[:min(len(change.Files), maxShown)] {
		table.Row(changeMark(p, file.Change), file.File)
	}
	table.Flush()
	if more := len(change.Files) - maxShown; more > 0 {
		p.Line("and %d more", more)
	}
	p.Line("")
	if len(change.Authority) == 0 {
		p.Line(sameAuthority)
	}
	printAuthority(p, "", change.Authority)
	p.Line("")
	p.Diagnostics(change.Diagnostics)
}

// printLayerOutcome says what was done to a layer. printLayerChange has shown the details before.
func printLayerOutcome(a *app, change *engine.LayerChange) {
	p := a.out
	name := p.Bold(change.Name)
	commit := render.Short(change.Commit)
	switch {
	case len(change.Files) == 0:
		p.Line("Layer %s is up to date, at %s.", name, commit)
	case change.DryRun:
		p.Line("Nothing was written.")
	case change.Commit == "":
		p.Line("Deleted layer %s. `agt restore layer/%s --from trash` brings it back.", name, change.Name)
	case change.Previous == "":
		p.Line("Added layer %s, at %s.", name, commit)
	case change.Previous == change.Commit:
		p.Line("Copied layer %s again. It stays at %s.", name, commit)
	default:
		p.Line("Updated layer %s from %s to %s.", name, render.Short(change.Previous), commit)
	}
	a.printNotes(change.Notes)
}

// adviseOnLayer says what is left to do after a layer's files were written.
func (a *app) adviseOnLayer(e *engine.Engine, change *engine.LayerChange) {
	if len(change.Files) == 0 || change.DryRun {
		return
	}
	project := e.Snapshot().Project
	layer := resources.SharedLayer(change.Name)
	a.err.Diagnostics(slices.DeleteFunc(e.Resources().Validate(), func(d resources.Diagnostic) bool {
		return d.Severity != resources.SeverityWarning || project.Layer(d.File) != layer
	}))
	_, untrusted, _ := e.Trust().List() // the next command that needs trust reports a damaged store
	untrusted = slices.DeleteFunc(untrusted, func(item *engine.TrustItem) bool { return project.Layer(item.File) != layer })
	if len(untrusted) > 0 {
		a.err.Hint("`agt trust` shows what the layer asks for: " + render.Count(len(untrusted), "item"))
	}
	a.err.Hint("`agt diff` shows the files, and `agt commit` commits them")
}

type layerAddCmd struct {
	Name string `arg:"" help:"The layer's name here."`
	URL  string `arg:"" name:"url" help:"The git repository: a URL, host:path, or a folder."`
	Ref  string `placeholder:"REF" help:"A branch, a tag or a commit's whole hash; by default, the default branch."`
	Path string `placeholder:"DIR" help:"The repository's folder that holds agents/ and the rest; by default its top, or else its .ctx."`
	layerFlags
}

func (c layerAddCmd) Run(a *app, e *engine.Engine) error {
	source := engine.LayerSource{URL: a.fromRoot(e, c.URL), Ref: c.Ref, Path: c.Path}
	change, err := e.Layers().Add(a.ctx, c.Name, source, c.options(a))
	if err != nil {
		return a.layerFailure(c.Name, err)
	}
	return a.print(change, func(*render.Printer) {
		printLayerOutcome(a, change)
		a.adviseOnLayer(e, change)
	})
}

// fromRoot makes a relative path to a repository relative to the project's root, so that it is
// right wherever agt is run later. It returns any other address unchanged.
func (a *app) fromRoot(e *engine.Engine, address string) string {
	first, _, _ := strings.Cut(address, "/")
	if address == "" || address[0] == '-' || strings.Contains(first, ":") || filepath.IsAbs(address) {
		return address
	}
	dir, err := a.realDir()
	if err != nil {
		return address
	}
	dir, err = filepath.Rel(e.Snapshot().Project.Root, dir)
	if err != nil {
		return address
	}
	return filepath.Join(dir, address)
}

// layerFailure is explainInvalid for a layer. Its errors are in the fetched files, which were not written to disk.
func (a *app) layerFailure(name string, err error) error {
	return a.explainInvalid(err, "Layer "+name+" has errors. Nothing was written.")
}

const noLayers = "The project has no shared layer. `agt layer add NAME URL` adds one."

type layerListCmd struct{}

func (layerListCmd) Run(a *app, e *engine.Engine) error {
	layers := e.Layers().List()
	return a.print(map[string][]engine.LayerInfo{"layers": layers}, func(p *render.Printer) {
		if len(layers) == 0 {
			a.err.Line(noLayers)
			return
		}
		table := p.Table("LAYER", "ADDRESS", "PATH", "REF", "COMMIT", "IN EFFECT")
		for _, l := range layers {
			table.Row(p.Bold(l.Name), l.URL, l.Path, l.Ref, render.Short(l.Commit), describe(p, l.Entry, render.Count(len(l.Resources), "resource")))
		}
		table.Flush()
	})
}

type layerDeleteCmd struct {
	Name  string `arg:"" predictor:"layer" help:"The layer."`
	Force bool   `help:"Delete it even if resources that stay need its own."`
	layerFlags
}

func (c layerDeleteCmd) Run(a *app, e *engine.Engine) error {
	options := c.options(a)
	options.Force = c.Force
	change, err := e.Layers().Delete(a.ctx, c.Name, options)
	if err != nil {
		return err
	}
	return a.print(change, func(*render.Printer) { printLayerOutcome(a, change) })
}
