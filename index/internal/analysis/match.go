package analysis

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"
)

// Match is a range of bytes that holds the query word with index Word.
type Match struct{ Start, End, Word int }

// Matcher finds a query's words in texts. It is not safe for concurrent use.
type Matcher struct {
	query    []Word
	roots    [][]byte       // every form of a query word begins with one
	known    map[string]int // the query word that a folded word is a form of, or -1
	squeezed []byte
	folded   []byte
	parts    []word
}

// NewMatcher returns a Matcher for a query.
func NewMatcher(query []Word) *Matcher {
	m := &Matcher{query: query, known: map[string]int{}}
	for _, w := range query {
		m.roots = append(m.roots, []byte(root(w.Stem)))
	}
	// A root that begins with another adds nothing.
	slices.SortFunc(m.roots, bytes.Compare)
	needed := m.roots[:0]
	for _, r := range m.roots {
		if len(needed) == 0 || !bytes.HasPrefix(r, needed[len(needed)-1]) {
			needed = append(needed, r)
		}
	}
	m.roots = needed
	return m
}

// root returns a stem without the letters that stemming may have put there.
func root(stem string) string {
	for _, written := range []string{"ie", "le", "e", "i", "l", "y"} {
		if rest, ok := strings.CutSuffix(stem, written); ok && rest != "" {
			return rest
		}
	}
	return stem
}

// Find returns the matches in text, ordered by start. They may overlap.
func (m *Matcher) Find(text string) []Match {
	var matches []Match
	offset := 0
	for line := range strings.Lines(text) {
		if m.worthAnalysing(line) {
			matches = m.appendMatches(matches, text[:offset+len(line)], offset)
		}
		offset += len(line)
	}
	slices.SortStableFunc(matches, func(a, b Match) int { return a.Start - b.Start })
	return matches
}

// worthAnalysing rules out, cheaply, ASCII text that lacks every root.
func (m *Matcher) worthAnalysing(text string) bool {
	m.squeezed = slices.Grow(m.squeezed[:0], len(text))
	squeezed, n, all := m.squeezed[:len(text)], 0, byte(0)
	for i := range len(text) {
		c := text[i]
		all |= c
		squeezed[n] = c | 0x20 // lower case; digits have the bit already
		if c != '_' && c != '-' {
			n++
		}
	}
	return all >= utf8.RuneSelf || slices.ContainsFunc(m.roots, func(r []byte) bool { return bytes.Contains(squeezed[:n], r) })
}

func (m *Matcher) appendMatches(matches []Match, text string, from int) []Match {
	for start, end, isDense := nextToken(text, from); start < end; start, end, isDense = nextToken(text, end) {
		m.parts = appendWords(m.parts[:0], text[start:end], isDense)
		for _, part := range m.parts {
			if i := m.queryWord(text[start+part.start : start+part.end]); i >= 0 {
				matches = append(matches, Match{start + part.start, start + part.end, i})
			}
		}
	}
	return matches
}

func (m *Matcher) queryWord(text string) int {
	m.folded = appendFolded(m.folded[:0], text)
	if !slices.ContainsFunc(m.roots, func(r []byte) bool { return bytes.HasPrefix(m.folded, r) }) {
		return -1
	}
	i, ok := m.known[string(m.folded)]
	if !ok {
		stemmed := stem(string(m.folded))
		i = slices.IndexFunc(m.query, func(w Word) bool { return w.Stem == stemmed })
		m.known[string(m.folded)] = i
	}
	return i
}
