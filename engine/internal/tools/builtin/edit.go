package builtin

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"

	"github.com/agt/agt/engine/internal/documents"
	"github.com/agt/agt/engine/tool"
	"github.com/agt/agt/resources"
)

const byteOrderMark = "\ufeff"

func withoutByteOrderMark(text string) string { return strings.TrimPrefix(text, byteOrderMark) }

// edit is a mutation of one file's text.
type edit struct {
	name, file    string
	before, after string
	// existing is nil for a new file.
	existing fs.FileInfo
	// overwrites says that all of an existing text is replaced, and so has to be kept.
	overwrites bool
	// done tells the caller what happened.
	done string
	// otherNames counts the hard links that will keep the old text.
	otherNames int
}

type createArgs struct {
	Path string `json:"path"`
	Text string `json:"text"`
}

func (w *workspace) planCreate(in createArgs) (edit, error) {
	file, err := w.resolve(in.Path, w.unwritable)
	if err != nil {
		return edit{}, err
	}
	if strings.HasSuffix(in.Path, "/") {
		return edit{}, resources.CodeInvalidArguments.Errorf("%q names a folder; create a file in it, and the folder is made too", in.Path)
	}
	if _, err := w.root.Lstat(file); !errors.Is(err, fs.ErrNotExist) {
		return edit{}, writeFailure(in.Path, err)
	}
	e := edit{name: in.Path, file: file, after: in.Text, done: fmt.Sprintf("Created %s (%d bytes).", in.Path, len(in.Text))}
	return e, e.checkSize()
}

// writeFailure returns the error for a write that failed. A nil err means that the file exists already.
func writeFailure(name string, err error) error {
	if err == nil || errors.Is(err, fs.ErrExist) {
		return resources.CodeExists.Errorf("%q already exists, and was left as it is; patch it instead", name)
	}
	return resources.CodeFailed.Errorf("%q cannot be written: %v", name, cause(err))
}

func (w *workspace) planWrite(in createArgs) (edit, error) {
	e, err := w.planCreate(in)
	if resources.CodeOf(err) != resources.CodeExists {
		return e, err
	}
	if e, err = w.startEdit(in.Path); err != nil {
		return edit{}, err
	}
	if w.host.shown(e.before, e.name, e.file) != e.before {
		return edit{}, resources.CodeDenied.Errorf("%q holds a credential, which would be lost; edit the parts around it", in.Path)
	}
	if err := w.requireSeen(e); err != nil {
		return edit{}, err
	}
	e.after = inStyleOf(e.before, in.Text)
	e.overwrites = true
	e.done = fmt.Sprintf("Replaced %s (%d bytes).", in.Path, len(e.after))
	if strings.Count(e.after, "\r\n") > strings.Count(in.Text, "\r\n") {
		e.done += " Its lines still end in CRLF."
	}
	return e, e.checkSize()
}

// inStyleOf gives a new text what a reader does not see of the old one: its
// byte-order mark, and CRLF if most lines end so. A text that has CRLF itself is meant as it is.
func inStyleOf(old, text string) string {
	if 2*strings.Count(old, "\r\n") > strings.Count(old, "\n") && !strings.Contains(text, "\r\n") {
		text = withCRLF(text)
	}
	if strings.HasPrefix(old, byteOrderMark) {
		text = byteOrderMark + withoutByteOrderMark(text)
	}
	return text
}

// startEdit returns an edit of an existing file that changes nothing yet.
func (w *workspace) startEdit(name string) (edit, error) {
	file, err := w.resolve(name, w.unpatchable)
	if err != nil {
		return edit{}, err
	}
	data, info, err := w.load(name, file)
	if err != nil {
		return edit{}, err
	}
	text := string(data)
	switch {
	case documents.IsBinary(file, data):
		return edit{}, resources.CodeInvalid.Errorf(
			"%q is a binary document, whose text can be read but not changed; write to another file, such as a Markdown one", name)
	case !utf8.Valid(data) || strings.ContainsRune(text, 0):
		return edit{}, resources.CodeInvalid.Errorf("%q is binary, UTF-16 or in a legacy encoding; only UTF-8 text can be changed", name)
	case info.Mode().Perm()&0o200 == 0:
		return edit{}, resources.CodeDenied.Errorf("%q is marked read-only", name)
	}
	return edit{name: name, file: file, before: text, after: text, existing: info, otherNames: otherNames(w.abs(file), info)}, nil
}

// replacement is a passage and what to put in its place.
type replacement struct {
	OldText string `json:"old_text"`
	NewText string `json:"new_text"`
	All     bool   `json:"replace_all"`
}

// in returns text with the replacement made, and the line at which it begins.
func (r replacement) in(text string) (string, int, error) {
	if r.All {
		return replaceEvery(text, r.OldText, r.NewText)
	}
	return replaceOnce(text, r.OldText, r.NewText)
}

type patchArgs struct {
	Path string `json:"path"`
	replacement
}

func (w *workspace) planPatch(in patchArgs) (edit, error) {
	e, err := w.startEdit(in.Path)
	if err != nil {
		return edit{}, err
	}
	line, err := w.host.replace(&e, in.replacement)
	if err != nil {
		return edit{}, resources.CodeInvalidArguments.Errorf("%q was not changed: %v", in.Path, err)
	}
	e.done = fmt.Sprintf("Patched %s at line %d.", in.Path, line)
	return e, e.checkSize()
}

type editArgs struct {
	Path  string        `json:"path"`
	Edits []replacement `json:"edits"`
}

func (w *workspace) planEdit(in editArgs) (edit, error) {
	e, err := w.startEdit(in.Path)
	if err != nil {
		return edit{}, err
	}
	var places []string
	for i, r := range in.Edits {
		occurrences := strings.Count(withLF(e.after), withLF(r.OldText))
		line, err := w.host.replace(&e, r)
		if err != nil {
			return edit{}, editFailure(in, i, err)
		}
		if err := e.checkSize(); err != nil {
			return edit{}, err
		}
		place := fmt.Sprintf("line %d", line)
		if occurrences > 1 {
			place = fmt.Sprintf("%d places from line %d", occurrences, line)
		}
		places = append(places, place)
	}
	e.done = fmt.Sprintf("Edited %s at %s.", in.Path, strings.Join(places, ", "))
	return e, nil
}

func editFailure(in editArgs, index int, err error) error {
	why := strings.TrimSuffix(err.Error(), "\n")
	if errors.Is(err, errManyMatches) {
		why += "\nTo change them all, set replace_all."
	}
	if len(in.Edits) > 1 {
		why = fmt.Sprintf("send all the edits again, with edit %d of %d put right: %s", index+1, len(in.Edits), why)
	}
	return resources.CodeInvalidArguments.Errorf("%q was not changed: %s", in.Path, why)
}

// replace adds a replacement to an edit, and returns its line. It is first tried on the text as the
// caller is shown it, so that no error tells of a credential, and no edit changes or uncovers one.
func (h Host) replace(e *edit, r replacement) (int, error) {
	shown := h.shown(e.after, e.name, e.file)
	text, line, err := r.in(shown)
	if err != nil {
		return 0, err
	}
	if shown != e.after {
		expected := h.shown(text, e.name, e.file)
		text, _, err = r.in(e.after)
		if err != nil || h.shown(text, e.name, e.file) != expected {
			return 0, errors.New("that would change or uncover a credential; leave the credential and its name as they are")
		}
	}
	e.after = text
	return line, nil
}

func (e edit) checkSize() error {
	if len(e.after) > maxFileBytes {
		return resources.CodeTooLarge.Errorf("%q would have %d bytes; the limit is %d", e.name, len(e.after), maxFileBytes)
	}
	return nil
}

func (e edit) subject() string { return e.name }

func (e edit) preview() tool.Preview {
	from := "a/" + e.file
	if e.existing == nil {
		from = "/dev/null"
	}
	before := maskSettings(e.before, e.name, e.file)
	after := maskSettings(e.after, e.name, e.file)
	p := tool.Preview{Diff: udiff.Unified(from, "b/"+e.file, before, after), Files: []string{e.file}}
	guardIgnoreRules(&p, e.file, e.before, e.after)
	if e.otherNames > 0 {
		p.Notes = append(p.Notes, e.linkNote())
	}
	return p
}

// linkNote tells of hard links. Writing through them would not be atomic, and
// would change files under names that the tool may not be allowed to write.
func (e edit) linkNote() string {
	return fmt.Sprintf("The file has %d hard links. Only this name gets the new text; any other keeps the old.", e.otherNames+1)
}

func (e edit) apply(w *workspace) (tool.Result, error) {
	text := e.done
	var keptIn string
	if e.overwrites {
		id, err := w.host.store().Put([]byte(e.before))
		if err != nil {
			return tool.Result{}, notKept(e.name, err)
		}
		keptIn = id.Path()
		text += " The old text is kept in " + keptIn + "."
	}
	if err := w.write(e); err != nil {
		return tool.Result{}, writeFailure(e.name, err)
	}
	if e.otherNames > 0 {
		text += " " + e.linkNote()
	}
	r, err := result(text, struct {
		Path       string `json:"path"`
		Bytes      int    `json:"bytes"`
		OtherLinks int    `json:"other_hard_links,omitempty"`
		Kept       string `json:"kept,omitempty"`
	}{e.name, len(e.after), e.otherNames, keptIn})
	// A caller that had seen the whole file still knows all of it after its own edit.
	if e.existing == nil || w.requireSeen(e) == nil {
		r.Seen = []tool.Sight{sightOf(e.file, []byte(e.after), 1, countLines(e.after))}
	}
	return r, err
}
