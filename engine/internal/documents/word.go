package documents

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// wordReader reads a Word document as it would be with every tracked change accepted.
type wordReader struct {
	out       *markdown
	styles    map[string]*element
	numbering *numbering
	// notes holds the footnotes and endnotes, and cited those that the text has referred to so far.
	notes map[noteID]*element
	cited []noteID
}

type noteID struct{ kind, id string }

func readWord(out *markdown, a *archive, main string) error {
	links, err := a.links(main)
	if err != nil {
		return err
	}
	w := &wordReader{out: out, styles: map[string]*element{}, notes: map[noteID]*element{}}
	if err := w.load(a, links); err != nil {
		return err
	}
	err = a.each(main, func(e *element) error {
		w.block(e)
		return out.err
	}, "p", "tbl")
	if err != nil {
		return err
	}
	for i, id := range w.cited {
		out.paragraph(fmt.Sprintf("[^%d]: %s", i+1, oneLine(w.text(w.notes[id]))))
	}
	return w.margins(a, links)
}

// load reads the parts that the text refers to.
func (w *wordReader) load(a *archive, links links) error {
	var errs []error
	root := func(name string) *element {
		e, err := a.root(links.ofType(name), name)
		errs = append(errs, err)
		return e
	}
	for _, style := range root("styles").all("style") {
		w.styles[style.attr("styleId")] = style
	}
	w.numbering = newNumbering(root("numbering"))
	for _, kind := range []string{"footnote", "endnote"} {
		for _, note := range root(kind + "s").all(kind) {
			w.notes[noteID{kind, note.attr("id")}] = note
		}
	}
	return errors.Join(errs...)
}

// margins adds each distinct header and footer once, unless it is only a page number.
func (w *wordReader) margins(a *archive, links links) error {
	var seen []string
	for _, link := range links {
		var name, label string
		switch link.kind {
		case "header":
			name, label = "hdr", "Header: "
		case "footer":
			name, label = "ftr", "Footer: "
		default:
			continue
		}
		root, err := a.root(link.part, name)
		if err != nil {
			return err
		}
		text := oneLine(w.text(root))
		if strings.ContainsFunc(text, unicode.IsLetter) && !slices.Contains(seen, text) {
			seen = append(seen, text)
			w.out.paragraph(label + text)
		}
	}
	return nil
}

func (w *wordReader) block(e *element) {
	if e.name == "tbl" {
		w.table(e)
		return
	}
	text := w.text(e)
	if strings.TrimSpace(text) == "" {
		return
	}
	depth, label := w.listLabel(e)
	level := w.headingLevel(e)
	switch {
	case level > 0 && label != bullet:
		w.out.heading(level, label+" "+text)
	case label != "":
		w.out.item(depth, label, text)
	default:
		w.out.paragraph(text)
	}
}

func (w *wordReader) table(table *element) {
	var rows [][]string
	for _, row := range table.all("tr") {
		if row.child("trPr", "del") != nil {
			continue
		}
		cells := blanks(row.child("trPr", "gridBefore").number("val", 0))
		for _, cell := range row.all("tc") {
			cells = append(cells, w.text(cell))
			cells = append(cells, blanks(cell.child("tcPr", "gridSpan").number("val", 1)-1)...)
		}
		rows = append(rows, cells)
	}
	w.out.table(rows)
}

// blanks returns the cells that keep a row in line where one cell spans several columns.
func blanks(count int) []string {
	const maxColumns = 64
	return make([]string, min(max(count, 0), maxColumns))
}

// text returns all the text within an element, with each inner paragraph on a line of its own.
func (w *wordReader) text(e *element) string {
	var out inline
	w.writeChildren(&out, e, look{})
	return out.String()
}

// writeChildren adds what is within an element. Its text has the look l, unless it sets another.
func (w *wordReader) writeChildren(out *inline, parent *element, l look) {
	switch parent.kind() {
	case "p":
		l = w.styled(look{}, parent.child("pPr", "pStyle"))
	case "r":
		l = w.runLook(l, parent)
	}
	for _, e := range parent.kids() {
		switch e.name {
		case "del", "moveFrom", "pPr", "rPr", "sdtPr", "rt":
			// Leave out deleted text, properties and phonetic readings.
		case "t":
			out.addAs(l, inFont(parent.child("rPr", "rFonts").attr("ascii"), e.text))
		case "sym":
			out.addAs(l, insertedSymbol(e))
		case "tab", "ptab":
			out.add("\t")
		case "br", "cr":
			out.add("\n")
		case "noBreakHyphen":
			out.addAs(l, "-")
		case "docPr":
			out.add(image(e.attr("descr")))
		case "footnoteReference", "endnoteReference":
			w.cited = append(w.cited, noteID{strings.TrimSuffix(e.name, "Reference"), e.attr("id")})
			out.addAs(look{struck: l.struck}, fmt.Sprintf("[^%d]", len(w.cited)))
			if !isFalse(cmp.Or(e.attr("customMarkFollows"), "0")) {
				// The rest of the run is the author's own mark for the same note.
				return
			}
		case "oMath", "oMathPara":
			officeMath{run: w.writeMathRun}.write(out, e)
		case "AlternateContent":
			w.writeChildren(out, alternative(e), l)
		case "txbxContent":
			out.add("\n")
			w.writeChildren(out, e, l)
		case "p":
			if _, label := w.listLabel(e); label != "" {
				out.add(label + " ")
			}
			w.writeChildren(out, e, l)
			out.add("\n")
		default:
			if !isOn(e.child("rPr", "vanish")) {
				w.writeChildren(out, e, l)
			}
		}
	}
}

func (w *wordReader) writeMathRun(out *inline, run *element) {
	if !isOn(run.child("rPr", "vanish")) {
		w.writeChildren(out, run, look{})
	}
}

// listLabel returns a paragraph's depth and label in its list, and advances the list's count, so it
// must be called only once for a paragraph. The label is empty if the paragraph is not in a list.
func (w *wordReader) listLabel(paragraph *element) (depth int, label string) {
	var list, level *element
	for _, e := range w.lineage(paragraph) {
		list = cmp.Or(list, e.child("pPr", "numPr", "numId"))
		level = cmp.Or(level, e.child("pPr", "numPr", "ilvl"))
	}
	depth = min(max(level.number("val", 0), 0), listLevels-1)
	return depth, w.numbering.next(list.attr("val"), depth)
}
