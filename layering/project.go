package layering

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/user"
	"path"
	"path/filepath"
	"strings"

	"github.com/agt/agt/resources"
)

// Options change which layers [Locate] finds.
type Options struct {
	// ConfigFile, or else $CTX_CONFIG, names the only config file to load.
	ConfigFile string
	// NoGlobal leaves out the global layer's resources.
	NoGlobal bool
	// Getenv defaults to os.Getenv.
	Getenv func(string) string
}

// Locate finds the project that dir lies in: its nearest ancestor holding
// .ctx/ or config/ctx.toml, else dir itself. It creates nothing.
func Locate(dir string, opts Options) (Project, error) {
	getenv := opts.Getenv
	if getenv == nil {
		getenv = os.Getenv
	}
	dir, err := realDir(dir)
	if err != nil {
		return Project{}, err
	}
	global, err := globalDir(dir, getenv)
	if err != nil {
		return Project{}, err
	}
	if file := cmp.Or(opts.ConfigFile, getenv("CTX_CONFIG")); file != "" {
		return explicitProject(against(dir, file), global)
	}
	p := Project{Root: findRoot(dir, global), GlobalDir: global}
	p.Dir = filepath.Join(p.Root, ".ctx")
	p.ConfigFile = filepath.Join(p.Dir, "config.toml")
	if other := filepath.Join(p.Root, "config", "ctx.toml"); !exists(p.ConfigFile) && exists(other) {
		p.ConfigFile = other
	}
	p.UseGlobal = !opts.NoGlobal && !sameFile(p.Dir, global)
	return p, nil
}

func explicitProject(file, global string) (Project, error) {
	if info, err := os.Stat(file); err != nil || info.IsDir() {
		reason := "it is a folder"
		if err != nil {
			reason = cause(err).Error()
		}
		return Project{}, &resources.Error{
			Code:    "not_found",
			Message: fmt.Sprintf("cannot use %s as the config file: %s", file, reason),
			Hint:    "check --config and CTX_CONFIG",
		}
	}
	dir, below := filepath.Dir(file), ""
	if base := filepath.Base(dir); base == ".ctx" || base == "config" {
		dir, below = filepath.Dir(dir), base
	}
	root, err := realDir(dir)
	if err != nil {
		return Project{}, err
	}
	dir = filepath.Join(root, below)
	return Project{Root: root, Dir: dir, ConfigFile: filepath.Join(dir, filepath.Base(file)), GlobalDir: global, Explicit: true}, nil
}

func findRoot(start, global string) string {
	for dir := start; ; dir = filepath.Dir(dir) {
		ctx := filepath.Join(dir, ".ctx")
		if isDir(ctx) && !sameFile(ctx, global) || exists(filepath.Join(dir, "config", "ctx.toml")) {
			return dir
		}
		if dir == filepath.Dir(dir) {
			return start
		}
	}
}

func globalDir(cwd string, getenv func(string) string) (string, error) {
	if dir := getenv("CTX_CONFIG_DIR"); dir != "" {
		return against(cwd, dir), nil
	}
	if dir := getenv("XDG_CONFIG_HOME"); filepath.IsAbs(dir) {
		return filepath.Join(dir, "ctx"), nil
	}
	home := cmp.Or(getenv("HOME"), getenv("USERPROFILE"))
	if home == "" {
		u, err := user.Current()
		if err != nil || u.HomeDir == "" {
			return "", &resources.Error{Code: "not_found", Message: "cannot tell where the global folder is", Hint: "set HOME or CTX_CONFIG_DIR"}
		}
		home = u.HomeDir
	}
	return filepath.Join(against(cwd, home), ".config", "ctx"), nil
}

// Abs returns the path of a file named as in [resources.Origin].
func (p Project) Abs(file string) string { return against(p.Root, filepath.FromSlash(file)) }

// File names a file below a layer's folder as [resources.Origin] does, as in
// File(resources.LayerProject, "agents", "reviewer.toml").
func (p Project) File(layer resources.Layer, elem ...string) string {
	if layer == resources.LayerGlobal {
		return filepath.ToSlash(filepath.Join(p.GlobalDir, path.Join(elem...)))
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
		for _, dir := range append([]string{p.File(layer, "agents"), p.File(layer, "tools"), p.File(layer, "schedules")}, p.ServerDirs(layer)...) {
			dirs = append(dirs, p.Abs(dir))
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

// layerOf tells a file's layer by its name: only global names are absolute.
func layerOf(file string) resources.Layer {
	if filepath.IsAbs(filepath.FromSlash(file)) || strings.HasPrefix(file, "/") {
		return resources.LayerGlobal
	}
	return resources.LayerProject
}

func realDir(dir string) (string, error) {
	abs, err := filepath.Abs(dir)
	if err == nil {
		abs, err = filepath.EvalSymlinks(abs)
	}
	if err == nil && !isDir(abs) {
		err = errors.New("not a folder")
	}
	if err != nil {
		return "", &resources.Error{Code: "not_found", Message: fmt.Sprintf("cannot work in %s: %v", dir, cause(err)), Hint: "name a folder that exists"}
	}
	return abs, nil
}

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
