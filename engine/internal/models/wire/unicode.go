package wire

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
)

const escapeLength = len(`\u0000`)

// validJSONText replaces, in JSON, the bytes that are not UTF-8 and the escapes
// of half a surrogate pair. Once a conversation holds either, Anthropic refuses
// every request.
func validJSONText(text string) string {
	text = strings.ToValidUTF8(text, "\ufffd")
	var mended []byte
	for i := 0; i < len(text); {
		next := strings.IndexByte(text[i:], '\\')
		if next < 0 {
			break
		}
		i += next
		first := escapedRune(text[i:])
		switch {
		case !utf16.IsSurrogate(first):
			i += 2 // the escaped character may be a backslash
		case utf16.DecodeRune(first, escapedRune(text[i+escapeLength:])) != unicode.ReplacementChar:
			i += 2 * escapeLength
		default:
			if mended == nil {
				mended = []byte(text)
			}
			i += copy(mended[i:], `\ufffd`)
		}
	}
	if mended == nil {
		return text
	}
	return string(mended)
}

// escapedRune reads the \uXXXX that text starts with, or returns zero.
func escapedRune(text string) rune {
	if len(text) < escapeLength || !strings.HasPrefix(text, `\u`) {
		return 0
	}
	code, _ := strconv.ParseUint(text[2:escapeLength], 16, 16)
	return rune(code)
}
