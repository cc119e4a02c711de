// Package chunk splits a document into passages at its natural boundaries.
package chunk

import (
	"strings"
	"unicode/utf8"
)

// bytesPerToken is the usual estimate for English and for code.
const bytesPerToken = 4

// Chunk is a range of a document.
type Chunk struct {
	Start, End         int      // bytes
	StartLine, EndLine int      // from 1, inclusive
	Heading            string   // the Markdown headings that it lies under, below the title
	Symbol             string   // the function or type that it is, or is part of, as in "Parser.parse"
	Defines            []string // the names that its lines define
	Role               Role
}

// Split cuts text, whose lines end in "\n", into chunks that cover all but its blank lines.
// A blank text has one empty chunk.
func Split(path, text string, maxTokens, overlapTokens int) []Chunk {
	limit := max(min(maxTokens, len(text)), 1) * bytesPerToken
	overlap := min(overlapTokens, maxTokens/2, len(text)) * bytesPerToken
	lines := scan(text, isMarkdown(path), limit)
	if len(lines) == 0 {
		return []Chunk{{StartLine: 1, EndLine: 1}}
	}
	var chunks []Chunk
	if lang := languageOf(path); lang != nil {
		chunks = splitCode(lang, text, lines, limit, overlap)
	} else {
		chunks = appendChunks(nil, lines, limit, overlap)
	}
	role := roleOf(path, text)
	for i := range chunks {
		chunks[i].Role = role
		if strings.HasPrefix(chunks[i].Symbol, "tests.") { // Rust keeps tests in a module of the file
			chunks[i].Role = Test
		}
	}
	return chunks
}

// appendChunks appends chunks of at most limit bytes that cover the lines.
func appendChunks(chunks []Chunk, lines []line, limit, overlap int) []Chunk {
	for first, fresh := 0, 0; fresh < len(lines); {
		cut := bestCut(lines, first, fresh, limit)
		a, z := lines[first], lines[cut-1]
		chunks = append(chunks, Chunk{Start: a.start, End: z.end, StartLine: a.number, EndLine: z.number, Heading: lines[fresh].heading})
		from := first
		first, fresh = cut, cut
		for cut < len(lines) && lines[cut].before != section && first > from+1 &&
			z.end-lines[first-1].start <= overlap && lines[cut].end-lines[first-1].start <= limit {
			first--
		}
	}
	return chunks
}

// bestCut returns the line before which the chunk that starts at first ends. Lines before
// fresh are overlap. It takes the first heading once the chunk has some substance, or else
// the last of the strongest boundaries that leave it reasonably full.
func bestCut(lines []line, first, fresh, limit int) int {
	best, strength := fresh+1, none
	for i := fresh + 1; i < len(lines); i++ {
		filled := lines[i-1].end - lines[fresh].start
		if lines[i].before == section && filled >= limit/8 {
			return i
		}
		s := lines[i].before
		if filled < limit/4 {
			s = none
		}
		if s >= strength {
			best, strength = i, s
		}
		if lines[i].end-lines[first].start > limit {
			return best
		}
	}
	return len(lines)
}

// pieceEnd returns how much of a line fits the limit, ending after a space if it can.
func pieceEnd(s string, limit int) int {
	if len(s) <= limit {
		return len(s)
	}
	if i := strings.LastIndexAny(s[:limit], " \t,"); i >= limit/2 {
		return i + 1
	}
	end := limit
	for end > 1 && !utf8.RuneStart(s[end]) {
		end--
	}
	return end
}
