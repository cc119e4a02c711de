package chunk

import (
	"path"
	"strings"
)

// asMarkdown is a name under which a text is taken for Markdown, as all extracted text is.
const asMarkdown = "extracted.md"

// SplitExtracted is [Split] for the text of a document such as a PDF. No chunk
// spans two of its parts, so each has one [Location].
func SplitExtracted(text string, maxTokens, overlapTokens int) []Chunk {
	var chunks []Chunk
	for start, linesBefore := 0, 0; start < len(text); {
		part := firstPart(text[start:])
		if !isEmptyPart(part) {
			for _, c := range Split(asMarkdown, part, maxTokens, overlapTokens) {
				c.Start += start
				c.End += start
				c.StartLine += linesBefore
				c.EndLine += linesBefore
				chunks = append(chunks, c)
			}
		}
		start += len(part)
		linesBefore += strings.Count(part, "\n")
	}
	if len(chunks) == 0 {
		return Split(asMarkdown, text, maxTokens, overlapTokens)
	}
	return chunks
}

// ExtractedTitle is [Title] for the text of a document such as a PDF.
func ExtractedTitle(name, text string) string {
	if title := Title(asMarkdown, text); title != asMarkdown {
		return title
	}
	return path.Base(name)
}

// Location names the part of an extracted text that holds a byte, such as
// "page 3". It is empty if the text has no parts.
func Location(text string, offset int) string {
	for {
		offset = strings.LastIndexByte(text[:offset], '\n') + 1
		line, _, _ := strings.Cut(text[offset:], "\n")
		if name := partName(line); name != "" || offset == 0 {
			return name
		}
		offset--
	}
}

// firstPart returns text up to the line that begins its second part.
func firstPart(text string) string {
	length := 0
	for line := range strings.Lines(text) {
		if length > 0 && partName(strings.TrimSuffix(line, "\n")) != "" {
			break
		}
		length += len(line)
	}
	return text[:length]
}

func isEmptyPart(part string) bool {
	first, rest, _ := strings.Cut(part, "\n")
	return partName(first) != "" && strings.TrimSpace(rest) == ""
}

// partName returns "page 3" for the line "[page 3]", and "" for a line that begins no part.
func partName(line string) string {
	if !strings.HasPrefix(line, "[") || !strings.HasSuffix(line, "]") {
		return ""
	}
	name := line[1 : len(line)-1]
	switch kind, _, _ := strings.Cut(name, " "); kind {
	case "page", "slide", "sheet", "cell":
		return name
	}
	return ""
}
