package history

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agt/agt/layering"
)

// Worktree returns the project's root in a form that can be compared with a commit. It
// hides the files that git ignores, and adds those that a sparse checkout leaves out.
// Each Open of a file runs git.
func (r Repo) Worktree(ctx context.Context) fs.FS { return unignored{ctx, r} }

// Shared is [layering.Project.LoadShared] of the disk, with the resources that
// a sparse checkout leaves out.
func (r Repo) Shared(ctx context.Context) (*layering.Snapshot, error) {
	snapshot := r.load(nil)
	err := r.at(ctx, "", func(t *tree) error {
		if files := r.leftOut(ctx, t, r.pathspecs(snapshot)); len(files) > 0 {
			snapshot = r.Project.LoadSharedChanged(files, r.Catalog)
		}
		return nil
	})
	return snapshot, err
}

// Changed lists the tracked files that match a glob and differ from a revision.
func (r Repo) Changed(ctx context.Context, revision, glob string) (files []string, err error) {
	err = r.at(ctx, revision, func(t *tree) error {
		if t.commit == "" {
			return nil
		}
		output, err := r.git().run(ctx, nil, "diff-index", "--name-only", "--relative", "-z", t.commit, "--", ":(glob)"+glob)
		files = splitNUL(output)
		return err
	})
	return files, err
}

// Untracked lists the files that git neither tracks nor ignores, and each untracked .gitignore that is in force.
func (r Repo) Untracked(ctx context.Context) ([]string, error) {
	output, err := r.git().run(ctx, nil, "ls-files", "--others", "--exclude-standard", "--exclude=!.gitignore", "-z")
	return splitNUL(output), err
}

// Ignored returns those of the files that git ignores and does not track. Where git cannot say, there are none.
func (r Repo) Ignored(ctx context.Context, files []string) []string {
	ignored, _ := r.git().ignored(ctx, files)
	return ignored
}

// Hooks returns the folder of git's hooks if core.hooksPath puts it among the project's files, or else "".
func (r Repo) Hooks(ctx context.Context) string {
	output, err := r.git().run(ctx, nil, "rev-parse", "--git-path", "hooks")
	if err != nil {
		return ""
	}
	dir, err := filepath.Rel(r.Project.Root, r.Project.Abs(strings.TrimSpace(output)))
	dir = filepath.ToSlash(dir)
	if err != nil || !filepath.IsLocal(dir) || slices.Contains(strings.Split(dir, "/"), ".git") {
		return ""
	}
	return dir
}

// Uncommitted returns those of names that are files, and differ from the
// current commit without being ignored.
func (r Repo) Uncommitted(ctx context.Context, names []string) (files []string, err error) {
	err = r.at(ctx, "", func(t *tree) error {
		for _, name := range names {
			info, err := os.Stat(r.Project.Abs(name))
			if err == nil && info.Mode().IsRegular() && !r.unchanged(t, name) {
				files = append(files, name)
			}
		}
		return nil
	})
	ignored, _ := r.git().ignored(ctx, files) // where git cannot say, the file counts
	return slices.DeleteFunc(files, func(file string) bool { return slices.Contains(ignored, file) }), err
}

// unignored is the file system that [Repo.Worktree] returns.
type unignored struct {
	ctx  context.Context
	repo Repo
}

func (u unignored) Open(name string) (fs.File, error) {
	root := os.DirFS(u.repo.Project.Root)
	info, err := fs.Stat(root, name)
	if errors.Is(err, fs.ErrNotExist) && u.repo.isSparse() {
		return u.openLeftOut(name)
	}
	if err != nil {
		return nil, err
	}
	if !info.IsDir() && (!info.Mode().IsRegular() || u.hides(name)) {
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
	}
	return root.Open(name)
}

// hides reports whether git ignores a file. A .gitignore is in force even then, so it is never hidden.
func (u unignored) hides(name string) bool {
	if path.Base(name) == ".gitignore" {
		return false
	}
	ignored, _ := u.repo.git().ignored(u.ctx, []string{name}) // Where git cannot say, as in a submodule, the file counts.
	return len(ignored) > 0
}

func (u unignored) openLeftOut(name string) (fs.File, error) {
	var opened fs.File
	err := u.repo.at(u.ctx, "", func(t *tree) error {
		for _, f := range u.repo.leftOut(u.ctx, t, literal([]string{name})) {
			if f.File == name {
				opened = &file{Reader: *bytes.NewReader(f.Data), info: info{node{name: path.Base(name)}, int64(len(f.Data))}}
				return nil
			}
		}
		return &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
	})
	return opened, err
}

// differs reports whether any resource file differs between a tree and the
// disk. It parses nothing, and reads from the repository only a few folders.
func (r Repo) differs(t *tree, snapshot *layering.Snapshot) bool {
	listed := map[string]bool{}
	for _, entry := range tracked(snapshot) {
		for _, file := range slices.Concat(entry.Files, entry.Included) {
			if !listed[file] && !r.unchanged(t, file) {
				return true
			}
			listed[file] = true
		}
	}
	committed := r.configs()
	for _, pattern := range r.patterns() {
		files, _ := fs.Glob(t, pattern) // The pattern is valid.
		committed = append(committed, files...)
	}
	return slices.ContainsFunc(committed, func(file string) bool {
		if listed[file] || strings.HasPrefix(path.Base(file), ".") {
			return false
		}
		_, err := os.Lstat(r.Project.Abs(file))
		return err != nil && !r.unchanged(t, file)
	})
}

// read returns a file for comparison with t: from the index if layOver took it from there, or else from the disk.
func (r Repo) read(t *tree, file string) ([]byte, error) {
	data, laidOver := t.fromIndex[file]
	if !laidOver {
		return r.Project.Read(file)
	}
	if data == nil {
		return nil, fs.ErrNotExist
	}
	return data, nil
}

// unchanged reports whether a file is the same in a tree and on disk. Line ends
// do not count, since git may convert them on checkout.
func (r Repo) unchanged(t *tree, file string) bool {
	committed, treeErr := t.find(file)
	data, diskErr := r.read(t, file)
	if treeErr != nil || diskErr != nil {
		return errors.Is(treeErr, fs.ErrNotExist) && errors.Is(diskErr, fs.ErrNotExist)
	}
	matches := func(data []byte) bool { return committed.store.idOf("blob", data) == committed.id }
	return matches(data) || matches(bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")))
}
