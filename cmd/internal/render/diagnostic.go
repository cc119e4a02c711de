package render

import (
	"strconv"
	"strings"

	"github.com/agt/agt/resources"
)

// excerptWidth is how much of a long line is shown around a problem.
const excerptWidth = 120

// Diagnostics writes each problem with its line and its hint, but not those that follow from another.
func (p *Printer) Diagnostics(diagnostics resources.Diagnostics) {
	for _, d := range diagnostics.Causes() {
		p.Line("%s: %s: %s", p.Bold(d.Position), p.Status(d.Severity), d.Message)
		if d.Excerpt != "" {
			p.excerpt(d)
		}
		p.Hint(d.Hint)
	}
}

// excerpt writes the line that has the problem, and a caret under its column.
func (p *Printer) excerpt(d resources.Diagnostic) {
	line := []rune(strings.ReplaceAll(d.Excerpt, "\t", " "))
	column := min(max(d.Column-1, 0), len(line))
	from := max(0, column-excerptWidth*3/4)
	to := min(len(line), from+excerptWidth)
	number := strconv.Itoa(d.Line)
	beforeCaret := escaped(string(line[from:column]))
	p.Line("  %s %s", p.Dim(number+" |"), string(line[from:to]))
	p.Line("  %s %s^", p.Dim(spaces(len(number))+" |"), spaces(beforeCaret.Width()))
}

// Hint writes what to do next, if there is anything.
func (p *Printer) Hint(hint string) {
	if hint != "" {
		p.Line("  %s %s", p.Cyan("hint:"), hint)
	}
}
