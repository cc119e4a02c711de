package builtin

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// lockWrites keeps two runs from patching the same old text, and so losing one
// edit. A project that has no data folder has no runs to keep apart.
func (h Host) lockWrites(ctx context.Context) (unlock func(), err error) {
	if _, err := os.Stat(h.DataDir); err != nil {
		return func() {}, nil
	}
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	lock := flock.New(filepath.Join(h.DataDir, "workspace.lock"))
	if _, err := lock.TryLockContext(ctx, 2*time.Millisecond); err != nil {
		return nil, failure("failed", "nothing was written, for want of the lock between writers: %v", err)
	}
	return func() { _ = lock.Close() }, nil
}

// write makes the edit whole or not at all, and durably.
func (w *workspace) write(e edit) error {
	folder := path.Dir(e.file)
	oldest := folder
	for ; oldest != "."; oldest = path.Dir(oldest) {
		if _, err := w.root.Stat(oldest); err == nil {
			break
		}
	}
	if err := w.root.MkdirAll(folder, 0o777); err != nil {
		return err
	}
	temp := path.Join(folder, ".agt-"+rand.Text()+".tmp")
	defer func() { _ = w.root.Remove(temp) }()
	if err := w.writeTemp(temp, e); err != nil {
		return err
	}
	publish := w.replace
	if e.existing == nil {
		publish = w.add
	}
	if err := publish(temp, e); err != nil {
		return err
	}
	for w.syncFolder(folder); folder != oldest; w.syncFolder(folder) {
		folder = path.Dir(folder)
	}
	return nil
}

func (w *workspace) writeTemp(temp string, e edit) error {
	mode := fs.FileMode(0o666)
	if e.existing != nil {
		mode = e.existing.Mode().Perm()
	}
	f, err := w.root.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = f.WriteString(e.after)
	if err == nil && e.existing != nil {
		keepOwner(f, e.existing)
		err = f.Chmod(mode) // the umask may have taken bits away
	}
	return errors.Join(err, f.Sync(), f.Close())
}

func (w *workspace) replace(temp string, e edit) error {
	now, err := w.root.Lstat(e.file)
	if err != nil || !os.SameFile(now, e.existing) || now.Size() != e.existing.Size() || !now.ModTime().Equal(e.existing.ModTime()) {
		return errors.New("another program has just changed it; read it again")
	}
	return w.root.Rename(temp, e.file)
}

// add links, because renaming would overwrite a file made in the meantime.
func (w *workspace) add(temp string, e edit) error {
	if err := w.root.Link(temp, e.file); err == nil || errors.Is(err, fs.ErrExist) {
		return err
	}
	// Some file systems have no hard links: claim the name, then fill it.
	f, err := w.root.OpenFile(e.file, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	return errors.Join(f.Close(), w.root.Rename(temp, e.file))
}

// syncFolder does what it can: not every system syncs folders.
func (w *workspace) syncFolder(folder string) {
	if f, err := w.root.Open(folder); err == nil {
		_ = f.Sync()
		_ = f.Close()
	}
}
