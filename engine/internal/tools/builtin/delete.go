package builtin

import (
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/agt/agt/engine/internal/kept"
	"github.com/agt/agt/engine/tool"
	"github.com/agt/agt/resources"
)

const (
	// maxDeletedBytes bounds one delete, all of which is read and kept.
	maxDeletedBytes = 64 << 20
	// maxPreviewBytes bounds the text that a delete's preview quotes.
	maxPreviewBytes = 256 << 10
)

type deleteArgs struct {
	Path string `json:"path"`
}

// deletion takes away a file, a symlink, or a folder with all that is in it.
type deletion struct {
	name  string
	nodes []node
	// contents has, for each node, a file's bytes or a symlink's target.
	contents [][]byte
}

func (w *workspace) planDelete(in deleteArgs) (deletion, error) {
	nodes, err := w.tree(in.Path)
	if err != nil {
		return deletion{}, err
	}
	d := deletion{name: in.Path, nodes: nodes}
	size := 0
	for _, n := range nodes {
		content, err := w.contentToDelete(n)
		if err != nil {
			return deletion{}, err
		}
		if size += len(content); size > maxDeletedBytes {
			return deletion{}, resources.CodeTooLarge.Errorf(
				"%q holds over %d MiB, which is too much to keep; delete a part of it at a time", in.Path, maxDeletedBytes>>20)
		}
		d.contents = append(d.contents, content)
	}
	return d, nil
}

func (w *workspace) contentToDelete(n node) ([]byte, error) {
	name := w.fromBase(n.file)
	switch {
	case n.info.Mode()&fs.ModeSymlink != 0:
		target, err := w.root.Readlink(n.file)
		return []byte(target), cause(err)
	case n.info.Mode().Perm()&0o200 == 0:
		return nil, resources.CodeDenied.Errorf("%q is marked read-only", name)
	case n.info.IsDir():
		return nil, nil
	}
	data, _, err := w.load(name, n.file)
	return data, err
}

func (d deletion) subject() string { return d.name }

// preview gives each file's hash, so that an approval also covers the text that is not quoted.
func (d deletion) preview() tool.Preview {
	var diff strings.Builder
	for i, n := range d.nodes {
		if n.holdsMore {
			continue
		}
		name := printable(n.file)
		fmt.Fprintf(&diff, "diff --git a/%s b/%[1]s\ndeleted %s, sha256 %.16s\n", name, typeName(n.info.Mode()), kept.IDOf(d.contents[i]))
		text, isText := asText(d.contents[i])
		if isText && diff.Len()+len(text) <= maxPreviewBytes {
			diff.WriteString(udiff.Unified("a/"+name, "/dev/null", maskSettings(text, d.name, n.file), ""))
		} else {
			fmt.Fprintf(&diff, "(%s, not shown)\n", count(len(d.contents[i]), "byte"))
		}
	}
	p := tool.Preview{Diff: diff.String(), Files: []string{d.nodes[0].file}}
	if d.nodes[0].info.IsDir() {
		p.Notes = []string{fmt.Sprintf("This deletes the folder %s, with %s.", printable(d.name), count(countFiles(d.nodes), "file"))}
	}
	// A .gitignore further down is deleted along with all the files that it covers, so it uncovers none.
	guardIgnoreRules(&p, d.nodes[0].file, string(d.contents[0]), "")
	return p
}

func (d deletion) apply(w *workspace) (tool.Result, error) {
	id, err := d.keep(w.host.store())
	if err != nil {
		return tool.Result{}, notKept(d.name, err)
	}
	defer w.syncFoldersAbove(d.nodes[0].file)
	// Delete only what was checked and kept. A folder that has gained a file since then stays.
	for i, n := range slices.Backward(d.nodes) {
		err := errJustChanged
		if n.info.IsDir() || w.unchanged(n.file, n.info) {
			err = w.root.Remove(n.file)
		}
		if err == nil {
			continue
		}
		outcome := "nothing was deleted"
		if i < len(d.nodes)-1 {
			outcome = "a part of the folder is gone, and is kept as listed in " + id.Path()
		}
		return tool.Result{}, resources.CodeFailed.Errorf("%q cannot be deleted: %v; %s", w.fromBase(n.file), cause(err), outcome)
	}
	files := countFiles(d.nodes)
	text := fmt.Sprintf("Deleted %s. It is kept in %s.", d.name, id.Path())
	if d.nodes[0].info.IsDir() {
		text = fmt.Sprintf("Deleted %s, with %s. They are kept, as listed in %s.", d.name, count(files, "file"), id.Path())
	}
	return result(text, struct {
		Path  string `json:"path"`
		Files int    `json:"files"`
		Kept  string `json:"kept"`
	}{d.name, files, id.Path()})
}

// keep stores all that is about to be deleted. It returns the content of a lone file, or else the list of entries.
func (d deletion) keep(store kept.Store) (id kept.ID, err error) {
	if d.nodes[0].info.Mode().IsRegular() {
		return store.Put(d.contents[0])
	}
	entries := make([]kept.Entry, len(d.nodes))
	for i, n := range d.nodes {
		entries[i] = kept.Entry{Path: n.file, Mode: n.info.Mode()}
		if !n.info.Mode().IsRegular() {
			entries[i].Target = string(d.contents[i])
		} else if entries[i].Content, err = store.Put(d.contents[i]); err != nil {
			return "", err
		}
	}
	return store.PutList(entries)
}

func notKept(name string, err error) error {
	return resources.CodeFailed.Errorf("%q was left as it is, because no copy of it could be kept: %v", name, err)
}
