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

// functions are for templates. None returns HTML, so all text stays text.
func functions() template.FuncMap {
	return template.FuncMap{
		"ago":       render.Ago,
		"brief":     render.Brief,
		"count":     render.Count,
		"diffLines": diffLines,
		"duration":  render.Duration,
		"has":       slices.Contains[[]string],
		"json":      indentJSON,
		"link":      resourceLink,
		"plain":     render.Escape,
		"short":     render.Short,
	}
}

func resourceLink(id resources.ID) string {
	return (&url.URL{Path: "/resources/" + id.String()}).EscapedPath()
}

// indentJSON takes a string or raw JSON, and leaves as it is what does not parse.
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

type diffLine struct{ Kind, Text string }

func diffLines(diff string) (lines []diffLine) {
	for line := range strings.Lines(render.Escape(diff)) {
		lines = append(lines, diffLine{Kind: render.DiffKind(line), Text: strings.TrimSuffix(line, "\n")})
	}
	return lines
}
