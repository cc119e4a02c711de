package render

import (
	"strconv"
	"strings"

	"github.com/agt/agt/resources"
)

// excerptWidth is how much of a long line is shown around a problem.
const excerptWidth = 120

// Diagnostics writes each problem with its line and its hint.
func (p *Printer) Diagnostics(diagnostics resources.Diagnostics) {
	for _, d := range diagnostics {
		p.Line("%s: %s: %s", p.Bold(d.Position), p.Status(d.Severity), d.Message)
		if line := []rune(strings.ReplaceAll(d.Excerpt, "\t", " ")); len(line) > 0 {
			column := min(max(d.Column-1, 0), len(line))
			from := max(0, column-excerptWidth*3/4)
			number := strconv.Itoa(d.Line)
			p.Line("  %s %s", p.Dim(number+" |"), string(line[from:min(len(line), from+excerptWidth)]))
			p.Line("  %s %s^", p.Dim(strings.Repeat(" ", len(number))+" |"), strings.Repeat(" ", escaped(string(line[from:column])).width()))
		}
		p.Hint(d.Hint)
	}
}

// Hint writes what to do next, if there is anything.
func (p *Printer) Hint(hint string) {
	if hint != "" {
		p.Line("  %s %s", p.Cyan("hint:"), hint)
	}
}
