package connector

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/go-git/go-git/v5/config"
)

// rule is one line of an ignore file.
type rule struct {
	base     string // the folder that it applies below, with slashes and ending in one
	glob     string
	anchored bool // the glob is a path from base, not a name at any depth
	dirOnly  bool
	negated  bool
}

// rules are ordered by rising precedence.
type rules []rule

// with returns the rules followed by those of an ignore file that applies below dir.
func (rs rules) with(file, dir string) rules {
	// Like git, read no ignore file through a symlink.
	if info, err := os.Lstat(file); err != nil || !info.Mode().IsRegular() {
		return rs
	}
	data, _ := os.ReadFile(file) // an unreadable file has no rules, as in git
	text, _, _ := Decode(data)
	rs = slices.Clip(rs)
	base := strings.TrimSuffix(filepath.ToSlash(dir), "/") + "/"
	braces := strings.NewReplacer(`\{`, `\{`, `\}`, `\}`, "{", `\{`, "}", `\}`)
	for line := range strings.SplitSeq(text, "\n") {
		glob := strings.TrimRight(line, " ")
		if strings.HasSuffix(glob, `\`) && glob != line {
			glob += " "
		}
		if glob == "" || glob[0] == '#' {
			continue
		}
		r := rule{base: base}
		glob, r.negated = strings.CutPrefix(glob, "!")
		glob, r.dirOnly = strings.CutSuffix(glob, "/")
		r.anchored = strings.Contains(glob, "/")
		if strings.HasSuffix(glob, "/**") {
			glob += "/*" // what is inside the folder, not the folder
		}
		if r.glob = braces.Replace(strings.TrimPrefix(glob, "/")); doublestar.ValidatePattern(r.glob) {
			rs = append(rs, r)
		}
	}
	return rs
}

// ignores reports whether the rules ignore a path whose folders they do not.
func (rs rules) ignores(abs string, isDir bool) bool {
	abs = filepath.ToSlash(abs)
	name := path.Base(abs)
	for _, r := range slices.Backward(rs) {
		subject := name
		if r.anchored {
			subject = strings.TrimPrefix(abs, r.base)
		}
		if (isDir || !r.dirOnly) && doublestar.MatchUnvalidated(r.glob, subject) {
			return !r.negated
		}
	}
	return false
}

// inheritedRules returns the rules that reach root from the repository around it. A root
// that is itself ignored was asked for by name, and inherits none.
func inheritedRules(root string) rules {
	top := root
	var below []string
	for !exists(filepath.Join(top, ".git")) {
		if filepath.Dir(top) == top {
			return nil
		}
		below, top = append(below, top), filepath.Dir(top)
	}
	rs := rules{}.with(userIgnoreFile(), top).with(filepath.Join(commonGitDir(top), "info", "exclude"), top)
	for _, dir := range slices.Backward(below) {
		parent := filepath.Dir(dir)
		if rs = rs.with(filepath.Join(parent, ".gitignore"), parent); rs.ignores(dir, true) {
			return nil
		}
	}
	return rs
}

// commonGitDir returns the git folder of a work tree, shared one for linked work trees.
func commonGitDir(top string) string {
	follow := func(dir, file, prefix string) (string, bool) {
		if info, err := os.Lstat(file); err != nil || !info.Mode().IsRegular() {
			return dir, false
		}
		data, _ := os.ReadFile(file)
		target := strings.TrimSpace(strings.TrimPrefix(string(data), prefix))
		if !filepath.IsAbs(target) {
			target = filepath.Join(dir, target)
		}
		return target, true
	}
	dotGit := filepath.Join(top, ".git")
	dir, linked := follow(top, dotGit, "gitdir:")
	if !linked {
		return dotGit
	}
	dir, _ = follow(dir, filepath.Join(dir, "commondir"), "")
	return dir
}

// userIgnoreFile returns the file that git's core.excludesFile names, or its default.
func userIgnoreFile() string {
	home, _ := os.UserHomeDir()
	file := filepath.Join(home, ".config", "git", "ignore")
	if xdg := os.Getenv("XDG_CONFIG_HOME"); xdg != "" {
		file = filepath.Join(xdg, "git", "ignore")
	}
	if cfg, err := config.LoadConfig(config.GlobalScope); err == nil {
		if named := cfg.Raw.Section("core").Option("excludesfile"); strings.HasPrefix(named, "~/") {
			file = filepath.Join(home, named[2:])
		} else if named != "" {
			file = named
		}
	}
	file, _ = filepath.EvalSymlinks(file) // dotfile managers link it
	return file
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
