package sandbox

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/agt/agt/engine/internal/subpath"
)

// Only what exists can be mounted read-only, and a symlink cannot be mounted at
// all. So those protected paths are compared afterwards, and put back as they were.

// baseline is the protected paths before a program began its work.
type baseline struct {
	taken    time.Time
	writable []string
	// missing lists the protected paths that did not exist, and links those that were symlinks, with their targets.
	missing []string
	links   map[string]string
	// reserved describes all that had a reserved name.
	reserved map[string]fs.FileInfo
}

func (b *Box) baselineOf(writable []string, found *findings) *baseline {
	base := &baseline{taken: found.began, writable: writable, links: map[string]string{}, reserved: map[string]fs.FileInfo{}}
	for _, path := range found.reserved {
		if info, err := os.Lstat(path); err == nil {
			base.reserved[path] = info
		}
	}
	for _, path := range slices.Concat(b.Protected, found.reserved) {
		if withinAny(path, writable) && !base.isMounted(filepath.Dir(path)) {
			base.note(path)
		}
	}
	return base
}

// isMounted reports whether dir lies in a reserved folder, which is read-only as a whole.
func (base *baseline) isMounted(dir string) bool {
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if info := base.reserved[dir]; info != nil && info.IsDir() {
			return true
		}
	}
	return false
}

func (base *baseline) note(path string) {
	if !exists(path) {
		base.missing = append(base.missing, path)
	}
	for ; withinAny(path, base.writable); path = filepath.Dir(path) {
		if target, err := os.Readlink(path); err == nil {
			base.links[path] = target
		}
	}
}

// restore undoes what has changed among the protected paths, and says so in a sentence each.
func (base *baseline) restore(p *project, found *findings) (notes []string) {
	for path, target := range base.links {
		if now, _ := os.Readlink(path); now != target && realPath(filepath.Dir(path)) == filepath.Dir(path) {
			if exists(path) {
				notes = append(notes, p.takeOut(path))
			}
			if err := os.Symlink(target, path); err != nil {
				notes = append(notes, fmt.Sprintf("the link %s was removed in the sandbox, and cannot be put back: %v", path, err))
			}
		}
	}
	for _, path := range base.missing {
		if exists(path) {
			notes = append(notes, p.takeOut(base.firstNewLink(path)))
		}
	}
	for _, path := range found.reserved {
		if withinAny(path, base.writable) && base.reserved[path] == nil && exists(path) && !base.isHarmless(path, found) {
			notes = append(notes, p.takeOut(path))
		}
	}
	return notes
}

// firstNewLink returns the new symlink through which a path has come to exist, or else the path.
// What lies behind such a link may be outside the project, and is not ours to move.
func (base *baseline) firstNewLink(path string) string {
	first := path
	for dir := filepath.Dir(path); withinAny(dir, base.writable); dir = filepath.Dir(dir) {
		if target, err := os.Readlink(dir); err == nil && base.links[dir] != target {
			first = dir
		}
	}
	return first
}

// isHarmless allows the .gitignore that pytest, venv and others put in a folder
// that they make. It covers no file that was there before, and uncovers none.
func (base *baseline) isHarmless(path string, found *findings) bool {
	info, err := os.Lstat(path)
	if err != nil || filepath.Base(path) != ignoreFile || !info.Mode().IsRegular() || info.Size() > 1<<16 {
		return false
	}
	data, err := os.ReadFile(path)
	return err == nil && found.firstSeen[filepath.Dir(path)].After(base.taken) && !bytes.Contains(data, []byte("!"))
}

// takeOut moves a path from the project to the data folder, and says so.
func (p *project) takeOut(path string) string {
	name, _ := filepath.Rel(p.root, path)
	kept, err := p.moveToData(name)
	if err != nil {
		return fmt.Sprintf("%q is read-only in a sandbox, but was made there and cannot be taken out (%v); remove it", name, err)
	}
	return fmt.Sprintf("%q is read-only in a sandbox, so the new one was moved to %s", name, strings.TrimPrefix(kept, p.root+"/"))
}

func (p *project) moveToData(name string) (string, error) {
	path := filepath.Join(p.root, name)
	parent := realPath(filepath.Dir(path))
	if !subpath.Within(parent, p.root) {
		return "", fs.ErrPermission
	}
	dir, err := os.MkdirTemp(filepath.Join(p.dataDir, "sandbox"), "refused-")
	if err != nil {
		return "", err
	}
	// The command may have taken away the permission that a move needs.
	for _, folder := range []string{parent, path} {
		if info, err := os.Lstat(folder); err == nil && info.IsDir() && info.Mode().Perm()&0o700 != 0o700 {
			_ = os.Chmod(folder, info.Mode().Perm()|0o700)
		}
	}
	// Under another name, git does not take it for a repository.
	kept := filepath.Join(dir, filepath.Base(name)+".refused")
	return kept, os.Rename(path, kept)
}
