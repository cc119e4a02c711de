package render

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Span is a stretch of a line of Markdown.
type Span struct {
	// Kind is "text" or "code", which have Text; or "bold", "italic", "struck" or "link", which have Spans.
	Kind  string
	Text  string
	Spans []Span
	// Address is where a link leads, as it was written. The link's Text is the source of its label.
	Address string
}

// longestSpan bounds the search for a closing mark, which keeps a long line with many open marks quick.
const longestSpan = 2000

// spansOf finds the emphasis, code and links of a text.
func spansOf(text string) (spans []Span) {
	plainFrom := 0
	endPlain := func(at int) {
		if at > plainFrom {
			spans = append(spans, Span{Kind: "text", Text: text[plainFrom:at]})
		}
	}
	for i := 0; i < len(text); {
		before, _ := utf8.DecodeLastRuneInString(text[:i])
		span, length := readSpan(text[i:min(len(text), i+longestSpan)], before)
		if span.Kind != "" {
			endPlain(i)
			spans = append(spans, span)
			plainFrom = i + length
		}
		i += length
	}
	endPlain(len(text))
	return spans
}

// readSpan returns the span that text begins with, and the length of its
// source. If there is none, it returns only how many bytes to pass over.
func readSpan(text string, before rune) (Span, int) {
	switch text[0] {
	case '\\':
		if len(text) > 1 && strings.Contains("*_`[]|#~", text[1:2]) {
			return Span{Kind: "text", Text: text[1:2]}, 2
		}
	case '`':
		code, length := codeSpan(text)
		if code == "" {
			return Span{}, length
		}
		return Span{Kind: "code", Text: code}, length
	case '!':
		// An image is never fetched, so it is a link like any other.
		if strings.HasPrefix(text, "![") {
			if link, length := readLink(text[1:]); link.Kind != "" {
				return link, length + 1
			}
		}
	case '[':
		return readLink(text)
	case '*', '_', '~':
		return readEmphasis(text, before)
	}
	return Span{}, 1
}

// codeSpan reads the code span that text begins with. length includes the backticks on both sides.
// If the span is not closed, code is empty and length is that of the opening backticks.
func codeSpan(text string) (code string, length int) {
	ticks := leadingRun(text)
	code, _, closed := strings.Cut(text[len(ticks):], ticks)
	if !closed {
		return "", len(ticks)
	}
	return code, len(code) + 2*len(ticks)
}

func readLink(text string) (Span, int) {
	label, rest, _ := strings.Cut(text[1:], "]")
	address, _, closed := strings.Cut(rest, ")")
	address, opened := strings.CutPrefix(address, "(")
	// Code such as handlers[name](request) is no link.
	if !opened || !closed || strings.ContainsAny(address, " \n") || !strings.ContainsAny(address, "/.#") {
		return Span{}, 1
	}
	return Span{Kind: "link", Text: label, Spans: spansOf(label), Address: address}, len("[]()") + len(label) + len(address)
}

func readEmphasis(text string, before rune) (Span, int) {
	mark := leadingRun(text)
	kind := emphasisKind(mark)
	rest := text[len(mark):]
	// snake_case and 2*3*4 are not emphasis.
	mustStandApart := mark != "**" && mark != "***"
	if kind == "" || strings.HasPrefix(rest, " ") || mustStandApart && isWordPart(before) {
		return Span{}, len(mark)
	}
	for i := 0; i < len(rest); {
		switch rest[i] {
		case '`':
			_, length := codeSpan(rest[i:])
			i += length
		case mark[0]:
			end := i + len(leadingRun(rest[i:]))
			after, _ := utf8.DecodeRuneInString(rest[end:])
			matches := end-i == len(mark) || end-i == 3 // "***" closes a bold and an italic span at once.
			if matches && rest[i-1] != ' ' && (!mustStandApart || !isWordPart(after)) {
				within := spansOf(rest[:end-len(mark)])
				if mark == "***" {
					within = []Span{{Kind: "italic", Spans: within}}
				}
				return Span{Kind: kind, Spans: within}, len(mark) + end
			}
			i = end
		default:
			i++
		}
	}
	return Span{}, len(mark)
}

// emphasisKind returns the kind of span that a mark opens, or "". Two underscores open none,
// because a model more often writes them in a name such as __init__ than for bold text.
func emphasisKind(mark string) string {
	switch mark {
	case "*", "_":
		return "italic"
	case "**", "***":
		return "bold"
	case "~~":
		return "struck"
	}
	return ""
}

func isWordPart(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) || r == '/' }
