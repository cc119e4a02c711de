package cli

import (
	"cmp"
	"os"
	"path/filepath"

	"github.com/agt/agt/cmd/internal/render"
	"github.com/agt/agt/engine"
	"github.com/agt/agt/internal/gitignore"
	"github.com/agt/agt/layering/history"
)

type initCmd struct {
	NoGit bool `help:"Do not create a git repository where there is none."`
}

// newProject opens the project to set up. That is the one around the working
// directory, unless it lies above this repository or is only a folder of agt's data.
func (a *app) newProject() (*engine.Engine, error) {
	e, err := a.engine()
	if err != nil {
		return nil, err
	}
	found := e.Snapshot().Project
	dir, err := filepath.Abs(a.Dir)
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	sameRepository := gitignore.FindRepository(dir).Top == gitignore.FindRepository(found.Root).Top
	if err != nil || found.Explicit || found.Root == dir || sameRepository && hasProject(e.Snapshot()) {
		return e, err
	}
	if err := cmp.Or(e.Close(), os.Mkdir(filepath.Join(dir, ".ctx"), 0o755)); err != nil {
		return nil, err
	}
	a.opened = nil
	return a.engine()
}

func (c initCmd) Run(a *app) error {
	e, err := a.newProject()
	if err != nil {
		return err
	}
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
