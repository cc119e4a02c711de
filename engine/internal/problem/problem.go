// Package problem words the errors that several of the engine's packages give.
package problem

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/agt/agt/layering"
	"github.com/agt/agt/resources"
)

// NotFound says that there is no such thing. Its hint suggests the nearest of
// the known names, or is the given one if none is near.
func NotFound(noun, name string, known []string, hint string) error {
	hint = cmp.Or(resources.Suggest(name, known), hint)
	return resources.CodeNotFound.Errorf("no %s %q", noun, name).WithHint(hint)
}

// Explain returns an error's message, with its hint on a line below.
func Explain(err error) string {
	if hint := resources.HintOf(err); hint != "" {
		return fmt.Sprintf("%v\n  hint: %s", err, hint)
	}
	return err.Error()
}

// FindValid returns the resource that name stands for on a command line. If
// the resource is not valid, the error is the diagnostics that say why.
func FindValid(snapshot *layering.Snapshot, kind resources.Kind, name string) (layering.Entry, error) {
	entry, err := snapshot.Find(kind, name)
	if err == nil && !entry.Valid {
		err = snapshot.Problems(entry.ID)
	}
	return entry, err
}

// InTables fails if one of these tables of config.toml is broken, so that no
// default silently stands in for what the user wrote.
func InTables(snapshot *layering.Snapshot, tables ...string) error {
	for _, table := range tables {
		if _, broken := snapshot.Config.Broken(table, ""); broken {
			return InConfig(snapshot)
		}
	}
	return nil
}

// InConfig returns the errors in the config files.
func InConfig(snapshot *layering.Snapshot) resources.Diagnostics {
	return slices.DeleteFunc(slices.Clone(snapshot.Diagnostics), func(d resources.Diagnostic) bool {
		return d.Resource.Kind != resources.KindConfig || d.Severity != resources.SeverityError
	})
}
