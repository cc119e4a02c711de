package render

import (
	"iter"
	"strings"

	"github.com/rivo/uniseg"
)

const resetStyle = "\x1b[0m"

// glyph is one character as a person sees it, which may be several runes.
type glyph struct {
	text string
	// style holds the escape sequences that apply to it.
	style string
	width int
}

// glyphs splits the text. A tab becomes spaces, since its width would depend on where it stands.
func (t Text) glyphs() iter.Seq[glyph] {
	return func(yield func(glyph) bool) {
		rest := strings.ReplaceAll(string(t), "\t", "    ")
		var g glyph
		for rest != "" {
			if rest[0] == '\x1b' {
				end := max(strings.IndexByte(rest, 'm'), 0) + 1
				g.style += rest[:end]
				if rest[:end] == resetStyle {
					g.style = ""
				}
				rest = rest[end:]
				continue
			}
			g.text, rest, g.width, _ = uniseg.FirstGraphemeClusterInString(rest, -1)
			if !yield(g) {
				return
			}
		}
	}
}

func joinGlyphs(glyphs []glyph) Text {
	var out strings.Builder
	style := ""
	for _, g := range glyphs {
		if g.style != style {
			if style != "" {
				out.WriteString(resetStyle)
			}
			style = g.style
			out.WriteString(style)
		}
		out.WriteString(g.text)
	}
	if style != "" {
		out.WriteString(resetStyle)
	}
	return Text(out.String())
}

// Width returns the number of terminal cells that the text fills.
func (t Text) Width() int {
	cells := 0
	for g := range t.glyphs() {
		cells += g.width
	}
	return cells
}

// Cut shortens one line of text to width cells, ending it with "…" if anything is left out.
func (t Text) Cut(width int) Text {
	var kept []glyph
	used := 0
	for g := range t.glyphs() {
		kept = append(kept, g)
		used += g.width
		if used <= width {
			continue
		}
		for len(kept) > 0 && used >= width {
			used -= kept[len(kept)-1].width
			kept = kept[:len(kept)-1]
		}
		return joinGlyphs(append(kept, glyph{text: "…", style: g.style}))
	}
	return joinGlyphs(kept)
}

// Wrap breaks text into rows of at most width cells: at a space or beside a
// wide character if it can, and else within a word. Each row has its own styles.
func (t Text) Wrap(width int) []Text {
	var rows []Text
	var row []glyph
	used := 0
	breakAt := 0
	endRow := func(length int) {
		visible := length
		for visible > 0 && row[visible-1].text == " " {
			visible--
		}
		rows = append(rows, joinGlyphs(row[:visible]))
		row = row[length:]
		breakAt = 0
		used = 0
		for _, g := range row {
			used += g.width
		}
	}
	for g := range t.glyphs() {
		if g.text == "\n" {
			endRow(len(row))
			continue
		}
		if len(row) > 0 && mayBreak(row[len(row)-1], g) {
			breakAt = len(row)
		}
		for g.text != " " && len(row) > 0 && used+g.width > width {
			if breakAt == 0 {
				breakAt = len(row)
			}
			endRow(breakAt)
		}
		row = append(row, g)
		used += g.width
	}
	endRow(len(row))
	return rows
}

func mayBreak(before, after glyph) bool {
	if before.text == " " {
		return true
	}
	closesPhrase := strings.Contains("，。、！？：；）」』,.!?:;)", after.text)
	return (before.width > 1 || after.width > 1) && !closesPhrase
}

// Hang wraps text after a label, such as a bullet, and indents the later rows to match.
func Hang(label, text Text, width int) []Text {
	return hang(label, spaces(label.Width()), text, width)
}

func hang(first, later, text Text, width int) []Text {
	const narrowest = 10
	rows := text.Wrap(max(width-first.Width(), narrowest))
	prefix := first
	for i := range rows {
		rows[i] = prefix + rows[i]
		prefix = later
	}
	return rows
}

func spaces(n int) Text { return Text(strings.Repeat(" ", max(n, 0))) }

// Rows writes each row as a line, all in one write.
func (p *Printer) Rows(rows []Text) {
	var lines strings.Builder
	for _, row := range rows {
		lines.WriteString(string(row) + "\n")
	}
	if len(rows) > 0 {
		p.Printf("%s", Text(lines.String()))
	}
}

// Wrapped writes text after a label: on a terminal as [Hang] lays it out, and elsewhere as one line.
func (p *Printer) Wrapped(label, text Text) {
	if p.terminal == nil {
		p.Line("%s%s", label, text)
		return
	}
	p.Rows(Hang(label, text, p.Room()))
}
