package render

import (
	"strings"

	"golang.org/x/text/width"
)

// Table is rows in aligned columns.
type Table struct {
	printer *Printer
	rows    [][]Text
}

// Table starts a table, with a header unless there are no titles.
func (p *Printer) Table(titles ...string) *Table {
	t := &Table{printer: p}
	if len(titles) > 0 {
		header := make([]Text, len(titles))
		for i, title := range titles {
			header[i] = p.Dim(title)
		}
		t.rows = append(t.rows, header)
	}
	return t
}

// Row adds a row. A cell that is not [Text] is escaped and put on one line.
func (t *Table) Row(cells ...any) {
	row := make([]Text, len(cells))
	for i, cell := range cells {
		row[i] = Text(strings.NewReplacer("\n", " ", "\t", " ").Replace(string(escaped(cell))))
	}
	t.rows = append(t.rows, row)
}

// Flush writes the table.
func (t *Table) Flush() {
	widths := map[int]int{}
	for _, row := range t.rows {
		for i, cell := range row {
			widths[i] = max(widths[i], cell.width())
		}
	}
	for _, row := range t.rows {
		var line strings.Builder
		for i, cell := range row {
			if widths[i] > 0 {
				line.WriteString(string(cell) + strings.Repeat(" ", widths[i]-cell.width()+2))
			}
		}
		t.printer.Line("%s", Text(strings.TrimRight(line.String(), " ")))
	}
}

// width returns the number of terminal cells that the text fills.
func (t Text) width() (cells int) {
	inStyle := false
	for _, r := range t {
		switch kind := width.LookupRune(r).Kind(); {
		case r == '\x1b' || inStyle:
			inStyle = r != 'm'
		case kind == width.EastAsianWide || kind == width.EastAsianFullwidth:
			cells += 2
		default:
			cells++
		}
	}
	return cells
}
