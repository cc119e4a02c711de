// Package render writes for people at a terminal. It escapes the control characters
// in what it is given, so that no file, server or model can send commands to the terminal.
package render

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync/atomic"

	"golang.org/x/term"
)

// Text is output that is already escaped, and perhaps styled.
type Text string

// Printer writes to one stream.
type Printer struct {
	w io.Writer
	// terminal is nil for any other stream.
	terminal *os.File
	color    bool
	failed   atomic.Pointer[error]
	// Width is the terminal's, or 0 for any other stream.
	Width int
	// OnFailure, if set, is called when a write first fails.
	OnFailure func()
}

// New returns a printer that uses colour on a terminal, unless NO_COLOR is set.
func New(w io.Writer) *Printer {
	p := &Printer{w: w}
	if file, ok := w.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		p.terminal = file
		p.color = os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
		p.Width, _, _ = term.GetSize(int(file.Fd()))
		if p.Width <= 0 {
			p.Width = 80
		}
	}
	return p
}

// Redirect sends the output to w, which must wrap the printer's stream: the colours and the width stay as they are.
func (p *Printer) Redirect(w io.Writer) { p.w = w }

// IsTerminal reports whether the stream is a terminal.
func (p *Printer) IsTerminal() bool { return p.Width > 0 }

// Room returns how many cells fit in a row of the terminal as it is now. The
// last column stays free, because terminals differ in when they wrap there.
func (p *Printer) Room() int {
	if p.terminal != nil {
		if width, _, _ := term.GetSize(int(p.terminal.Fd())); width > 1 {
			return width - 1
		}
	}
	return p.Width - 1
}

func escaped(v any) Text {
	if text, ok := v.(Text); ok {
		return text
	}
	return Text(Escape(fmt.Sprint(v)))
}

// Sprintf is fmt.Sprintf with every argument escaped, except a [Text] and an int, int64, float64 or bool.
// An argument of any other type becomes a string, so format it with %s.
func Sprintf(format string, args ...any) Text {
	safe := make([]any, len(args))
	for i, arg := range args {
		switch arg.(type) {
		case int, int64, float64, bool:
			safe[i] = arg
		default:
			safe[i] = escaped(arg)
		}
	}
	return Text(fmt.Sprintf(format, safe...))
}

// Printf writes what [Sprintf] returns.
func (p *Printer) Printf(format string, args ...any) {
	_, _ = p.Write([]byte(Sprintf(format, args...))) // Write keeps the error for Err.
}

// Write writes bytes as they are. It is for JSON, which [JSON] has escaped.
func (p *Printer) Write(data []byte) (int, error) {
	n, err := p.w.Write(data)
	if err != nil && p.failed.CompareAndSwap(nil, &err) && p.OnFailure != nil {
		p.OnFailure()
	}
	return n, err
}

// Err returns the first error in writing, if any.
func (p *Printer) Err() error {
	if err := p.failed.Load(); err != nil {
		return *err
	}
	return nil
}

// Line is Printf with a final newline.
func (p *Printer) Line(format string, args ...any) { p.Printf(format+"\n", args...) }

// Indented writes each line of text after prefix.
func (p *Printer) Indented(prefix, text string) {
	for line := range strings.Lines(strings.TrimRight(text, "\n") + "\n") {
		p.Printf("%s%s", prefix, line)
	}
}

// Bold marks what matters most. Like the other styles, it escapes v unless that is [Text].
func (p *Printer) Bold(v any) Text { return p.style("1", v) }

// Dim marks detail.
func (p *Printer) Dim(v any) Text { return p.style("2", v) }

// Red marks failure and loss.
func (p *Printer) Red(v any) Text { return p.style("31", v) }

// Green marks success and gain.
func (p *Printer) Green(v any) Text { return p.style("32", v) }

// Yellow marks what needs attention.
func (p *Printer) Yellow(v any) Text { return p.style("33", v) }

// Cyan marks names and places.
func (p *Printer) Cyan(v any) Text { return p.style("36", v) }

func (p *Printer) style(code string, v any) Text {
	text := escaped(v)
	if !p.color || text == "" {
		return text
	}
	return Text("\x1b["+code+"m") + text + "\x1b[0m"
}

// Status colours a status or a decision by what it means.
func (p *Printer) Status(v any) Text {
	switch fmt.Sprint(v) {
	case "completed", "allow", "approved", "ok":
		return p.Green(v)
	case "failed", "denied", "deny", "invalid", "error":
		return p.Red(v)
	case "waiting", "interrupted", "uncertain", "ask", "warning":
		return p.Yellow(v)
	}
	return escaped(v)
}
