package render

import (
	"slices"
	"strings"
)

// Markdown renders text that arrives in pieces. It works line by line, so a
// row that it has given out never changes, and how the text is split makes no
// difference. What it does not understand stays as it was written.
//
// It uses no Markdown library: those need the whole text, and their tables slow the start of every command.
type Markdown struct {
	printer *Printer
	// width is the terminal's, as of the latest line.
	width int

	// partial is the line that has not ended yet.
	partial []byte
	// fence is the run of backticks or tildes that opened the current code block, after fenceIndent.
	fence, fenceIndent string
	// table holds the lines of what may be a table, until it ends.
	table []string
	// begun says that a row has been returned. gap says that an empty row must come before the next one.
	begun, gap bool
}

// widthWithoutTerminal is the width of a text that goes to a file or a pipe.
const widthWithoutTerminal = 79

// Markdown starts a text that is wrapped to the printer's width.
func (p *Printer) Markdown() *Markdown { return &Markdown{printer: p} }

// Add takes the next piece, and returns the rows that it completes.
func (m *Markdown) Add(piece string) []Text {
	var rows []Text
	for part := range strings.Lines(piece) {
		m.partial = append(m.partial, part...)
		if strings.HasSuffix(part, "\n") {
			rows = append(rows, m.endLine()...)
		}
	}
	return rows
}

// Pending returns the rows that would follow if the text ended here. Of a very long line it gives only the end.
func (m *Markdown) Pending() []Text {
	const screenful = 16 << 10
	trial := *m
	trial.partial = m.partial[max(0, len(m.partial)-screenful):]
	trial.table = slices.Clone(m.table)
	return trial.remainder()
}

// End returns the last rows, and makes m ready for another text.
func (m *Markdown) End() []Text {
	rows := m.remainder()
	*m = Markdown{printer: m.printer}
	return rows
}

// Render returns the rows of a whole text.
func (m *Markdown) Render(text string) []Text {
	rows := m.Add(text)
	return append(rows, m.End()...)
}

func (m *Markdown) remainder() []Text {
	var rows []Text
	if len(m.partial) > 0 {
		rows = m.endLine()
	}
	return append(rows, m.endTable()...)
}

func (m *Markdown) endLine() []Text {
	line := strings.TrimSuffix(Escape(string(m.partial)), "\n")
	m.partial = nil
	m.width = m.printer.Room()
	if m.width <= 0 {
		m.width = widthWithoutTerminal
	}
	if m.fence != "" {
		return []Text{m.code(line)}
	}
	trimmed := strings.TrimSpace(line)
	if strings.HasPrefix(trimmed, "|") {
		m.table = append(m.table, trimmed)
		return nil
	}
	rows := m.endTable()
	if trimmed == "" {
		m.gap = m.begun
		return rows
	}
	return append(rows, m.afterGap(m.block(line))...)
}

// afterGap returns rows, with an empty row in front if a blank line came before them.
func (m *Markdown) afterGap(rows []Text) []Text {
	if m.gap {
		rows = slices.Insert(rows, 0, "")
	}
	m.gap = false
	m.begun = true
	return rows
}

// code renders a line of a code block. It is neither wrapped nor indented, so that it can be copied.
func (m *Markdown) code(line string) Text {
	if closesFence(line, m.fence) {
		m.fence = ""
		return m.printer.Dim("───")
	}
	return m.printer.Cyan(Text(strings.TrimPrefix(line, m.fenceIndent)))
}

// block renders a line that is neither code nor part of a table.
func (m *Markdown) block(line string) []Text {
	p := m.printer
	text := strings.TrimLeft(line, " \t")
	indent := indentOf(line)
	if fence := openingFence(text); fence != "" {
		m.fence = fence
		m.fenceIndent = indent
		return []Text{p.Dim(strings.TrimSpace("─── " + strings.TrimSpace(text[len(fence):])))}
	}
	if isRule(text) {
		return []Text{p.Dim(strings.Repeat("─", m.width))}
	}
	margin := spaces(min(Text(indent).Width(), m.width/2))
	for strings.HasPrefix(text, ">") && margin.Width() < m.width/2 {
		margin += p.Dim("│ ")
		text = strings.TrimPrefix(text[1:], " ")
	}
	marker, rest, hasSpace := strings.Cut(text, " ")
	var label Text
	style := ""
	switch {
	case !hasSpace || marker == "":
	case isHeadingMarker(marker):
		style = styleBold
		if len(marker) <= 2 {
			style += ";" + styleUnderline
		}
		// Without colour, only the marker shows that this is a heading.
		if p.color {
			text = rest
		}
	case isBullet(marker):
		label = "• "
		text = rest
	case isItemNumber(marker):
		label = Text(marker + " ")
		text = rest
	}
	return hang(margin+label, margin+spaces(label.Width()), p.inline(strings.TrimSpace(text), style), m.width)
}

// openingFence returns the backticks or tildes with which text opens a code block, if it does.
func openingFence(text string) string {
	if !strings.HasPrefix(text, "```") && !strings.HasPrefix(text, "~~~") {
		return ""
	}
	fence := leadingRun(text)
	if strings.Contains(text[len(fence):], "`") {
		return ""
	}
	return fence
}

func closesFence(line, fence string) bool {
	line = strings.TrimSpace(line)
	return strings.HasPrefix(line, fence) && strings.Trim(line, fence[:1]) == ""
}

// leadingRun returns the run of equal bytes that text begins with: "**" for "**bold". text must not be empty.
func leadingRun(text string) string { return text[:len(text)-len(strings.TrimLeft(text, text[:1]))] }

func isRule(text string) bool {
	marks := strings.ReplaceAll(text, " ", "")
	return len(marks) >= 3 && strings.Contains("-*_", marks[:1]) && leadingRun(marks) == marks
}

func isHeadingMarker(marker string) bool {
	return marker != "" && len(marker) <= 6 && strings.Trim(marker, "#") == ""
}

func isBullet(marker string) bool { return marker == "-" || marker == "*" || marker == "+" }

func isItemNumber(marker string) bool {
	end := strings.TrimLeft(marker, "0123456789")
	return end != marker && len(marker) <= 5 && (end == "." || end == ")")
}
