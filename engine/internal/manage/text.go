package manage

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"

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
	file := textFile(entry)
	data, err := d.read(file)
	if err != nil {
		return Document{}, err
	}
	text, err := resources.DecodeText(data)
	if err != nil {
		return Document{}, refuse("invalid", "save it as UTF-8", "%s: %v", file, err)
	}
	return Document{entry, file, mask(text), revision(data), append(resources.Diagnostics{}, d.view.Problems(entry.ID)...)}, nil
}

func revision(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:8])
}

// mask hides credentials line by line, so that unmask can find them again.
func mask(text string) string {
	var out strings.Builder
	for line := range strings.Lines(text) {
		out.WriteString(resources.Mask(line))
	}
	return out.String()
}

// maskMark is what [resources.Mask] leaves in place of a credential.
const maskMark = "****"

// unmask restores the credentials in a text that was read masked from old, so
// that saving it does not replace them with asterisks.
func unmask(file, text, old string) (string, error) {
	hidden := map[string][]string{}
	plain := map[string]bool{}
	for line := range strings.Lines(old) {
		line = strings.TrimSpace(line)
		if masked := resources.Mask(line); masked != line {
			hidden[masked] = append(hidden[masked], line)
		} else {
			plain[line] = true
		}
	}
	if len(hidden) == 0 {
		return text, nil
	}
	// Lines that look alike when masked are told apart only by their order.
	count := map[string]int{}
	for line := range strings.Lines(text) {
		count[strings.TrimSpace(line)]++
	}
	var out strings.Builder
	for line := range strings.Lines(text) {
		core := strings.TrimSpace(line)
		if originals := hidden[core]; len(originals) > 0 && len(originals) == count[core] {
			line, hidden[core] = strings.Replace(line, core, originals[0], 1), originals[1:]
			count[core]--
		} else if strings.Contains(core, maskMark) && !plain[core] {
			return "", refuse("invalid", "leave that line as it was, or replace the asterisks with ${VARIABLE}",
				"%s holds a credential, and saving this would replace it with asterisks: %s", file, core)
		}
		out.WriteString(line)
	}
	return out.String(), nil
}
