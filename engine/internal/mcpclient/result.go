package mcpclient

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/agt/agt/engine/model"
	"github.com/agt/agt/engine/tool"
)

const (
	maxBlocks = 100_000
	maxMedia  = 100
	// maxQuotedBlock is the size up to which a block that agt cannot read is shown as it came.
	maxQuotedBlock = 1 << 10
)

// convert keeps all that a result holds. The server has answered, so a part
// that cannot be read is described and fails nothing. Media is left to the
// model's adapter, which knows what its API takes.
func convert(result json.RawMessage) (tool.Result, error) {
	var in struct {
		Content    json.RawMessage `json:"content"`
		Structured json.RawMessage `json:"structuredContent"`
		IsError    json.RawMessage `json:"isError"`
	}
	if json.Unmarshal(result, &in) != nil {
		in.Content = result
	}
	var c content
	c.addAll(in.Content)
	out := tool.Result{Text: c.text(), Media: c.media}
	addStructured(&out, in.Structured)
	if strings.Trim(string(in.IsError), `"`) != "true" {
		return out, nil
	}
	text := cmp.Or(out.Text, string(out.JSON), "the tool failed and gave no reason")
	return tool.Result{}, &ToolError{Text: describeMedia(text, out.Media)}
}

// ToolError is a result that its server marks as an error: the call was made, and the tool failed.
type ToolError struct{ Text string }

func (e *ToolError) Error() string { return e.Text }

// describeMedia adds a line for each attachment to a text that cannot carry them.
func describeMedia(text string, media []model.Media) string {
	for _, m := range media {
		text += fmt.Sprintf("\n[%s, %d bytes, left out]", m.MIMEType, len(m.Data))
	}
	return strings.TrimPrefix(text, "\n")
}

// addStructured gives a structured result to programs, and to the model too unless the text has it.
func addStructured(out *tool.Result, structured json.RawMessage) {
	if len(structured) == 0 {
		return
	}
	if s := shapeOf(structured); s.values > maxValues || s.depth > maxDepth {
		out.Text = strings.TrimPrefix(out.Text+"\n"+strings.ToValidUTF8(string(structured), "?"), "\n")
		return
	}
	value := decode(structured)
	out.JSON = structured
	if value != nil {
		out.JSON = encode(value)
	}
	if out.Text != "" && len(out.Media) == 0 && !restates(out.Text, value) {
		out.Text += "\n" + string(out.JSON)
	}
}

// content gathers a result's blocks.
type content struct {
	texts []string
	media []model.Media
}

func (c *content) text() string { return strings.Join(c.texts, "\n") }

// block is any kind of content block.
type block struct {
	Type        string    `json:"type"`
	Text        string    `json:"text"`
	MIMEType    string    `json:"mimeType"`
	Data        string    `json:"data"`
	URI         string    `json:"uri"`
	Name        string    `json:"name"`
	Description string    `json:"description"`
	Resource    *Contents `json:"resource"`
}

// addAll takes a list of blocks, or a single block in its place.
func (c *content) addAll(blocks json.RawMessage) {
	if !bytes.HasPrefix(blocks, []byte("[")) {
		c.add(blocks)
		return
	}
	count := 0
	for data := range elements(blocks) {
		if count++; count > maxBlocks {
			c.notef("[left out: the blocks after the first %d]", maxBlocks)
			return
		}
		c.add(data)
	}
}

func (c *content) add(data json.RawMessage) {
	if len(data) == 0 || string(data) == "null" {
		return
	}
	var b block
	if data[0] == '"' {
		b.Type = "text"
		_ = json.Unmarshal(data, &b.Text) // it is a string
	}
	// A field of the wrong type is skipped, and the others are still read.
	whole := json.Unmarshal(data, &b) == nil
	switch {
	case b.Type == "text" && (whole || b.Text != ""):
		c.texts = append(c.texts, b.Text)
	case b.Type == "image" || b.Type == "audio":
		c.attach(b.Type, b.MIMEType, b.Data)
	case b.Type == "resource_link":
		link := fmt.Sprintf("[link to the resource %q: %s] %s", b.Name, b.URI, b.Description)
		c.texts = append(c.texts, strings.TrimSpace(link))
	case b.Type == "resource" && b.Resource != nil:
		c.addResource(*b.Resource)
	case len(data) <= maxQuotedBlock:
		c.notef("[a block that agt cannot read: %s]", bytes.ToValidUTF8(data, []byte("?")))
	default:
		c.notef("[left out: a block of type %.40q and %d bytes, which agt cannot read]", b.Type, len(data))
		if b.Text != "" {
			c.texts = append(c.texts, b.Text)
		}
	}
}

func (c *content) addResource(r Contents) {
	c.texts = append(c.texts, strings.TrimSuffix(fmt.Sprintf("[resource %s]\n%s", r.URI, r.Text), "\n"))
	if r.Blob != "" {
		c.attach("resource", r.MIMEType, r.Blob)
	}
}

func (c *content) notef(format string, args ...any) {
	c.texts = append(c.texts, fmt.Sprintf(format, args...))
}

// attach takes base64 of either alphabet, padded or not, and also inside a data URI.
func (c *content) attach(kind, mimeType, encoded string) {
	if header, rest, ok := strings.Cut(encoded, ";base64,"); ok && strings.HasPrefix(header, "data:") {
		mimeType = cmp.Or(mimeType, strings.TrimPrefix(header, "data:"))
		encoded = rest
	}
	mimeType = cmp.Or(mimeType, "application/octet-stream")
	encoding := base64.RawStdEncoding
	if strings.ContainsAny(encoded, "-_") {
		encoding = base64.RawURLEncoding
	}
	data, err := encoding.DecodeString(strings.TrimRight(encoded, "=\r\n"))
	switch {
	case err != nil || len(data) == 0:
		c.notef("[left out: a block of type %q (%.80s), whose data is missing or is not base64]", kind, mimeType)
	case len(c.media) == maxMedia:
		c.notef("[left out: %.80s, past the first %d attachments]", mimeType, maxMedia)
	default:
		c.media = append(c.media, model.Media{MIMEType: mimeType, Data: data})
	}
}

// restates reports whether text already holds the values of a structured
// result, as it should. Some servers put a mere summary there.
func restates(text string, value any) bool {
	budget := 200 // values checked: enough to tell a summary, in bounded time
	var holds func(any) bool
	holds = func(value any) bool {
		var children []any
		switch v := value.(type) {
		case nil:
		case []any:
			children = v
		case map[string]any:
			children = slices.Collect(maps.Values(v))
		default:
			budget--
			return budget < 0 || strings.Contains(text, fmt.Sprint(v)) || strings.Contains(text, string(encode(v)))
		}
		return !slices.ContainsFunc(children, func(child any) bool { return !holds(child) })
	}
	if holds(value) {
		return true
	}
	written := []byte(text)
	return shapeOf(written).values <= maxValues/10 && bytes.Equal(canonical(written), canonical(encode(value)))
}
