package cli

import (
	"os"
	"path/filepath"

	"github.com/agt/agt/cmd/internal/render"
	"github.com/agt/agt/engine"
	"github.com/agt/agt/layering/gitdir"
	"github.com/agt/agt/layering/history"
)

type initCmd struct {
	NoGit bool `help:"Do not create a git repository where there is none."`
}

// newProject opens the project to set up. Normally that is the project around the working directory.
// If that one lies outside this git repository, or holds only agt's data, a new one is begun in the working directory.
func (a *app) newProject() (*engine.Engine, error) {
	e, err := a.engine()
	if err != nil {
		return nil, err
	}
	found := e.Snapshot().Project
	dir, err := a.realDir()
	if err != nil {
		return nil, err
	}
	sameRepository := gitdir.Find(dir).Top == gitdir.Find(found.Root).Top
	if found.Explicit || found.Root == dir || sameRepository && hasProject(e.Snapshot()) {
		return e, nil
	}
	if err := e.Close(); err != nil {
		return nil, err
	}
	if err := os.Mkdir(filepath.Join(dir, ".ctx"), 0o755); err != nil {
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
		repo := history.Repo{Project: e.Snapshot().Project}
		result.NewRepository, err = repo.Init(a.ctx)
		if err != nil {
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
			a.err.Line("To work on code: %s, then %s", a.err.Bold("agt agent create coder --template coder"), a.err.Bold("agt agent chat coder"))
			a.err.Line("The other templates are reviewer and researcher.")
		}
	})
}
