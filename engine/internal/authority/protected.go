package authority

import (
	"os"
	"path"
	"path/filepath"

	"github.com/agt/agt/layering"
	"github.com/agt/agt/resources"
)

// protectedPaths returns the absolute paths that file tools must never write: the
// files that say what agents may do, and the programs that those files name.
func protectedPaths(snapshot *layering.Snapshot) []string {
	project := snapshot.Project
	paths := append(project.ResourceDirs(), project.ConfigFile, project.Abs("config/ctx.toml"))
	for _, name := range Programs(snapshot) {
		info, err := os.Stat(project.Abs(name))
		if err == nil && !info.IsDir() {
			paths = append(paths, project.Abs(name))
		}
	}
	for _, entry := range snapshot.Entries {
		if entry.Kind == resources.KindSkill {
			paths = append(paths, project.Abs(path.Dir(entry.File)), project.Abs(entry.File))
			continue
		}
		for _, file := range entry.Files {
			paths = append(paths, project.Abs(file))
		}
	}
	// A skill that was written there would take the place of one that an agent lists.
	for _, file := range snapshot.Missing {
		if path.Base(file) == resources.SkillFile {
			paths = append(paths, project.Abs(path.Dir(file)))
		}
	}
	return paths
}

// ProtectedIn is protectedPaths for tools that work below root, which may be another checkout of the project.
func ProtectedIn(snapshot *layering.Snapshot, root string) []string {
	paths := protectedPaths(snapshot)
	for i, path := range paths {
		if below, err := filepath.Rel(snapshot.Project.Root, path); err == nil && filepath.IsLocal(below) {
			paths[i] = filepath.Join(root, below)
		}
	}
	return paths
}
