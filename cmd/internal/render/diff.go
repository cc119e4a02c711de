package render

import (
	"iter"
	"strconv"
	"strings"
)

// DiffLine is a line of a unified diff, without its line end.
type DiffLine struct {
	// Kind is "file", "hunk", "added", "removed", or "" for context.
	Kind, Text string
}

// DiffLines says what each line of a unified diff is. It counts the lines of
// each hunk, because a removed "-- comment" looks just like a file's heading.
func DiffLines(diff string) iter.Seq[DiffLine] {
	return func(yield func(DiffLine) bool) {
		var oldLeft, newLeft int
		for line := range strings.Lines(diff) {
			kind := ""
			inHunk := oldLeft > 0 || newLeft > 0
			switch {
			case strings.HasPrefix(line, "@@"):
				kind = "hunk"
				oldLeft, newLeft = hunkLength(line, " -"), hunkLength(line, " +")
			case strings.HasPrefix(line, "diff "), !inHunk && (strings.HasPrefix(line, "--- ") || strings.HasPrefix(line, "+++ ")):
				kind = "file"
				oldLeft, newLeft = 0, 0
			case line[0] == '-':
				kind = "removed"
				oldLeft--
			case line[0] == '+':
				kind = "added"
				newLeft--
			case line[0] != '\\':
				oldLeft--
				newLeft--
			}
			if !yield(DiffLine{Kind: kind, Text: strings.TrimSuffix(line, "\n")}) {
				return
			}
		}
	}
}

// hunkLength reads the length of one side from a heading such as "@@ -3,4 +3 @@".
func hunkLength(heading, side string) int {
	_, rest, _ := strings.Cut(heading, side)
	lines, _, _ := strings.Cut(rest, " ")
	_, length, isGiven := strings.Cut(lines, ",")
	if !isGiven {
		return 1
	}
	n, _ := strconv.Atoi(length) // A malformed length counts as 0.
	return n
}

// Diff writes a unified diff. Off a terminal its lines keep their CRLF, so that it applies as a patch.
// On one, a CR is spelled out unless every line has it, since it may be all that has changed.
func (p *Printer) Diff(diff string) {
	hidesCR := allEndInCR(diff)
	for line := range DiffLines(diff) {
		bare, hasCR := strings.CutSuffix(line.Text, "\r")
		var end Text
		switch {
		case hasCR && !p.IsTerminal():
			line.Text = bare
			end = "\r"
		case hidesCR:
			line.Text = bare
		}
		p.Line("%s%s", p.DiffLine(line), end)
	}
}

// allEndInCR reports whether all the lines of a diff's hunks do.
func allEndInCR(diff string) bool {
	for line := range DiffLines(diff) {
		isContent := line.Kind == "added" || line.Kind == "removed" || strings.HasPrefix(line.Text, " ")
		if isContent && !strings.HasSuffix(line.Text, "\r") {
			return false
		}
	}
	return true
}

// DiffLine colours a line of a diff.
func (p *Printer) DiffLine(line DiffLine) Text {
	switch line.Kind {
	case "file":
		return p.Bold(line.Text)
	case "hunk":
		return p.Cyan(line.Text)
	case "added":
		return p.Green(line.Text)
	case "removed":
		return p.Red(line.Text)
	}
	return escaped(line.Text)
}
