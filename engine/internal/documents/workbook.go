package documents

import (
	"cmp"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// workbook reads an Excel file's values. The usual library for that, excelize,
// would add milliseconds of initialisation to every start of the program.
type workbook struct {
	out     *markdown
	archive *archive
	// shared holds the texts that cells refer to by number, and styles their formatting.
	shared [][]textRun
	styles []cellStyle
	// from1904 says that dates count from 1904, as in early versions of Excel for the Mac.
	from1904 bool
	// escape matches how Excel writes a character that XML cannot hold.
	escape *regexp.Regexp
}

func readWorkbook(out *markdown, a *archive, main string) error {
	links, err := a.links(main)
	if err != nil {
		return err
	}
	root, err := a.root(main, "workbook")
	if err != nil || root == nil {
		return cmp.Or(err, errors.New("it is not a workbook"))
	}
	w := &workbook{out: out, archive: a, escape: regexp.MustCompile(`_x[0-9A-Fa-f]{4}_`)}
	w.from1904 = !isFalse(cmp.Or(root.child("workbookPr").attr("date1904"), "0"))
	if err := w.load(links); err != nil {
		return err
	}
	for _, sheet := range root.child("sheets").all("sheet") {
		// A sheet of macros has no part.
		if part := links.withID(sheet.linkID()); part != "" {
			out.part("sheet", w.unescape(sheet.attr("name")))
			if err := w.sheet(part); err != nil {
				return err
			}
			if err := w.textBoxes(part); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *workbook) load(links links) error {
	styles, err := w.archive.root(links.ofType("styles"), "styleSheet")
	if err != nil {
		return err
	}
	custom := map[int]string{}
	for _, e := range styles.child("numFmts").kids() {
		custom[e.number("numFmtId", 0)] = e.attr("formatCode")
	}
	fonts := map[int]look{}
	for i, e := range styles.child("fonts").kids() {
		fonts[i] = look{}.withFont(e)
	}
	for _, e := range styles.child("cellXfs").kids() {
		id := e.number("numFmtId", 0)
		format := parseNumberFormat(cmp.Or(custom[id], builtInFormat(id)))
		w.styles = append(w.styles, cellStyle{format, fonts[e.number("fontId", 0)]})
	}
	part := links.ofType("sharedStrings")
	if !w.archive.has(part) {
		return nil
	}
	return w.archive.each(part, func(e *element) error {
		w.shared = append(w.shared, w.richText(e))
		return nil
	}, "si")
}

type cell struct {
	column int
	text   string
}

// sheet adds a sheet as one table, without its empty rows and columns.
func (w *workbook) sheet(part string) error {
	var rows [][]cell
	used := map[int]bool{}
	size := 0
	err := w.archive.each(part, func(e *element) error {
		row := w.row(e)
		for _, c := range row {
			used[c.column] = true
			size += len(c.text) + len(" | ")
		}
		if size > maxTextBytes {
			return tooLarge("its text is", maxTextBytes)
		}
		if len(row) > 0 {
			rows = append(rows, row)
		}
		return nil
	}, "row")
	if err != nil {
		return err
	}
	columns := slices.Sorted(maps.Keys(used))
	write := w.out.tableWriter(len(columns))
	for _, row := range rows {
		texts := make([]string, len(columns))
		for _, c := range row {
			i, _ := slices.BinarySearch(columns, c.column)
			texts[i] = c.text
		}
		write(texts)
		if w.out.err != nil {
			break
		}
	}
	return w.out.err
}

// textBoxes adds the text of the boxes and other shapes that are drawn over a sheet.
func (w *workbook) textBoxes(sheet string) error {
	links, err := w.archive.links(sheet)
	if err != nil {
		return err
	}
	drawing, err := w.archive.root(links.ofType("drawing"), "wsDr")
	w.shapes(drawing)
	return err
}

func (w *workbook) shapes(parent *element) {
	for _, e := range parent.kids() {
		switch e.name {
		case "txBody":
			w.out.paragraph(drawnText(e))
		case "AlternateContent":
			w.shapes(alternative(e))
		default:
			w.shapes(e)
		}
	}
}

// row returns the cells that have a value.
func (w *workbook) row(row *element) []cell {
	var cells []cell
	column := 0
	for _, e := range row.all("c") {
		column = cmp.Or(columnOf(e.attr("r")), column+1)
		text := w.value(e)
		if strings.TrimSpace(text) != "" {
			cells = append(cells, cell{column, text})
		}
	}
	return cells
}

// columnOf returns 28 for "AB7", and 0 if there is no reference.
func columnOf(reference string) int {
	column := 0
	for _, letter := range strings.ToUpper(strings.TrimRight(reference, "0123456789")) {
		column = column*26 + int(letter-'A') + 1
	}
	return column
}
