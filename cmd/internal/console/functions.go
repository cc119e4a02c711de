package console

import (
	"encoding/json"
	"html/template"
	"net/url"
	"slices"
	"strings"

	"github.com/agt/agt/cmd/internal/render"
	"github.com/agt/agt/resources"
)

// functions returns the functions that templates can call. None returns template.HTML, so every result is escaped.
func functions() template.FuncMap {
	return template.FuncMap{
		"address":   addressOf,
		"ago":       render.Ago,
		"brief":     render.Brief,
		"codeSpans": codeSpans,
		"cost":      render.Cost,
		"count":     render.Count,
		"diffLines": diffLines,
		"dollars":   render.Dollars,
		"duration":  render.Duration,
		"gist":      render.Gist,
		"has":       slices.Contains[[]string],
		"isWeb":     isWebAddress,
		"json":      indentJSON,
		"link":      resourceLink,
		"markdown":  render.Blocks,
		"plain":     render.Escape,
		"server":    serverLink,
		"short":     render.Short,
		"usage":     render.Usage,
		"withLinks": withLinks,
	}
}

func resourceLink(id resources.ID) string {
	return (&url.URL{Path: "/resources/" + id.String()}).EscapedPath()
}

// indentJSON indents a string of JSON, or raw JSON. A string that is not valid JSON is shown as text.
func indentJSON(v any) string {
	if text, ok := v.(string); ok {
		if !json.Valid([]byte(text)) {
			return render.Escape(text)
		}
		v = json.RawMessage(text)
	}
	indented, _ := render.JSON(v, "  ")
	return strings.TrimSpace(indented)
}

func diffLines(diff string) []render.DiffLine {
	return slices.Collect(render.DiffLines(render.Escape(diff)))
}

type span struct {
	Text string
	Code bool
}

// codeSpans divides one of agt's own messages at its backticks.
func codeSpans(message string) (spans []span) {
	for i, text := range strings.Split(message, "`") {
		spans = append(spans, span{text, i%2 == 1})
	}
	return spans
}
