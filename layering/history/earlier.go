package history

import (
	"cmp"
	"context"
	"io/fs"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/agt/agt/layering"
	"github.com/agt/agt/resources"
)

// Earlier is a resource as a commit has it, and what restoring it would do.
type Earlier struct {
	Commit string
	// Files holds the resource's own files at that commit, with credentials masked.
	Files []File
	// Patch leads from the files on disk to those. It is empty if they are the same.
	Patch string
	// Revision identifies both sides of Patch.
	Revision string
	// Before is the project now, and After as restoring would leave it.
	Before, After *layering.Snapshot
}

// File is a file's name in the project, and its text.
type File struct{ Name, Text string }

// Earlier returns what [Repo.Restore] would bring back from a revision. It writes nothing.
func (r Repo) Earlier(ctx context.Context, id resources.ID, revision string) (Earlier, error) {
	earlier := Earlier{Before: r.Project.Load(r.Catalog)}
	err := r.at(ctx, revision, func(t *tree) error {
		writes, err := r.committed(ctx, t, earlier.Before, id, cmp.Or(revision, "HEAD"))
		if err != nil {
			return err
		}
		writes = withLeftovers(earlier.Before, id, writes)
		var names []string
		for _, write := range writes {
			names = append(names, write.File)
			if write.Data != nil {
				earlier.Files = append(earlier.Files, File{write.File, resources.Mask(shown(write.Data))})
			}
		}
		earlier.Commit = t.commit
		earlier.Revision = r.digest(t, names)
		earlier.Patch = r.patchOfWrites(writes)
		earlier.After = r.Project.LoadChanged(writes, r.Catalog)
		return nil
	})
	return earlier, err
}

func (r Repo) patchOfWrites(writes []layering.Change) string {
	var patch strings.Builder
	for _, write := range writes {
		now, nowErr := r.Project.Read(write.File)
		var thenErr error
		if write.Data == nil {
			thenErr = fs.ErrNotExist
		}
		from, to := label("a/", write.File, nowErr), label("b/", write.File, thenErr)
		patch.WriteString(udiff.Unified(from, to, shown(now), shown(write.Data)))
	}
	return resources.Mask(patch.String())
}
