package analysis

import (
	"hash/crc32"
	"slices"
)

// Tally is all that is known of one stem in one chunk: how often it occurs in the text and
// in the title, and in which forms. It is stored as the frequency of a posting, so that one
// look-up gives everything that ranking needs. Counts stop at their largest value.
type Tally uint32

const (
	maxText    = 1<<8 - 1
	titleShift = 8
	maxTitle   = 1<<3 - 1
	formShift  = 11
	formBits   = 18
)

// Text returns the occurrences in the text.
func (t Tally) Text() int { return int(t & maxText) }

// Title returns the occurrences in the title.
func (t Tally) Title() int { return int(t >> titleShift & maxTitle) }

// Has reports whether the stem occurs in the form of w. Two rare endings of one stem may
// be taken for each other.
func (t Tally) Has(w Word) bool { return t&w.form != 0 }

func (t Tally) add(form Tally, inTitle bool) Tally {
	switch {
	case inTitle && t.Title() < maxTitle:
		t += 1 << titleShift
	case !inTitle && t.Text() < maxText:
		t++
	}
	return t | form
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
