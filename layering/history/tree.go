package history

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"
)

// tree is a project's root at one commit, as an [fs.FS]. It follows links that
// stay in the project, and enters submodules that are checked out.
type tree struct {
	// commit is empty for the tree before the first commit.
	commit string
	dir    string // the project's root on disk
	root   node
	// err is the first failure to read the repository. Loading would take it
	// for a missing or broken file, so it is kept for the caller.
	err error
}

// node is an entry of a git tree. A folder with the zero hash is empty.
type node struct {
	store *store
	name  string
	mode  filemode.FileMode
	hash  plumbing.Hash
}

const maxLinks = 40

func (s *store) tree(commit plumbing.Hash, projectRoot string) *tree {
	empty := node{store: s, name: ".", mode: filemode.Dir}
	t := &tree{dir: s.git.dir, root: empty}
	if !commit.IsZero() {
		t.commit = commit.String()
		t.root = t.top(s, ".", commit)
	}
	below, _ := filepath.Rel(s.git.dir, projectRoot) // One was found from the other.
	root, err := t.find(filepath.ToSlash(below))
	if err != nil || !root.IsDir() {
		root = empty
	}
	t.dir, t.root, t.root.name = projectRoot, root, "."
	return t
}

func (t *tree) fail(s *store, err error) error {
	t.err = cmp.Or(t.err, s.ctx.Err(), unreadable(s.git.dir, err, "`git fsck` checks a repository; a partial clone needs its remote"))
	return err
}

// top returns the root folder of a commit.
func (t *tree) top(s *store, name string, hash plumbing.Hash) node {
	var commit object.Commit
	encoded, err := s.object(hash)
	if err == nil {
		err = commit.Decode(encoded)
	}
	if err != nil {
		_ = t.fail(s, err)
	}
	return node{s, name, filemode.Dir, commit.TreeHash}
}

// children returns a folder's entries, sorted by name.
func (t *tree) children(dir node) ([]node, error) {
	if nodes, ok := dir.store.dirs[dir.hash]; ok || dir.hash.IsZero() {
		return nodes, nil
	}
	var decoded object.Tree
	encoded, err := dir.store.object(dir.hash)
	if err == nil {
		err = decoded.Decode(encoded)
	}
	if err != nil {
		return nil, t.fail(dir.store, err)
	}
	nodes := make([]node, len(decoded.Entries))
	for i, entry := range decoded.Entries {
		nodes[i] = node{dir.store, entry.Name, entry.Mode, entry.Hash}
	}
	slices.SortFunc(nodes, func(a, b node) int { return strings.Compare(a.name, b.name) })
	dir.store.dirs[dir.hash] = nodes
	return nodes, nil
}

func (t *tree) content(file node) ([]byte, error) {
	encoded, err := file.store.object(file.hash)
	if err != nil {
		return nil, t.fail(file.store, err)
	}
	reader, err := encoded.Reader()
	if err != nil {
		return nil, t.fail(file.store, err)
	}
	defer reader.Close()
	data, err := io.ReadAll(reader)
	if err != nil {
		return nil, t.fail(file.store, err)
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
		switch found = nodes[i]; found.mode {
		case filemode.Symlink:
			target, err := t.content(found)
			if err != nil {
				return node{}, "", err
			} else if path.IsAbs(string(target)) {
				dir = ""
			}
			return node{}, path.Join(dir, string(target), rest), nil
		case filemode.Submodule:
			if s, ok := found.store.submodule(filepath.Join(t.dir, dir, part)); ok {
				found = t.top(s, part, found.hash)
			} else {
				found.mode, found.hash = filemode.Dir, plumbing.ZeroHash
			}
		}
		dir = path.Join(dir, part)
	}
	return found, "", nil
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
		opened.Reader, opened.info.size = *bytes.NewReader(data), int64(len(data))
	}
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: name, Err: err}
	}
	return opened, nil
}
