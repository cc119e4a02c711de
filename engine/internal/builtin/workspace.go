package builtin

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/text/unicode/norm"

	"github.com/agt/agt/engine/tool"
	"github.com/agt/agt/internal/gitignore"
)

// workspace is the project's files as one call may reach them. Its paths are
// clean, use slashes, and are relative to the project root.
type workspace struct {
	host Host
	call tool.Call
	// dir is the project root and base the binding's root, both without symlinks.
	dir, base string
	// configured is the binding's root as written.
	configured string
	root       *os.Root
	repo       gitignore.Repository
	ignore     *ignoreRules
	// hidden holds the absolute folders that are neither read nor written.
	hidden []string
}

func (h Host) open(call tool.Call) (*workspace, error) {
	c, err := configOf(call)
	if err != nil {
		return nil, err
	}
	w := &workspace{host: h, call: call}
	if w.dir, err = filepath.EvalSymlinks(h.Root); err != nil {
		return nil, err
	}
	if w.configured, err = local(path.Join(c.Root, ".")); err == nil {
		w.base, err = w.follow(w.configured)
	}
	if err != nil {
		return nil, failure("denied", "the binding's config.root must be a folder inside the project: %v", err)
	}
	w.repo = gitignore.FindRepository(w.dir)
	w.ignore = newIgnoreRules(w.dir, h.Environ)
	w.hidden = realPaths(h.GlobalDir, h.DataDir, w.repo.GitDir, w.repo.CommonDir)
	w.root, err = os.OpenRoot(w.dir)
	return w, err
}

func (w *workspace) close() { _ = w.root.Close() }

func (w *workspace) abs(file string) string { return filepath.Join(w.dir, filepath.FromSlash(file)) }

// resolve returns the file that name leads to. Both the name and the file
// must pass check, so a symlink gets round nothing.
func (w *workspace) resolve(name string, check func(file string) string) (string, error) {
	clean, err := local(name)
	if err != nil {
		return "", err
	}
	if why := check(path.Join(w.base, clean)); why != "" {
		return "", failure("denied", "%q %s", name, why)
	}
	file, err := w.follow(path.Join(w.base, clean))
	if err != nil {
		return "", err
	}
	if !under(file, w.base) {
		return "", failure("denied", "%q is a symlink that leads outside %s", name, w.configured)
	}
	if why := check(file); why != "" {
		return "", failure("denied", "%q leads to %s, which %s", name, file, why)
	}
	if allowed := w.call.Restrictions.Paths; !permitted(allowed, file) {
		return "", failure("denied", "%q is outside the paths that this tool may reach: %s", name, strings.Join(allowed, ", "))
	}
	return file, nil
}

// local cleans a path that stays in its folder by its spelling alone.
func local(name string) (string, error) {
	if name == "" {
		return ".", nil
	}
	slashed := filepath.ToSlash(name)
	switch {
	case filepath.IsAbs(name) || path.IsAbs(slashed):
		return "", failure("denied", "%q is an absolute path; give a relative one", name)
	case slices.Contains(strings.Split(slashed, "/"), ".."):
		return "", failure("denied", "%q contains \"..\", which is not allowed", name)
	case !filepath.IsLocal(name) || strings.ContainsFunc(name, unicode.IsControl):
		return "", failure("denied", "%q is not an ordinary file name", name)
	}
	return path.Clean(slashed), nil
}

// follow resolves the symlinks in file, which need not exist.
func (w *workspace) follow(file string) (string, error) {
	target, err := realPath(w.abs(file))
	if err != nil {
		return "", failure("denied", "%q cannot be reached: %v", file, cause(err))
	}
	rel, err := filepath.Rel(w.dir, target)
	if err != nil || !filepath.IsLocal(rel) {
		return "", failure("denied", "%q leads outside the project through a symlink", file)
	}
	return filepath.ToSlash(rel), nil
}

// realPath resolves the symlinks in as much of an absolute path as exists.
func realPath(name string) (string, error) {
	target, err := filepath.EvalSymlinks(name)
	if !errors.Is(err, fs.ErrNotExist) || filepath.Dir(name) == name {
		return target, err
	}
	if _, err := os.Lstat(name); err == nil {
		return "", errors.New("a symlink on the way leads nowhere")
	}
	parent, err := realPath(filepath.Dir(name))
	return filepath.Join(parent, filepath.Base(name)), err
}

// realPaths returns each name folded, both as given and with symlinks resolved.
func realPaths(names ...string) (all []string) {
	for _, name := range names {
		if name == "" {
			continue
		}
		all = append(all, fold(name))
		if target, err := realPath(name); err == nil {
			all = append(all, fold(target))
		}
	}
	return all
}

// fold gives one spelling to all the paths that some file system takes for
// the same. Refusals compare folded paths on every system.
func fold(name string) string {
	parts := strings.Split(norm.NFC.String(filepath.ToSlash(filepath.Clean(name))), "/")
	for i, part := range parts {
		parts[i] = strings.TrimRight(strings.Map(func(r rune) rune {
			if unicode.Is(unicode.Cf, r) {
				return -1
			}
			return unicode.ToLower(unicode.ToUpper(r))
		}, part), ". ")
	}
	return strings.Join(parts, "/")
}

func under(file, dir string) bool {
	return dir == "." || file == dir || strings.HasPrefix(file, strings.TrimSuffix(dir, "/")+"/")
}

func (w *workspace) inAny(file string, folded []string) bool {
	abs := fold(w.abs(file))
	return slices.ContainsFunc(folded, func(dir string) bool { return under(abs, dir) })
}

// permitted applies a paths restriction: files, folders or globs.
func permitted(allowed []string, file string) bool {
	return len(allowed) == 0 || slices.ContainsFunc(allowed, func(entry string) bool {
		entry = path.Clean(entry)
		if under(file, entry) {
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

// untouchable, unreadable, unwritable and unpatchable say why a file is
// refused, or return "".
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
		return "is ignored by git; only a trusted binding that names it in restrictions.paths can read it"
	case !w.call.Trusted:
		return "is ignored by git, and the binding that names it is not trusted; the user can run `agt trust`"
	}
	return ""
}

// names reports whether the binding spells out the ignored file or folder
// that hides file. A glob that merely matches it does not name it.
func (w *workspace) names(file, ignored string) bool {
	if under(w.configured, ignored) {
		return true
	}
	return slices.ContainsFunc(w.call.Restrictions.Paths, func(entry string) bool {
		return under(path.Clean(entry), ignored) && permitted([]string{entry}, file)
	})
}

func (w *workspace) unwritable(file string) string {
	if why := w.untouchable(file); why != "" {
		return why
	}
	protected := []string{w.abs(".ctx")}
	if w.host.Protected != nil {
		protected = append(protected, w.host.Protected()...)
	}
	if strings.Contains("/"+fold(file)+"/", "/.ctx/") || w.inAny(file, realPaths(protected...)) {
		return "is part of agt's configuration, which file tools never write"
	}
	return ""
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

// cause drops the operation and the absolute path from a file error.
func cause(err error) error {
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		return e.Err
	}
	if e, ok := errors.AsType[*os.LinkError](err); ok {
		return e.Err
	}
	return err
}
