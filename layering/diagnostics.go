package layering

import (
	"cmp"
	"slices"

	"github.com/agt/agt/resources"
)

func (s *Snapshot) setDiagnostics(all resources.Diagnostics) {
	s.Diagnostics = append(resources.Diagnostics{}, sorted(all)...)
	s.problems = map[resources.ID]resources.Diagnostics{}
	for _, d := range s.Diagnostics {
		s.problems[d.Resource] = append(s.problems[d.Resource], d)
	}
}

// sorted orders diagnostics by position, in place, and drops repeats.
func sorted(ds resources.Diagnostics) resources.Diagnostics {
	slices.SortFunc(ds, func(a, b resources.Diagnostic) int {
		return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line, a.Column-b.Column, cmp.Compare(a.Message, b.Message))
	})
	return slices.Compact(ds)
}

func (d *definition) where() resources.Origin {
	if d.origin == nil {
		return resources.Origin{Layer: d.Layer, File: d.File}
	}
	return *d.origin
}

func (d *definition) position() resources.Position { return d.where().At(d.namePath...) }

// maxProblems is how many errors a resource lists, and how many warnings. It is the parsers' limit too.
const maxProblems = 200

// saturated reports whether d already has maxProblems errors, so that further ones are dropped.
func (d *definition) saturated() bool {
	errors := 0
	for _, problem := range d.diagnostics {
		if problem.Severity == resources.SeverityError {
			errors++
		}
	}
	return errors >= maxProblems
}

func (d *definition) errorf(path []string, hint, format string, args ...any) {
	if !d.saturated() {
		d.diagnostics = append(d.diagnostics, d.where().Errorf(path, hint, format, args...))
	}
}

func (d *definition) warnf(path []string, hint, format string, args ...any) {
	if len(d.diagnostics) < maxProblems {
		d.diagnostics = append(d.diagnostics, d.where().Warnf(path, hint, format, args...))
	}
}

// noun is a kind as it reads in a sentence.
func noun(kind resources.Kind) string { return kind.Info().Noun }
