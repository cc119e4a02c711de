package documents

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// This file has the notation in which formulas are written on one line. The readers of Office Math and MathML share it.

// apart adds text that must not run into its neighbours, so that 2 and a half is "2 1/2".
func (t *inline) apart(text string) {
	t.gap()
	t.add(text)
	t.gap()
}

func (t *inline) fraction(numerator, denominator string) {
	t.apart(grouped(numerator) + "/" + grouped(denominator))
}

// root adds a square root if degree is empty.
func (t *inline) root(degree, radicand string) {
	if degree == "" {
		t.apart("sqrt(" + radicand + ")")
		return
	}
	t.apart(grouped(radicand) + "^(1/" + grouped(degree) + ")")
}

// scripts adds a term with what stands below and above it: an index and a power, the limits of a sum, or an accent.
func (t *inline) scripts(base, below, above string) {
	first, _ := utf8.DecodeRuneInString(base)
	isOperator := isName(base) || unicode.Is(unicode.Sm, first)
	if isOperator {
		t.gap()
	}
	t.add(grouped(base))
	t.addAt(lowered, below)
	t.addAt(raised, above)
	if isOperator {
		t.gap()
	}
}

// matrix adds rows as in "1, 2; 3, 4". The brackets around a matrix are a construct of their own.
func (t *inline) matrix(rows [][]string) {
	var lines []string
	for _, row := range rows {
		lines = append(lines, strings.Join(row, ", "))
	}
	t.apart(strings.Join(lines, "; "))
}

// grouped puts text in brackets, unless it already reads as one term.
func grouped(text string) string {
	isWord := consistsOf(text, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsMark(r) })
	if isWord || isNumber(text) || isBracketed(text) || utf8.RuneCountInString(text) == 1 {
		return text
	}
	return "(" + text + ")"
}

func isNumber(text string) bool {
	return text != "" && consistsOf(strings.Replace(text, ".", "", 1), unicode.IsDigit)
}

// isName reports whether text is a word such as "sin", and not a variable.
func isName(text string) bool {
	return utf8.RuneCountInString(text) > 1 && consistsOf(text, unicode.IsLetter)
}

// isBracketed is true of "(a+b)", but not of "(a)+(b)".
func isBracketed(text string) bool {
	depth := 0
	for i, r := range text {
		switch {
		case unicode.Is(unicode.Ps, r):
			depth++
		case unicode.Is(unicode.Pe, r):
			depth--
		}
		if depth <= 0 {
			return i > 0 && i+utf8.RuneLen(r) == len(text)
		}
	}
	return false
}

// firstCharacter cuts a separator short. A file states it once for any
// number of terms, so a long one could make the formula far larger than the file.
func firstCharacter(text string) string {
	_, size := utf8.DecodeRuneInString(text)
	return text[:size]
}
