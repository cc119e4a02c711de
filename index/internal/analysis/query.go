package analysis

import (
	"slices"
	"strings"
)

// Weights of query words, relative to a plain word.
const (
	hyphenatedWeight = 0.3 // "high-speed" as a whole: prose hyphenates at will
	characterWeight  = 0.2 // one character of a longer run without spaces
)

// Word is one word of a query.
type Word struct {
	Text   string // without case or accents
	Stem   string
	Weight float64
	form   Tally
}

// Query returns the words of a query, one for each stem. Any text is a valid query.
func Query(text string) []Word {
	var words, stops []Word
	for start, end, isDense := nextToken(text, 0); start < end; start, end, isDense = nextToken(text, end) {
		token := text[start:end]
		parts := appendWords(nil, token, isDense)
		for _, part := range parts {
			folded := string(appendFolded(nil, token[part.start:part.end]))
			w := Word{Text: folded, Stem: stem(folded), Weight: 1}
			w.form = formOf(w.Stem, folded)
			switch {
			case isDense && !part.compound && len(parts) > 1:
				w.Weight = characterWeight
			case part.compound && strings.Contains(token, "-"):
				w.Weight = hyphenatedWeight
			}
			if stopWords()[folded] {
				stops = addWord(stops, w)
			} else {
				words = addWord(words, w)
			}
		}
	}
	if len(words) == 0 {
		return stops
	}
	return words
}

// addWord adds w, or raises the weight of the word that has its stem.
func addWord(words []Word, w Word) []Word {
	i := slices.IndexFunc(words, func(o Word) bool { return o.Stem == w.Stem })
	if i < 0 {
		return append(words, w)
	}
	words[i].form |= w.form
	words[i].Weight = min(words[i].Weight+w.Weight, 2)
	return words
}
