package layering

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/index"

	"github.com/agt/agt/resources"
)

// DataDir returns the folder of the journal, index and trash. It may not exist.
func (p Project) DataDir() string { return p.dataDir(resources.LayerProject) }

func (p Project) dataDir(layer resources.Layer) string {
	if layer == resources.LayerGlobal {
		return filepath.Join(p.GlobalDir, "data")
	}
	return filepath.Join(p.Root, ".ctx", "data")
}

// EnsureDataDir checks the data folder, then makes it, private and ignored by git.
func (p Project) EnsureDataDir() (string, error) { return p.ensureData(resources.LayerProject) }

func (p Project) ensureData(layer resources.Layer) (string, error) {
	if layer == resources.LayerProject {
		if err := p.CheckDataDir(); err != nil {
			return "", err
		}
	}
	dir := p.dataDir(layer)
	ignore := filepath.Join(dir, ".gitignore")
	if exists(ignore) {
		return dir, nil
	}
	if err := os.MkdirAll(filepath.Dir(dir), 0o755); err != nil {
		return "", err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	// Another process may be doing the same.
	if err := WriteFile(ignore, []byte("*\n"), 0o644); err != nil && !exists(ignore) {
		return "", err
	}
	return dir, nil
}

// CheckDataDir refuses a data folder that is a link or is tracked by git, and
// writes nothing. Either could have come with a clone, bringing runs and
// approvals that never happened here.
func (p Project) CheckDataDir() error {
	dir := p.DataDir()
	refuse := func(why, hint string) error {
		return &resources.Error{Code: "invalid", Message: fmt.Sprintf("refusing to use %s: %s", p.rel(dir), why), Hint: hint}
	}
	if err := newDisk(p).confineDir(filepath.Dir(dir)); err != nil {
		return refuse(err.Error(), "make .ctx a real folder")
	}
	info, err := os.Lstat(dir)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case info.Mode()&fs.ModeSymlink != 0:
		return refuse("it is a symlink", "remove the link; agt makes the folder again")
	case !info.IsDir():
		return refuse("it is not a folder", "remove it; agt makes the folder again")
	case Tracked(dir):
		return refuse("it is tracked by git", "run `git rm -r .ctx/data`, with --cached if the runs in it are your own")
	}
	return nil
}

// Tracked reports whether the nearest git repository tracks the file that an
// absolute path leads to, or anything in that folder. It starts no program.
func Tracked(name string) bool {
	name, err := filepath.EvalSymlinks(name)
	if err != nil {
		return false
	}
	for top := name; ; top = filepath.Dir(top) {
		if gitDir, ok := gitDirOf(top); ok {
			prefix := strings.TrimPrefix(filepath.ToSlash(strings.TrimPrefix(name, top))+"/", "/")
			files, _ := os.ReadDir(gitDir) // no folder, nothing tracked
			return slices.ContainsFunc(files, func(f fs.DirEntry) bool {
				isIndex := f.Name() == "index" || strings.HasPrefix(f.Name(), "sharedindex.")
				return isIndex && f.Type().IsRegular() && indexHolds(filepath.Join(gitDir, f.Name()), prefix)
			})
		}
		if top == filepath.Dir(top) {
			return false
		}
	}
}

// gitDirOf follows the .git file of a linked worktree or submodule.
func gitDirOf(top string) (string, bool) {
	dotGit := filepath.Join(top, ".git")
	info, err := os.Stat(dotGit)
	if err != nil || !info.Mode().IsRegular() {
		return dotGit, err == nil
	}
	data, err := os.ReadFile(dotGit)
	target, ok := strings.CutPrefix(string(data), "gitdir:")
	return against(top, strings.TrimSpace(target)), ok && err == nil
}

// indexHolds reports whether a git index lists a path that starts with prefix,
// in any letter case, since the file system may not tell them apart.
func indexHolds(file, prefix string) bool {
	data, err := os.ReadFile(file)
	if err != nil || len(data) < 8 {
		return false
	}
	lower := lowerASCII([]byte(prefix))
	// Before version 4 paths are stored whole, so a search spares the decoding.
	mentioned := bytes.Contains(lowerASCII(data), bytes.TrimSuffix(lower, []byte("/")))
	if version := data[7]; version < 4 && !mentioned {
		return false
	}
	var idx index.Index
	err = index.NewDecoder(bytes.NewReader(data)).Decode(&idx)
	for _, e := range idx.Entries {
		base := path.Base(e.Name)
		placeholder := (base == ".gitignore" || base == ".gitkeep") && len(e.Name) == len(prefix)+len(base)
		if !placeholder && bytes.HasPrefix(lowerASCII([]byte(e.Name+"/")), lower) {
			return true
		}
	}
	return err != nil && mentioned
}

func lowerASCII(data []byte) []byte {
	lower := make([]byte, len(data))
	for i, c := range data {
		if c-'A' < 26 {
			c += 'a' - 'A'
		}
		lower[i] = c
	}
	return lower
}
