package secret

import "strings"

// minPairedLine leaves out lines such as "{", which tell nothing and are everywhere.
const minPairedLine = 3

// linePair is two lines that follow each other in a credential. A tool may put
// a number, a diff's sign or indentation around each, so that the whole value
// is not there to be found. Two of its lines close together still give it away.
type linePair struct {
	first, second string
	// reach is how many lines below first to look for second.
	reach int
}

func pairsOf(lines []string) []linePair {
	var pairs []linePair
	previous := -1
	for i, line := range lines {
		if len(line) < minPairedLine || strings.Contains(Mask, line) {
			continue
		}
		if previous >= 0 && len(lines[previous])+len(line) >= minLength {
			// One line further than in the credential, as a diff may show a changed line between them.
			pairs = append(pairs, linePair{first: lines[previous], second: line, reach: i - previous + 1})
		}
		previous = i
	}
	return pairs
}

// find returns the spans of the pair's lines in text, and for each find the span that holds both.
func (p linePair) find(text string) (hidden, links []span) {
	for from := 0; ; {
		i := strings.Index(text[from:], p.first)
		if i < 0 {
			return hidden, links
		}
		line := span{from + i, afterLines(text, from+i, 1)}
		seconds := occurrences(text, p.second, span{line.end, afterLines(text, line.end, p.reach)})
		if len(seconds) > 0 {
			hidden = append(hidden, occurrences(text, p.first, line)...)
			hidden = append(hidden, seconds...)
			links = append(links, span{line.start, seconds[len(seconds)-1].end})
		}
		from = line.end
	}
}

// afterLines returns the offset after the next n line ends, or the end of text.
func afterLines(text string, offset, n int) int {
	for range n {
		i := strings.IndexByte(text[offset:], '\n')
		if i < 0 {
			return len(text)
		}
		offset += i + 1
	}
	return offset
}

// undecided returns the offset of the earliest first line that more text could
// still bring a second line for, or the end of text.
func (p linePair) undecided(text string) int {
	from := len(text)
	for n := 0; n <= p.reach && from >= 0; n++ {
		from = strings.LastIndexByte(text[:from], '\n')
	}
	from++
	if i := strings.Index(text[from:], p.first); i >= 0 {
		return from + i
	}
	return unfinished(text, p.first)
}
