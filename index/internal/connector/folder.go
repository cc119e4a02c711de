package connector

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agt/agt/layering/gitignore"
)

// Folder is a source on disk. Its paths are absolute.
type Folder struct {
	Filter
	Root           string
	FollowSymlinks bool
	Gitignore      bool
	Confine        string   // if set, nothing outside this folder is read
	Skip           []string // folders that are never read
}

// Resolve checks the root, and returns the folder with no symlinks in its paths.
func (f Folder) Resolve() (Folder, error) {
	root, err := filepath.EvalSymlinks(f.Root)
	if err != nil {
		return f, fmt.Errorf("cannot open the folder %s (%w): check the connector's root", f.Root, cause(err))
	}
	if info, err := os.Stat(root); err != nil || !info.IsDir() {
		return f, fmt.Errorf("%s is not a folder: set root to a folder, and choose files with include_globs", f.Root)
	}
	if f.Confine != "" {
		if f.Confine = resolve(f.Confine); !within(f.Confine, root) {
			return f, fmt.Errorf("the root %s leads outside %s: run `agt trust` to allow that", f.Root, f.Confine)
		}
	}
	f.Root, f.Skip = root, slices.Clone(f.Skip)
	for i, dir := range f.Skip {
		f.Skip[i] = resolve(dir)
	}
	return f, nil
}

// Walk visits the selected files, in a fixed order.
func (f Folder) Walk(ctx context.Context, visit func(Entry) error) error {
	f, err := f.Resolve()
	if err != nil || f.private(f.Root) {
		return err
	}
	w := walker{Folder: f, ctx: ctx, visit: visit, linked: map[string]bool{}}
	return w.folder(f.Root, "", f.inherited())
}

func (f Folder) inherited() gitignore.Rules {
	if !f.Gitignore {
		return nil
	}
	return gitignore.Inherited(f.Root, os.Getenv)
}

// Covers reports whether a file or folder, which need not exist, could belong to the source.
func (f Folder) Covers(abs string) bool {
	given := f
	f, err := f.Resolve()
	if err != nil {
		return within(given.Root, abs)
	}
	rel, err := filepath.Rel(given.Root, abs)
	if err != nil || !filepath.IsLocal(rel) {
		rel, err = filepath.Rel(f.Root, abs)
	}
	if err != nil || !filepath.IsLocal(rel) || f.private(filepath.Join(f.Root, rel)) {
		return false
	}
	if rel == "." {
		return true
	}
	info, err := os.Stat(abs)
	gone, isDir := err != nil, err == nil && info.IsDir()
	ignore, dir := f.inherited(), f.Root
	names := strings.Split(rel, string(filepath.Separator))
	for i, name := range names {
		if f.Gitignore {
			ignore = ignore.Enter(dir, dir)
		}
		dir = filepath.Join(dir, name)
		if name != ".gitignore" && ignore.Ignores(dir, isDir || i < len(names)-1) {
			return false
		}
	}
	rel = filepath.ToSlash(rel)
	isRules := f.Gitignore && filepath.Base(abs) == ".gitignore"
	return f.reaches(rel) && (isRules || !isDir && f.Selects(rel) || (isDir || gone) && f.Enters(rel))
}

// private reports whether a resolved path lies in a skipped folder or in a .git.
func (f Folder) private(abs string) bool {
	return slices.ContainsFunc(f.Skip, func(dir string) bool { return within(dir, abs) }) ||
		strings.Contains(strings.ToLower(filepath.ToSlash(abs))+"/", "/.git/")
}

type walker struct {
	Folder
	ctx    context.Context
	visit  func(Entry) error
	linked map[string]bool // folders entered through a symlink
}

// folder walks the resolved folder dir, whose files are named prefix + name.
func (w *walker) folder(dir, prefix string, ignore gitignore.Rules) error {
	if err := w.ctx.Err(); err != nil {
		return err
	}
	entries, err := os.ReadDir(dir)
	if err != nil && prefix == "" {
		return fmt.Errorf("cannot list the folder %s: %w", dir, cause(err))
	} else if err != nil {
		return w.visit(Entry{Path: prefix, Skip: Unreadable(err)})
	}
	if w.Gitignore && slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == ".gitignore" || e.Name() == ".git" }) {
		ignore = ignore.Enter(dir, filepath.Join(w.Root, prefix))
	}
	for _, e := range entries {
		abs, rel := filepath.Join(dir, e.Name()), prefix+e.Name()
		switch {
		case len(ignore) > 0 && ignore.Ignores(filepath.Join(w.Root, rel), e.IsDir()):
		case e.Type()&fs.ModeSymlink != 0:
			err = w.symlink(abs, rel, ignore)
		case e.IsDir():
			if w.Enters(rel) && !w.private(abs) {
				err = w.folder(abs, rel+"/", ignore)
			}
		case w.Selects(rel):
			err = w.file(abs, rel)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (w *walker) symlink(abs, rel string, ignore gitignore.Rules) error {
	info, err := os.Stat(abs)
	isDir := err == nil && info.IsDir()
	if isDir && (!w.Enters(rel) || ignore.Ignores(filepath.Join(w.Root, rel), true)) || !isDir && !w.Selects(rel) {
		return nil
	}
	skip := func(why string) error { return w.visit(Entry{Path: rel, Skip: why}) }
	if !w.FollowSymlinks {
		return skip("a symlink, and follow_symlinks is off")
	}
	target, err := filepath.EvalSymlinks(abs)
	switch {
	case err != nil:
		return skip("a broken symlink")
	case w.Confine != "" && !within(w.Confine, target):
		return skip("a symlink that leads outside the project, which needs `agt trust`")
	case w.private(target):
		return skip("a symlink into a folder that is never indexed")
	case !isDir:
		return w.file(target, rel)
	case w.linked[target] || within(target, abs) || within(target, w.Root):
		return skip("a symlink to a folder that is already indexed")
	}
	w.linked[target] = true
	return w.folder(target, rel+"/", ignore)
}

func (w *walker) file(abs, rel string) error {
	info, err := os.Lstat(abs)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return w.visit(Entry{Path: rel, Skip: Unreadable(err)})
	case !info.Mode().IsRegular():
		return w.visit(Entry{Path: rel, Skip: "not a regular file"})
	case info.Size() > w.MaxBytes(rel):
		return w.visit(Entry{Path: rel, Skip: w.tooLarge(rel)})
	}
	return w.visit(Entry{Path: rel, Stamp: stamp(info), ModTime: info.ModTime(), Read: func() ([]byte, error) {
		return w.read(abs, rel, info.Size())
	}})
}

// read holds to the walk's decisions even if the file was swapped for something else since.
func (w *walker) read(abs, rel string, size int64) ([]byte, error) {
	top := w.Root
	if !within(top, abs) {
		if top = w.Confine; top == "" {
			top = filepath.Dir(abs)
		}
	}
	root, err := os.OpenRoot(top)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	f, err := root.OpenFile(strings.TrimLeft(abs[len(top):], string(filepath.Separator)), readFlags, 0)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	buf := bytes.NewBuffer(make([]byte, 0, size+bytes.MinRead))
	_, err = buf.ReadFrom(io.LimitReader(f, w.MaxBytes(rel)))
	return buf.Bytes(), err
}

// Unreadable words the reason for skipping a file that could not be read.
func Unreadable(err error) string { return "unreadable: " + cause(err).Error() }

func cause(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

// resolve removes the symlinks from as much of a path as exists.
func resolve(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(resolve(parent), filepath.Base(path))
	}
	return path
}

func within(dir, path string) bool {
	rel, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(rel)
}
