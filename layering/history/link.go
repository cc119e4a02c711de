package history

import (
	"io/fs"
	"os"
	"path"

	"github.com/go-git/go-git/v5/plumbing/filemode"
)

// tree and unignored both implement [fs.ReadLinkFS], because a link's target is part of a revision.

// last returns the entry of this name, without following it if it is a link.
func (t *tree) last(name string) (node, error) {
	dir, err := t.find(path.Dir(name))
	if err != nil || name == "." {
		return dir, err
	}
	if !dir.IsDir() {
		return node{}, fs.ErrNotExist
	}
	nodes, err := t.children(dir)
	if err != nil {
		return node{}, err
	}
	for _, n := range nodes {
		if n.name == path.Base(name) {
			return n, nil
		}
	}
	return node{}, fs.ErrNotExist
}

func (t *tree) Lstat(name string) (fs.FileInfo, error) {
	found, err := t.last(name)
	if err != nil {
		return nil, &fs.PathError{Op: "lstat", Path: name, Err: err}
	}
	return entry{found, t, path.Dir(name)}.Info()
}

func (t *tree) ReadLink(name string) (string, error) {
	found, err := t.last(name)
	if err == nil && found.mode != filemode.Symlink {
		err = fs.ErrInvalid
	}
	if err != nil {
		return "", &fs.PathError{Op: "readlink", Path: name, Err: err}
	}
	target, err := t.content(found)
	return string(target), err
}

func (u unignored) Lstat(name string) (fs.FileInfo, error) {
	if _, err := u.ReadLink(name); err != nil {
		return fs.Stat(u, name)
	}
	return fs.Lstat(os.DirFS(u.repo.Project.Root), name)
}

func (u unignored) ReadLink(name string) (string, error) {
	target, err := fs.ReadLink(os.DirFS(u.repo.Project.Root), name)
	if err == nil && u.hides(name) {
		return "", &fs.PathError{Op: "readlink", Path: name, Err: fs.ErrNotExist}
	}
	return target, err
}
