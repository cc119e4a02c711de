package history

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/agt/agt/layering"
)

// Worktree returns the project's root without the files that git ignores,
// which no commit could be compared with. Each Open of a file asks git.
func (r Repo) Worktree(ctx context.Context) fs.FS { return unignored{ctx, r} }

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

// Uncommitted returns those of names that are files, and differ from the
// current commit without being ignored.
func (r Repo) Uncommitted(ctx context.Context, names []string) (files []string, err error) {
	err = r.at(ctx, "", func(t *tree) error {
		for _, name := range names {
			if info, err := os.Stat(r.Project.Abs(name)); err == nil && info.Mode().IsRegular() && !r.unchanged(t, name) {
				files = append(files, name)
			}
		}
		return nil
	})
	ignored, _ := r.git().ignored(ctx, files) // where git cannot say, the file counts
	return slices.DeleteFunc(files, func(file string) bool { return slices.Contains(ignored, file) }), err
}

type unignored struct {
	ctx  context.Context
	repo Repo
}

func (u unignored) Open(name string) (fs.File, error) {
	root := os.DirFS(u.repo.Project.Root)
	info, err := fs.Stat(root, name)
	if err != nil {
		return nil, err
	}
	if !info.IsDir() {
		// Where git cannot say, as in a submodule, the file counts.
		if ignored, _ := u.repo.git().ignored(u.ctx, []string{name}); len(ignored) > 0 || !info.Mode().IsRegular() {
			return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
		}
	}
	return root.Open(name)
}

// differs reports whether any resource file differs between a tree and the
// disk. It parses nothing, and reads from the repository only a few folders.
func (r Repo) differs(t *tree, snapshot *layering.Snapshot) bool {
	listed := map[string]bool{}
	for _, entry := range tracked(snapshot) {
		for _, file := range entry.Files {
			if !listed[file] && !r.unchanged(t, file) {
				return true
			}
			listed[file] = true
		}
	}
	deleted := func(file string) bool {
		if listed[file] {
			return false
		}
		_, err := os.Lstat(r.Project.Abs(file))
		return err != nil
	}
	for _, config := range r.configs() {
		if deleted(config) && !r.unchanged(t, config) {
			return true
		}
	}
	return slices.ContainsFunc(r.resourceDirs(), func(dir string) bool { return slices.ContainsFunc(t.resourceFiles(dir), deleted) })
}

// resourceFiles lists what may be resource files in a folder of resources.
func (t *tree) resourceFiles(dir string) []string {
	pattern := "*"
	if path.Base(dir) == "mcps" {
		pattern = "*/*/*"
	}
	below, _ := fs.Sub(t, dir)
	files, _ := fs.Glob(below, pattern) // The name and the pattern are valid.
	files = slices.DeleteFunc(files, func(file string) bool {
		name := path.Base(file)
		if path.Base(dir) == "mcps" {
			return name != "mcp.json" && name != "tools.lock"
		}
		return strings.HasPrefix(name, ".") || path.Ext(name) != ".toml" && path.Ext(name) != ".lua"
	})
	for i, file := range files {
		files[i] = path.Join(dir, file)
	}
	return files
}

// unchanged reports whether a file is the same in a tree and on disk. Line ends
// do not count, since git may convert them on checkout.
func (r Repo) unchanged(t *tree, file string) bool {
	committed, treeErr := t.find(file)
	data, diskErr := r.Project.Read(file)
	if treeErr != nil || diskErr != nil {
		return errors.Is(treeErr, fs.ErrNotExist) && errors.Is(diskErr, fs.ErrNotExist)
	}
	return blobHash(data) == committed.hash || blobHash(bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))) == committed.hash
}

func blobHash(data []byte) plumbing.Hash { return plumbing.ComputeHash(plumbing.BlobObject, data) }
