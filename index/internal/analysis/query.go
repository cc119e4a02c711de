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
}

// Prefix starts every index term that has the word's stem.
func (w Word) Prefix() string { return w.Stem + separator }

// Term is the index term of exactly this word.
func (w Word) Term() string { return termOf(w.Stem, w.Text) }

// Query returns the words of a query, one for each stem. Any text is a valid query.
func Query(text string) []Word {
	var words, stops []Word
	for start, end, isDense := nextToken(text, 0); start < end; start, end, isDense = nextToken(text, end) {
		token := text[start:end]
		parts := appendWords(nil, token, isDense)
		for _, part := range parts {
			folded := string(appendFolded(nil, token[part.start:part.end]))
			w := Word{Text: folded, Stem: stem(folded), Weight: 1}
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
	words[i].Weight = min(words[i].Weight+w.Weight, 2)
	return words
}

// Match is a range of bytes that holds the query word with index Word.
type Match struct{ Start, End, Word int }

// Matches finds a query's words in text, ordered by start. They may overlap.
func Matches(text string, query []Word) []Match {
	var (
		matches []Match
		parts   []word
		folded  []byte
	)
	for start, end, isDense := nextToken(text, 0); start < end; start, end, isDense = nextToken(text, end) {
		parts = appendWords(parts[:0], text[start:end], isDense)
		for _, part := range parts {
			folded = appendFolded(folded[:0], text[start+part.start:start+part.end])
			for i := range query {
				if query[i].matches(folded) {
					matches = append(matches, Match{start + part.start, start + part.end, i})
				}
			}
		}
	}
	slices.SortStableFunc(matches, func(a, b Match) int { return a.Start - b.Start })
	return matches
}

func (w *Word) matches(folded []byte) bool {
	// Stemming is slow, and rewrites at most the last two letters that it keeps.
	kept := w.Stem[:min(len(w.Stem), max(1, len(w.Stem)-2))]
	if len(folded) < len(kept) || string(folded[:len(kept)]) != kept {
		return false
	}
	return string(folded) == w.Text || stem(string(folded)) == w.Stem
}
