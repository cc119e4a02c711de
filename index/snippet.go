package index

import (
	"strings"
	"unicode/utf8"

	"github.com/agt/agt/index/internal/analysis"
)

const (
	snippetLines = 6
	snippetBytes = 480
)

// marker finds the words of a query that a snippet should show.
type marker struct {
	*analysis.Matcher
	weights []float64 // by the word of a match
}

// newMarker returns the marker for prose or for code. Rare words count for more, if idf is known.
func newMarker(query []analysis.Word, idf []float64, forCode bool) marker {
	var words []analysis.Word
	var weights []float64
	for i, w := range query {
		weight := w.Weight
		if idf != nil {
			weight *= idf[i]
		}
		if weight > 0 && (forCode || w.Origin != analysis.Shortened) {
			words, weights = append(words, w), append(weights, weight)
		}
	}
	return marker{analysis.NewMatcher(words), weights}
}

// setSnippet picks the lines of a passage that hold the most of a query.
func (r *Result) setSnippet(text string, matches []analysis.Match, weights []float64) {
	start, best := 0, 0.0
	seen := make([]int, len(weights))
	for i, tried := 0, -1; i < len(matches); i++ {
		from := snippetStart(text, matches[i].Start)
		if from == tried {
			continue
		}
		tried = from
		end, score := snippetEnd(text, from), 0.0
		clear(seen)
		for _, m := range matches[i:] {
			if m.Start >= end {
				break
			}
			// Repeats, and later lines, add less and less.
			line := strings.Count(text[from:m.Start], "\n")
			score += weights[m.Word] / float64((1+4*seen[m.Word])*(1+4*seen[m.Word])) * (1 - 0.01*float64(line))
			seen[m.Word]++
		}
		if score > best {
			start, best = from, score
		}
	}
	start = withLeadIn(text, start, matches)
	r.Snippet = strings.Clone(strings.TrimRight(text[start:snippetEnd(text, start)], " \t\n"))
	r.SnippetLine = r.StartLine + strings.Count(text[:start], "\n")
	r.Matches = ranges(matches, start, start+len(r.Snippet))
}

// snippetStart returns the start of the line that holds a position or, far into a long
// line, of the sentence or a word shortly before it.
func snippetStart(text string, at int) int {
	line := strings.LastIndexByte(text[:at], '\n') + 1
	if at-line <= snippetBytes/2 {
		return line
	}
	from := at - snippetBytes/4
	if i := strings.LastIndex(text[from:at], ". "); i >= 0 {
		return from + i + 2
	}
	if i := strings.IndexByte(text[from:at], ' '); i >= 0 {
		return from + i + 1
	}
	return runeStart(text, from)
}

// snippetEnd returns where a snippet that begins at start must end.
func snippetEnd(text string, start int) int {
	end := start
	for range snippetLines {
		i := strings.IndexByte(text[end:], '\n')
		if i < 0 {
			end = len(text)
			break
		}
		end += i + 1
	}
	if end-start <= snippetBytes {
		return end
	}
	end = start + snippetBytes
	for _, gap := range []byte{'\n', ' '} {
		if i := strings.LastIndexByte(text[start:end], gap); i >= snippetBytes*3/4 {
			return start + i
		}
	}
	return runeStart(text, end)
}

// withLeadIn moves a snippet's start back towards the start of its paragraph, as far as
// loses none of its matches and at most two lines.
func withLeadIn(text string, start int, matches []analysis.Match) int {
	end, last := snippetEnd(text, start), start
	for _, m := range matches {
		if m.End <= end {
			last = max(last, m.End)
		}
	}
	for range 2 {
		if start == 0 || text[start-1] != '\n' {
			break
		}
		above := strings.LastIndexByte(text[:start-1], '\n') + 1
		if strings.TrimSpace(text[above:start]) == "" || last-above > snippetBytes/2 || snippetEnd(text, above) < last {
			break
		}
		start = above
	}
	return start
}

func runeStart(text string, i int) int {
	for !utf8.RuneStart(text[i]) {
		i--
	}
	return i
}

// ranges returns the matches between start and end, joined where they overlap, and
// counted from start.
func ranges(matches []analysis.Match, start, end int) []Range {
	var out []Range
	for _, m := range matches {
		switch last := len(out) - 1; {
		case m.Start < start || m.End > end:
		case last >= 0 && m.Start-start <= out[last].End:
			out[last].End = max(out[last].End, m.End-start)
		default:
			out = append(out, Range{m.Start - start, m.End - start})
		}
	}
	return out
}
