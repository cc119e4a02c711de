package builtin

import (
	"context"
	"strings"
	"testing"

	"github.com/agt/agt/index"
)

// byName extracts a file's name as its text, and finds those named "locked" encrypted.
type byName struct{ index.Extractor }

func (byName) Extract(_ context.Context, name string, _ []byte) (index.Extraction, error) {
	if strings.HasPrefix(name, "locked") {
		return index.Extraction{Skip: "encrypted"}, nil
	}
	return index.Extraction{Text: "text of " + name + "\n"}, nil
}

func TestADocumentIsReadAsTextAndNeverReplacedByIt(t *testing.T) {
	documents := map[string]string{"ascii.pdf": "%PDF-1.4\n(text)\n", "a.docx": "PK\x03\x04\x00text"}
	p := newProject(t, documents)
	p.Documents = byName{}
	for name, content := range documents {
		p.want("workspace.read", args{"path": name}, "text of "+name+"\n")
		change := args{"old_text": "text", "new_text": "other"}
		p.refuses("workspace.write", args{"path": name, "text": "other"}, "invalid", "binary document")
		p.refuses("workspace.edit", args{"path": name, "edits": []args{change}}, "invalid", "binary document")
		change["path"] = name
		p.refuses("workspace.patch", change, "invalid", "binary document")
		if p.content(name) != content {
			t.Errorf("%s is now %q", name, p.content(name))
		}
	}

	// Nor does another name get round that.
	p.text("workspace.move", args{"from": "ascii.pdf", "to": "ascii.txt"})
	p.refuses("workspace.write", args{"path": "ascii.txt", "text": "other"}, "conflict", "has not read it")

	p.write("locked.xlsx", "\xd0\xcf\x11\xe0")
	p.refuses("workspace.read", args{"path": "locked.xlsx"}, "invalid", "cannot be read: encrypted")
	p.write("large.pdf", "%PDF-"+strings.Repeat(" ", maxFileBytes))
	p.want("workspace.read", args{"path": "large.pdf"}, "text of large.pdf\n")
}

func TestTextFilesAreNotExtracted(t *testing.T) {
	texts := map[string]string{"a.html": "<p>one</p>\n", "a.ipynb": "{}\n", "only-named.docx": "one\n"}
	p := newProject(t, texts)
	p.Documents = byName{}
	for name, text := range texts {
		p.want("workspace.read", args{"path": name}, text)
		p.text("workspace.write", args{"path": name, "text": "two\n"})
	}
}
