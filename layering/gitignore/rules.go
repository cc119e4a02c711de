// Package gitignore applies gitignore(5), so that the index and the file tools
// hide the same files. It does not run git, and so also works without it, and
// outside a repository. All paths are absolute.
package gitignore

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/agt/agt/layering/gitdir"
)

// Rules are those in force in one folder. Later ones win.
type Rules []rule

type rule struct {
	pattern
	text string // as written, without "!"
	line int
}

type pattern struct {
	base     string // the folder that it applies below, with slashes and ending in one
	glob     string
	anchored bool // the glob is a path from base, not a name at any depth
	dirOnly  bool
	negated  bool
}

// Inherited returns the rules that apply in dir and come from outside it. If the
// repository ignores dir itself, or a folder above it, only the user's global rules are
// returned: the caller has named this folder, so it must not appear empty.
func Inherited(dir string, getenv func(string) string) Rules {
	repo := gitdir.Find(dir)
	user := readFile(userFile(repo, getenv))
	if repo.Top == "" {
		return Parse(user, dir)
	}
	var below []string
	for d := dir; d != repo.Top; d = filepath.Dir(d) {
		below = append(below, d)
	}
	rules := Parse(user, repo.Top)
	for _, d := range slices.Backward(below) {
		parent := filepath.Dir(d)
		rules = rules.Enter(parent, parent)
		if rules.Ignores(d, true) {
			return Parse(user, dir)
		}
	}
	return rules
}

// Enter returns rs with the rules of the folder dir added. as is the path that the caller
// uses for that folder when it calls [Rules.Ignores]. The two differ if a symlink led to dir.
func (rs Rules) Enter(dir, as string) Rules {
	if repo := gitdir.At(dir); repo.Top != "" {
		rs = slices.Concat(rs, Parse(readFile(filepath.Join(repo.CommonDir, "info", "exclude")), as))
	}
	// Like git, read no .gitignore through a symlink.
	file := filepath.Join(dir, ".gitignore")
	if info, err := os.Lstat(file); err == nil && info.Mode().IsRegular() {
		rs = slices.Concat(rs, Parse(readFile(file), as))
	}
	return rs
}

// Ignores reports whether the rules ignore a path. It does not check the folders
// above the path: the caller must know that they are not ignored.
func (rs Rules) Ignores(abs string, isDir bool) bool {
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

// Folded returns the rules for a file system that ignores letter case. Give
// them paths that have been through fold, which must lower their case.
func (rs Rules) Folded(fold func(string) string) Rules {
	folded := slices.Clone(rs)
	for i, r := range rs {
		folded[i].base = folder(fold(r.base))
		folded[i].glob = strings.ToLower(r.glob)
	}
	return folded
}

func folder(dir string) string { return strings.TrimSuffix(filepath.ToSlash(dir), "/") + "/" }
