package history

import (
	"bytes"
	"io"
	"io/fs"
	"path"
	"time"

	"github.com/go-git/go-git/v5/plumbing/filemode"
)

// The parts of io/fs that a tree hands out.

func (n node) Name() string { return n.name }
func (n node) IsDir() bool  { return n.mode == filemode.Dir || n.mode == filemode.Submodule }

func (n node) Type() fs.FileMode {
	switch {
	case n.IsDir():
		return fs.ModeDir
	case n.mode == filemode.Symlink:
		return fs.ModeSymlink
	}
	return 0
}

type info struct {
	node
	size int64
}

func (i info) Size() int64        { return i.size }
func (i info) Mode() fs.FileMode  { return i.Type() | 0o444 }
func (i info) ModTime() time.Time { return time.Time{} }
func (i info) Sys() any           { return nil }

type entry struct {
	node
	tree *tree
	dir  string
}

func (e entry) Info() (fs.FileInfo, error) {
	if e.Type() != 0 {
		return info{node: e.node}, nil
	}
	return fs.Stat(e.tree, path.Join(e.dir, e.name))
}

type file struct {
	bytes.Reader
	info    info
	entries []fs.DirEntry
}

func (f *file) Stat() (fs.FileInfo, error) { return f.info, nil }
func (f *file) Close() error               { return nil }

func (f *file) ReadDir(n int) ([]fs.DirEntry, error) {
	switch {
	case !f.info.IsDir():
		return nil, &fs.PathError{Op: "readdir", Path: f.info.name, Err: fs.ErrInvalid}
	case n > 0 && len(f.entries) == 0:
		return nil, io.EOF
	case n <= 0 || n > len(f.entries):
		n = len(f.entries)
	}
	batch := f.entries[:n:n]
	f.entries = f.entries[n:]
	return batch, nil
}
