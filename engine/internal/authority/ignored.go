package authority

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/gitignore"

	"github.com/agt/agt/resources"
)

// A file tool reads a git-ignored file only if its binding names it. So a list
// of paths, which otherwise narrows, can open .env to an agent.

// ignoreRules reads the project's .gitignore files, each once.
type ignoreRules struct {
	root  fs.FS
	byDir map[string][]gitignore.Pattern
}

// namedBy returns the paths that a binding spells out and git ignores.
func (r ignoreRules) namedBy(binding *resources.Binding) []string {
	if !strings.HasPrefix(binding.Implementation, "builtin.scoped_file_") {
		return nil
	}
	return slices.DeleteFunc(spelledOut(binding), func(name string) bool { return !r.ignores(path.Clean(name)) })
}

// ignores reports whether the part of a glob before any wildcard is ignored.
func (r ignoreRules) ignores(glob string) bool {
	var patterns []gitignore.Pattern
	parts := strings.Split(glob, "/")
	for i, part := range parts {
		if part == "." || !literal(part) {
			break
		}
		patterns = append(patterns, r.patterns(parts[:i:i])...)
		if gitignore.NewMatcher(patterns).Match(parts[:i+1], true) {
			return true
		}
	}
	return false
}

func (r ignoreRules) patterns(dir []string) []gitignore.Pattern {
	file := path.Join(path.Join(dir...), ".gitignore")
	if _, ok := r.byDir[file]; !ok {
		r.byDir[file] = nil
		for _, rule := range readRules(r.root, file) {
			if rule != "" {
				r.byDir[file] = append(r.byDir[file], gitignore.ParsePattern(rule, dir))
			}
		}
	}
	return r.byDir[file]
}

// readRules returns a .gitignore's lines, with "" for those that are no rule.
func readRules(root fs.FS, file string) (rules []string) {
	data, _ := fs.ReadFile(root, file) // No file, no rules.
	for line := range strings.Lines(strings.TrimPrefix(string(data), "\uFEFF")) {
		if line = strings.TrimRight(line, " \r\n"); strings.HasPrefix(line, "#") {
			line = ""
		}
		rules = append(rules, line)
	}
	return rules
}

// unignored reports what git no longer ignores, to a subject that only that kept from it.
func (c *comparison) unignored(was, now *holding) {
	if !was.readsFiles() || !now.readsFiles() {
		return
	}
	for _, file := range keys(c.before.rules, c.after.rules) {
		before, after := c.before.rules[file], c.after.rules[file]
		var exposed []string
		where := resources.Position{File: file, Line: 1}
		for i, rule := range before {
			if rule != "" && rule[0] != '!' && !slices.Contains(after, rule) {
				exposed, where.Line = append(exposed, rule), i+1
			}
		}
		for i, rule := range after {
			if name, excepts := strings.CutPrefix(rule, "!"); excepts && !slices.Contains(before, rule) {
				exposed, where.Line = append(exposed, name), i+1
			}
		}
		if len(exposed) > 0 {
			c.report(Widened, where, "may now reach %s, which this file no longer has git ignore", words(exposed))
		}
	}
}

func (h *holding) readsFiles() bool {
	for _, g := range h.grants {
		if g.level != denied && strings.HasPrefix(g.Implementation, "builtin.scoped_file_") {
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
