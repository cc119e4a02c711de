package terminal

import (
	"bytes"
	"strings"
	"unicode/utf8"
)

// markPastes asks the terminal to put pasted text between pasteStart and pasteEnd ("bracketed paste").
// unmarkPastes turns that off.
const (
	markPastes   = "\x1b[?2004h"
	unmarkPastes = "\x1b[?2004l"
	pasteStart   = "\x1b[200~"
	pasteEnd     = "\x1b[201~"
)

// key is either text to insert, or the bytes of a key that gives a command.
type key struct {
	text    string
	command string
}

// nextKey decodes the key that input begins with, and returns its length, which is 0 if the key is not all there yet.
func nextKey(input []byte) (key, int) {
	if len(input) == 0 {
		return key{}, 0
	}
	if rest, isPaste := bytes.CutPrefix(input, []byte(pasteStart)); isPaste {
		pasted, _, ended := bytes.Cut(rest, []byte(pasteEnd))
		if !ended {
			return key{}, 0
		}
		text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(pasted))
		return key{text: strings.ToValidUTF8(text, "\uFFFD")}, len(pasteStart) + len(pasted) + len(pasteEnd)
	}
	switch {
	case input[0] == '\x1b':
		length := escapeLength(input)
		return key{command: string(input[:length])}, length
	case bytes.HasPrefix(input, []byte("\r\n")):
		return key{command: "\r"}, 2
	case input[0] < ' ' || input[0] == '\x7f':
		return key{command: string(input[:1])}, 1
	case !utf8.FullRune(input):
		return key{}, 0
	}
	r, length := utf8.DecodeRune(input)
	return key{text: string(r)}, length
}

// escapeLength returns the length of the escape sequence that input begins with, or 0 if it has not ended.
func escapeLength(input []byte) int {
	switch {
	case len(input) < 2:
		return 0
	case input[1] == '\x1b' || input[1] >= utf8.RuneSelf:
		return 1
	case input[1] != '[' && input[1] != 'O':
		return 2 // Alt and a key
	}
	for i := 2; i < len(input); i++ {
		if input[i] < ' ' || input[i] >= '@' {
			return i + 1
		}
	}
	return 0
}
