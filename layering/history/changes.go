package history

import (
	"context"
	"io/fs"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/agt/agt/layering"
	"github.com/agt/agt/resources"
)

// What can happen to a resource.
const (
	Added    = "added"
	Modified = "modified"
	Deleted  = "deleted"
)

// Change is a resource that differs between two states of a project.
type Change struct {
	resources.ID
	// Change is Added, Modified or Deleted.
	Change string `json:"change"`
	File   string `json:"file"`
	// Cosmetic says that only comments, layout or the file's name changed.
	Cosmetic bool `json:"cosmetic,omitempty"`
	// Invalid marks a resource that has errors on disk.
	Invalid bool `json:"invalid,omitempty"`
	// Ignored marks a new resource that git ignores, and so never commits.
	Ignored bool `json:"ignored,omitempty"`
	// Staged marks a change that only git's index holds: the files are as committed.
	// `git commit` would commit it, and [Repo.Commit] does not.
	Staged bool `json:"staged,omitempty"`
	// Patch is a unified diff with credentials masked. Only [Repo.Diff] sets it.
	Patch string `json:"patch,omitempty"`

	// files holds the resource's files that differ.
	files []string
	// digest is a hash of those files, as committed and as on disk. See [Revision].
	digest string
}

// Status lists the resources in snapshot, which is of the files on disk, that
// differ from the current commit.
func (r Repo) Status(ctx context.Context, snapshot *layering.Snapshot) (changes []Change, err error) {
	err = r.at(ctx, "", func(t *tree) error {
		changes, err = r.status(ctx, t, snapshot)
		return err
	})
	return changes, err
}

// Diff is [Repo.Status] against any revision, with patches. A file that
// several resources share is shown once, with the config. A shared layer
// shows the files that belong to none of its changed resources.
func (r Repo) Diff(ctx context.Context, snapshot *layering.Snapshot, revision string) (changes []Change, err error) {
	err = r.at(ctx, revision, func(t *tree) error {
		if revision == "" {
			changes, err = r.status(ctx, t, snapshot)
		} else {
			changes, err = r.pending(ctx, t, r.whole(ctx, t, snapshot))
		}
		for i, change := range changes {
			if change.Kind == resources.KindLayer {
				change.files = withoutMembers(change.files, changes)
			}
			changes[i].Patch = r.patch(t, change)
		}
		return err
	})
	return changes, err
}

// withoutMembers returns those of a layer's files that no other change has.
func withoutMembers(files []string, changes []Change) []string {
	shown := map[string]bool{}
	for _, change := range changes {
		for _, file := range change.files {
			shown[file] = shown[file] || change.Kind != resources.KindLayer
		}
	}
	return slices.DeleteFunc(slices.Clone(files), func(file string) bool { return shown[file] })
}

// status returns the changes that pending finds, and also those that are only staged.
func (r Repo) status(ctx context.Context, t *tree, snapshot *layering.Snapshot) ([]Change, error) {
	snapshot = r.whole(ctx, t, snapshot)
	files := r.onlyStaged(ctx, t, r.pathspecs(snapshot))
	staged := map[string]bool{}
	for _, f := range files {
		staged[f.File] = true
	}
	changes, err := r.pending(ctx, t, r.layOver(t, snapshot, files))
	for i, change := range changes {
		onDisk := slices.ContainsFunc(change.files, func(file string) bool { return !staged[file] })
		changes[i].Staged = staged[change.File] && !onDisk
	}
	return changes, err
}

// pending returns the resources that differ between t and snapshot.
func (r Repo) pending(ctx context.Context, t *tree, snapshot *layering.Snapshot) ([]Change, error) {
	changes := compare(tracked(r.load(t)), tracked(snapshot), func(file string) bool { return r.unchanged(t, file) })
	var added []string
	for i, change := range changes {
		entry, _ := snapshot.Entry(change.ID)
		changes[i].Invalid = change.Invalid || change.Change != Deleted && !entry.Valid
		if change.Change == Added {
			added = append(added, change.File)
		}
	}
	// An error is dropped: Status must work without the git program, and git refuses paths that lead through a link.
	ignored, _ := r.git().ignored(ctx, added)
	isIgnored := setOf(ignored)
	for i, change := range changes {
		changes[i].Ignored = isIgnored[change.File]
		changes[i].digest = r.digest(t, change.files)
	}
	return changes, ctx.Err()
}

func (r Repo) patch(t *tree, change Change) string {
	var patch strings.Builder
	for _, file := range change.files {
		was, wasErr := fs.ReadFile(t, file)
		now, nowErr := r.read(t, file)
		patch.WriteString(udiff.Unified(label("a/", file, wasErr), label("b/", file, nowErr), shown(was), shown(now)))
	}
	return resources.Mask(patch.String())
}

// label names one side of a diff. err is the result of reading the file on that side.
func label(side, file string, err error) string {
	if err != nil {
		return "/dev/null"
	}
	return side + file
}

// shown returns a file's text as loading reads it.
func shown(data []byte) string {
	text, err := resources.DecodeText(data)
	if err != nil {
		return "(not text: " + err.Error() + ")\n"
	}
	return strings.ReplaceAll(text, "\r\n", "\n")
}
