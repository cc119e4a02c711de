package engine

import (
	"context"
	"path/filepath"

	"github.com/agt/agt/engine/internal/changes"
	"github.com/agt/agt/resources"
)

// What a run changed. Their JSON forms are those of `agt agent diff` and `agt agent undo`.
type (
	// ChangedFile is a path that a run has changed.
	ChangedFile = changes.File
	// RunDiff is what a run has changed.
	RunDiff = changes.Report
	// Undone is what an undo has taken back.
	Undone = changes.Undone
)

// LaterWorkError is the refusal of an undo that would replace what has changed since the run.
type LaterWorkError = changes.LaterWorkError

// Diff returns what a run has changed in the project, through tools, commands
// or servers. It leaves out what commands did to files that git ignores.
func (r Runs) Diff(ctx context.Context, id string) (RunDiff, error) {
	return r.engine.runs.Diff(ctx, id)
}

// UndoOptions says how much of a run to take back.
type UndoOptions struct {
	// Paths are files and folders, absolute or from the project root. None means all.
	Paths []string
	// Force also replaces what has changed since.
	Force bool
	// Accepted is the Revision of a [LaterWorkError] that a person has read. It is like Force, unless the files have changed again.
	Accepted string
}

// Undo puts back the files that a run has changed, and moves what they replace
// to the trash. It refuses, changing nothing, if a file has changed since (code
// "conflict") or a process has the run ("busy"). Doing it again does nothing.
func (r Runs) Undo(ctx context.Context, id string, options UndoOptions) (Undone, error) {
	project := r.engine.project
	var paths []string
	for _, path := range options.Paths {
		abs := path
		if !filepath.IsAbs(abs) {
			abs = filepath.Join(project.Root, path)
		}
		file, err := filepath.Rel(project.Root, abs)
		if err != nil || !filepath.IsLocal(file) {
			return Undone{}, resources.CodeUsage.Errorf("%s is outside the project, where undo does not reach", path)
		}
		paths = append(paths, filepath.ToSlash(file))
	}
	return r.engine.runs.Undo(ctx, id, changes.UndoOptions{Paths: paths, Force: options.Force, Accepted: options.Accepted})
}
