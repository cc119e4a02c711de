package history

import (
	"io/fs"
	"path"
	"slices"

	"github.com/go-git/go-git/v5/plumbing/filemode"

	"github.com/agt/agt/resources"
)

// except is a tree whose folder listings leave out the entries that are the same in
// another tree, so that the work of describing a commit depends only on what it changed.
// Scripts are always listed, because a config file can change what they mean. A test
// is listed if its recording differs.
type except struct {
	*tree
	other *tree
}

func (e except) ReadDir(dir string) ([]fs.DirEntry, error) {
	nodes, err := e.list(dir)
	if err != nil {
		return nil, &fs.PathError{Op: "readdir", Path: dir, Err: err}
	}
	twins, _ := e.other.list(dir) // Where there is no such folder, everything differs.
	differing := e.differing(dir, nodes, twins)
	mayBeRecording := false
	for name := range differing {
		mayBeRecording = mayBeRecording || path.Ext(name) != ".toml"
	}
	var entries []fs.DirEntry
	for _, n := range nodes {
		isScript := !n.IsDir() && path.Ext(n.name) != ".toml"
		recordingDiffers := mayBeRecording && !n.IsDir() && differing[resources.RecordingFile(n.name)]
		if isScript || differing[n.name] || recordingDiffers {
			entries = append(entries, entry{n, e.tree, dir})
		}
	}
	return entries, nil
}

// differing returns the names in a folder that lead to something else in the other tree. Both lists are sorted.
func (e except) differing(dir string, nodes, twins []node) map[string]bool {
	names := map[string]bool{}
	for len(nodes) > 0 && len(twins) > 0 {
		switch n, twin := nodes[0], twins[0]; {
		case n.name == twin.name:
			differs := n.id != twin.id
			if n.mode == filemode.Symlink || twin.mode == filemode.Symlink {
				differs = !same(e.tree, e.other, path.Join(dir, n.name))
			}
			if differs {
				names[n.name] = true
			}
			nodes, twins = nodes[1:], twins[1:]
		case n.name < twin.name:
			names[n.name] = true
			nodes = nodes[1:]
		default:
			names[twin.name] = true
			twins = twins[1:]
		}
	}
	for _, n := range slices.Concat(nodes, twins) {
		names[n.name] = true
	}
	return names
}

// same reports whether a name leads to the same object in both trees, or is missing from both.
func same(a, b *tree, name string) bool {
	x, _ := a.find(name)
	y, _ := b.find(name)
	return x.id == y.id
}
