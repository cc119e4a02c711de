package layering

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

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
	if target, err := filepath.EvalSymlinks(name); err == nil {
		name = target
	}
	dir := filepath.Dir(name)
	// Whoever may read the file may enter its folder.
	if err := os.MkdirAll(dir, perm|0o700|perm&0o044>>2); err != nil {
		return err
	}
	f, err := os.OpenFile(filepath.Join(dir, ".agt-"+rand.Text()[:10]+".tmp"), os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
	if err != nil {
		return &fs.PathError{Op: "write", Path: name, Err: cause(err)}
	}
	if old, statErr := os.Stat(name); statErr == nil {
		_ = f.Chmod(old.Mode().Perm()) // some file systems have no permissions
	}
	_, err = f.Write(data)
	if err = errors.Join(err, f.Sync(), f.Close()); err == nil {
		err = os.Rename(f.Name(), name)
	}
	if err != nil {
		_ = os.Remove(f.Name())
		return &fs.PathError{Op: "write", Path: name, Err: cause(err)}
	}
	if d, err := os.Open(dir); err == nil {
		_ = d.Sync() // not every system can sync a folder
		_ = d.Close()
	}
	return nil
}

// Apply makes the changes, each atomically. If one fails it undoes the others.
// It writes through no link that leaves the project. Hold [Project.Lock] from
// reading the files until Apply returns.
func (p Project) Apply(changes []Change) error {
	d := newDisk(p)
	var undo []Change
	for _, c := range changes {
		old, err := d.read(c.File)
		// A file that cannot be read can still be deleted, in a folder of ours.
		deletable := c.Data == nil && (layerOf(c.File) == resources.LayerGlobal || d.confineDir(filepath.Dir(p.Abs(c.File))) == nil)
		if err != nil && !errors.Is(err, fs.ErrNotExist) && !deletable {
			return &resources.Error{Code: "invalid", Message: fmt.Sprintf("cannot change %s: %v", c.File, cause(err)), Hint: unreadable(c.File, err).Hint}
		}
		undo = append(undo, Change{c.File, old})
	}
	for i, c := range changes {
		if err := p.apply(c); err != nil {
			for _, u := range slices.Backward(undo[:i]) {
				err = errors.Join(err, p.apply(u))
			}
			return err
		}
	}
	return nil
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

// LockLayer is [Project.Lock] for either layer.
func (p Project) LockLayer(ctx context.Context, layer resources.Layer) (unlock func(), err error) {
	dir, err := p.ensureData(layer)
	if err != nil {
		return nil, err
	}
	wait, cancel := context.WithTimeout(ctx, lockWait)
	defer cancel()
	lock := flock.New(filepath.Join(dir, "write.lock"))
	if _, err := lock.TryLockContext(wait, 5*time.Millisecond); err != nil {
		if ctx.Err() == nil && wait.Err() != nil {
			return nil, &resources.Error{Code: "timeout", Message: "another agt has been changing resources for over a minute", Hint: "let it finish, or stop it, then try again"}
		}
		return nil, fmt.Errorf("waiting to change resources: %w", err)
	}
	return func() { _ = lock.Unlock() }, nil
}
