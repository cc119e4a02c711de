package builtin

import (
	"strings"

	"github.com/agt/agt/engine/tool"
	"github.com/agt/agt/resources"
)

// maxIncludedBytes bounds a file that a resource names, since a model is sent all of it.
const maxIncludedBytes = 256 << 10

// ReadIncluded returns the text of a file that a resource names, under the path
// rules of workspace.read. file is where name leads, and is empty if the rules refuse it.
func (h Host) ReadIncluded(name string) (file, text string, err error) {
	w, err := h.open(tool.Call{})
	if err != nil {
		return "", "", err
	}
	defer w.close()
	file, err = w.resolve(name, w.unreadable)
	if err != nil {
		return "", "", err
	}
	data, _, err := w.load(name, file)
	if resources.CodeOf(err) == resources.CodeNotFound {
		// The tool's error goes on to list the folder, for a model.
		err = resources.CodeNotFound.Errorf("%q does not exist", name)
	}
	if err != nil {
		return file, "", err
	}
	if len(data) > maxIncludedBytes {
		return file, "", resources.CodeTooLarge.Errorf("%q is larger than %d KiB", name, maxIncludedBytes>>10)
	}
	text, err = resources.DecodeText(data)
	if err != nil || strings.ContainsRune(text, 0) {
		return file, "", resources.CodeInvalid.Errorf("%q is not UTF-8 or UTF-16 text", name)
	}
	return file, strings.ReplaceAll(text, "\r\n", "\n"), nil
}
