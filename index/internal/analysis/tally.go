package analysis

import (
	"hash/crc32"
	"slices"
	"unicode"
	"unicode/utf8"
)

// Tally is all that is known of one stem in one chunk, or in a document's title and path: how
// often it occurs, in which forms, and whether it is a name. Counts stop at their largest value.
type Tally uint32

const (
	maxText    = 1<<8 - 1
	titleShift = 8
	maxTitle   = 1<<3 - 1
	formShift  = 11
	formBits   = 17

	anyForm Tally = (1<<formBits - 1) << formShift
)

// A name's first letter tells the type Router from the function router, so it is kept.
const (
	definedLower Tally = 1 << (formShift + formBits + iota)
	definedUpper
	inFileName
	inFolder
)

// Text returns the occurrences in the text.
func (t Tally) Text() int { return int(t & maxText) }

// Title returns the occurrences in the title.
func (t Tally) Title() int { return int(t >> titleShift & maxTitle) }

// Has reports whether the stem occurs in the form of w. Two rare endings of one stem may
// be taken for each other.
func (t Tally) Has(w *Word) bool { return t&w.form != 0 }

// Defined reports whether the stem is the whole of a name that is defined, or of the file's name.
func (t Tally) Defined() bool { return t&(definedLower|definedUpper) != 0 }

// DefinedAs reports whether such a name starts in the same case as w.
func (t Tally) DefinedAs(w *Word) bool { return t&w.definition != 0 }

// InFileName reports whether the stem is a word of the file's name.
func (t Tally) InFileName() bool { return t&inFileName != 0 }

// InFolder reports whether the stem is a word of the name of a folder above the file.
func (t Tally) InFolder() bool { return t&inFolder != 0 }

func definitionOf(name string) Tally {
	first, _ := utf8.DecodeRuneInString(name)
	if unicode.IsUpper(first) {
		return definedUpper
	}
	return definedLower
}

// formOf returns the bit for the ending that stemming took off a word.
func formOf(stem, folded string) Tally {
	shared := 0
	for shared < len(stem) && shared < len(folded) && stem[shared] == folded[shared] {
		shared++
	}
	common := []string{"", "s", "e", "es", "ed", "ing", "y", "ion", "ions", "ation", "er"}
	bit := slices.Index(common, folded[shared:])
	if bit < 0 {
		bit = len(common) + int(crc32.ChecksumIEEE([]byte(folded[shared:]))%uint32(formBits-len(common)))
	}
	return 1 << (formShift + bit)
}
