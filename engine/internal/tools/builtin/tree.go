package builtin

import (
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/agt/agt/engine/internal/subpath"
	"github.com/agt/agt/resources"
)

// maxTreeEntries bounds the files and folders of one move or delete.
const maxTreeEntries = 2000

// node is a file, folder or symlink that is moved or deleted.
type node struct {
	file string
	info fs.FileInfo
	// holdsMore says that it is a folder, and not empty.
	holdsMore bool
}

// resolveEntry is like [workspace.reach], but does not follow a symlink that name
// itself is: what is moved or deleted is the link, and never what it leads to.
func (w *workspace) resolveEntry(name string, check func(file string) string) (string, error) {
	clean, err := w.relative(name)
	if err != nil {
		return "", err
	}
	if clean == "." {
		return "", resources.CodeDenied.Errorf("%q is the root folder; name something in it", name)
	}
	if why := check(path.Join(w.base, clean)); why != "" {
		return "", resources.CodeDenied.Errorf("%q %s", name, why)
	}
	folder, err := w.reach(path.Dir(clean), w.untouchable)
	if err != nil {
		return "", err
	}
	file := path.Join(folder, path.Base(clean))
	if why := check(file); why != "" {
		return "", resources.CodeDenied.Errorf("%q leads to %s, which %s", name, file, why)
	}
	return file, nil
}

// tree returns what name stands for and all that is in it, each folder before its
// entries. It fails unless the call may take every one of them away.
func (w *workspace) tree(name string) ([]node, error) {
	top, err := w.resolveEntry(name, w.unpatchable)
	if err != nil {
		return nil, err
	}
	var nodes []node
	for pending := []string{top}; len(pending) > 0; pending = pending[1:] {
		n, children, err := w.inspect(pending[0])
		switch {
		case errors.Is(err, fs.ErrNotExist) && n.file == top:
			return nil, w.missing(name, top)
		case err != nil:
			return nil, resources.CodeFailed.Errorf("%q cannot be read: %v", w.fromBase(n.file), cause(err))
		case len(nodes)+len(pending)+len(children) > maxTreeEntries:
			return nil, resources.CodeTooLarge.Errorf("%q holds over %d files and folders; take a part of it at a time", name, maxTreeEntries)
		}
		if why := w.unfit(n, w.unpatchable); why != "" {
			return nil, w.refusal(name, top, n.file, why)
		}
		nodes = append(nodes, n)
		for _, child := range children {
			pending = append(pending, path.Join(n.file, child.Name()))
		}
	}
	return nodes, nil
}

func (w *workspace) inspect(file string) (n node, children []fs.DirEntry, err error) {
	n.file = file
	n.info, err = w.root.Lstat(file)
	if err == nil && n.info.IsDir() {
		children, err = fs.ReadDir(w.root.FS(), file)
	}
	n.holdsMore = len(children) > 0
	return n, children, err
}

// missing returns the error for a file that is not there. Outside a binding's paths, it does not reveal that.
func (w *workspace) missing(name, file string) error {
	if why := w.unpermitted(file); why != "" {
		return resources.CodeDenied.Errorf("%q %s", name, why)
	}
	return w.notFound(name, file)
}

// unfit says why a node may not leave or take its place, or returns "".
func (w *workspace) unfit(n node, check func(file string) string) string {
	if why := check(n.file); why != "" {
		return why
	}
	switch kind := n.info.Mode().Type(); {
	case kind == fs.ModeSymlink && w.leadsToProtected(n.file):
		return "is a symlink on the way to agt's configuration, which file tools never change"
	case kind&^(fs.ModeDir|fs.ModeSymlink) != 0:
		return "is not a regular file"
	case n.holdsMore:
		// Paths such as docs/**/*.md do not cover a folder, but may cover all that is in it.
		return ""
	}
	return w.unpermitted(n.file)
}

// leadsToProtected reports whether a symlink at this place could decide which file a resource names.
func (w *workspace) leadsToProtected(link string) bool {
	for _, place := range realPaths(w.abs(link)) {
		if slices.ContainsFunc(slices.Concat(w.protected(), w.hidden), func(file string) bool { return subpath.Within(file, place) }) {
			return true
		}
	}
	return false
}

// refusal words why a file, at or below top, stops the call. It names no file that a listing would not.
func (w *workspace) refusal(name, top, file, why string) error {
	switch {
	case file == top:
		return resources.CodeDenied.Errorf("%q %s", name, why)
	case w.shows(file):
		return resources.CodeDenied.Errorf("nothing was changed: %q %s", path.Join(name, strings.TrimPrefix(file, top)), why)
	}
	return resources.CodeDenied.Errorf("nothing was changed: something in %q %s. List the folder, and take its files one by one", name, why)
}

// countFiles counts the nodes that are not folders.
func countFiles(nodes []node) (n int) {
	for _, item := range nodes {
		if !item.info.IsDir() {
			n++
		}
	}
	return n
}
