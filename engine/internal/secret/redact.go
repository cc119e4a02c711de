package secret

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/agt/agt/engine/internal/plainjson"
)

// span is the bytes of a text from start up to end.
type span struct{ start, end int }

// Redact masks every credential in text. The text keeps its number of lines.
func (s *Set) Redact(text string) string {
	s.mu.RLock()
	defer s.mu.RUnlock()
	hidden, _ := s.find(text)
	return masked(text, hidden)
}

// find returns the spans to mask, and the spans that link two lines of one credential.
func (s *Set) find(text string) (hidden, links []span) {
	for _, value := range s.values {
		hidden = append(hidden, occurrences(text, value, span{0, len(text)})...)
	}
	for _, pair := range s.pairs {
		moreHidden, moreLinks := pair.find(text)
		hidden = append(hidden, moreHidden...)
		links = append(links, moreLinks...)
	}
	return joined(hidden), links
}

// occurrences returns where value is in a part of text. Those that overlap are joined.
func occurrences(text, value string, within span) []span {
	var found []span
	for from := within.start; ; {
		i := strings.Index(text[from:within.end], value)
		if i < 0 {
			return found
		}
		found = extend(found, span{from + i, from + i + len(value)})
		from += i + 1
	}
}

// joined sorts spans, and makes one of those that overlap.
func joined(spans []span) []span {
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	var result []span
	for _, next := range spans {
		result = extend(result, next)
	}
	return result
}

func extend(sorted []span, next span) []span {
	last := len(sorted) - 1
	if last < 0 || next.start >= sorted[last].end {
		return append(sorted, next)
	}
	sorted[last].end = max(sorted[last].end, next.end)
	return sorted
}

// masked puts one mask in place of each line of each span.
func masked(text string, hidden []span) string {
	if len(hidden) == 0 {
		return text
	}
	var out strings.Builder
	done := 0
	for _, h := range hidden {
		out.WriteString(text[done:h.start])
		out.WriteString(strings.Repeat(Mask+"\n", strings.Count(text[h.start:h.end], "\n")))
		out.WriteString(Mask)
		done = h.end
	}
	out.WriteString(text[done:])
	return out.String()
}

// RedactJSON masks every credential in data, however its strings are escaped.
// Where that breaks the syntax, the result is the masked text as a JSON string.
func (s *Set) RedactJSON(data json.RawMessage) json.RawMessage {
	text := s.Redact(s.redactEscaped(string(data)))
	switch {
	case text == string(data):
		return data
	case json.Valid([]byte(text)):
		return json.RawMessage(text)
	}
	quoted, _ := json.Marshal(text)
	return quoted
}

// redactEscaped masks, in their decoded form, the strings of a JSON text that have escapes.
func (s *Set) redactEscaped(text string) string {
	if !strings.Contains(text, `\`) {
		return text
	}
	var out strings.Builder
	for {
		start := strings.IndexByte(text, '"')
		if start < 0 {
			return out.String() + text
		}
		end := start + stringLength(text[start:])
		out.WriteString(text[:start])
		out.WriteString(s.redactLiteral(text[start:end]))
		text = text[end:]
	}
}

// stringLength measures the JSON string that text starts with, quotes included.
func stringLength(text string) int {
	for i := 1; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case '"':
			return i + 1
		}
	}
	return len(text)
}

func (s *Set) redactLiteral(literal string) string {
	var value string
	if !strings.Contains(literal, `\`) || json.Unmarshal([]byte(literal), &value) != nil {
		return literal
	}
	redacted := s.Redact(value)
	if redacted == value {
		return literal
	}
	encoded, _ := plainjson.Marshal(redacted)
	return string(encoded)
}
