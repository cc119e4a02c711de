package terminal

import (
	"strings"
	"unicode"

	"github.com/rivo/uniseg"

	"github.com/agt/agt/cmd/internal/render"
)

// editor is text that is being typed. It knows nothing of the terminal.
type editor struct {
	Prompt
	text string
	// cursor is a byte offset in text.
	cursor int
	// cut is what Ctrl-Y puts back.
	cut string
	// recalled holds the draft and then the history, newest first, with any edits made to them.
	// age is the index of the entry that is being shown.
	recalled []string
	age      int
}

func newEditor(prompt Prompt) *editor {
	return &editor{Prompt: prompt, text: prompt.Draft, cursor: len(prompt.Draft)}
}

// press applies a key to the text. The caller handles the keys that end the input.
func (e *editor) press(k key) {
	switch k.command {
	case "":
		e.insert(k.text)
	case "\n", "\x1b\r", "\x1b\n", "\x1b[13;2u", "\x1b[27;2;13~": // Ctrl-J, Alt-Enter, Shift-Enter
		e.insert("\n")
	case "\t":
		e.complete()
	case "\x1b[D", "\x1bOD", "\x02": // Left, Ctrl-B
		e.cursor = e.previous()
	case "\x1b[C", "\x1bOC", "\x06": // Right, Ctrl-F
		e.cursor = e.next()
	case "\x1b[1;5D", "\x1b[1;3D", "\x1bb": // Ctrl-Left, Alt-Left, Alt-B
		e.cursor = e.wordStart()
	case "\x1b[1;5C", "\x1b[1;3C", "\x1bf": // Ctrl-Right, Alt-Right, Alt-F
		e.cursor = e.wordEnd()
	case "\x1b[H", "\x1bOH", "\x1b[1~", "\x1b[7~", "\x01": // Home, Ctrl-A
		e.cursor = e.lineStart()
	case "\x1b[F", "\x1bOF", "\x1b[4~", "\x1b[8~", "\x05": // End, Ctrl-E
		e.cursor = e.lineEnd()
	case "\x1b[A", "\x1bOA", "\x10": // Up, Ctrl-P
		e.up()
	case "\x1b[B", "\x1bOB", "\x0e": // Down, Ctrl-N
		e.down()
	case "\x7f", "\b": // Backspace
		e.remove(e.previous(), e.cursor)
	case "\x1b[3~", "\x04": // Delete, Ctrl-D
		e.remove(e.cursor, e.next())
	case "\x17", "\x1b\x7f": // Ctrl-W, Alt-Backspace
		e.cut = e.remove(e.wordStart(), e.cursor)
	case "\x1bd": // Alt-D
		e.cut = e.remove(e.cursor, e.wordEnd())
	case "\x15": // Ctrl-U
		e.cut = e.remove(e.lineStart(), e.cursor)
	case "\x0b": // Ctrl-K
		e.cut = e.remove(e.cursor, e.lineEnd())
	case "\x19": // Ctrl-Y
		e.insert(e.cut)
	}
}

func (e *editor) insert(text string) {
	e.text = e.text[:e.cursor] + text + e.text[e.cursor:]
	e.cursor += len(text)
}

func (e *editor) remove(from, to int) (removed string) {
	removed = e.text[from:to]
	e.text = e.text[:from] + e.text[to:]
	e.cursor = from
	return removed
}

func (e *editor) replace(text string) {
	e.text = text
	e.cursor = len(text)
}

// next returns the place after the character at the cursor, which may be several runes.
func (e *editor) next() int {
	character, _, _, _ := uniseg.FirstGraphemeClusterInString(e.text[e.cursor:], -1)
	return e.cursor + len(character)
}

func (e *editor) previous() int {
	start := e.lineStart()
	place := max(start-1, 0)
	for characters := uniseg.NewGraphemes(e.text[start:e.cursor]); characters.Next(); {
		from, _ := characters.Positions()
		place = start + from
	}
	return place
}

func (e *editor) lineStart() int { return strings.LastIndexByte(e.text[:e.cursor], '\n') + 1 }

func (e *editor) lineEnd() int {
	rest, _, _ := strings.Cut(e.text[e.cursor:], "\n")
	return e.cursor + len(rest)
}

func isNotSpace(r rune) bool { return !unicode.IsSpace(r) }

func (e *editor) wordStart() int {
	before := strings.TrimRightFunc(e.text[:e.cursor], unicode.IsSpace)
	return len(strings.TrimRightFunc(before, isNotSpace))
}

func (e *editor) wordEnd() int {
	after := strings.TrimLeftFunc(e.text[e.cursor:], unicode.IsSpace)
	return len(e.text) - len(strings.TrimLeftFunc(after, isNotSpace))
}

// up goes to the line above, or from the first line to an older entry of the history.
func (e *editor) up() {
	if e.lineStart() == 0 {
		e.recall(e.age + 1)
		return
	}
	e.moveToLineAt(e.lineStart() - 1)
}

func (e *editor) down() {
	if e.lineEnd() == len(e.text) {
		e.recall(e.age - 1)
		return
	}
	e.moveToLineAt(e.lineEnd() + 1)
}

// moveToLineAt moves to the line that holds place, keeping the column if that line is long enough.
func (e *editor) moveToLineAt(place int) {
	column := uniseg.GraphemeClusterCount(e.text[e.lineStart():e.cursor])
	e.cursor = place
	e.cursor = e.lineStart()
	for end := e.lineEnd(); column > 0 && e.cursor < end; column-- {
		e.cursor = e.next()
	}
}

func (e *editor) recall(age int) {
	if e.recalled == nil && e.History != nil {
		e.recalled = append([]string{""}, e.History()...)
	}
	if age < 0 || age >= len(e.recalled) {
		return
	}
	e.recalled[e.age] = e.text
	e.age = age
	e.replace(e.recalled[age])
}

// complete extends the text to the longest prefix that all its completions share. If there are none, it inserts a tab.
func (e *editor) complete() {
	var completions []string
	if e.Complete != nil && e.cursor == len(e.text) {
		completions = e.Complete(e.text)
	}
	if len(completions) == 0 {
		e.insert("\t")
		return
	}
	common := []rune(completions[0])
	for _, completion := range completions {
		for !strings.HasPrefix(completion, string(common)) {
			common = common[:len(common)-1]
		}
	}
	e.replace(string(common))
}

// layOut wraps the label and the text into rows of width cells. If there are more than height rows,
// it returns that many, including the one with the cursor.
func (e *editor) layOut(width, height int) footer {
	f := footer{rows: e.Label.Wrap(width - 1)}
	indent := "  "
	var row strings.Builder
	row.WriteString(string(f.rows[len(f.rows)-1]) + " ")
	f.rows = f.rows[:len(f.rows)-1]
	used := render.Text(row.String()).Width()
	endRow := func() {
		f.rows = append(f.rows, render.Text(row.String()))
		row.Reset()
		row.WriteString(indent)
		used = len(indent)
	}
	for characters := uniseg.NewGraphemes(e.text); characters.Next(); {
		shown := strings.ReplaceAll(render.Escape(characters.Str()), "\t", "    ")
		cells := uniseg.StringWidth(shown)
		from, _ := characters.Positions()
		word := e.widthOfWordAt(from, width-len(indent))
		if used+max(cells, word) > width {
			endRow()
		}
		if from <= e.cursor {
			f.row = len(f.rows)
			f.column = used
		}
		if shown == "\n" {
			endRow()
			continue
		}
		row.WriteString(shown)
		used += cells
	}
	if e.cursor == len(e.text) {
		f.row = len(f.rows)
		f.column = used
	}
	endRow()

	first := max(0, f.row+1-height)
	f.rows = f.rows[first:min(len(f.rows), first+height)]
	f.row -= first
	return f
}

// widthOfWordAt returns the width of the word that begins at place, if one does and it is no longer than longest.
func (e *editor) widthOfWordAt(place, longest int) int {
	if place == 0 || e.text[place-1] != ' ' {
		return 0
	}
	word := e.text[place:]
	if end := strings.IndexFunc(word, unicode.IsSpace); end >= 0 {
		word = word[:end]
	}
	if len(word) > longest {
		return 0
	}
	return uniseg.StringWidth(word)
}
