package manage

import (
	"io/fs"
	"slices"

	"github.com/agt/agt/resources"
)

// verify refuses a draft that leaves its own file invalid, or breaks a
// resource that worked. What was broken before is not the request's concern.
func (d *draft) verify() error {
	var errs resources.Diagnostics
	for _, problem := range d.After.Diagnostics {
		own := problem.File == d.written || problem.Resource == d.ID && d.written != ""
		if problem.Severity == resources.SeverityWarning {
			if own {
				d.Warnings = append(d.Warnings, problem)
			}
			continue
		}
		before, existed := d.Before.Entry(problem.Resource)
		_, exists := d.After.Entry(problem.Resource)
		// Deleting an override may uncover a broken resource of the same name.
		uncovered := d.written == "" && problem.Resource == d.ID
		if own || exists && (!existed || before.Valid) && !uncovered {
			errs = append(errs, problem)
		}
	}
	switch {
	case len(errs) > 0:
		return errs
	case d.written == "":
		return nil
	}
	return d.verifyIdentity()
}

// verifyIdentity checks that the file defines the resource it was written for.
func (d *draft) verifyIdentity() error {
	view := d.After
	if entry, _ := view.Entry(d.ID); d.target.Global && entry.Layer == resources.LayerProject {
		// The project shadows it, so its errors have only been warnings so far.
		view = d.project.LoadFS(noFiles{}, view.Catalog(), d.Changes...)
		if problems := view.Problems(d.ID); problems.HasErrors() {
			return problems
		}
		d.note("in this project, %s overrides it", entry.File)
	}
	if entry, _ := view.Entry(d.ID); slices.Contains(entry.Files, d.written) {
		return nil
	}
	// A file that did not parse was known only by its file name, and a config
	// file holds many resources.
	was, _ := d.view.Entry(d.ID)
	for _, entry := range view.Entries {
		if entry.File != d.written {
			continue
		}
		if was.File != d.written || was.Version != "" && entry.Kind != resources.KindConfig {
			return resources.CodeInvalid.Errorf("the text defines %s, not %s", entry.ID, d.ID).
				WithHint("keep the name; to rename a resource, create the new one and delete the old")
		}
		d.ID = entry.ID
		return nil
	}
	return resources.CodeInvalid.Errorf("%s would not define %s", d.written, d.ID).WithHint("check the name")
}

// noFiles is an empty project.
type noFiles struct{}

func (noFiles) Open(string) (fs.File, error) { return nil, fs.ErrNotExist }
