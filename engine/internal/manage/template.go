package manage

import (
	"embed"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agt/agt/resources"
)

// A template is an agent's file from after its name. It ends in the [prompt] table.
//
//go:embed templates/*.toml
var templates embed.FS

// template returns the rest of a new agent's file.
func (d *draft) template(name string) ([]byte, error) {
	text, err := templates.ReadFile("templates/" + name + ".toml")
	if err != nil || d.ID.Kind != resources.KindAgent {
		return nil, resources.CodeUsage.Errorf("there is no %s template %q", d.ID.Kind, name).
			WithHint("an agent's templates are coder, reviewer and researcher")
	}
	files := d.instructionFiles()
	if len(files) == 0 {
		return append(text, "# To add a project's own instructions:\n# files = [\"AGENTS.md\"]\n"...), nil
	}
	return fmt.Appendf(text, "files = [\"%s\"]\n", strings.Join(files, `", "`)), nil
}

// instructionFiles returns the usual files of instructions for agents that the
// project has, since naming a missing one would give a warning at every run.
func (d *draft) instructionFiles() (names []string) {
	if d.Layer == resources.LayerGlobal {
		return nil
	}
	var found []os.FileInfo
	for _, name := range []string{"AGENTS.md", "CLAUDE.md"} {
		info, err := os.Stat(filepath.Join(d.project.Root, name))
		// One is often a symlink to the other.
		if err == nil && !slices.ContainsFunc(found, func(other os.FileInfo) bool { return os.SameFile(info, other) }) {
			found = append(found, info)
			names = append(names, name)
		}
	}
	return names
}
