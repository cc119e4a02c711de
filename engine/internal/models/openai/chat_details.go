package openai

import (
	"encoding/json"
	"strings"
)

// details gathers OpenRouter's reasoning_details. A block's text is streamed in
// fragments, with its signature in the last, and must be sent back as one block.
type details []*detail

type detail struct {
	// fields are kept as they came, as the provider may need any of them.
	fields map[string]json.RawMessage
	text   strings.Builder
}

// textField names the field that is streamed in fragments. Encrypted blocks come whole.
func (d *detail) textField() string {
	switch string(d.fields["type"]) {
	case `"reasoning.text"`:
		return "text"
	case `"reasoning.summary"`:
		return "summary"
	}
	return ""
}

func (d *detail) has(name string) bool {
	return present(d.fields[name]) && string(d.fields[name]) != `""`
}

// continuedBy says whether next is a fragment of this block.
func (d *detail) continuedBy(next *detail) bool {
	if d.textField() == "" || d.textField() != next.textField() {
		return false
	}
	if d.has("signature") && next.text.Len() > 0 && !next.has("signature") { // a signature ends a block
		return false
	}
	for _, name := range []string{"index", "id", "signature"} {
		if d.has(name) && next.has(name) && string(d.fields[name]) != string(next.fields[name]) {
			return false
		}
	}
	return true
}

// add joins a fragment to the last block, or starts a new block with it.
// It returns roughly how many bytes of memory that added.
func (ds *details) add(fragment json.RawMessage) int {
	const bytesPerField = 100
	next := &detail{}
	if json.Unmarshal(fragment, &next.fields) != nil || len(next.fields) == 0 {
		return 0
	}
	var text string
	_ = json.Unmarshal(next.fields[next.textField()], &text) // a fragment may have none
	next.text.WriteString(text)
	if len(*ds) == 0 || !(*ds)[len(*ds)-1].continuedBy(next) {
		*ds = append(*ds, next)
		return len(fragment) + bytesPerField*len(next.fields)
	}
	last := (*ds)[len(*ds)-1]
	last.text.WriteString(text)
	size := len(text)
	for name, value := range next.fields {
		if last.fields[name] == nil || !last.has(name) && next.has(name) {
			last.fields[name] = value
			size += len(name) + len(value) + bytesPerField
		}
	}
	return size
}

func (ds details) blocks() []json.RawMessage {
	var blocks []json.RawMessage
	for _, d := range ds {
		if d.text.Len() > 0 {
			d.fields[d.textField()] = encode(d.text.String())
		}
		blocks = append(blocks, encode(d.fields))
	}
	return blocks
}
