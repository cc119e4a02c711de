package builtin

import (
	"context"
	"errors"
	"io/fs"
	"iter"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/agt/agt/engine/internal/subpath"
	"github.com/agt/agt/resources"
)

const (
	globProperty = `"glob":{"type":"string","maxLength":500,` +
		`"description":"Only paths like this: *.go at any depth, src/**/*.{ts,tsx}, or !*_test.go for all others"}`
	// maxGlobChoices bounds the commas of a glob, each of which can double the work of matching it.
	maxGlobChoices = 16
)

// entry is a file, folder or symlink that a walk has found.
type entry struct {
	file string
	kind fs.FileMode
}

// start resolves the folder or file at which a listing or a search begins.
func (w *workspace) start(name string) (file string, isFolder bool, err error) {
	file, err = w.reach(name, w.unenterable)
	if err != nil {
		return "", false, err
	}
	info, statErr := w.root.Stat(file)
	if statErr == nil && info.IsDir() && w.mayHoldPermitted(file) {
		return file, true, nil
	}
	file, err = w.resolve(name, w.unreadable)
	switch {
	case err != nil:
	case errors.Is(statErr, fs.ErrNotExist):
		err = w.notFound(name, file)
	case statErr != nil:
		err = resources.CodeFailed.Errorf("%q cannot be read: %v", name, cause(statErr))
	}
	return file, false, err
}

// unenterable is unreadable for a folder. An ignored one may hold files that the binding names.
func (w *workspace) unenterable(folder string) string {
	ignored := w.ignore.match(folder)
	inside := func(allowed string) bool { return subpath.Within(path.Clean(allowed), ignored) }
	if ignored != "" && w.call.Trusted && slices.ContainsFunc(w.call.Restrictions.Paths, inside) {
		return w.untouchable(folder)
	}
	return w.unreadable(folder)
}

// mayHoldPermitted reports whether the binding's paths could reach anything in a folder.
func (w *workspace) mayHoldPermitted(folder string) bool {
	allowed := w.call.Restrictions.Paths
	return len(allowed) == 0 || slices.ContainsFunc(allowed, func(pattern string) bool {
		fixed, _ := doublestar.SplitPattern(path.Clean(pattern) + "/")
		return subpath.Within(folder, fixed) || subpath.Within(fixed, folder)
	})
}

// walk yields what the call may read below a folder, in order of name, down to a
// depth if that is not 0. It follows no symlink, and ends early if ctx does.
func (w *workspace) walk(ctx context.Context, folder string, depth int) iter.Seq[entry] {
	return func(yield func(entry) bool) {
		walker{w, ctx, yield}.visit(folder, depth, w.ignore.match(folder) != "")
	}
}

type walker struct {
	*workspace
	ctx   context.Context
	yield func(entry) bool
}

// visit reports whether to go on. It comes to the same verdicts as [workspace.shows],
// but asks that only about what is ignored, since it is slow.
func (w walker) visit(folder string, depth int, inIgnored bool) bool {
	// Unlike the root's, this ReadDir makes no system call for each entry. Files are opened through the root.
	children, _ := os.ReadDir(w.abs(folder))
	ignores := w.ignore.among(w.abs(folder), children)
	for _, child := range children {
		e := entry{file: path.Join(folder, child.Name()), kind: child.Type()}
		ignored := inIgnored || ignores(child)
		switch {
		case w.ctx.Err() != nil:
			return false
		case child.IsDir():
			if !w.enter(e, depth, ignored) {
				return false
			}
		case e.kind&^fs.ModeSymlink != 0, !permitted(w.call.Restrictions.Paths, e.file):
		case (ignored || w.mayBeUntouchable(child.Name())) && w.unreadable(e.file) != "":
		case !w.yield(e):
			return false
		}
	}
	return true
}

// mayBeUntouchable reports whether a file of this name could be untouchable although its folder is not.
func (w walker) mayBeUntouchable(name string) bool {
	name = fold(name)
	return name == ".git" || slices.ContainsFunc(w.hidden, func(file string) bool { return path.Base(file) == name })
}

func (w walker) enter(folder entry, depth int, ignored bool) bool {
	if w.untouchable(folder.file) != "" || !w.mayHoldPermitted(folder.file) || ignored && w.unenterable(folder.file) != "" {
		return true
	}
	allowed := w.call.Restrictions.Paths
	onTheWay := func(pattern string) bool { return subpath.Within(path.Clean(pattern), folder.file) }
	if (permitted(allowed, folder.file) || slices.ContainsFunc(allowed, onTheWay)) && !w.yield(folder) {
		return false
	}
	return depth == 1 || w.visit(folder.file, depth-1, ignored)
}

// globFilter returns a test of files against a caller's glob. One with no slash is about
// names. Any other may be written from the folder at which the call starts, or from the root.
func (w *workspace) globFilter(glob, start string) (func(file string) bool, error) {
	pattern, negated := strings.CutPrefix(glob, "!")
	pattern = strings.TrimSuffix(strings.TrimPrefix(pattern, "./"), "/")
	switch {
	case glob == "":
		return func(string) bool { return true }, nil
	case !doublestar.ValidatePattern(pattern):
		return nil, resources.CodeInvalidArguments.Errorf("the glob %q has a [ or { without its pair; write it like src/**/*.{ts,tsx}", glob)
	case strings.Count(pattern, ",") > maxGlobChoices:
		return nil, resources.CodeInvalidArguments.Errorf("the glob has over %d commas; use fewer choices", maxGlobChoices)
	case path.IsAbs(pattern):
		return nil, resources.CodeInvalidArguments.Errorf("the glob %q is absolute; write it like src/**/*.go", glob)
	case !strings.Contains(pattern, "/"):
		return func(file string) bool { return doublestar.MatchUnvalidated(pattern, path.Base(file)) != negated }, nil
	}
	return func(file string) bool {
		fromStart := strings.TrimPrefix(file, start+"/")
		matches := doublestar.MatchUnvalidated(pattern, fromStart) || doublestar.MatchUnvalidated(pattern, w.fromBase(file))
		return matches != negated
	}, nil
}
