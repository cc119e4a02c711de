package watch

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agt/agt/layering"
	"github.com/agt/agt/resources"
)

// targets is what a snapshot is read from, as absolute paths.
type targets struct {
	// listed holds the folders whose entries are resources, or hold some.
	listed map[string]bool
	// named holds the files that are read by name, the listed folders, and
	// every folder on the way to either.
	named map[string]bool
	// links maps the target of a link to the link.
	links map[string]string
}

// concern reports whether an event at path can change the snapshot.
func (t *targets) concern(path string) bool {
	return t.named[path] || t.listed[filepath.Dir(path)] && !scratch(filepath.Base(path))
}

// scratch reports whether a name is an editor's swap, backup or temporary file.
func scratch(name string) bool {
	return strings.ContainsAny(name[:1], ".#~") || strings.HasSuffix(name, "~") || slices.Contains([]string{".swp", ".tmp", ".bak"}, filepath.Ext(name))
}

// watchLayers watches the layers' folders, each before it lists it.
func (t *targets) watchLayers(project layering.Project, f *folders) error {
	*t = targets{listed: map[string]bool{}, named: map[string]bool{}, links: map[string]string{}}
	files := []string{project.ConfigFile}
	if !project.Explicit {
		files = append(files, filepath.Join(project.Dir, "config.toml"), filepath.Join(project.Dir, "config.local.toml"), project.Abs("config/ctx.toml"))
	}
	if project.UseGlobal {
		files = append(files, filepath.Join(project.GlobalDir, "config.toml"))
	}
	for _, file := range files {
		if _, err := t.name(project, file, f); err != nil {
			return err
		}
	}
	for _, dir := range project.ResourceDirs() {
		depth := 0
		if filepath.Base(dir) == "mcps" {
			depth = 2
		}
		if _, err := t.name(project, dir, f); err != nil {
			return err
		}
		if err := t.list(dir, depth, f); err != nil {
			return err
		}
	}
	return nil
}

func (t *targets) list(dir string, depth int, f *folders) error {
	if !f.watched[dir] && !isDir(dir) {
		return nil
	}
	t.listed[dir] = true
	if _, err := f.add(dir); err != nil || depth == 0 {
		return err
	}
	entries, _ := os.ReadDir(dir) // Loading reports a folder that cannot be read.
	for _, entry := range entries {
		if !scratch(entry.Name()) {
			if err := t.list(filepath.Join(dir, entry.Name()), depth-1, f); err != nil {
				return err
			}
		}
	}
	return nil
}

// name watches for a path to change, come or go: through its folder, and the
// folders above that as far as the layer's own, or the first that exists.
func (t *targets) name(project layering.Project, path string, f *folders) (added bool, err error) {
	parent := filepath.Dir(path)
	if t.named[path] || parent == path {
		return false, nil
	}
	t.named[path] = true
	inLayer := parent != project.Root && (within(project.Root, parent) || within(project.GlobalDir, parent))
	if inLayer || !isDir(parent) {
		if added, err = t.name(project, parent, f); err != nil {
			return false, err
		}
	}
	fresh, err := f.add(parent)
	return added || fresh, err
}

// watchFiles watches the files of a snapshot that lie outside the listed
// folders, and reports whether that took a new watch.
func (t *targets) watchFiles(snapshot *layering.Snapshot, extra []string, f *folders) (added bool, err error) {
	project := snapshot.Project
	for _, file := range filesOf(snapshot, extra) {
		paths := []string{project.Abs(file)}
		if info, err := os.Lstat(paths[0]); err == nil && info.Mode()&fs.ModeSymlink != 0 {
			if target, err := filepath.EvalSymlinks(paths[0]); err == nil {
				t.links[target] = paths[0]
				paths = append(paths, target)
			}
		}
		for _, path := range paths {
			if t.listed[filepath.Dir(path)] || within(project.DataDir(), path) {
				continue
			}
			fresh, err := t.name(project, path, f)
			if err != nil {
				return false, err
			}
			added = added || fresh
		}
	}
	return added, nil
}

// aliases adds to touched the links whose targets are in it.
func (t *targets) aliases(touched map[string]bool) map[string]bool {
	for target, link := range t.links {
		if touched[target] {
			touched[link] = true
		}
	}
	return touched
}

func filesOf(snapshot *layering.Snapshot, extra []string) []string {
	files := slices.Concat(extra, snapshot.Missing)
	for _, entry := range snapshot.Entries {
		files = append(files, entry.Files...)
	}
	for _, d := range snapshot.Diagnostics {
		if d.Severity == resources.SeverityError {
			files = append(files, d.File)
		}
	}
	return files
}
