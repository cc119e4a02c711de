//go:build unix

package builtin

import (
	"errors"
	"os"
	"path"
	"slices"

	"golang.org/x/sys/unix"
)

// bulkReader reads many files into one buffer, with as few system calls as can be:
// they are most of what a search costs. The zero value is ready.
type bulkReader struct {
	// folder is the last file's, opened through the workspace's root.
	folder     *os.File
	folderName string
	buffer     []byte
}

// read returns a file's bytes, which are good until the next call.
func (r *bulkReader) read(w *workspace, file string) ([]byte, skipReason) {
	const firstRead = 128 << 10
	fd, err := r.open(w, file)
	if err != nil {
		return nil, skippedUnreadable
	}
	defer unix.Close(fd)
	var stat unix.Stat_t
	switch {
	case unix.Fstat(fd, &stat) != nil || stat.Mode&unix.S_IFMT != unix.S_IFREG:
		return nil, skippedUnreadable
	case stat.Size > maxFileBytes:
		return nil, skippedLarge
	}
	r.buffer = slices.Grow(r.buffer[:0], int(stat.Size))
	data := r.buffer[:stat.Size]
	for done := 0; done < len(data); {
		end := len(data)
		if done == 0 {
			end = min(end, firstRead)
		}
		n, err := unix.Read(fd, data[done:end])
		switch {
		case errors.Is(err, unix.EINTR):
			continue
		case err != nil:
			return nil, skippedUnreadable
		case n == 0:
			return data[:done], ""
		case done == 0 && startsBinary(data[:n]):
			return nil, skippedBinary
		}
		done += n
	}
	return data, ""
}

func (r *bulkReader) open(w *workspace, file string) (fd int, err error) {
	if name := path.Dir(file); r.folder == nil || name != r.folderName {
		r.close()
		r.folderName = name
		r.folder, err = w.root.OpenFile(name, os.O_RDONLY|unix.O_DIRECTORY, 0)
		if err != nil {
			return 0, err
		}
	}
	for {
		// A symlink or a named pipe may have taken the file's place since the walk.
		fd, err = unix.Openat(int(r.folder.Fd()), path.Base(file), unix.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
		if !errors.Is(err, unix.EINTR) {
			return fd, err
		}
	}
}

func (r *bulkReader) close() {
	if r.folder != nil {
		_ = r.folder.Close()
	}
}
