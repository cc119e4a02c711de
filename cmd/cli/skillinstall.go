package cli

import (
	"bytes"
	_ "embed"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/agt/agt/cmd/internal/render"
	"github.com/agt/agt/engine"
	"github.com/agt/agt/layering"
)

//go:embed embedded/SKILL.md
var skillText []byte

const skillName = "agt-agents"

type skillInstallCmd struct {
	Global bool `help:"Install in your home folder, for all projects."`
	Force  bool `help:"Replace a copy that differs from this version's."`
}

type installedSkill struct {
	Client string `json:"client"`
	File   string `json:"file"`
	// Change is "added", "modified", "unchanged", or "kept" for a copy that differs.
	Change string `json:"change"`
}

func (c skillInstallCmd) Run(a *app, e *engine.Engine) (err error) {
	base := e.Snapshot().Project.Root
	if c.Global {
		base, err = os.UserHomeDir()
		if err != nil {
			return err
		}
	}
	files := []installedSkill{{Client: "codex", File: ".agents"}, {Client: "claude", File: ".claude"}}
	for i := range files {
		file := &files[i]
		file.File += "/skills/" + skillName + "/SKILL.md"
		file.Change, err = c.install(base, file.File)
		if err != nil {
			return err
		}
		if c.Global {
			file.File = filepath.Join(base, file.File)
		}
	}
	return a.print(map[string][]installedSkill{"files": files}, func(p *render.Printer) {
		formats := map[string]string{
			"added": "Created %s", "modified": "Updated %s", "unchanged": "%s is up to date",
			"kept": "Kept %s, which differs from this version's; --force replaces it",
		}
		for _, file := range files {
			p.Line(formats[file.Change], p.Cyan(file.File))
		}
		a.err.Line("Ask your assistant to use %s to set up an agent for this repository.", skillName)
	})
}

func (c skillInstallCmd) install(base, name string) (change string, err error) {
	// A symlink in a repository must not redirect the write to outside it.
	// Those in the home folder are the user's own, and are followed.
	if !c.Global {
		root, err := os.OpenRoot(base)
		if err != nil {
			return "", err
		}
		defer root.Close()
		if err := root.MkdirAll(filepath.Dir(name), 0o755); err != nil {
			return "", err
		}
		if _, err := root.Stat(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return "", err
		}
	}
	path := filepath.Join(base, name)
	old, err := os.ReadFile(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		change = "added"
	case err != nil:
		return "", err
	case bytes.Equal(bytes.ReplaceAll(old, []byte("\r"), nil), skillText):
		return "unchanged", nil
	case !c.Force:
		return "kept", nil
	default:
		change = "modified"
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return "", err
	}
	return change, layering.WriteFile(path, skillText, 0o644)
}
