package cli

import (
	"slices"

	"github.com/agt/agt/cmd/internal/render"
	"github.com/agt/agt/engine"
	"github.com/agt/agt/resources"
)

type layerUpdateCmd struct {
	Name  string `arg:"" optional:"" predictor:"layer" help:"A layer; by default, all."`
	Ref   string `placeholder:"REF" help:"Follow this branch, tag or commit from now on."`
	Check bool   `help:"Write nothing, and exit 1 if a ref has moved."`
	layerFlags
}

func (c layerUpdateCmd) Run(a *app, e *engine.Engine) error {
	names := []string{c.Name}
	if c.Name == "" {
		if c.Ref != "" {
			return usage("--ref needs the name of a layer")
		}
		if err := a.expectProject(e, c.Check); err != nil {
			return err
		}
		names = nil
		for _, layer := range e.Layers().List() {
			names = append(names, layer.Name)
		}
	}
	if len(names) == 0 && !a.JSON {
		a.err.Line(noLayers)
	}
	options := c.options(a)
	options.Ref = c.Ref
	if c.Check {
		return forEachLayer(a, names, func(name string) (*engine.LayerFreshness, bool, error) {
			return checkLayer(a, e, name, options)
		})
	}
	show := options.Review
	options.Review = func(change *engine.LayerChange) error {
		if err := show(change); err != nil {
			return err
		}
		return c.confirm(a, change)
	}
	return forEachLayer(a, names, func(name string) (*engine.LayerChange, bool, error) {
		change, err := e.Layers().Update(a.ctx, name, options)
		if err == nil && !a.JSON {
			printLayerOutcome(a, change)
			a.adviseOnLayer(e, change)
		}
		return change, true, err
	})
}

// confirm asks the person at the terminal, if there is one, before an update that widens or breaks something.
func (c layerUpdateCmd) confirm(a *app, change *engine.LayerChange) error {
	widens := slices.ContainsFunc(change.Authority, func(c engine.AuthorityChange) bool { return c.Direction == "widened" })
	if a.person == nil || a.Yes || c.DryRun || !widens && len(change.Diagnostics) == 0 {
		return nil
	}
	if a.JSON {
		printLayerChange(a.err, change)
	}
	if a.person.confirm(a.ctx, "Update layer "+change.Name+"?") {
		return nil
	}
	return resources.CodeDenied.Errorf("layer %s was not updated", change.Name)
}

func checkLayer(a *app, e *engine.Engine, name string, options engine.LayerOptions) (*engine.LayerFreshness, bool, error) {
	found, err := e.Layers().Check(a.ctx, name, options)
	if err != nil {
		return nil, false, err
	}
	p := a.out
	switch {
	case a.JSON:
	case found.Moved:
		p.Line("%s: %s %s from %s to %s", p.Bold(name), found.Ref, p.Yellow("has moved"), render.Short(found.Commit), render.Short(found.Latest))
		a.err.Hint("`agt layer update " + name + "` takes the change")
	default:
		p.Line("%s: up to date, at %s", p.Bold(name), render.Short(found.Commit))
	}
	return found, !found.Moved, nil
}

// forEachLayer calls do for each layer, and goes on after a failure. The command exits 1 unless every call reports ok.
func forEachLayer[T any](a *app, names []string, do func(name string) (result T, ok bool, err error)) error {
	report := struct {
		OK     bool             `json:"ok"`
		Layers []T              `json:"layers"`
		Error  *resources.Error `json:"error,omitempty"`
	}{OK: true, Layers: []T{}}
	var failed failures
	for _, name := range names {
		result, ok, err := do(name)
		if err != nil && (len(names) == 1 || a.ctx.Err() != nil) {
			return a.layerFailure(name, err)
		}
		if err != nil {
			failed = append(failed, err)
			continue
		}
		report.Layers = append(report.Layers, result)
		report.OK = report.OK && ok
	}
	if len(failed) > 0 {
		if !a.JSON {
			return failed
		}
		report.OK = false
		report.Error = new(a.describe(failed).Error)
	}
	return a.printCheck(report, report.OK, func(*render.Printer) {})
}
