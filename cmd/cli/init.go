package cli

import (
	"github.com/agt/agt/cmd/internal/render"
	"github.com/agt/agt/engine"
	"github.com/agt/agt/layering/history"
)

type initCmd struct {
	NoGit bool `help:"Do not create a git repository where there is none."`
}

func (c initCmd) Run(a *app, e *engine.Engine) error {
	edit, err := e.Resources().Init(a.ctx)
	if err != nil {
		return err
	}
	result := struct {
		*engine.EditResult
		Root          string `json:"root"`
		NewRepository bool   `json:"new_repository"`
	}{EditResult: edit, Root: e.Snapshot().Project.Root}
	if !c.NoGit {
		// The project works without git, so this is no reason to fail.
		if result.NewRepository, err = (history.Repo{Project: e.Snapshot().Project}).Init(a.ctx); err != nil {
			a.warn("could not create a git repository: " + err.Error())
		}
	}
	return a.print(result, func(p *render.Printer) {
		if len(edit.Changes) == 0 {
			p.Line("%s is already set up; its files were left as they are.", result.Root)
		}
		if result.NewRepository {
			p.Line("Created a git repository in %s", result.Root)
		}
		printEdit(a, p, edit)
		if len(edit.Changes) > 0 && e.Snapshot().Agents["project-researcher"] != nil {
			a.err.Line("\nNext: %s", a.err.Bold(`agt agent run project-researcher "What does this project do?"`))
		}
	})
}
