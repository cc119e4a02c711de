package render

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"unicode"
)

// unsafe reports whether r is a character that a terminal would act on, or one that changes the direction of text.
func unsafe(r rune) bool {
	return r != '\n' && r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r))
}

// Escape replaces control characters, except newlines and tabs, with visible escapes such as \x1b.
func Escape(text string) string {
	text = strings.ToValidUTF8(strings.ReplaceAll(text, "\r\n", "\n"), "\uFFFD")
	return spell(text, func(r rune) string {
		if r < 0x80 {
			return fmt.Sprintf(`\x%02x`, r)
		}
		return fmt.Sprintf(`\u%04x`, r)
	})
}

// spell replaces each unsafe character of text with its spelling.
func spell(text string, spelling func(rune) string) string {
	if !strings.ContainsFunc(text, unsafe) {
		return text
	}
	var out strings.Builder
	for _, r := range text {
		if unsafe(r) {
			out.WriteString(spelling(r))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// Brief returns text on one line, cut to at most width characters.
func Brief(text string, width int) string {
	// Look only at the start of a huge text. This leaves ample room for white space and wide characters.
	start := text[:min(len(text), 64*width)]
	runes := []rune(strings.Join(strings.Fields(start), " "))
	if len(runes) <= width {
		return string(runes)
	}
	return string(runes[:width-1]) + "…"
}

// JSON encodes v with a final newline and no character that a terminal acts
// on. With an empty indent it is one line.
func JSON(v any, indent string) (string, error) {
	var data bytes.Buffer
	encoder := json.NewEncoder(&data)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	err := encoder.Encode(v)
	return spell(data.String(), func(r rune) string { return fmt.Sprintf(`\u%04x`, r) }), err
}
