package engine

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/agt/agt/layering"
	"github.com/agt/agt/resources"
)

// refuse returns an error that the user can act on.
func refuse(code, hint, format string, args ...any) error {
	return &resources.Error{Code: code, Message: fmt.Sprintf(format, args...), Hint: hint}
}

// notFound suggests the nearest known name, and otherwise gives hint.
func notFound(noun, name string, known []string, hint string) error {
	return refuse("not_found", cmp.Or(resources.Suggest(name, known), hint), "no %s %q", noun, name)
}

// valid returns the entry that name stands for on a command line, or the
// diagnostics that disable it.
func valid(snapshot *layering.Snapshot, kind resources.Kind, name string) (layering.Entry, error) {
	entry, err := snapshot.Find(kind, name)
	if err == nil && !entry.Valid {
		err = snapshot.Problems(entry.ID)
	}
	return entry, err
}

// soundConfig fails if one of config.toml's tables is broken, so that no
// default silently stands in for what the user wrote.
func soundConfig(snapshot *layering.Snapshot, tables ...string) error {
	for _, table := range tables {
		if _, broken := snapshot.Config.Broken(table, ""); broken {
			return configProblems(snapshot)
		}
	}
	return nil
}

func configProblems(snapshot *layering.Snapshot) resources.Diagnostics {
	return slices.DeleteFunc(slices.Clone(snapshot.Diagnostics), func(d resources.Diagnostic) bool {
		return d.Resource.Kind != resources.KindConfig || d.Severity != resources.SeverityError
	})
}
