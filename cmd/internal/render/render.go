// Package render writes for people at a terminal. Whatever it is given is
// text: no file, server or model can send the terminal a command through it.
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
	w      io.Writer
	color  bool
	failed atomic.Pointer[error]
	// Width is the terminal's, or 0 for any other stream.
	Width int
}

// New returns a printer that uses colour on a terminal, unless NO_COLOR is set.
func New(w io.Writer) *Printer {
	p := &Printer{w: w}
	if file, ok := w.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		p.color = os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
		if p.Width, _, _ = term.GetSize(int(file.Fd())); p.Width <= 0 {
			p.Width = 80
		}
	}
	return p
}

// IsTerminal reports whether the stream is a terminal.
func (p *Printer) IsTerminal() bool { return p.Width > 0 }

func escaped(v any) Text {
	if text, ok := v.(Text); ok {
		return text
	}
	return Text(Escape(fmt.Sprint(v)))
}

// Sprintf is fmt.Sprintf with every argument escaped, but for numbers and [Text].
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
	if _, err := fmt.Fprint(p.w, Sprintf(format, args...)); err != nil {
		p.failed.CompareAndSwap(nil, &err)
	}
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

// Diff writes a unified diff.
func (p *Printer) Diff(diff string) {
	styles := map[string]func(any) Text{"file": p.Bold, "hunk": p.Cyan, "added": p.Green, "removed": p.Red, "": escaped}
	for line := range strings.Lines(diff) {
		p.Line("%s", styles[DiffKind(line)](strings.TrimSuffix(line, "\n")))
	}
}

// DiffKind says what a line of a unified diff is: "file", "hunk", "added", "removed", or "" for context.
func DiffKind(line string) string {
	switch {
	case strings.HasPrefix(line, "+++ "), strings.HasPrefix(line, "--- "):
		return "file"
	case strings.HasPrefix(line, "@@"):
		return "hunk"
	case strings.HasPrefix(line, "+"):
		return "added"
	case strings.HasPrefix(line, "-"):
		return "removed"
	}
	return ""
}
