//go:build unix

package changes

import (
	"errors"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

// directory is an open folder. Asking through it spares the system the walk down from the root.
type directory struct {
	fd   int
	path string
}

func openDirectory(path string) (directory, error) {
	for {
		fd, err := unix.Open(path, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
		if !errors.Is(err, unix.EINTR) {
			return directory{fd, path}, err
		}
	}
}

func (d directory) close() { _ = unix.Close(d.fd) }

func (d directory) names() ([]string, error) {
	var names []string
	var buffer [8 << 10]byte
	for {
		n, err := unix.ReadDirent(d.fd, buffer[:])
		switch {
		case errors.Is(err, unix.EINTR):
		case err != nil || n <= 0:
			return names, err
		default:
			_, _, names = unix.ParseDirent(buffer[:n], -1, names)
		}
	}
}

func (d directory) status(name string) (status, error) {
	var stat unix.Stat_t
	err := unix.Fstatat(d.fd, name, &stat, unix.AT_SYMLINK_NOFOLLOW)
	for errors.Is(err, unix.EINTR) {
		err = unix.Fstatat(d.fd, name, &stat, unix.AT_SYMLINK_NOFOLLOW)
	}
	if err != nil {
		return status{}, err
	}
	s := status{
		kind:  untracked,
		mode:  fs.FileMode(stat.Mode) & fs.ModePerm,
		stamp: stamp{Changed: stat.Ctim.Nano(), Written: stat.Mtim.Nano(), Size: stat.Size, Inode: stat.Ino},
	}
	switch stat.Mode & unix.S_IFMT {
	case unix.S_IFREG:
		s.kind = regular
	case unix.S_IFDIR:
		s.kind = folder
	case unix.S_IFLNK:
		s.kind = symlink
	}
	if stat.Mode&unix.S_ISUID != 0 {
		s.mode |= fs.ModeSetuid
	}
	if stat.Mode&unix.S_ISGID != 0 {
		s.mode |= fs.ModeSetgid
	}
	if stat.Mode&unix.S_ISVTX != 0 {
		s.mode |= fs.ModeSticky
	}
	return s, nil
}

// openFile neither follows a symlink nor waits on a pipe, since either may have taken the file's place.
func openFile(path string) (*os.File, error) {
	return os.OpenFile(path, os.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK, 0)
}
