package layering

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"github.com/agt/agt/layering/atomicfile"
	"github.com/agt/agt/resources"
)

// Change is a file's new content.
type Change struct {
	// File is named as in [resources.Origin].
	File string
	// Data is nil to delete the file.
	Data []byte
}

// WriteFile replaces a file atomically and durably, making its folder if need
// be. An existing file keeps its permissions, and a link stays a link.
func WriteFile(name string, data []byte, perm fs.FileMode) error {
	return atomicfile.Write(name, data, perm)
}

// Apply makes the changes, each atomically. If one fails it undoes the others.
// It writes through no link that leaves the project, and nothing that
// [Project.CheckChange] refuses. Hold [Project.Lock] from reading the files until Apply returns.
func (p Project) Apply(changes []Change) error {
	d := newDisk(p)
	var undo []formerFile
	for _, c := range changes {
		if err := p.CheckChange(c); err != nil {
			return err
		}
		old, err := d.read(c.File)
		// A file that cannot be read can still be deleted, unless a link leads its folder out of the project.
		deletable := c.Data == nil && (layerOf(c.File) == resources.LayerGlobal || d.confineDir(filepath.Dir(p.Abs(c.File))) == nil)
		if err != nil && !errors.Is(err, fs.ErrNotExist) && !deletable {
			return resources.CodeInvalid.Errorf("cannot change %s: %v", c.File, cause(err)).
				WithHint(unreadable(c.File, err).Hint)
		}
		undo = append(undo, p.former(c, old))
	}
	for i, c := range changes {
		if err := p.apply(c); err != nil {
			for _, u := range slices.Backward(undo[:i]) {
				err = errors.Join(err, p.restore(u))
			}
			return err
		}
	}
	return nil
}

// formerFile is a file as it was before a change. Its Data is nil if there was none.
type formerFile struct {
	Change
	perm, folderPerm fs.FileMode
	// link is the target of a symbolic link that the change deletes.
	link string
}

// former describes the file that c is about to change, and that now holds data.
func (p Project) former(c Change, data []byte) formerFile {
	abs := p.Abs(c.File)
	former := formerFile{Change: Change{File: c.File, Data: data}, perm: permOf(abs), folderPerm: permOf(filepath.Dir(abs))}
	if c.Data == nil {
		former.link, _ = os.Readlink(abs) // This fails for what is no link.
	}
	return former
}

// permOf returns 0 for what does not exist.
func permOf(name string) fs.FileMode {
	info, err := os.Stat(name)
	if err != nil {
		return 0
	}
	return info.Mode().Perm()
}

func (p Project) restore(former formerFile) error {
	if former.Data == nil && former.link == "" {
		return p.apply(former.Change)
	}
	abs := p.Abs(former.File)
	// A server's folder may have gone with its last file.
	if err := os.MkdirAll(filepath.Dir(abs), former.folderPerm); err != nil {
		return err
	}
	if former.link != "" {
		return os.Symlink(former.link, abs)
	}
	if err := WriteFile(abs, former.Data, former.perm); err != nil {
		return err
	}
	return os.Chmod(abs, former.perm) // The umask may have taken some away.
}

func (p Project) apply(c Change) error {
	abs := p.Abs(c.File)
	if c.Data != nil {
		return WriteFile(abs, c.Data, 0o644)
	}
	if err := os.Remove(abs); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	// A server's folder goes with its last file.
	if base := path.Base(c.File); base == serverFile || base == lockFile {
		if info, err := os.Lstat(filepath.Dir(abs)); err == nil && info.IsDir() {
			_ = os.Remove(filepath.Dir(abs))
		}
	}
	return nil
}

// lockWait bounds the wait for another writer.
const lockWait = time.Minute

// Lock waits until no other writer, in any process, is changing the project's
// resources. Readers take no lock.
func (p Project) Lock(ctx context.Context) (unlock func(), err error) {
	return p.LockLayer(ctx, resources.LayerProject)
}

// LockLayer is [Project.Lock] for any layer.
func (p Project) LockLayer(ctx context.Context, layer resources.Layer) (unlock func(), err error) {
	dir, err := p.ensureData(keeper(layer))
	if err != nil {
		return nil, err
	}
	wait, cancel := context.WithTimeout(ctx, lockWait)
	defer cancel()
	lock := flock.New(filepath.Join(dir, "write.lock"))
	if _, err := lock.TryLockContext(wait, 5*time.Millisecond); err != nil {
		if ctx.Err() == nil && wait.Err() != nil {
			return nil, resources.CodeTimeout.Errorf("another agt has been changing resources for over a minute").
				WithHint("let it finish, or stop it, then try again")
		}
		return nil, fmt.Errorf("waiting to change resources: %w", err)
	}
	return func() { _ = lock.Unlock() }, nil
}
