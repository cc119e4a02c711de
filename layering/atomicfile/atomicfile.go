// Package atomicfile writes a file so that a reader, or a crash, finds either
// all of its old content or all of the new. If a crash leaves a temporary file,
// the next write in that folder removes it.
package atomicfile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"time"
)

// Write replaces or creates a file, and returns once it is on the disk. It
// makes the folder if need be. A new file gets perm, less the umask. An
// existing one keeps its permissions and owner, and a link stays a link.
func Write(name string, data []byte, perm fs.FileMode) error {
	if target, err := filepath.EvalSymlinks(name); err == nil {
		name = target
	}
	dir := nearestFolder(name, os.Lstat)
	below, _ := filepath.Rel(dir, name) // one was found from the other
	root, err := os.OpenRoot(dir)
	if err == nil {
		defer root.Close()
		err = WriteIn(root, below, data, perm, func(temp string) error { return rename(root, temp, below) })
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err // its path may be the temporary file's
	}
	if err != nil {
		return &fs.PathError{Op: "write", Path: name, Err: err}
	}
	return nil
}

// WriteIn is [Write] for a file below root, with the last step left to the
// caller: publish must rename or link the finished temporary file to name, or
// return an error. It can thus refuse to overwrite someone else's change.
func WriteIn(root *os.Root, name string, data []byte, perm fs.FileMode, publish func(temp string) error) error {
	dir := filepath.Dir(name)
	existing := nearestFolder(name, root.Lstat)
	// Whoever may read the file may enter its folder.
	mayEnter := (perm & 0o044) >> 2
	if err := root.MkdirAll(dir, perm|0o700|mayEnter); err != nil {
		return err
	}
	folder, err := root.Open(dir)
	if err != nil {
		return err
	}
	defer folder.Close()
	if alone(folder) {
		removeLeftovers(root, folder, dir)
	}
	announce(folder)
	temp := filepath.Join(dir, tempName())
	err = writeTemp(root, folder, temp, name, data, perm)
	if err == nil {
		err = publish(temp)
	}
	_ = root.Remove(temp) // after a rename it is already gone
	if err != nil {
		return err
	}
	syncFolder(root, dir)
	for dir != existing {
		dir = filepath.Dir(dir)
		syncFolder(root, dir)
	}
	return nil
}

// nearestFolder returns the closest folder above a file that exists.
func nearestFolder(name string, lstat func(string) (fs.FileInfo, error)) string {
	for dir := filepath.Dir(name); ; dir = filepath.Dir(dir) {
		if _, err := lstat(dir); err == nil || dir == filepath.Dir(dir) {
			return dir
		}
	}
}

// rename tries for a second on Windows, which refuses to replace a file while a reader has it open.
func rename(root *os.Root, from, to string) error {
	err := root.Rename(from, to)
	for try := 0; err != nil && runtime.GOOS == "windows" && try < 100; try++ {
		time.Sleep(10 * time.Millisecond)
		err = root.Rename(from, to)
	}
	return err
}

// syncFolder ignores errors, because not every system can sync a folder.
func syncFolder(root *os.Root, dir string) {
	if f, err := root.Open(dir); err == nil {
		_ = f.Sync()
		_ = f.Close()
	}
}
