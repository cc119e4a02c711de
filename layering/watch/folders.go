package watch

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/agt/agt/layering/gitdir"
	"github.com/agt/agt/resources"
)

// folders is the set of watched folders. Files are watched through their
// folder, so that a rename over one loses nothing.
type folders struct {
	notifier notifier
	// watched holds each folder's cost in open files, where addOptional counted it.
	watched map[string]int
	// budget is how many open files the optional folders may cost together, or
	// 0 where a watch costs none. spent is what they cost now.
	budget, spent int
}

func (f *folders) has(dir string) bool {
	_, ok := f.watched[dir]
	return ok
}

// addOptional watches a folder that agt can do without. It fails if that would exceed
// the budget, so that the journal and the network can still open files.
func (f *folders) addOptional(dir string) error {
	cost := 0
	if f.budget > 0 && !f.has(dir) {
		entries, _ := os.ReadDir(dir) // add deals with a folder that cannot be read
		cost = len(entries) + 1
	}
	if f.spent+cost > f.budget {
		return explain(syscall.EMFILE, dir)
	}
	added, err := f.add(dir)
	if added {
		f.watched[dir] = cost
		f.spent += cost
	}
	return err
}

// add watches a folder, and reports whether it was not watched before. One
// that is missing or unreadable is no failure: loading reports it.
func (f *folders) add(dir string) (bool, error) {
	if f.has(dir) {
		return false, nil
	}
	err := f.notifier.Add(dir)
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, fs.ErrPermission), errors.Is(err, syscall.ENOTDIR), errors.Is(err, syscall.ELOOP):
		return false, nil
	case err != nil:
		_ = f.notifier.Remove(dir) // kqueue keeps the files that it had opened so far.
		return false, explain(err, dir)
	}
	f.watched[dir] = 0
	return true, nil
}

// forget drops a folder that is gone or renamed, and those below it.
func (f *folders) forget(dir string) {
	if f.has(dir) {
		f.drop(func(watched string) bool { return within(dir, watched) })
	}
}

func (f *folders) forgetAll() { f.drop(func(string) bool { return true }) }

func (f *folders) drop(match func(string) bool) {
	for dir, cost := range f.watched {
		if match(dir) {
			_ = f.notifier.Remove(dir) // The system may have dropped it already.
			delete(f.watched, dir)
			f.spent -= cost
		}
	}
}

// problemOnce holds a reason why something cannot be watched, so that it is reported only once.
type problemOnce struct {
	problem  *resources.Error
	reported bool
}

// noteProblem keeps an error of addOptional, unless there is a problem already. err may be nil.
func (p *problemOnce) noteProblem(err error) {
	if p.problem == nil {
		p.problem, _ = errors.AsType[*resources.Error](err)
	}
}

// takeProblem returns the problem, or nil if there is none or one has been returned before.
func (p *problemOnce) takeProblem() *resources.Error {
	if p.problem == nil || p.reported {
		return nil
	}
	p.reported = true
	return p.problem
}

// explain turns a failure to watch dir into an error with a hint, where a system limit is the cause.
func explain(err error, dir string) *resources.Error {
	failure := resources.CodeFailed.Errorf("cannot watch %s: %v", dir, err)
	switch {
	case errors.Is(err, syscall.ENOSPC):
		failure.Message = fmt.Sprintf("cannot watch %s: the system's limit on watched folders is reached", dir)
		failure.Hint = "raise it with `sudo sysctl fs.inotify.max_user_watches=524288`, or leave large folders out with exclude_globs"
	case errors.Is(err, syscall.EMFILE), errors.Is(err, syscall.ENFILE):
		failure.Message = fmt.Sprintf("cannot watch %s: the system's limit on watchers or open files is reached", dir)
		failure.Hint = "raise `ulimit -n`, or by sysctl fs.inotify.max_user_instances (Linux) or kern.maxfilesperproc (macOS); " +
			"or leave large folders out with exclude_globs"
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
	repo := gitdir.Find(dir)
	if repo.Top == "" {
		return false
	}
	_, err := os.Stat(filepath.Join(repo.GitDir, "index.lock"))
	return err == nil
}
