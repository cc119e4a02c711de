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
	// listed holds the folders in which any new entry may be a resource, or a folder of resources.
	listed map[string]bool
	// named holds the files that are read by name, the listed folders, and
	// every folder on the way to either.
	named map[string]bool
	// links maps each link to its target.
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

// watchLayers starts afresh, and watches the layers' config files and folders. It watches
// each folder before it lists it, so that no new file is missed.
func (t *targets) watchLayers(project layering.Project, f *folders) error {
	*t = targets{listed: map[string]bool{}, named: map[string]bool{}, links: map[string]string{}}
	files := []string{project.ConfigFile}
	if !project.Explicit {
		files = append(files,
			filepath.Join(project.Dir, "config.toml"),
			filepath.Join(project.Dir, "config.local.toml"),
			project.Abs("config/ctx.toml"),
		)
	}
	if project.UseGlobal {
		files = append(files, filepath.Join(project.GlobalDir, "config.toml"))
	}
	for _, file := range files {
		if _, err := t.name(project, file, f); err != nil {
			return err
		}
	}
	for _, dir := range slices.Concat(project.ResourceDirs(), sharedLayerDirs(project)) {
		kind := resources.KindsIn(filepath.Base(dir))[0]
		depth := strings.Count(kind.Pattern, "/")
		if _, err := t.name(project, dir, f); err != nil {
			return err
		}
		if err := t.list(dir, depth, f); err != nil {
			return err
		}
	}
	return nil
}

// sharedLayerDirs returns the folders of resources that the shared layers have now.
func sharedLayerDirs(project layering.Project) (dirs []string) {
	if project.Explicit {
		return nil
	}
	parent := filepath.Join(project.Dir, resources.KindLayer.Info().Folder)
	layers, _ := os.ReadDir(parent) // Loading reports a folder that cannot be read.
	for _, layer := range layers {
		for _, kind := range resources.Kinds() {
			dir := filepath.Join(parent, layer.Name(), kind.Folder)
			if kind.Folder != "" && !scratch(layer.Name()) && isDir(dir) {
				dirs = append(dirs, dir)
			}
		}
	}
	return dirs
}

// list watches dir, and the folders up to depth levels below it, as listed folders.
func (t *targets) list(dir string, depth int, f *folders) error {
	if !f.has(dir) && !isDir(dir) {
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

// name watches for a path to change, appear or disappear, and reports whether that took a
// new watch. It watches the path's folder, and those above it up to the layer's own
// folder. Outside the layers, it goes up only to the first folder that exists.
func (t *targets) name(project layering.Project, path string, f *folders) (added bool, err error) {
	parent := filepath.Dir(path)
	if t.named[path] || parent == path {
		return false, nil
	}
	t.named[path] = true
	inLayer := parent != project.Root && (within(project.Root, parent) || within(project.GlobalDir, parent))
	if inLayer || !isDir(parent) {
		added, err = t.name(project, parent, f)
		if err != nil {
			return false, err
		}
	}
	fresh, err := f.add(parent)
	return added || fresh, err
}

// watchFiles watches the files of a snapshot that lie outside the listed
// folders, and reports whether that took a new watch.
func (t *targets) watchFiles(next step, extra []string, f *folders) (added bool, err error) {
	project := next.snapshot.Project
	added, err = t.watchSkills(project, next.after, f)
	if err != nil {
		return false, err
	}
	for _, file := range next.files(extra) {
		paths := []string{project.Abs(file)}
		if info, err := os.Lstat(paths[0]); err == nil && info.Mode()&fs.ModeSymlink != 0 {
			if target, err := filepath.EvalSymlinks(paths[0]); err == nil {
				t.links[paths[0]] = target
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

// watchSkills watches for files to come and go in each skill, and reports whether that took a new watch.
func (t *targets) watchSkills(project layering.Project, entries []layering.Entry, f *folders) (added bool, err error) {
	// A skill's deeper folders are known by their files. New ones are followed this far down.
	const depth = 2
	for _, entry := range entries {
		if entry.Kind != resources.KindSkill {
			continue
		}
		seen := map[string]bool{}
		for _, file := range entry.Files {
			dir := filepath.Dir(project.Abs(file))
			if seen[dir] {
				continue
			}
			seen[dir] = true
			watched := f.has(dir)
			if _, err := t.name(project, dir, f); err != nil {
				return false, err
			}
			if err := t.list(dir, depth, f); err != nil {
				return false, err
			}
			added = added || !watched && f.has(dir)
		}
	}
	return added, nil
}

// aliases adds to touched the links whose targets are in it.
func (t *targets) aliases(touched map[string]bool) map[string]bool {
	for link, target := range t.links {
		if touched[target] {
			touched[link] = true
		}
	}
	return touched
}
