package tree

import "strings"

// offsetAt returns the offset of a line and a column of bytes, which both count from 1.
func offsetAt(text string, line, column int) int {
	offset := 0
	for ; line > 1; line-- {
		offset = lineEnd(text, offset)
	}
	return min(offset+max(column-1, 0), len(text))
}

// lineStart returns the offset of the line that holds offset i.
func lineStart(text string, i int) int { return strings.LastIndexByte(text[:i], '\n') + 1 }

// lineEnd returns the offset of the line after the one that holds offset i.
func lineEnd(text string, i int) int {
	if n := strings.IndexByte(text[i:], '\n'); n >= 0 {
		return i + n + 1
	}
	return len(text)
}

func skipSpace(text string, i int) int {
	for i < len(text) && (text[i] == ' ' || text[i] == '\t') {
		i++
	}
	return i
}
