package render

import (
	"slices"
	"strings"
)

// narrowestColumn is how far a column is squeezed before the table is shown as a list.
const narrowestColumn = 12

// endTable renders the lines that were held: as a table if the second one underlines the first, and else as text.
func (m *Markdown) endTable() []Text {
	lines := m.table
	m.table = nil
	if len(lines) == 0 {
		return nil
	}
	if len(lines) >= 2 && isTableUnderline(lines[1]) {
		return m.afterGap(m.layOutTable(lines))
	}
	var rows []Text
	for _, line := range lines {
		rows = append(rows, m.block(line)...)
	}
	return m.afterGap(rows)
}

func (m *Markdown) layOutTable(lines []string) []Text {
	alignments := splitCells(lines[1])
	var records [][]Text
	var widths []int
	style := styleBold
	for _, line := range slices.Concat(lines[:1], lines[2:]) {
		var record []Text
		for i, source := range splitCells(line) {
			cell := m.printer.inline(source, style)
			record = append(record, cell)
			if i == len(widths) {
				widths = append(widths, 1)
			}
			widths[i] = max(widths[i], cell.Width())
		}
		records = append(records, record)
		style = ""
	}
	if !squeeze(widths, m.width) {
		return m.listRecords(records)
	}
	var underline []Text
	for _, width := range widths {
		underline = append(underline, m.printer.Dim(strings.Repeat("─", width)))
	}
	var rows []Text
	for _, record := range slices.Insert(records, 1, underline) {
		rows = append(rows, layOutRecord(record, widths, alignments)...)
	}
	return rows
}

func isTableUnderline(line string) bool {
	return strings.HasPrefix(line, "|") && strings.Contains(line, "-") && strings.Trim(line, "|-: ") == ""
}

func isToRight(alignments []string, column int) bool {
	return column < len(alignments) && strings.HasPrefix(alignments[column], "-") && strings.HasSuffix(alignments[column], ":")
}

func splitCells(line string) []string {
	// NUL stands in for \| during the split. The line has been through Escape, so it has no other NUL.
	line = strings.ReplaceAll(line, `\|`, "\x00")
	cells := strings.Split(strings.TrimSuffix(line[1:], "|"), "|")
	for i, cell := range cells {
		cells[i] = strings.ReplaceAll(strings.TrimSpace(cell), "\x00", "|")
	}
	return cells
}

// squeeze narrows the widest columns until all fit, and reports whether they do.
func squeeze(widths []int, room int) bool {
	excess := columnGap*(len(widths)-1) - room
	for i := range widths {
		widths[i] = min(widths[i], room)
		excess += widths[i]
	}
	for ; excess > 0; excess-- {
		widest := slices.Index(widths, slices.Max(widths))
		if widths[widest] <= narrowestColumn {
			return false
		}
		widths[widest]--
	}
	return true
}

func layOutRecord(record []Text, widths []int, alignments []string) []Text {
	var rows []Text
	start := 0
	for column, cell := range record {
		for i, part := range cell.Wrap(widths[column]) {
			if i == len(rows) {
				rows = append(rows, "")
			}
			if isToRight(alignments, column) {
				part = spaces(widths[column]-part.Width()) + part
			}
			rows[i] += spaces(start-rows[i].Width()) + part
		}
		start += widths[column] + columnGap
	}
	return rows
}

// listRecords shows a table that is too wide, with each cell on a line of its own after its column's title.
func (m *Markdown) listRecords(records [][]Text) []Text {
	titles := records[0]
	if len(records) == 1 {
		records = append(records, titles)
		titles = nil
	}
	var rows []Text
	for _, record := range records[1:] {
		label := Text("• ")
		for i, cell := range record {
			if i < len(titles) {
				cell = titles[i] + ": " + cell
			}
			rows = append(rows, Hang(label, cell, m.width)...)
			label = "  "
		}
	}
	return rows
}
