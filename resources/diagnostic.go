package resources

import (
	"fmt"
	"slices"
	"strings"
)

// Position is a place in a file. Lines and columns count from 1.
type Position struct {
	File   string `json:"file"`
	Line   int    `json:"line"`
	Column int    `json:"column"`
}

// String returns "file:line:column".
func (p Position) String() string { return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Column) }

// Severity says whether a diagnostic disables its resource.
type Severity string

// An error disables its resource; a warning does not.
const (
	SeverityError   Severity = "error"
	SeverityWarning Severity = "warning"
)

// Diagnostic is one problem in a file.
type Diagnostic struct {
	Severity Severity `json:"severity"`
	Position
	Message string `json:"message"`
	Hint    string `json:"hint"`
	// Resource is what the problem belongs to.
	Resource ID `json:"-"`
	// Excerpt is the line that Position points into, with credentials masked.
	Excerpt string `json:"-"`
	// Cause is the position of another error, if this one only follows from that.
	Cause Position `json:"-"`
}

// String returns "file:line:column: severity: message".
func (d Diagnostic) String() string {
	return fmt.Sprintf("%s: %s: %s", d.Position, d.Severity, d.Message)
}

// Diagnostics is a list of problems. It is also the error that reports them.
type Diagnostics []Diagnostic

// HasErrors reports whether any of ds is more than a warning.
func (ds Diagnostics) HasErrors() bool {
	return slices.ContainsFunc(ds, func(d Diagnostic) bool { return d.Severity == SeverityError })
}

// Causes returns ds without the errors that only follow from another error in ds,
// so that one mistake gives one error. The hint of the error that remains names
// the other resources that it disables.
func (ds Diagnostics) Causes() Diagnostics {
	// disabled holds, for the position of each original error, the resources that it disables.
	disabled := map[Position][]string{}
	for _, d := range ds {
		if d.Severity == SeverityError && d.Cause == (Position{}) {
			disabled[d.Position] = nil
		}
	}
	causes := Diagnostics{}
	for _, d := range ds {
		names, listed := disabled[d.Cause]
		if !listed {
			causes = append(causes, d)
			continue
		}
		name := d.Resource.String()
		isRepeat := len(names) > 0 && names[len(names)-1] == name
		if d.Severity == SeverityError && !isRepeat {
			disabled[d.Cause] = append(names, name)
		}
	}
	const maxNames = 5
	for i, d := range causes {
		names := disabled[d.Position]
		if len(names) == 0 || d.Severity != SeverityError {
			continue
		}
		delete(disabled, d.Position)
		note := "until it is fixed, this also disables " + strings.Join(names[:min(len(names), maxNames)], ", ")
		if len(names) > maxNames {
			note += fmt.Sprintf(" and %d more", len(names)-maxNames)
		}
		if d.Hint != "" {
			note = d.Hint + " (" + note + ")"
		}
		causes[i].Hint = note
	}
	return causes
}

// Error returns one line for each diagnostic.
func (ds Diagnostics) Error() string {
	lines := make([]string, len(ds))
	for i, d := range ds {
		lines[i] = d.String()
	}
	return strings.Join(lines, "\n")
}
