// Package terminal holds the parts of a terminal that change in place: a status
// below the output, and the text that a person is typing. Output stays in the
// terminal's own scrollback.
package terminal

import (
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"
	"sync"

	"golang.org/x/term"

	"github.com/agt/agt/cmd/internal/render"
)

// Screen keeps a few rows, the footer, below all that is written through it.
// Where the cursor cannot be moved, it shows no footer. It is safe for concurrent use.
type Screen struct {
	file    *os.File
	movable bool

	mu sync.Mutex
	// The footer shows input while a person is typing, and otherwise status.
	status, input footer
	// drawn is the footer that is on the screen now.
	drawn footer
	// midLine says that the output does not end with a newline. No footer is drawn until it does.
	midLine bool
}

// footer is rows that fit the screen, and the cursor's place in them.
type footer struct {
	rows        []render.Text
	row, column int
}

// NewScreen returns the screen that file writes to. The file need not be a terminal.
func NewScreen(file *os.File) *Screen {
	kind := os.Getenv("TERM")
	capable := kind != "dumb" && (kind != "" || runtime.GOOS == "windows")
	return &Screen{file: file, movable: capable && term.IsTerminal(int(file.Fd())) && enableEscapes(file)}
}

// HasFooter reports whether the terminal can show a footer.
func (s *Screen) HasFooter() bool { return s.movable }

// size returns how many cells fit in a row, as [render.Printer.Room] does, and how many rows in the footer.
func (s *Screen) size() (width, height int) {
	width, height, err := term.GetSize(int(s.file.Fd()))
	if err != nil || width < 2 || height < 2 {
		return 79, 23
	}
	return width - 1, height - 1
}

// Above returns a writer to w, a stream of the same terminal, whose output goes above the footer.
func (s *Screen) Above(w io.Writer) io.Writer { return above{s, w} }

type above struct {
	screen *Screen
	w      io.Writer
}

func (a above) Write(data []byte) (int, error) {
	s := a.screen
	s.mu.Lock()
	defer s.mu.Unlock()
	s.send(s.erase())
	n, err := a.w.Write(data)
	if n > 0 {
		s.midLine = data[n-1] != '\n'
	}
	s.send(s.draw())
	return n, err
}

// SetStatus shows as many of the last rows as fit. With none, it removes the status.
func (s *Screen) SetStatus(rows []render.Text) {
	width, height := s.size()
	var status footer
	for _, row := range rows[max(0, len(rows)-height):] {
		row = row.Cut(width)
		status.rows = append(status.rows, row)
		// The cursor rests at the end of the last row.
		status.row = len(status.rows) - 1
		status.column = row.Width()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.status = status
	if s.input.rows == nil {
		s.send(s.erase() + s.draw())
	}
}

func (s *Screen) setInput(input footer) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.input = input
	if s.midLine && input.rows != nil {
		s.send("\n")
		s.midLine = false
	}
	s.send(s.erase() + s.draw())
}

// redrawAfresh draws the footer without erasing the old one. It is for when that is no longer
// at the cursor, as after another program's output.
func (s *Screen) redrawAfresh() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.drawn = footer{}
	s.send(s.draw())
}

// lineEnded records that the cursor is at the start of a line, because the terminal has echoed an Enter.
func (s *Screen) lineEnded() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.midLine = false
}

// erase returns the commands that remove the footer.
func (s *Screen) erase() string {
	drawn := s.drawn
	s.drawn = footer{}
	if drawn.rows == nil || !inForeground(s.file) {
		return ""
	}
	// If the window has become narrower, the terminal has wrapped the rows.
	width, _ := s.size()
	columns := width + 1
	up := drawn.column / columns
	for _, row := range drawn.rows[:drawn.row] {
		up += 1 + max(row.Width()-1, 0)/columns
	}
	// Clear the first row, and then the rest from one column further right. If the screen
	// is cleared from its top left corner, tmux scrolls the contents into its history.
	return "\r" + move(up, 'A') + "\x1b[K\x1b[C\x1b[J\r"
}

// draw returns the commands that show the footer.
func (s *Screen) draw() string {
	f := s.input
	if f.rows == nil {
		f = s.status
	}
	if f.rows == nil || !s.movable || s.midLine || !inForeground(s.file) {
		return ""
	}
	s.drawn = f
	rows := make([]string, len(f.rows))
	for i, row := range f.rows {
		rows[i] = string(row)
	}
	return strings.Join(rows, "\n") + "\r" + move(len(rows)-1-f.row, 'A') + move(f.column, 'C')
}

func move(cells int, direction rune) string {
	if cells <= 0 {
		return ""
	}
	return fmt.Sprintf("\x1b[%d%c", cells, direction)
}

func (s *Screen) send(commands string) {
	if commands != "" {
		_, _ = s.file.WriteString(commands) // If the terminal is gone, the next output or read says so.
	}
}
