package watch

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/agt/agt/internal/gitignore"
	"github.com/agt/agt/resources"
)

// notifier is the part of fsnotify that takes orders.
type notifier interface {
	Add(dir string) error
	Remove(dir string) error
}

// folders is the set of watched folders. Files are watched through their
// folder, so that a rename over one loses nothing.
type folders struct {
	notifier notifier
	watched  map[string]bool
}

// add watches a folder, and reports whether it was not watched before. One
// that is missing or unreadable is no failure: loading reports it.
func (f *folders) add(dir string) (bool, error) {
	if f.watched[dir] {
		return false, nil
	}
	switch err := f.notifier.Add(dir); {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, fs.ErrPermission), errors.Is(err, syscall.ENOTDIR), errors.Is(err, syscall.ELOOP):
		return false, nil
	case err != nil:
		return false, explain(err, dir)
	}
	f.watched[dir] = true
	return true, nil
}

// forget drops a folder that is gone or renamed, and those below it.
func (f *folders) forget(dir string) {
	if f.watched[dir] {
		f.drop(func(watched string) bool { return within(dir, watched) })
	}
}

func (f *folders) forgetAll() { f.drop(func(string) bool { return true }) }

func (f *folders) drop(match func(string) bool) {
	for dir := range f.watched {
		if match(dir) {
			_ = f.notifier.Remove(dir) // The system may have dropped it already.
			delete(f.watched, dir)
		}
	}
}

func explain(err error, dir string) *resources.Error {
	failure := &resources.Error{Code: "failed", Message: fmt.Sprintf("cannot watch %s: %v", dir, err)}
	switch {
	case errors.Is(err, syscall.ENOSPC):
		failure.Message = fmt.Sprintf("cannot watch %s: the system's limit on watched folders is reached", dir)
		failure.Hint = "raise it with `sudo sysctl fs.inotify.max_user_watches=524288`, or leave large folders out with exclude_globs"
	case errors.Is(err, syscall.EMFILE):
		failure.Message = fmt.Sprintf("cannot watch %s: the system's limit on watchers or open files is reached", dir)
		failure.Hint = "raise `ulimit -n` or, on Linux, `sysctl fs.inotify.max_user_instances`; or leave large folders out with exclude_globs"
	}
	return failure
}

// within reports whether the clean path is dir or lies below it.
func within(dir, path string) bool {
	rest, ok := strings.CutPrefix(path, dir)
	return ok && (rest == "" || os.IsPathSeparator(rest[0]) || os.IsPathSeparator(dir[len(dir)-1]))
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// gitIsWriting reports whether git holds the index of the repository around
// dir, as it does throughout a checkout.
func gitIsWriting(dir string) bool {
	repo := gitignore.FindRepository(dir)
	if repo.Top == "" {
		return false
	}
	_, err := os.Stat(filepath.Join(repo.GitDir, "index.lock"))
	return err == nil
}
