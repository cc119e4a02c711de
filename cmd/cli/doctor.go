package cli

import (
	"slices"

	"github.com/agt/agt/cmd/internal/render"
	"github.com/agt/agt/engine"
)

type doctorCmd struct{}

func (doctorCmd) Run(a *app, e *engine.Engine) error {
	checks := e.Doctor(a.ctx)
	ok := !slices.ContainsFunc(checks, func(c engine.Check) bool { return c.Status == "error" })
	result := struct {
		OK      bool           `json:"ok"`
		Version string         `json:"version"`
		Checks  []engine.Check `json:"checks"`
	}{ok, a.options.Version, checks}
	return a.printCheck(result, ok, func(p *render.Printer) {
		p.Line("agt %s, with the global layer in %s", result.Version, e.Snapshot().Project.GlobalDir)
		table := p.Table()
		for _, check := range checks {
			table.Row(p.Status(check.Status), check.Name, check.Message)
			if check.Hint != "" {
				table.Row("", "", render.Sprintf("%s %s", p.Cyan("hint:"), check.Hint))
			}
		}
		table.Flush()
	})
}
