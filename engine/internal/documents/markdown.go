package documents

import (
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// markdown collects a document's text, a block at a time. A block with no text is left out.
type markdown struct {
	text strings.Builder
	// inList says that the last block was an item, and atPart that it was the start of a part.
	inList, atPart bool
	hasText        bool
	// warning says what the text lacks.
	warning string
	// err is set once the text has passed its limit. Nothing more is then kept.
	err error
}

func (m *markdown) String() string { return m.text.String() }

// part begins a page, slide, sheet or cell, with the line that [index.Extraction] describes.
func (m *markdown) part(kind, name string) {
	m.separate()
	m.write("[" + kind + " " + oneLine(name) + "]\n")
	m.inList = false
	m.atPart = true
}

func (m *markdown) heading(level int, text string) {
	text = oneLine(text)
	if text != "" {
		m.block(strings.Repeat("#", min(level, 6)) + " " + text)
	}
}

// paragraph adds plain text. A line that begins with "#" is indented by a space, so that it is not read as a heading.
func (m *markdown) paragraph(text string) {
	text = strings.ReplaceAll("\n"+clean(text), "\n#", "\n #")
	m.block(text)
}

// item adds an entry of a list. depth counts from 0, and label is a bullet or a number, such as "-" or "2.".
func (m *markdown) item(depth int, label, text string) {
	text = oneLine(text)
	if text == "" {
		return
	}
	line := strings.Repeat("  ", min(max(depth, 0), 8)) + label + " " + text
	if m.inList {
		m.writeLines(line)
	} else {
		m.block(line)
	}
	m.inList = true
}

func (m *markdown) code(language, text string) {
	text = strings.Trim(clean(text), "\n")
	if strings.TrimSpace(text) == "" {
		return
	}
	fence := "```"
	for strings.Contains(text, fence) {
		fence += fence
	}
	m.block(fence + oneLine(language) + "\n" + text + "\n" + fence)
}

// table adds a table. Its first row that has text becomes the header.
func (m *markdown) table(rows [][]string) {
	width := 0
	for _, row := range rows {
		width = max(width, len(row))
	}
	write := m.tableWriter(width)
	for _, row := range rows {
		write(row)
	}
}

// tableWriter returns a function that adds a table one row at a time. No row may have more than width cells.
func (m *markdown) tableWriter(width int) func(row []string) {
	hasHeader := false
	return func(row []string) {
		cells := make([]string, width)
		for i, cell := range row {
			cells[i] = strings.ReplaceAll(oneLine(cell), "|", `\|`)
		}
		line := "| " + strings.Join(cells, " | ") + " |"
		switch {
		case strings.Trim(line, "| ") == "":
		case hasHeader:
			m.writeLines(line)
		default:
			m.block(line + "\n|" + strings.Repeat(" --- |", width))
			hasHeader = true
		}
	}
}

// block adds Markdown that has already been through clean.
func (m *markdown) block(text string) {
	if strings.TrimSpace(text) == "" {
		return
	}
	if !m.atPart {
		m.separate()
	}
	text = strings.TrimLeft(text, "\n")
	text = strings.TrimRight(text, " \t\n")
	m.writeLines(text)
	m.inList = false
	m.atPart = false
	m.hasText = true
}

func (m *markdown) separate() {
	if m.text.Len() > 0 {
		m.write("\n")
	}
}

func (m *markdown) writeLines(text string) {
	for line := range strings.SplitSeq(text, "\n") {
		line = strings.TrimRight(line, " \t")
		if looksLikePart(line) {
			m.write(" ")
		}
		m.write(line)
		m.write("\n")
	}
}

func (m *markdown) write(text string) {
	if m.err == nil && m.text.Len()+len(text) > maxTextBytes {
		m.err = tooLarge("its text is", maxTextBytes)
	}
	if m.err == nil {
		m.text.WriteString(text)
	}
}

// looksLikePart reports whether a line of the document's text could be mistaken for a marker such as "[page 3]".
func looksLikePart(line string) bool {
	if !strings.HasPrefix(line, "[") || !strings.HasSuffix(line, "]") {
		return false
	}
	kind, _, _ := strings.Cut(line[1:len(line)-1], " ")
	return kind == "page" || kind == "slide" || kind == "sheet" || kind == "cell"
}

// clean normalises text to what someone who searches for it would type. It removes control and invisible
// characters, makes every kind of space an ordinary one, and spells out ligatures such as "ﬁ".
func clean(text string) string {
	var out strings.Builder
	out.Grow(len(text))
	for _, r := range strings.ReplaceAll(text, "\r\n", "\n") {
		switch {
		case r >= ' ' && r <= '~', r == '\n', r == '\t':
			out.WriteByte(byte(r))
		case r == '\r', r == '\v', r == '\f', r == '\u2028', r == '\u2029':
			out.WriteByte('\n')
		case unicode.IsSpace(r):
			out.WriteByte(' ')
		case unicode.IsControl(r), r == '\u00ad', r == '\u200b', r == '\ufeff', r == '\ufffe', r == '\uffff':
		case r >= 'ﬀ' && r <= 'ﬆ':
			out.WriteString(norm.NFKC.String(string(r)))
		default:
			out.WriteRune(r)
		}
	}
	return out.String()
}

func oneLine(text string) string { return strings.Join(strings.Fields(clean(text)), " ") }

// image returns the text that stands for a picture, or "" if the picture has no description.
func image(description string) string {
	description = oneLine(description)
	if description == "" {
		return ""
	}
	return "[image: " + description + "]"
}
