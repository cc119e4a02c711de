package extractive

import (
	"fmt"
	"slices"
	"strings"
)

const (
	preface      = "I am not a language model: I search, and quote the passages that match best."
	maxLineRunes = 800
)

func (c conversation) answer() string {
	return preface + "\n\n" + strings.Join(c.findings(), "\n\n")
}

func (c conversation) findings() []string {
	switch {
	case len(c.searches) == 0:
		return []string{"This agent has no search tool. Choose a language model with `agt model use MODEL --provider NAME`, " +
			`or add "search" and "get" to its tools.`}
	case c.question == "":
		return []string{"There is no question to search for."}
	case len(c.hits) == 0 && len(c.failures) == 0:
		return []string{"Nothing matched. Try other words, or run `agt sources` to see what is indexed."}
	}
	var findings []string
	// A best hit that could not be read still comes first, by its snippet.
	for _, h := range c.hits[:min(len(c.hits), maxPassages)] {
		if len(split(&h)) > 0 {
			break
		}
		findings = append(findings, h.quote())
	}
	for _, p := range bestPassages(c.question, c.hits) {
		findings = append(findings, p.quote())
	}
	findings = findings[:min(len(findings), maxPassages)]
	for _, failure := range c.failures {
		findings = append(findings, "The search failed: "+shorten(failure, maxLineRunes))
	}
	return findings
}

func (p passage) quote() string {
	citation := fmt.Sprintf("%s:%d", p.hit.Path, p.lines[0].number)
	return quote(citation+inBrackets(p.hit.Location, p.heading), join(p.lines))
}

// inBrackets says where in a document a passage is, such as " (slide 2, Costs)".
func inBrackets(places ...string) string {
	places = slices.DeleteFunc(places, func(place string) bool { return place == "" })
	if len(places) == 0 {
		return ""
	}
	return " (" + strings.Join(places, ", ") + ")"
}

// quote cites a range, since a snippet does not say which lines it shows.
func (h hit) quote() string {
	citation := fmt.Sprintf("%s:%d", h.Path, max(h.StartLine, 1))
	if h.EndLine > h.StartLine {
		citation += fmt.Sprintf("-%d", h.EndLine)
	}
	return quote(citation+inBrackets(h.Location), strings.TrimSpace(h.Snippet))
}

func quote(citation, text string) string {
	quoted := []string{citation}
	for l := range strings.Lines(text) {
		quoted = append(quoted, strings.TrimSpace("> "+shorten(l, maxLineRunes)))
	}
	return strings.Join(quoted, "\n")
}

// shorten cuts a text to at most limit characters, and marks the cut.
func shorten(text string, limit int) string {
	for offset := range text {
		if limit == 0 {
			return text[:offset] + "…"
		}
		limit--
	}
	return text
}
