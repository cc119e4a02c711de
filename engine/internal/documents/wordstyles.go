package documents

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// runLook returns l as a run changes it, by its style and by its own properties.
func (w *wordReader) runLook(l look, run *element) look {
	// A run in an equation has two sets of properties.
	for _, e := range run.kids() {
		if e.name == "rPr" {
			l = w.styled(l, e.child("rStyle"))
			l = l.withFont(e)
		}
	}
	return l
}

// styled returns l as a style changes it. name is the element that names the style.
func (w *wordReader) styled(l look, name *element) look {
	for _, style := range slices.Backward(w.styleChain(name)) {
		l = l.withFont(style.child("rPr"))
	}
	return l
}

// styleChain returns the style that an element names, and then the styles that this one is based on.
func (w *wordReader) styleChain(name *element) []*element {
	// The limit also ends a chain that leads back to itself.
	const maxStyles = 32
	var chain []*element
	style := w.styles[name.attr("val")]
	for style != nil && len(chain) < maxStyles {
		chain = append(chain, style)
		style = w.styles[style.child("basedOn").attr("val")]
	}
	return chain
}

// lineage returns the places where a paragraph's properties may be set, the most specific first.
func (w *wordReader) lineage(paragraph *element) []*element {
	return append([]*element{paragraph}, w.styleChain(paragraph.child("pPr", "pStyle"))...)
}

// headingLevel is 0 for a paragraph that is not a heading.
func (w *wordReader) headingLevel(paragraph *element) int {
	const bodyText = 9
	for i, e := range w.lineage(paragraph) {
		if outline := e.child("pPr", "outlineLvl"); outline != nil {
			level := outline.number("val", bodyText)
			if level < 0 || level >= bodyText {
				return 0
			}
			return level + 1
		}
		// A built-in style has its English name in every language. If the file does not define the style, use its id.
		name := strings.ToLower(cmp.Or(e.child("name").attr("val"), e.child("pPr", "pStyle").attr("val")))
		if name == "title" && i <= 1 {
			return 1
		}
		if digits, ok := strings.CutPrefix(name, "heading"); ok {
			level, err := strconv.Atoi(strings.TrimSpace(digits))
			if err == nil && level > 0 {
				return level
			}
		}
	}
	return 0
}
