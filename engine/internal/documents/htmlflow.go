package documents

import (
	"strconv"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// flow lays out a page's elements as blocks of Markdown.
type flow struct {
	out *markdown
	// lines holds the finished lines of the paragraph that is being gathered, and line the rest.
	lines []string
	line  inline
	// depth counts the lists around the paragraph. label is the current list item's bullet or number, until it has been written.
	depth int
	label string
}

func writeHTML(out *markdown, parent *html.Node) {
	f := &flow{out: out}
	f.children(parent)
	f.endParagraph()
}

func (f *flow) children(parent *html.Node) {
	for n := range parent.ChildNodes() {
		f.node(n)
	}
}

func (f *flow) node(n *html.Node) {
	wasStruck := f.line.struck
	f.line.struck = wasStruck || isStruck(n)
	switch {
	case isUnseen(n):
	case n.DataAtom == atom.Br:
		f.endLine()
	case isBlock(n):
		f.endParagraph()
		f.block(n)
		f.endParagraph()
	case !writeInline(&f.line, n):
		f.children(n)
	}
	f.line.struck = wasStruck
}

func (f *flow) block(n *html.Node) {
	switch n.DataAtom {
	case atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6:
		f.out.heading(int(n.Data[1]-'0'), textWithin(n, f.line.struck))
	case atom.Pre:
		f.out.code("", textWithin(n, f.line.struck))
	case atom.Ul, atom.Ol:
		f.list(n)
	case atom.Table:
		f.table(n)
	default:
		f.children(n)
	}
}

func (f *flow) list(list *html.Node) {
	f.depth++
	number := numberAttribute(list, "start", 1)
	for n := range list.ChildNodes() {
		if n.DataAtom == atom.Li && !isUnseen(n) {
			f.endParagraph()
			f.label = bullet
			if list.DataAtom == atom.Ol {
				number = numberAttribute(n, "value", number)
				f.label = strconv.Itoa(number) + "."
				number++
			}
		}
		f.node(n)
		f.label = ""
	}
	f.endParagraph()
	f.depth--
}

func (f *flow) table(table *html.Node) {
	// A table that holds other tables, headings or code is used for layout. Read it as ordinary text.
	if find(table, atom.Table, atom.H1, atom.H2, atom.H3, atom.Pre) != nil {
		f.children(table)
		return
	}
	var grid grid
	for group := range table.ChildNodes() {
		if isUnseen(group) {
			continue
		}
		struck := f.line.struck || isStruck(group)
		if group.DataAtom == atom.Caption {
			f.out.paragraph(oneLine(textWithin(group, struck)))
		}
		for row := range group.ChildNodes() {
			if row.DataAtom == atom.Tr && !isUnseen(row) {
				grid.add(row, struck || isStruck(row))
			}
		}
	}
	f.out.table(grid.rows)
}

// grid puts a table's cells in their columns.
type grid struct {
	rows [][]string
	// freeAt holds, for each column, the first row that is not covered by the rowspan of a cell above.
	freeAt map[int]int
}

func (g *grid) add(row *html.Node, struck bool) {
	if g.freeAt == nil {
		g.freeAt = map[int]int{}
	}
	var cells []string
	for n := range row.ChildNodes() {
		isCell := n.DataAtom == atom.Td || n.DataAtom == atom.Th
		if !isCell || isUnseen(n) {
			continue
		}
		for g.freeAt[len(cells)] > len(g.rows) {
			cells = append(cells, "")
		}
		first := len(cells)
		cells = append(cells, textWithin(n, struck || isStruck(n)))
		cells = append(cells, blanks(numberAttribute(n, "colspan", 1)-1)...)
		for column := first; column < len(cells); column++ {
			g.freeAt[column] = len(g.rows) + numberAttribute(n, "rowspan", 1)
		}
	}
	g.rows = append(g.rows, cells)
}

func (f *flow) endLine() {
	if line := oneLine(f.line.String()); line != "" {
		f.lines = append(f.lines, line)
	}
	f.line.spans = nil
}

func (f *flow) endParagraph() {
	f.endLine()
	text := strings.Join(f.lines, "\n")
	f.lines = nil
	switch {
	case text == "":
	case f.label != "":
		f.out.item(f.depth-1, f.label, text)
		f.label = ""
	case f.depth > 0:
		f.out.item(f.depth-1, " ", text)
	default:
		f.out.paragraph(text)
	}
}
