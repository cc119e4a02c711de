package mcpclient

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/agt/agt/engine/model"
	"github.com/agt/agt/engine/tool"
)

// convert keeps all that a result holds. Media is left to the model's
// adapter, which knows what its API takes.
func convert(in *mcp.CallToolResult) (tool.Result, error) {
	out := tool.Result{JSON: encode(in.StructuredContent)}
	var texts []string
	attach := func(mimeType string, data []byte) {
		out.Media = append(out.Media, model.Media{MIMEType: cmp.Or(mimeType, "application/octet-stream"), Data: data})
	}
	for _, content := range in.Content {
		switch c := content.(type) {
		case *mcp.TextContent:
			texts = append(texts, c.Text)
		case *mcp.ImageContent:
			attach(c.MIMEType, c.Data)
		case *mcp.AudioContent:
			attach(c.MIMEType, c.Data)
		case *mcp.ResourceLink:
			texts = append(texts, strings.TrimSpace(fmt.Sprintf("[link to the resource %q: %s] %s", c.Name, c.URI, c.Description)))
		case *mcp.EmbeddedResource:
			if r := c.Resource; r != nil {
				texts = append(texts, strings.TrimSuffix(fmt.Sprintf("[resource %s]\n%s", r.URI, r.Text), "\n"))
				if len(r.Blob) > 0 {
					attach(r.MIMEType, r.Blob)
				}
			}
		default:
			texts = append(texts, string(encode(c)))
		}
	}
	out.Text = strings.Join(texts, "\n")
	if out.Text != "" && out.JSON != nil && len(out.Media) == 0 && !restates(out.Text, in.StructuredContent) {
		out.Text += "\n" + string(out.JSON)
	}
	if !in.IsError {
		return out, nil
	}
	text := cmp.Or(out.Text, string(out.JSON), "the tool failed and gave no reason")
	for _, media := range out.Media {
		text += fmt.Sprintf("\n[%s, %d bytes, left out]", media.MIMEType, len(media.Data))
	}
	return tool.Result{}, errors.New(text)
}

// restates reports whether text already holds the values of a structured
// result, as it should. Some servers put a mere summary there.
func restates(text string, value any) bool {
	if bytes.Equal(canonical(json.RawMessage(text)), canonical(encode(value))) {
		return true
	}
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
	return holds(value)
}
