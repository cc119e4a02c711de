package acp

import (
	"path/filepath"
	"strconv"
	"strings"

	protocol "github.com/coder/acp-go-sdk"
	"github.com/tidwall/gjson"
)

const noFile = "/dev/null"

// hunk is one changed place in a file, with the lines around it. An editor gets
// hunks and not whole files: they are what is approved, and their credentials are masked.
type hunk struct {
	file      string
	isNewFile bool
	// line is where the hunk begins in the file as it is now.
	line          int64
	before, after []string
}

// parseDiff reads a unified diff. rest holds the lines that belong to no hunk, such as those about a move.
func parseDiff(diff string) (hunks []*hunk, rest string) {
	var others strings.Builder
	var from, to string
	var current *hunk
	// These count the lines that the current hunk has still to give.
	var beforeLeft, afterLeft int64
	var previous byte
	for line := range strings.Lines(diff) {
		words := strings.Fields(line)
		switch {
		case current != nil && line[0] == '\\':
			current.dropNewline(previous)
		case beforeLeft > 0 || afterLeft > 0:
			previous = line[0]
			if previous != '+' {
				current.before = append(current.before, line[1:])
				beforeLeft--
			}
			if previous != '-' {
				current.after = append(current.after, line[1:])
				afterLeft--
			}
		case strings.HasPrefix(line, "--- "):
			from = fileOfHeader(line, "--- ", "a/")
		case strings.HasPrefix(line, "+++ "):
			to = fileOfHeader(line, "+++ ", "b/")
		case len(words) >= 4 && words[0] == "@@" && to != "":
			current = &hunk{file: to, isNewFile: from == noFile}
			if to == noFile {
				current.file = from
			}
			current.line, beforeLeft = parseRange(words[1])
			_, afterLeft = parseRange(words[2])
			hunks = append(hunks, current)
		default:
			others.WriteString(line)
		}
	}
	return hunks, others.String()
}

func fileOfHeader(line, marker, side string) string {
	name := strings.TrimSuffix(strings.TrimPrefix(line, marker), "\n")
	return strings.TrimPrefix(name, side)
}

// parseRange reads "-12,3", or "+12" for one line.
func parseRange(word string) (start, count int64) {
	first, length, hasLength := strings.Cut(word[1:], ",")
	start, _ = strconv.ParseInt(first, 10, 32)
	if !hasLength {
		return start, 1
	}
	count, _ = strconv.ParseInt(length, 10, 32)
	return start, count
}

// dropNewline acts on "\ No newline at end of file", which follows a line that began with marker.
func (h *hunk) dropNewline(marker byte) {
	drop := func(lines []string) {
		if last := len(lines) - 1; last >= 0 {
			lines[last] = strings.TrimSuffix(lines[last], "\n")
		}
	}
	if marker != '+' {
		drop(h.before)
	}
	if marker != '-' {
		drop(h.after)
	}
}

func (h *hunk) location(root string) protocol.ToolCallLocation {
	path := filepath.FromSlash(h.file)
	if !filepath.IsAbs(path) {
		path = filepath.Join(root, path)
	}
	return protocol.ToolCallLocation{Path: path, Line: new(max(h.line, 1))}
}

func (h *hunk) content(root string) protocol.ToolCallContent {
	path := h.location(root).Path
	if h.isNewFile {
		return protocol.ToolDiffContent(path, strings.Join(h.after, ""))
	}
	return protocol.ToolDiffContent(path, strings.Join(h.after, ""), strings.Join(h.before, ""))
}

// diffsOfArguments shows the change of a call that nobody was asked about, as far as its arguments tell it.
func diffsOfArguments(implementation, path string, arguments gjson.Result) []protocol.ToolCallContent {
	var edits []gjson.Result
	switch strings.TrimPrefix(implementation, fileToolPrefix) {
	case "create":
		return []protocol.ToolCallContent{protocol.ToolDiffContent(path, arguments.Get("text").Str)}
	case "patch":
		edits = []gjson.Result{arguments}
	case "edit":
		edits = arguments.Get("edits").Array()
	}
	var diffs []protocol.ToolCallContent
	for _, edit := range edits {
		diffs = append(diffs, protocol.ToolDiffContent(path, edit.Get("new_text").Str, edit.Get("old_text").Str))
	}
	return diffs
}
