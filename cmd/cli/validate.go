package cli

import (
	"slices"

	"github.com/agt/agt/cmd/internal/render"
	"github.com/agt/agt/engine"
	"github.com/agt/agt/layering"
	"github.com/agt/agt/resources"
)

type strictFlag struct {
	Strict bool `help:"Fail on warnings too."`
}

type validateCmd struct{ strictFlag }

func (c validateCmd) Run(a *app, e *engine.Engine) error {
	if err := a.expectProject(e, c.Strict && len(e.Snapshot().Entries) == 0); err != nil {
		return err
	}
	return c.report(a, e.Resources().Validate(), len(e.Snapshot().Entries))
}

// validate reports the problems of all resources of some kinds or, if name is set, of that one.
// For an invalid resource it also reports the problems of what the resource depends on.
func (f strictFlag) validate(a *app, e *engine.Engine, name string, kinds ...resources.Kind) error {
	snapshot := e.Snapshot()
	entries := entriesOf(snapshot, kinds...)
	if name != "" {
		entry, err := snapshot.Find(kindOf(snapshot, name, kinds...), name)
		if err != nil {
			return err
		}
		entries = []layering.Entry{entry}
	}
	own := map[resources.ID]bool{}
	causes := map[resources.Diagnostic]bool{}
	for _, entry := range entries {
		own[entry.ID] = true
		if !entry.Valid {
			for _, d := range snapshot.Problems(entry.ID) {
				causes[d] = true
			}
		}
	}
	relevant := slices.DeleteFunc(e.Resources().Validate(), func(d resources.Diagnostic) bool {
		// A broken config file may hide resources of the kind.
		hides := name == "" && d.Resource.Kind == resources.KindConfig && d.Severity == resources.SeverityError
		return !own[d.Resource] && !causes[d] && !hides
	})
	return f.report(a, relevant, len(entries))
}

func (f strictFlag) report(a *app, diagnostics resources.Diagnostics, checked int) error {
	diagnostics = diagnostics.Causes()
	ok := !diagnostics.HasErrors() && (!f.Strict || len(diagnostics) == 0)
	result := struct {
		OK          bool                  `json:"ok"`
		Diagnostics resources.Diagnostics `json:"diagnostics"`
	}{ok, diagnostics}
	return a.printCheck(result, ok, func(p *render.Printer) {
		p.Diagnostics(diagnostics)
		warnings := 0
		for _, d := range diagnostics {
			if d.Severity == resources.SeverityWarning {
				warnings++
			}
		}
		verdict := p.Green("ok")
		if !ok {
			verdict = p.Red("invalid")
		}
		errorCount := render.Count(len(diagnostics)-warnings, "error")
		p.Line("%s: %s, %s, %s", verdict, render.Count(checked, "resource"), errorCount, render.Count(warnings, "warning"))
	})
}
