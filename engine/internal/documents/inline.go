package documents

import (
	"bytes"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// inline collects running text, and writes out the formatting that changes what it means.
// Without that, 10 with a raised 6 would read "106", and a struck-out 100 before 80 would read "10080".
type inline struct {
	spans []span
	// struck says that the text being added is struck out.
	struck bool
}

// span is text that has one look throughout, however many runs the file divides it into.
type span struct {
	look
	text []byte
	// isGap marks a span without text, which becomes a space if its neighbours would run together.
	isGap bool
}

type look struct {
	position position
	struck   bool
}

type position int

const (
	baseline position = iota
	raised
	lowered
)

func (t *inline) add(text string) { t.addAt(baseline, text) }

func (t *inline) addAt(p position, text string) { t.addAs(look{position: p}, text) }

func (t *inline) addAs(l look, text string) {
	if text == "" {
		return
	}
	l.struck = l.struck || t.struck
	last := len(t.spans) - 1
	if last >= 0 && t.spans[last].look == l && !t.spans[last].isGap {
		t.spans[last].text = append(t.spans[last].text, text...)
		return
	}
	t.spans = append(t.spans, span{look: l, text: []byte(text)})
}

// gap keeps the text before it from running into the text after it.
func (t *inline) gap() {
	last := len(t.spans) - 1
	if last >= 0 && !t.spans[last].isGap {
		t.spans = append(t.spans, span{look: t.spans[last].look, isGap: true})
	}
}

// endLine begins a new line, unless one has just begun.
func (t *inline) endLine() {
	last := len(t.spans) - 1
	if last < 0 || !bytes.HasSuffix(t.spans[last].text, []byte("\n")) {
		t.add("\n")
	}
}

func (t *inline) String() string {
	var out, struck strings.Builder
	var before string
	for i, s := range t.spans {
		text := s.written(before, t.firstAfter(i))
		before = text
		if s.struck {
			struck.WriteString(text)
			continue
		}
		out.WriteString(strikeOut(struck.String()))
		struck.Reset()
		out.WriteString(text)
	}
	out.WriteString(strikeOut(struck.String()))
	return out.String()
}

// firstAfter returns the character that follows a span on the baseline, or 0 if none does.
func (t *inline) firstAfter(i int) rune {
	if i+1 == len(t.spans) {
		return 0
	}
	next := t.spans[i+1]
	if next.isGap || next.position != baseline {
		return 0
	}
	first, _ := utf8.DecodeRune(next.text)
	return first
}

// written returns a span as plain text. How to write it depends on what stands before and after it.
func (s span) written(before string, after rune) string {
	if s.isGap && needsSpace(before, after) {
		return " "
	}
	if s.isGap || s.position == baseline {
		return string(s.text)
	}
	left, text, right := cutSpace(clean(string(s.text)))
	if left != "" {
		before = left
	}
	if right != "" {
		after = ' '
	}
	return left + script(s.position, before, text, after) + right
}

// script writes raised text as in "10^6", and lowered text as in "101_2". It leaves
// out the sign where people type none, so that a search for "1st" or "H2O" finds them.
func script(p position, before, text string, after rune) string {
	sign := "^"
	if p == lowered {
		sign = "_"
	}
	switch {
	case consistsOf(text, isOrnament):
		return text
	case p == raised && isOrdinal(before, text):
		return text
	case p == lowered && countsAtoms(before, text) && !unicode.IsDigit(after):
		return text
	case isAlphanumeric(after) && !isBracketed(text):
		return sign + "(" + text + ")"
	case isNumber(strings.TrimLeft(text, "+-−")):
		return sign + text
	}
	return sign + grouped(text)
}

// isOrnament reports whether a character, such as "®" or an accent, means the same at any height.
func isOrnament(r rune) bool {
	return unicode.In(r, unicode.So, unicode.Sk, unicode.Mn) || strings.ContainsRune("′″‴‾†‡ºª'.,", r)
}

// isOrdinal leaves out endings of one letter, such as the French "e", because they may be powers.
func isOrdinal(before, ending string) bool {
	last, _ := lastTwo(before)
	endings := []string{"st", "nd", "rd", "th", "er", "re", "ère", "ème"}
	return unicode.IsDigit(last) && slices.Contains(endings, strings.ToLower(ending))
}

// countsAtoms reports whether text is digits, after what looks like a chemical symbol such as "H" or "Cl".
func countsAtoms(before, text string) bool {
	last, previous := lastTwo(before)
	isSymbol := unicode.IsUpper(last) || unicode.IsLower(last) && unicode.IsUpper(previous)
	return isSymbol && consistsOf(text, unicode.IsDigit)
}

// needsSpace reports whether two parts of a formula would read as one.
func needsSpace(before string, after rune) bool {
	last, previous := lastTwo(before)
	if unicode.Is(unicode.Ps, after) && unicode.IsLetter(last) && unicode.IsLetter(previous) {
		// A function and its argument, as in "sin(x)".
		return false
	}
	endsTerm := isAlphanumeric(last) || unicode.In(last, unicode.Pe, unicode.Mn) || last == '∞'
	beginsTerm := isAlphanumeric(after) || unicode.Is(unicode.Ps, after)
	return endsTerm && beginsTerm
}

// strikeOut marks text as Markdown does, which allows no space just inside the marks.
func strikeOut(text string) string {
	left, middle, right := cutSpace(text)
	if middle == "" {
		return text
	}
	return left + "~~" + middle + "~~" + right
}

// cutSpace separates text from the white space around it.
func cutSpace(text string) (left, middle, right string) {
	rest := strings.TrimLeftFunc(text, unicode.IsSpace)
	middle = strings.TrimRightFunc(rest, unicode.IsSpace)
	return text[:len(text)-len(rest)], middle, rest[len(middle):]
}

func lastTwo(text string) (last, previous rune) {
	last, size := utf8.DecodeLastRuneInString(text)
	previous, _ = utf8.DecodeLastRuneInString(text[:len(text)-size])
	return last, previous
}

// consistsOf reports whether every character passes a test. It is true of "".
func consistsOf(text string, test func(rune) bool) bool {
	return strings.TrimLeftFunc(text, test) == ""
}

func isAlphanumeric(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) }
