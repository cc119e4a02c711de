package render

import "strings"

// columnGap is the number of spaces between two columns.
const columnGap = 2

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

// Row adds a row. Each cell is put on one line, and escaped unless it is [Text].
func (t *Table) Row(cells ...any) {
	oneLine := strings.NewReplacer("\n", " ", "\t", " ")
	row := make([]Text, len(cells))
	for i, cell := range cells {
		row[i] = Text(oneLine.Replace(string(escaped(cell))))
	}
	t.rows = append(t.rows, row)
}

// Flush writes the table. A column whose cells are all empty takes no room.
func (t *Table) Flush() {
	widths := map[int]int{}
	for _, row := range t.rows {
		for i, cell := range row {
			widths[i] = max(widths[i], cell.Width())
		}
	}
	for _, row := range t.rows {
		var line strings.Builder
		for i, cell := range row {
			if widths[i] > 0 {
				line.WriteString(string(cell) + strings.Repeat(" ", widths[i]-cell.Width()+columnGap))
			}
		}
		t.printer.Line("%s", Text(strings.TrimRight(line.String(), " ")))
	}
}
