package builtin

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/agt/agt/engine/internal/subpath"
)

// unpermitted says why a file is refused, or returns "". So do the other methods here whose names begin with "un".
func (w *workspace) unpermitted(file string) string {
	if allowed := w.call.Restrictions.Paths; !permitted(allowed, file) {
		return "is outside the paths that this tool may reach: " + strings.Join(allowed, ", ")
	}
	return ""
}

// permitted applies a paths restriction: files, folders or globs.
func permitted(allowed []string, file string) bool {
	return len(allowed) == 0 || slices.ContainsFunc(allowed, func(entry string) bool {
		entry = path.Clean(entry)
		if subpath.Within(file, entry) {
			return true
		}
		for p := file; p != "." && p != "/"; p = path.Dir(p) {
			// "docs/*" names the files in docs, and not those in its folders.
			if (p == file || !strings.HasSuffix(entry, "*")) && doublestar.MatchUnvalidated(entry, p) {
				return true
			}
		}
		return false
	})
}

func (w *workspace) untouchable(file string) string {
	folded := "/" + fold(file) + "/"
	switch {
	case strings.Contains(folded, "/.git/"):
		return "is git's own data, which tools never touch"
	case strings.Contains(folded, "/.ctx/data/") || w.inAny(file, w.hidden):
		return "is agt's or git's own data, which tools never touch"
	}
	return ""
}

func (w *workspace) unreadable(file string) string {
	if why := w.untouchable(file); why != "" {
		return why
	}
	ignored := w.ignore.match(file)
	switch {
	case ignored == "":
		return ""
	case !w.names(file, ignored):
		return "is ignored by git; only a trusted binding that names it in restrictions.paths can reach it"
	case !w.call.Trusted:
		return "is ignored by git, and the binding that names it is not trusted; the user can run `agt trust`"
	}
	return ""
}

// names reports whether the binding spells out the ignored file or folder
// that hides file. A glob that merely matches it does not name it.
func (w *workspace) names(file, ignored string) bool {
	if subpath.Within(w.configured, ignored) {
		return true
	}
	return slices.ContainsFunc(w.call.Restrictions.Paths, func(entry string) bool {
		return subpath.Within(path.Clean(entry), ignored) && permitted([]string{entry}, file)
	})
}

func (w *workspace) unwritable(file string) string {
	if why := w.untouchable(file); why != "" {
		return why
	}
	if strings.Contains("/"+fold(file)+"/", "/.ctx/") || w.inAny(file, w.protected()) {
		return "is part of agt's configuration, which file tools never write"
	}
	return ""
}

func (w *workspace) findProtected() []string {
	protected := []string{w.abs(".ctx")}
	if w.host.Protected != nil {
		protected = append(protected, w.host.Protected()...)
	}
	return realPaths(protected...)
}

func (w *workspace) unpatchable(file string) string {
	if why := w.unwritable(file); why != "" {
		return why
	}
	return w.unreadable(file)
}

// shows reports whether a listing may name file.
func (w *workspace) shows(file string) bool {
	return permitted(w.call.Restrictions.Paths, file) && w.unreadable(file) == ""
}

func (w *workspace) inAny(file string, folded []string) bool {
	abs := fold(w.abs(file))
	return slices.ContainsFunc(folded, func(dir string) bool { return subpath.Within(abs, dir) })
}
