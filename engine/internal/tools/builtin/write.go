package builtin

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/agt/agt/engine/internal/kept"
	"github.com/agt/agt/layering"
	"github.com/agt/agt/layering/atomicfile"
	"github.com/agt/agt/resources"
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
		return nil, resources.CodeFailed.Errorf("nothing was written, for want of the lock between writers: %v", err)
	}
	return func() { _ = lock.Close() }, nil
}

// store takes what is deleted or overwritten.
func (h Host) store() kept.Store { return kept.Store{Project: layering.Project{Root: h.main()}} }

func (h Host) main() string { return cmp.Or(h.Main, h.Root) }

// write makes the edit whole or not at all, and durably.
func (w *workspace) write(e edit) error {
	return atomicfile.WriteIn(w.root, e.file, []byte(e.after), 0o666, func(temp string) error {
		if e.existing == nil {
			return w.add(temp, e.file)
		}
		return w.replace(temp, e)
	})
}

var errJustChanged = errors.New("another program has just changed it; read it again")

func (w *workspace) replace(temp string, e edit) error {
	if !w.unchanged(e.file, e.existing) {
		return errJustChanged
	}
	return w.root.Rename(temp, e.file)
}

func (w *workspace) unchanged(file string, was fs.FileInfo) bool {
	now, err := w.root.Lstat(file)
	return err == nil && os.SameFile(now, was) && now.Size() == was.Size() && now.ModTime().Equal(was.ModTime())
}

// add gives source the name file, and may leave it its old name too. It links,
// because renaming would overwrite a file made in the meantime.
func (w *workspace) add(source, file string) error {
	if err := w.root.Link(source, file); err == nil || errors.Is(err, fs.ErrExist) {
		return err
	}
	// Some file systems have no hard links: claim the name, then fill it.
	f, err := w.root.OpenFile(file, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_ = f.Close()
	if err = w.root.Rename(source, file); err != nil {
		_ = w.root.Remove(file)
	}
	return err
}

// syncFoldersAbove makes it durable that a file has come or gone, as far as the system can.
func (w *workspace) syncFoldersAbove(file string) {
	for file != "." {
		file = path.Dir(file)
		if folder, err := w.root.Open(file); err == nil {
			_ = folder.Sync()
			_ = folder.Close()
		}
	}
}
