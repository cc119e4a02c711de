package builtin

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/agt/agt/engine/tool"
	"github.com/agt/agt/resources"
)

const lineProperties = `"start_line":{"type":"integer","minimum":1,"description":"First line to return, counted from 1"},
"end_line":{"type":"integer","minimum":1,"description":"Last line to return"},
"start_column":{"type":"integer","minimum":1,"description":"To go on in a line that was cut: the character of start_line to begin at"}`

const (
	// modelPageBytes is the most of a file or a search that a model is given at a time.
	modelPageBytes  = 32 << 10
	lineNumberBytes = 8
	lineCutMark     = "[line cut]\n"
)

type lineRange struct {
	StartLine   whole `json:"start_line"`
	EndLine     whole `json:"end_line"`
	StartColumn whole `json:"start_column"`
}

// page is a run of a text's lines.
type page struct {
	StartLine  int `json:"start_line"`
	EndLine    int `json:"end_line"`
	TotalLines int `json:"total_lines"`
	// Truncated says that the output bound left out some of what was asked for.
	Truncated bool `json:"truncated,omitempty"`
	// NextColumn is the first character that is left out of the last line, if that was cut.
	NextColumn int `json:"next_column,omitempty"`
	text       string
}

// room is the space that a page may take.
type room struct {
	bytes int
	// perLine is what each line takes beyond its text.
	perLine int
	// asJSON says that the text must also fit once it is escaped.
	asJSON bool
}

// roomFor returns the room for a call's page, which follows a heading of so many bytes.
func roomFor(call tool.Call, heading, perLine int) room {
	if call.ForModel {
		return room{bytes: min(budget(call)-heading, modelPageBytes), perLine: lineNumberBytes}
	}
	return room{bytes: budget(call) - heading, perLine: perLine, asJSON: true}
}

func (r room) cost(line string) int {
	size := len(line) + r.perLine
	if r.asJSON {
		escaped, _ := json.Marshal(line)
		size = max(size, len(escaped)-len(`""`))
	}
	return size
}

// start returns as much of the start of a line as fits, and at least one character.
func (r room) start(line string) string {
	_, least := utf8.DecodeRuneInString(line)
	for keep := min(r.bytes-r.perLine, len(line)); keep > least; keep = keep * 9 / 10 {
		if part := firstBytes(line, keep); r.cost(part) <= r.bytes {
			return part
		}
	}
	return line[:least]
}

// firstBytes returns at most n bytes of text, in whole characters.
func firstBytes(text string, n int) string {
	if len(text) <= n {
		return text
	}
	for n > 0 && !utf8.RuneStart(text[n]) {
		n--
	}
	return text[:n]
}

// of selects the range from text. It stops at the last whole line that fits, and cuts a first line that does not.
func (r lineRange) of(text string, space room) (page, error) {
	p := page{StartLine: max(int(r.StartLine), 1), TotalLines: countLines(text)}
	switch {
	case r.EndLine != 0 && int(r.EndLine) < p.StartLine:
		return p, resources.CodeInvalidArguments.Errorf("end_line %d is before start_line %d", r.EndLine, p.StartLine)
	case p.StartLine > max(p.TotalLines, 1):
		return p, resources.CodeInvalidArguments.Errorf("start_line %d is past the last line, %d", p.StartLine, p.TotalLines)
	case text == "":
		return page{}, nil
	}
	column := max(int(r.StartColumn), 1)
	rest, err := fromColumn(fromLine(text, p.StartLine), column)
	if err != nil {
		return p, err
	}
	last := min(cmp.Or(int(r.EndLine), p.TotalLines), p.TotalLines)
	length := 0
	p.EndLine = p.StartLine - 1
	for line := range strings.Lines(rest) {
		cost := space.cost(line)
		if p.EndLine == last || cost > space.bytes {
			break
		}
		space.bytes -= cost
		length += len(line)
		p.EndLine++
	}
	p.text = rest[:length]
	if length == 0 {
		p.EndLine = p.StartLine
		line := firstLine(rest)
		part := space.start(line)
		p.text = part + "\n"
		if part != line {
			p.text = part + lineCutMark
			p.NextColumn = column + utf8.RuneCountInString(part)
		}
	}
	p.Truncated = p.EndLine < last || p.NextColumn > 0
	return p, nil
}

func countLines(text string) int {
	if text == "" {
		return 0
	}
	return 1 + strings.Count(strings.TrimSuffix(text, "\n"), "\n")
}

// firstLine returns the first line of text, without its end.
func firstLine(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	return strings.TrimSuffix(line, "\r")
}

// fromLine returns text from the start of a line on, counted from 1.
func fromLine(text string, number int) string {
	for range number - 1 {
		_, text, _ = strings.Cut(text, "\n")
	}
	return text
}

// fromColumn returns text from a character of its first line on, counted from 1.
func fromColumn(text string, column int) (string, error) {
	if column == 1 {
		return text, nil
	}
	count := 0
	for offset := range firstLine(text) {
		if count++; count == column {
			return text[offset:], nil
		}
	}
	return "", resources.CodeInvalidArguments.Errorf("start_column %d is past the end of the line, which has %d characters", column, count)
}

// numbered returns the page under its file's name, with a number and a tab before each line.
func (p page) numbered(name string) string {
	heading := fmt.Sprintf("%s (lines %d-%d of %d)\n", printable(name), p.StartLine, p.EndLine, p.TotalLines)
	return heading + numberLines(p.text, p.StartLine) + p.continuation()
}

func numberLines(text string, number int) string {
	var out strings.Builder
	for line := range strings.Lines(text) {
		fmt.Fprintf(&out, "%d\t%s\n", number, strings.TrimRight(line, "\r\n"))
		number++
	}
	return out.String()
}

// continuation says how to get what was left out.
func (p page) continuation() string {
	switch {
	case p.NextColumn > 0:
		return fmt.Sprintf("[truncated within line %d of %d; continue with start_line=%[1]d and start_column=%[3]d]\n",
			p.EndLine, p.TotalLines, p.NextColumn)
	case p.Truncated:
		return fmt.Sprintf("[truncated after line %d of %d; continue with start_line=%d]\n", p.EndLine, p.TotalLines, p.EndLine+1)
	}
	return ""
}
