package resources

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/agt/agt/resources/internal/tree"
)

// Edit is one change for [EditTOML]. Its path is a list of keys from the top of
// the file, and its value anything that encodes to JSON without a null.
type Edit struct {
	apply func(*tree.Editor, []string, *tree.Node) error
	path  []string
	value any
}

// Set gives a key a value, making the tables on its path. An object replaces a table whole.
func Set(value any, path ...string) Edit { return Edit{(*tree.Editor).Set, path, value} }

// Unset removes a key or a whole table, if it exists.
func Unset(path ...string) Edit {
	unset := func(e *tree.Editor, path []string, _ *tree.Node) error { return e.Unset(path) }
	return Edit{unset, path, false} // the value is not used, but must not be null
}

// Append adds an item to a list unless it is there, making the list if need be.
func Append(item any, path ...string) Edit { return Edit{(*tree.Editor).Append, path, item} }

// Remove takes an item out of a list, if it is there.
func Remove(item any, path ...string) Edit { return Edit{(*tree.Editor).Remove, path, item} }

// EditTOML applies edits in order. All that they do not name stays as it is:
// comments, order, layout, line ends and encoding. Data may be empty, to write
// a new file; data that is not valid TOML is an error.
func EditTOML(data []byte, edits ...Edit) ([]byte, error) {
	text, err := decode(data)
	var editor *tree.Editor
	if err == nil {
		editor, err = tree.NewEditor(text)
	}
	if syntax, ok := errors.AsType[*tree.SyntaxError](err); ok {
		line := 1 + strings.Count(text[:syntax.Offset], "\n")
		return nil, CodeInvalid.Errorf("invalid TOML on line %d: %v", line, err).WithHint("fix the file first")
	}
	if err != nil {
		return nil, err
	}
	for _, edit := range edits {
		if err := edit.run(editor); err != nil {
			return nil, CodeInvalid.Errorf("cannot change %s: %v", strings.Join(edit.path, "."), err)
		}
	}
	return encodingOf(data).NewEncoder().Bytes([]byte(editor.Text()))
}

func (edit Edit) run(editor *tree.Editor) error {
	if len(edit.path) == 0 {
		return errors.New("no key was named")
	}
	data, err := json.Marshal(edit.value)
	if err != nil {
		return err
	}
	value, err := tree.ParseJSON(string(data))
	if err != nil {
		return err
	}
	if hasNull(value) {
		return errors.New("TOML has no null")
	}
	return edit.apply(editor, edit.path, value)
}

func hasNull(n *tree.Node) bool {
	return n.Kind == tree.Null || slices.ContainsFunc(n.Children, hasNull)
}

// encodingOf returns the encoding that a file's byte-order mark names.
func encodingOf(data []byte) encoding.Encoding {
	switch {
	case bytes.HasPrefix(data, []byte("\xef\xbb\xbf")):
		return unicode.UTF8BOM
	case bytes.HasPrefix(data, []byte("\xff\xfe")):
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	case bytes.HasPrefix(data, []byte("\xfe\xff")):
		return unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	}
	return encoding.Nop
}
