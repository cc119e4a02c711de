package changes

import (
	"hash/fnv"
	"io/fs"
	"os"
	"path/filepath"
)

// directory is a folder that is being looked at.
type directory struct{ path string }

func openDirectory(path string) (directory, error) { return directory{path}, nil }

func (directory) close() {}

func (d directory) names() ([]string, error) {
	f, err := os.Open(d.path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return f.Readdirnames(0)
}

func (d directory) status(name string) (status, error) {
	path := filepath.Join(d.path, name)
	info, err := os.Lstat(path)
	if err != nil {
		return status{}, err
	}
	// Windows gives no inode without opening the file, so the path stands for it.
	identity := fnv.New64a()
	_, _ = identity.Write([]byte(path))
	written := info.ModTime().UnixNano()
	s := status{
		kind:  untracked,
		mode:  info.Mode() & permissionBits,
		stamp: stamp{Changed: written, Written: written, Size: info.Size(), Inode: identity.Sum64()},
	}
	switch info.Mode().Type() {
	case 0:
		s.kind = regular
	case fs.ModeDir:
		s.kind = folder
	case fs.ModeSymlink:
		s.kind = symlink
	}
	return s, nil
}

func openFile(path string) (*os.File, error) { return os.Open(path) }
