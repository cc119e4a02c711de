package manage

import (
	"crypto/sha256"
	"encoding/hex"

	"github.com/agt/agt/layering"
	"github.com/agt/agt/resources"
)

// Document is a resource's file, to show or edit.
type Document struct {
	layering.Entry
	// TextFile is the file that Text is from: File, or a Lua resource's script.
	TextFile string `json:"text_file"`
	// Text has its credentials masked. [Save] puts back those on unchanged lines.
	Text string `json:"text"`
	// Revision is a hash of the file's bytes.
	Revision    string                `json:"revision"`
	Diagnostics resources.Diagnostics `json:"diagnostics"`
}

// Read returns the file of a resource, valid or not. Without Global, it is
// the one in effect, whichever its layer.
func (m *Manager) Read(t Target) (Document, error) {
	d, err := m.newDraft(t)
	if err != nil {
		return Document{}, err
	}
	entry, err := d.view.Find(t.Kind, t.Name)
	if err != nil {
		return Document{}, err
	}
	return d.document(entry)
}

// ReadKnown is Read for a resource that a recent snapshot has in good order. It reports false for any other.
func (m *Manager) ReadKnown(snapshot *layering.Snapshot, t Target) (Document, bool) {
	entry, ok := snapshot.Entry(resources.ID{Kind: t.Kind, Name: t.Name})
	if !ok || entry.Stale || !entry.Valid || t.Global {
		return Document{}, false
	}
	d := &draft{project: m.project, view: snapshot}
	document, err := d.document(entry)
	return document, err == nil && document.Text != ""
}

func (d *draft) document(entry layering.Entry) (Document, error) {
	file := textFile(entry)
	data, err := d.read(file)
	if err != nil {
		return Document{}, err
	}
	text, err := resources.DecodeText(data)
	if err != nil {
		return Document{}, resources.CodeInvalid.Errorf("%s: %v", file, err).WithHint("save it as UTF-8")
	}
	return Document{entry, file, mask(text), revision(data), append(resources.Diagnostics{}, d.view.Problems(entry.ID)...)}, nil
}

func revision(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:8])
}
