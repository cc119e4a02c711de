package builtin

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"strings"

	"github.com/agt/agt/engine/internal/subpath"
	"github.com/agt/agt/engine/tool"
	"github.com/agt/agt/resources"
)

type moveArgs struct {
	From string `json:"from"`
	To   string `json:"to"`
}

// move gives a file, folder or symlink another path.
type move struct {
	moveArgs
	from, to string
	nodes    []node
	// rules is the text of a file that is a .gitignore at either end.
	rules string
	// respells says that the file system takes both paths for the same.
	respells bool
}

func (w *workspace) planMove(in moveArgs) (m move, err error) {
	m.moveArgs = in
	if m.nodes, err = w.tree(in.From); err != nil {
		return m, err
	}
	m.from = m.nodes[0].file
	if m.to, err = w.resolveEntry(in.To, w.unwritable); err != nil {
		return m, err
	}
	for _, n := range m.nodes {
		arrived := node{file: m.destination(n.file), info: n.info, holdsMore: n.holdsMore}
		if why := w.unfit(arrived, w.unwritable); why != "" {
			return m, resources.CodeDenied.Errorf("nothing was moved: %q %s", w.fromBase(arrived.file), why)
		}
		if err := w.keepMasked(n, arrived.file); err != nil {
			return m, err
		}
	}
	if err := m.checkPlace(w); err != nil {
		return m, err
	}
	if m.nodes[0].info.Mode().IsRegular() && (isIgnoreFile(m.from) || isIgnoreFile(m.to)) {
		data, _, err := w.load(in.From, m.from)
		m.rules = string(data)
		return m, err
	}
	return m, nil
}

func (m move) destination(file string) string { return m.to + strings.TrimPrefix(file, m.from) }

// keepMasked refuses to move a file of settings to a name under which its credentials would be shown.
func (w *workspace) keepMasked(n node, to string) error {
	if !n.info.Mode().IsRegular() || !holdsSettings(n.file) || holdsSettings(to) {
		return nil
	}
	name := w.fromBase(n.file)
	_, text, err := w.loadText(name, n.file)
	if err == nil && maskSettings(text, n.file) != text {
		return resources.CodeDenied.Errorf("%q holds a credential, which its new name would uncover; leave it where it is", name)
	}
	return err
}

// checkPlace makes sure that the destination is free.
func (m *move) checkPlace(w *workspace) error {
	source := m.nodes[0].info
	there, err := w.root.Lstat(m.to)
	inside := path.Join(m.To, path.Base(m.from))
	switch {
	case m.from == m.to:
		return resources.CodeInvalidArguments.Errorf("from and to are the same")
	case subpath.Within(m.to, m.from):
		return resources.CodeInvalidArguments.Errorf("%q cannot be moved into itself", m.From)
	case err == nil && fold(m.from) == fold(m.to) && os.SameFile(source, there):
		m.respells = true
	case err == nil && there.IsDir(), strings.HasSuffix(m.To, "/") && !source.IsDir():
		return resources.CodeExists.Errorf("%q is a folder; give the whole new path, such as %q", m.To, inside)
	case err == nil:
		return resources.CodeExists.Errorf("%q already exists, and a move never overwrites; delete it first", m.To)
	case !errors.Is(err, fs.ErrNotExist):
		return writeFailure(m.To, err)
	}
	return nil
}

func (m move) subject() string { return m.From }

func (m move) preview() tool.Preview {
	var diff strings.Builder
	for _, n := range m.nodes {
		if !n.holdsMore {
			from := printable(n.file)
			to := printable(m.destination(n.file))
			fmt.Fprintf(&diff, "diff --git a/%s b/%s\nrename from %[1]s\nrename to %[2]s\n", from, to)
		}
	}
	p := tool.Preview{Diff: diff.String(), Files: []string{m.from, m.to}}
	guardIgnoreRules(&p, m.from, m.rules, "")
	guardIgnoreRules(&p, m.to, "", m.rules)
	return p
}

func (m move) apply(w *workspace) (tool.Result, error) {
	if err := m.rename(w); err != nil {
		return tool.Result{}, resources.CodeFailed.Errorf("%q cannot be moved to %q: %v", m.From, m.To, cause(err))
	}
	w.syncFoldersAbove(m.to)
	w.syncFoldersAbove(m.from)
	files := countFiles(m.nodes)
	text := fmt.Sprintf("Moved %s to %s.", m.From, m.To)
	if m.nodes[0].info.IsDir() {
		text = fmt.Sprintf("Moved %s, with %s, to %s.", m.From, count(files, "file"), m.To)
	}
	r, err := result(text, struct {
		moveArgs
		Files int `json:"files"`
	}{m.moveArgs, files})
	for _, sight := range w.call.Seen {
		if subpath.Within(sight.File, m.from) {
			sight.File = m.destination(sight.File)
			r.Seen = append(r.Seen, sight)
		}
	}
	return r, err
}

func (m move) rename(w *workspace) error {
	if err := w.root.MkdirAll(path.Dir(m.to), 0o777); err != nil {
		return err
	}
	if m.respells || !m.nodes[0].info.Mode().IsRegular() {
		return w.root.Rename(m.from, m.to)
	}
	// A rename would overwrite a file made in the meantime.
	if err := w.add(m.from, m.to); err != nil {
		return err
	}
	err := w.root.Remove(m.from)
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return errors.Join(err, w.root.Remove(m.to))
}
