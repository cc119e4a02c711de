package builtin

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/agt/agt/engine/internal/subpath"
	"github.com/agt/agt/engine/tool"
	"github.com/agt/agt/layering/gitdir"
	"github.com/agt/agt/resources"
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
	repo       gitdir.Repository
	ignore     *ignoreRules
	// hidden holds the absolute files and folders that are neither read nor written.
	hidden []string
	// protected returns the absolute files and folders that are not written.
	protected func() []string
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
		return nil, resources.CodeDenied.Errorf("the binding's config.root must be a folder inside the project: %v", err)
	}
	w.repo = gitdir.Find(w.dir)
	w.ignore = newIgnoreRules(w.dir, h.Environ)
	w.hidden = realPaths(h.GlobalDir, w.repo.GitDir, w.repo.CommonDir)
	// Another checkout is itself in the data folder, and reaches nothing else of it.
	if h.Root == h.main() {
		w.hidden = append(w.hidden, realPaths(h.DataDir)...)
	}
	if h.Journal != nil {
		w.hidden = append(w.hidden, h.journalOutsideData()...)
	}
	w.protected = sync.OnceValue(w.findProtected)
	w.root, err = os.OpenRoot(w.dir)
	return w, err
}

// journalOutsideData returns the journal's files, folded, unless the data folder hides them already.
func (h Host) journalOutsideData() []string {
	inData := func(file string) bool { return strings.HasPrefix(file, h.DataDir+string(filepath.Separator)) }
	return realPaths(slices.DeleteFunc(h.Journal(), inData)...)
}

func (w *workspace) close() { _ = w.root.Close() }

func (w *workspace) abs(file string) string { return filepath.Join(w.dir, filepath.FromSlash(file)) }

// resolve returns the file that name leads to. Both the name and the file
// must pass check, so a symlink gets round nothing.
func (w *workspace) resolve(name string, check func(file string) string) (string, error) {
	file, err := w.reach(name, check)
	if err != nil {
		return "", err
	}
	if why := w.unpermitted(file); why != "" {
		return "", resources.CodeDenied.Errorf("%q %s", name, why)
	}
	return file, nil
}

// reach is resolve without the binding's paths, for a folder whose files are checked one by one.
func (w *workspace) reach(name string, check func(file string) string) (string, error) {
	clean, err := w.relative(name)
	if err != nil {
		return "", err
	}
	if why := check(path.Join(w.base, clean)); why != "" {
		return "", resources.CodeDenied.Errorf("%q %s", name, why)
	}
	file, err := w.follow(path.Join(w.base, clean))
	if err != nil {
		return "", err
	}
	if !subpath.Within(file, w.base) {
		return "", resources.CodeDenied.Errorf("%q is a symlink that leads outside %s", name, w.configured)
	}
	if why := check(file); why != "" {
		return "", resources.CodeDenied.Errorf("%q leads to %s, which %s", name, file, why)
	}
	return file, nil
}

// relative cleans a path that a caller wrote. An absolute one is made relative to the binding's root.
func (w *workspace) relative(name string) (string, error) {
	if !filepath.IsAbs(name) {
		return local(name)
	}
	slashed := filepath.ToSlash(name) + "/"
	for _, root := range []string{w.abs(w.base), filepath.Join(w.host.Root, w.configured)} {
		if rest, ok := strings.CutPrefix(slashed, strings.TrimSuffix(filepath.ToSlash(root), "/")+"/"); ok {
			return local(strings.Trim(rest, "/"))
		}
	}
	return "", resources.CodeDenied.Errorf("%q is an absolute path outside %s; give a path relative to that folder", name, w.abs(w.base))
}

// follow resolves the symlinks in file, which need not exist.
func (w *workspace) follow(file string) (string, error) {
	target, err := realPath(w.abs(file))
	if err != nil {
		return "", resources.CodeDenied.Errorf("%q cannot be reached: %v", file, cause(err))
	}
	rel, err := filepath.Rel(w.dir, target)
	if err != nil || !filepath.IsLocal(rel) {
		return "", resources.CodeDenied.Errorf("%q leads outside the project through a symlink", file)
	}
	return filepath.ToSlash(rel), nil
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
