package documents

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// lineEndHyphen is what PDFium gives for a hyphen at the end of a line, in place of both the hyphen and the line break.
const lineEndHyphen = "\ufffe"

// spellings holds a document's words in lower case, and each pair of words that it joins with a hyphen.
type spellings map[string]bool

// mendWords joins the words that are broken at the end of a line. It keeps the hyphens that seem to belong to the word.
func mendWords(pages []string) []string {
	isBroken := func(page string) bool { return strings.Contains(page, lineEndHyphen) }
	if !slices.ContainsFunc(pages, isBroken) {
		return pages
	}
	known := spellings{}
	for _, page := range pages {
		known.learn(page)
	}
	var mended []string
	for _, page := range pages {
		mended = append(mended, known.mend(page))
	}
	return mended
}

func (s spellings) learn(page string) {
	for compound := range strings.FieldsFuncSeq(page, func(r rune) bool { return !isInCompound(r) }) {
		var previous string
		for word := range strings.SplitSeq(spelling(compound), "-") {
			s[word] = true
			if previous != "" {
				s[previous+"-"+word] = true
			}
			previous = word
		}
	}
}

func (s spellings) mend(page string) string {
	var out strings.Builder
	pieces := strings.Split(page, lineEndHyphen)
	for i, piece := range pieces {
		if i > 0 && s.keepsHyphen(pieces[i-1], piece) {
			out.WriteByte('-')
		}
		out.WriteString(piece)
	}
	return out.String()
}

// keepsHyphen reports whether the hyphen between two lines would be there without the line break too.
func (s spellings) keepsHyphen(before, after string) bool {
	head := strings.TrimRightFunc(before, isInWord)
	tail := strings.TrimLeftFunc(after, isInWord)
	left := before[len(head):]
	right := after[:len(after)-len(tail)]
	last, _ := utf8.DecodeLastRuneInString(left)
	first, _ := utf8.DecodeRuneInString(right)
	switch {
	case s[spelling(left+"-"+right)]:
		return true
	case strings.ContainsFunc(left+right, unicode.IsDigit):
		return true
	case s[spelling(left+right)]:
		return false
	}
	// A compound such as "state-of-the-art" is most often broken at one of its own hyphens.
	isCompound := strings.HasSuffix(head, "-") || strings.HasPrefix(tail, "-")
	return isCompound || unicode.IsUpper(last) || unicode.IsUpper(first)
}

func spelling(word string) string { return strings.ToLower(clean(word)) }

func isInWord(r rune) bool { return isAlphanumeric(r) || unicode.IsMark(r) }

func isInCompound(r rune) bool { return isInWord(r) || r == '-' }
