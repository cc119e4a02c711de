package builtin

import (
	"bytes"
	"strings"

	"github.com/agt/agt/engine/internal/grep"
	"github.com/agt/agt/resources"
)

// maxFoundLineBytes is the most of one line that a search shows.
const maxFoundLineBytes = 400

// skipReason says why a file was not searched.
type skipReason string

const (
	skippedBinary     skipReason = "binary"
	skippedLarge      skipReason = "too_large"
	skippedUnreadable skipReason = "unreadable"
)

// searcher searches one file after another. It is for one goroutine.
type searcher struct {
	w       *workspace
	scanner *grep.Scanner
	reader  bulkReader
	// context is the number of lines to show on each side of a match.
	context int
	// maxBytes is the room of the whole result, past which a file's matches are of no use.
	maxBytes int
}

type fileFindings struct {
	// lines has a group for each match: the match and its context, which no other group repeats.
	lines   [][]foundLine
	skipped skipReason
}

func (s *searcher) search(file string) fileFindings {
	data, skipped := s.reader.read(s.w, file)
	if skipped != "" {
		return fileFindings{skipped: skipped}
	}
	if hasByteOrderMark(data) {
		text, err := resources.DecodeText(data)
		if err != nil {
			return fileFindings{skipped: skippedBinary}
		}
		data = []byte(text)
	}
	// Masking is slow, so the raw text goes first. What is reported comes from
	// the masked text alone, or queries could spell out a credential.
	for range s.scanner.Lines(data) {
		lines := s.matches(file, s.w.host.shown(string(data), file))
		if lines != nil && bytes.IndexByte(data, 0) >= 0 {
			return fileFindings{skipped: skippedBinary}
		}
		return fileFindings{lines: lines}
	}
	return fileFindings{}
}

func hasByteOrderMark(data []byte) bool {
	start := string(data[:min(len(data), len(byteOrderMark))])
	return start == byteOrderMark || strings.HasPrefix(start, "\xff\xfe") || strings.HasPrefix(start, "\xfe\xff")
}

// startsBinary reports whether the start of a file shows it to be no text.
func startsBinary(start []byte) bool {
	return !hasByteOrderMark(start) && bytes.IndexByte(start[:min(len(start), 1<<10)], 0) >= 0
}

// matches returns the groups of lines that a file's text gives.
func (s *searcher) matches(file, text string) (groups [][]foundLine) {
	name := s.w.fromBase(file)
	size := 0
	// rest is the offset of the first line that has not been dealt with, and number is that line's.
	rest := 0
	number := 1
	take := func(isMatch bool, focus int) {
		line, _, _ := strings.Cut(text[rest:], "\n")
		found := foundLine{Path: name, Line: number, Text: around(strings.TrimSuffix(line, "\r"), focus), isMatch: isMatch}
		groups[len(groups)-1] = append(groups[len(groups)-1], found)
		size += len(found.Text) + foundLineBytes
		rest += len(line) + 1
		number++
	}
	takeContextAfter := func(end int) {
		for n := 0; n < s.context && rest < end && groups != nil; n++ {
			take(false, 0)
		}
	}
	for match := range s.scanner.Lines([]byte(text)) {
		takeContextAfter(match.Start)
		first := match.Start
		for n := 0; n < s.context && first > rest; n++ {
			first = strings.LastIndexByte(text[:first-1], '\n') + 1
		}
		number += strings.Count(text[rest:first], "\n")
		rest = first
		groups = append(groups, nil)
		for rest < match.Start {
			take(false, 0)
		}
		take(true, match.MatchEnd-match.Start)
		if size > s.maxBytes {
			return groups
		}
	}
	takeContextAfter(len(text))
	return groups
}

// around returns a line or, if it is long, the part of it around an offset.
func around(line string, offset int) string {
	start := 0
	if len(line) > maxFoundLineBytes {
		start = max(offset-maxFoundLineBytes/2, 0)
	}
	// The copy lets the file's text go.
	return strings.Clone(strings.ToValidUTF8(linePart(line, start, maxFoundLineBytes), "\ufffd"))
}
