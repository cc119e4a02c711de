package layering

import (
	"cmp"
	"errors"
	"os"
	"os/user"
	"path/filepath"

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
	other := filepath.Join(p.Root, "config", "ctx.toml")
	if !exists(p.ConfigFile) && exists(other) {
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
		return Project{}, resources.CodeNotFound.Errorf("cannot use %s as the config file: %s", file, reason).
			WithHint("check --config and CTX_CONFIG")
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
	file = filepath.Join(dir, filepath.Base(file))
	return Project{Root: root, Dir: dir, ConfigFile: file, GlobalDir: global, Explicit: true}, nil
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
			return "", resources.CodeNotFound.Errorf("cannot tell where the global folder is").
				WithHint("set HOME or CTX_CONFIG_DIR")
		}
		home = u.HomeDir
	}
	return filepath.Join(against(cwd, home), ".config", "ctx"), nil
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
		return "", resources.CodeNotFound.Errorf("cannot work in %s: %v", dir, cause(err)).
			WithHint("name a folder that exists")
	}
	return abs, nil
}
