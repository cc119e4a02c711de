package model2vec

import (
	"iter"
	"maps"
	"slices"
	"sort"
	"strings"
)

// vocabulary is a sorted list of tokens. It is searched like a trie, and unlike a trie or
// a map it need not be built again each time it is loaded.
type vocabulary struct {
	// Text holds all the tokens. Token i is Text[Starts[i]:Starts[i+1]], and has the id IDs[i].
	Text   string
	Starts []int32
	IDs    []int32
}

func newVocabulary(ids map[string]int32) vocabulary {
	v := vocabulary{Starts: []int32{0}}
	var text strings.Builder
	for _, token := range slices.Sorted(maps.Keys(ids)) {
		text.WriteString(token)
		v.Starts = append(v.Starts, int32(text.Len()))
		v.IDs = append(v.IDs, ids[token])
	}
	v.Text = text.String()
	return v
}

// branch is the tokens from low up to high, whose first depth bytes are the same.
type branch struct {
	*vocabulary
	low, high int
	depth     int32
}

// beginningWith returns the branch of the tokens with this prefix.
func (v *vocabulary) beginningWith(prefix string) branch {
	b := branch{vocabulary: v, high: len(v.IDs)}
	for i := range len(prefix) {
		b = b.follow(prefix[i])
	}
	return b
}

// next returns the byte of token i that follows the shared ones, or -1 if there is none.
func (b *branch) next(i int) int {
	if at := b.Starts[i] + b.depth; at < b.Starts[i+1] {
		return int(b.Text[at])
	}
	return -1
}

// follow narrows the branch to the tokens whose next byte is c.
func (b branch) follow(c byte) branch {
	low := b.low + sort.Search(b.high-b.low, func(i int) bool { return b.next(b.low+i) >= int(c) })
	high := low + sort.Search(b.high-low, func(i int) bool { return b.next(low+i) > int(c) })
	return branch{b.vocabulary, low, high, b.depth + 1}
}

// matches yields each token that is the branch's prefix followed by a prefix of text,
// shortest first. It gives the number of bytes of text that the token covers, and its id.
func (b branch) matches(text string) iter.Seq2[int, int32] {
	return func(yield func(int, int32) bool) {
		for i := range len(text) {
			b = b.follow(text[i])
			if b.low == b.high {
				return
			}
			endsHere := b.next(b.low) < 0 // such a token sorts first in its branch
			if endsHere && !yield(i+1, b.IDs[b.low]) {
				return
			}
		}
	}
}

// longest returns the last of matches, or a length of 0.
func (b branch) longest(text string) (length int, id int32) {
	for n, match := range b.matches(text) {
		length, id = n, match
	}
	return length, id
}
