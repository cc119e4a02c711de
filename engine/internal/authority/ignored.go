package authority

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/agt/agt/layering/gitignore"
	"github.com/agt/agt/resources"
)

// A file tool reads a git-ignored file only if its binding names it. So a list
// of paths, which otherwise narrows, can open .env to an agent.

// ignoreRules reads the project's .gitignore files, each once.
type ignoreRules struct {
	root   fs.FS
	byFile map[string]gitignore.Rules
}

// namedBy returns the paths that a binding spells out and git ignores.
func (r ignoreRules) namedBy(binding *resources.Binding) []string {
	return slices.DeleteFunc(spelledOut(binding), func(name string) bool { return !r.ignores(path.Clean(name)) })
}

// ignores reports whether the part of a glob before any wildcard is ignored.
func (r ignoreRules) ignores(glob string) bool {
	var rules gitignore.Rules
	dir := "."
	for part := range strings.SplitSeq(glob, "/") {
		if part == "." || !literal(part) {
			break
		}
		rules = append(rules, r.of(path.Join(dir, ".gitignore"))...)
		if dir = path.Join(dir, part); rules.Ignores("/"+dir, true) {
			return true
		}
	}
	return false
}

// of returns a file's rules, with the project at the root of the file system.
func (r ignoreRules) of(file string) gitignore.Rules {
	if _, ok := r.byFile[file]; !ok {
		var data []byte
		// Like git, read no .gitignore through a symbolic link.
		if _, err := fs.ReadLink(r.root, file); err != nil {
			data, _ = fs.ReadFile(r.root, file) // No file, no rules.
		}
		r.byFile[file] = gitignore.Parse(data, path.Dir("/"+file))
	}
	return r.byFile[file]
}

// unignored reports the paths that git no longer ignores. They matter to a subject
// that reads files, because being ignored was all that hid them from it.
func (c *comparison) unignored(was, now *holding) {
	if !was.readsFiles() || !now.readsFiles() {
		return
	}
	for _, file := range keys(c.before.rules, c.after.rules) {
		if exposed, line := gitignore.Uncovered(c.before.rules[file], c.after.rules[file]); len(exposed) > 0 {
			c.report(Widened, resources.Position{File: file, Line: line}, "may now reach %s, which this file no longer has git ignore", words(exposed))
		}
	}
}

func (h *holding) readsFiles() bool {
	for _, g := range h.grants {
		if g.level != denied && g.Traits.UsesFiles() {
			return true
		}
	}
	return h.reach().any()
}

func (c *comparison) ignoredFiles(was, now grant) {
	for _, name := range onlyNamedBy(now, c.after, was, c.before) {
		where := at(now.Binding.Origin, "config", "root")
		if paths := now.Binding.Restrictions.Paths; slices.Contains(paths, name) {
			where = at(now.Binding.Origin, "restrictions", "paths").item(paths, name)
		}
		c.widen(where, "can now reach %s, which git ignores, through %s", word(name), now.Name)
	}
	if now.Binding != nil {
		for _, name := range onlyNamedBy(was, c.before, now, c.after) {
			c.narrow(at(now.Binding.Origin, "restrictions", "paths"), "can no longer reach %s, which git ignores, through %s", word(name), now.Name)
		}
	}
}

// onlyNamedBy returns the ignored paths that one grant names and the other does not.
func onlyNamedBy(one grant, oneState *State, other grant, otherState *State) []string {
	named := oneState.ignored[one.Name]
	switch {
	case one.level == denied:
		return nil
	case other.level == denied || other.Binding == nil:
		return named
	}
	return slices.DeleteFunc(uncovered(named, otherState.ignored[other.Name], coversPath), func(name string) bool {
		return slices.Contains(spelledOut(other.Binding), name)
	})
}

func spelledOut(binding *resources.Binding) []string {
	return append(slices.Clone(binding.Restrictions.Paths), text(object(binding.Config)["root"]))
}
