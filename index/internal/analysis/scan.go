// Package analysis turns prose and code into index terms, and queries into the same terms.
//
// A token is a run of letters and digits, possibly joined by "_" or "-". Its words are
// its parts and, if it has several, the whole without separators, so that load_user_file,
// loadUserFile and "user" all find each other. Scripts written without spaces give
// every character and every pair of characters.
package analysis

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

type class uint8

const (
	other class = iota
	joiner
	dense // of a script written without spaces
	lower // or a letter without case
	upper
	digit
	mark
)

const (
	softHyphen = '\u00ad'
	escape     = '\x1b'
)

// maxToken is the longest token that is split into parts. Longer ones are encoded data.
const maxToken = 128

func classAt(s string, i int) (class, int) {
	switch c := s[i]; {
	case c-'a' < 26:
		return lower, 1
	case c-'A' < 26:
		return upper, 1
	case c-'0' < 10:
		return digit, 1
	case c == '_' || c == '-':
		return joiner, 1
	case c < utf8.RuneSelf:
		return other, 1
	}
	r, size := utf8.DecodeRuneInString(s[i:])
	return classOf(r), size
}

// isAlphanumeric tests a byte against the set of ASCII letters and digits, without a branch.
func isAlphanumeric(c byte) bool {
	const digits, letters = (1<<10 - 1) << '0', (1<<26-1)<<('A'-64) | (1<<26-1)<<('a'-64)
	return (uint64(digits)>>c|uint64(letters)>>(c-64))&1 != 0
}

func classOf(r rune) class {
	switch {
	case unicode.IsMark(r) || r == softHyphen:
		return mark
	case unicode.IsDigit(r):
		return digit
	case !unicode.IsLetter(r):
		return other
	case r == 'ー' || unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul,
		unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar):
		return dense
	case unicode.IsUpper(r):
		return upper
	}
	return lower
}

// nextToken finds the first token at or after from. At the end of s, start == end.
func nextToken(s string, from int) (start, end int, isDense bool) {
	for start = from; start < len(s); {
		// Most text is ASCII, which needs no more than this.
		switch c := s[start]; {
		case isAlphanumeric(c):
			return start, tokenEnd(s, start), false
		case c < utf8.RuneSelf && c != escape:
			start++
			continue
		}
		switch c, size := classAt(s, start); c {
		case dense:
			return start, denseEnd(s, start), true
		case lower, upper, digit:
			return start, tokenEnd(s, start), false
		default:
			start += max(size, colourCodeLength(s[start:]))
		}
	}
	return start, start, false
}

// colourCodeLength returns the length of the terminal colour code that s starts with, or 0.
// In a saved log, its last letter would otherwise stick to the next word.
func colourCodeLength(s string) int {
	if !strings.HasPrefix(s, "\x1b[") {
		return 0
	}
	return min(len(s), len(s)-len(strings.TrimLeft(s[2:], "0123456789;"))+1)
}

func tokenEnd(s string, i int) int {
	end := i
	for i < len(s) {
		if isAlphanumeric(s[i]) {
			i++
			end = i
			continue
		}
		if s[i] < utf8.RuneSelf && s[i] != '_' && s[i] != '-' {
			break
		}
		c, size := classAt(s, i)
		if c == other || c == dense || (s[i] == '-' && i > end) {
			break
		}
		if i += size; c != joiner {
			end = i
		}
	}
	return end
}

func denseEnd(s string, i int) int {
	for i < len(s) {
		c, size := classAt(s, i)
		if c != dense && c != mark {
			break
		}
		i += size
	}
	return i
}

// charEnd returns the end of the character at i, with its combining marks.
func charEnd(s string, i int) int {
	_, size := utf8.DecodeRuneInString(s[i:])
	for i += size; i < len(s); i += size {
		var c class
		if c, size = classAt(s, i); c != mark {
			break
		}
	}
	return i
}

// word is a range of a token. A compound spans several of the token's other words.
type word struct {
	start, end int
	compound   bool
}

// appendWords appends the words of a token.
func appendWords(words []word, token string, isDense bool) []word {
	if isDense {
		return appendGrams(words, token)
	}
	if len(token) > maxToken {
		return append(words, word{end: len(token)})
	}
	first, start, prev := len(words), 0, joiner
	for i := 0; i < len(token); {
		c, size := classAt(token, i)
		switch {
		case c == mark:
			c = prev
		case prev == joiner:
			start = i
		case c == joiner || c == upper && (prev != upper || endsAcronym(token[i+size:])):
			words = append(words, word{start: start, end: i})
			start = i
		}
		prev = c
		i += size
	}
	words = append(words, word{start: start, end: len(token)})
	if len(words) > first+1 {
		words = append(words, word{end: len(token), compound: true})
	}
	return words
}

// endsAcronym reports whether a capital followed by rest starts a word, as the S of
// HTTPServer does and the L of URLs does not.
func endsAcronym(rest string) bool {
	if rest == "" || rest == "s" {
		return false
	}
	c, _ := classAt(rest, 0)
	return c == lower
}

func appendGrams(words []word, run string) []word {
	for prev, i := -1, 0; i < len(run); {
		end := charEnd(run, i)
		words = append(words, word{start: i, end: end})
		if prev >= 0 {
			words = append(words, word{start: prev, end: end, compound: true})
		}
		prev, i = i, end
	}
	return words
}
