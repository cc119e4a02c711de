package history

import (
	"bytes"
	"cmp"
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/filemode"
)

// tree is a project's root at one commit, as an [fs.FS]. It follows links that
// stay in the project, and enters submodules that are checked out.
type tree struct {
	// commit is empty for the tree before the first commit.
	commit string
	dir    string // the project's root on disk
	root   node
	// fromIndex holds the files that count as on the disk when t is compared
	// with it, though git has them only in its index. Nil is a deleted file.
	fromIndex map[string][]byte
	// err is the first failure to read the repository. Loading would take it
	// for a missing or broken file, so it is kept for the caller.
	err error
}

// node is an entry of a git tree. A folder with no id is empty.
type node struct {
	store *store
	name  string
	mode  filemode.FileMode
	id    objectID
}

const maxLinks = 40

func (s *store) tree(commit objectID, projectRoot string) *tree {
	empty := node{store: s, name: ".", mode: filemode.Dir}
	t := &tree{dir: s.git.dir, root: empty, commit: string(commit), fromIndex: map[string][]byte{}}
	if commit != "" {
		t.root = t.top(s, ".", commit)
	}
	below, _ := filepath.Rel(s.git.dir, projectRoot) // One was found from the other.
	root, err := t.find(filepath.ToSlash(below))
	if err != nil || !root.IsDir() {
		root = empty
	}
	root.name = "."
	t.dir = projectRoot
	t.root = root
	return t
}

// fail records a failure to read the repository in t.err, unless there is one already. It returns err.
func (t *tree) fail(s *store, err error) error {
	t.err = cmp.Or(t.err, s.ctx.Err(), unreadable(s.git.dir, err, "`git fsck` checks a repository; a partial clone needs its remote"))
	return err
}

// top returns the root folder of a commit.
func (t *tree) top(s *store, name string, commit objectID) node {
	root := node{store: s, name: name, mode: filemode.Dir}
	data, err := s.object(commit)
	if err == nil {
		root.id, err = treeOf(data)
	}
	if err != nil {
		_ = t.fail(s, err)
	}
	return root
}

// children returns a folder's entries, sorted by name.
func (t *tree) children(dir node) ([]node, error) {
	if nodes, ok := dir.store.dirs[dir.id]; ok || dir.id == "" {
		return nodes, nil
	}
	data, err := t.content(dir)
	if err != nil {
		return nil, err
	}
	nodes, err := parseTree(data, dir.store.hash.Size())
	if err != nil {
		return nil, t.fail(dir.store, err)
	}
	for i := range nodes {
		nodes[i].store = dir.store
	}
	dir.store.dirs[dir.id] = nodes
	return nodes, nil
}

func (t *tree) content(n node) ([]byte, error) {
	data, err := n.store.object(n.id)
	if err != nil {
		return nil, t.fail(n.store, err)
	}
	return data, nil
}

// find returns the file or folder that a name leads to.
func (t *tree) find(name string) (node, error) {
	for range maxLinks {
		if !fs.ValidPath(name) {
			return node{}, errors.New("it leads outside the project")
		}
		found, next, err := t.walk(name)
		if next == "" {
			return found, err
		}
		name = next
	}
	return node{}, errors.New("it is a link to nothing")
}

// walk descends to name. At a link it stops, and returns the name to try next.
func (t *tree) walk(name string) (found node, next string, err error) {
	found, dir := t.root, "."
	for rest := name; rest != "" && rest != "."; {
		var part string
		part, rest, _ = strings.Cut(rest, "/")
		if !found.IsDir() {
			return node{}, "", fs.ErrNotExist
		}
		nodes, err := t.children(found)
		i, ok := slices.BinarySearchFunc(nodes, part, func(n node, name string) int { return strings.Compare(n.name, name) })
		if !ok {
			return node{}, "", cmp.Or(err, fs.ErrNotExist)
		}
		found = nodes[i]
		switch found.mode {
		case filemode.Symlink:
			target, err := t.content(found)
			if err != nil {
				return node{}, "", err
			}
			if path.IsAbs(string(target)) {
				dir = ""
			}
			return node{}, path.Join(dir, string(target), rest), nil
		case filemode.Submodule:
			if s, ok := found.store.submodule(filepath.Join(t.dir, dir, part)); ok {
				found = t.top(s, part, found.id)
			} else {
				found = node{store: found.store, name: part, mode: filemode.Dir}
			}
		}
		dir = path.Join(dir, part)
	}
	return found, "", nil
}

// list returns the entries of the folder that a name leads to.
func (t *tree) list(name string) ([]node, error) {
	dir, err := t.find(name)
	if err != nil {
		return nil, err
	}
	if !dir.IsDir() {
		return nil, fs.ErrInvalid
	}
	return t.children(dir)
}

// Stat implements [fs.StatFS]. Unlike Open, it does not have to list a folder.
func (t *tree) Stat(name string) (fs.FileInfo, error) {
	found, err := t.find(name)
	var data []byte
	if err == nil && !found.IsDir() {
		data, err = t.content(found)
	}
	if err != nil {
		return nil, &fs.PathError{Op: "stat", Path: name, Err: err}
	}
	found.name = path.Base(name)
	return info{found, int64(len(data))}, nil
}

func (t *tree) Open(name string) (fs.File, error) {
	found, err := t.find(name)
	found.name = path.Base(name)
	opened := &file{info: info{node: found}}
	if err == nil && found.IsDir() {
		var nodes []node
		nodes, err = t.children(found)
		for _, n := range nodes {
			opened.entries = append(opened.entries, entry{n, t, name})
		}
	} else if err == nil {
		var data []byte
		data, err = t.content(found)
		opened.Reader = *bytes.NewReader(data)
		opened.info.size = int64(len(data))
	}
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: name, Err: err}
	}
	return opened, nil
}
