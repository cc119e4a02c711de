package layering

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agt/agt/resources"
)

// sharedDir holds a folder for each shared layer.
const sharedDir = ".ctx/layers"

// Abs returns the path of a file named as in [resources.Origin].
func (p Project) Abs(file string) string { return against(p.Root, filepath.FromSlash(file)) }

// File names a file below a layer's folder as [resources.Origin] does, as in
// File(resources.LayerProject, "agents", "reviewer.toml").
func (p Project) File(layer resources.Layer, elem ...string) string {
	if layer == resources.LayerGlobal {
		return filepath.ToSlash(filepath.Join(p.GlobalDir, path.Join(elem...)))
	}
	if name := layer.Shared(); name != "" {
		return path.Join(sharedDir, name, path.Join(elem...))
	}
	return path.Join(p.rel(p.Dir), path.Join(elem...))
}

// rel names a path below the root as Origin.File does.
func (p Project) rel(abs string) string {
	rel, err := filepath.Rel(p.Root, abs)
	if err != nil {
		rel = abs
	}
	return filepath.ToSlash(rel)
}

// ResourceDirs returns the folders that resources are read from, whether or
// not they exist, the global layer's first. Config files and the scripts that
// they name may lie elsewhere: see [Entry].
func (p Project) ResourceDirs() []string {
	var dirs []string
	for _, layer := range p.layers() {
		for _, dir := range p.resourceDirs(layer) {
			dirs = append(dirs, p.Abs(dir))
		}
	}
	return dirs
}

// resourceDirs names a layer's folders of resources as [resources.Origin] does.
func (p Project) resourceDirs(layer resources.Layer) []string {
	var dirs []string
	for _, kind := range resources.Kinds() {
		dir := p.File(layer, kind.Folder)
		switch {
		case kind.Kind == resources.KindMCP:
			dirs = append(dirs, p.ServerDirs(layer)...)
		case (kind.Kind == resources.KindTest || kind.Kind == resources.KindSkill) && p.Explicit && filepath.Base(p.Dir) != ".ctx":
			// Beside an explicit config file, tests/ and skills/ are most likely the project's own.
		case kind.Kind == resources.KindLayer && (layer != resources.LayerProject || p.Explicit):
			// Only a project has shared layers.
		case kind.Folder != "" && !slices.Contains(dirs, dir):
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

// ServerDirs names the folders that hold a layer's categories of MCP servers.
func (p Project) ServerDirs(layer resources.Layer) []string {
	if layer == resources.LayerProject && !p.Explicit && p.Root != p.GlobalDir {
		return []string{p.File(layer, "mcps"), "mcps"}
	}
	return []string{p.File(layer, "mcps")}
}

func (p Project) layers() []resources.Layer {
	if p.UseGlobal {
		return []resources.Layer{resources.LayerGlobal, resources.LayerProject}
	}
	return []resources.Layer{resources.LayerProject}
}

// Policy reads the host's policy.toml, which applies even where the global
// layer is left out. With no such file it returns the default policy.
func (p Project) Policy() (*resources.Policy, resources.Diagnostics) {
	file := p.File(resources.LayerGlobal, "policy.toml")
	data, err := p.Read(file)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return &resources.Policy{}, nil
	case err != nil:
		return &resources.Policy{}, resources.Diagnostics{unreadable(file, err)}
	}
	return resources.ParsePolicy(resources.Source{File: file, Layer: resources.LayerGlobal, Data: data})
}

// Layer returns the layer of a file named as in [resources.Origin].
func (Project) Layer(file string) resources.Layer { return layerOf(file) }

// layerOf tells a file's layer by its name: only global names are absolute,
// and each shared layer has its folder.
func layerOf(file string) resources.Layer {
	if filepath.IsAbs(filepath.FromSlash(file)) || strings.HasPrefix(file, "/") {
		return resources.LayerGlobal
	}
	if below, ok := strings.CutPrefix(file, sharedDir+"/"); ok {
		name, _, _ := strings.Cut(below, "/")
		return resources.SharedLayer(name)
	}
	return resources.LayerProject
}

// rank orders the layers by precedence, lowest first. All shared layers have the same rank.
func rank(layer resources.Layer) int {
	switch layer {
	case resources.LayerGlobal:
		return 0
	case resources.LayerProject:
		return 2
	}
	return 1
}

// describeLayer names a layer in a sentence.
func describeLayer(layer resources.Layer) string {
	if name := layer.Shared(); name != "" {
		return fmt.Sprintf("the shared layer %q", name)
	}
	return "the " + string(layer) + " layer"
}

// against returns name if it is absolute, and otherwise joins it to dir.
func against(dir, name string) string {
	if filepath.IsAbs(name) {
		return filepath.Clean(name)
	}
	return filepath.Join(dir, name)
}

func exists(name string) bool {
	_, err := os.Lstat(name)
	return err == nil
}

func isDir(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.IsDir()
}

func sameFile(a, b string) bool {
	x, errA := os.Stat(a)
	y, errB := os.Stat(b)
	return a == b || errA == nil && errB == nil && os.SameFile(x, y)
}

// cause strips the operation and path from a file error.
func cause(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}
