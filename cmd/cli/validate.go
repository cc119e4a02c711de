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

// validate reports the problems of the resources of some kinds, or of the one
// named, with those of what they depend on.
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
	own, causes := map[resources.ID]bool{}, map[resources.Diagnostic]bool{}
	for _, entry := range entries {
		own[entry.ID] = true
		if !entry.Valid {
			for _, d := range snapshot.Problems(entry.ID) {
				causes[d] = true
			}
		}
	}
	return f.report(a, slices.DeleteFunc(e.Resources().Validate(), func(d resources.Diagnostic) bool {
		// A broken config file may hide resources of the kind.
		hides := name == "" && d.Resource.Kind == resources.KindConfig && d.Severity == resources.SeverityError
		return !own[d.Resource] && !causes[d] && !hides
	}), len(entries))
}

func (f strictFlag) report(a *app, diagnostics resources.Diagnostics, checked int) error {
	ok := !diagnostics.HasErrors() && (!f.Strict || len(diagnostics) == 0)
	result := struct {
		OK          bool                  `json:"ok"`
		Diagnostics resources.Diagnostics `json:"diagnostics"`
	}{ok, append(resources.Diagnostics{}, diagnostics...)}
	err := a.print(result, func(p *render.Printer) {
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
		p.Line("%s: %s, %s, %s", verdict, render.Count(checked, "resource"), render.Count(len(diagnostics)-warnings, "error"), render.Count(warnings, "warning"))
	})
	if err == nil && !ok {
		return exitFailure
	}
	return err
}
