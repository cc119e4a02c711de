package history

import (
	"cmp"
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
	// Patch is a unified diff with credentials masked. Only [Repo.Diff] sets it.
	Patch string `json:"patch,omitempty"`

	// files holds the resource's files that differ.
	files []string
}

// Status lists the resources in snapshot, which is of the files on disk, that
// differ from the current commit.
func (r Repo) Status(ctx context.Context, snapshot *layering.Snapshot) (changes []Change, err error) {
	err = r.at(ctx, "", func(t *tree) error {
		changes, err = r.pending(ctx, t, snapshot)
		return err
	})
	return changes, err
}

// Diff is [Repo.Status] against any revision, with patches. A file that
// several resources share is shown once, with the config.
func (r Repo) Diff(ctx context.Context, snapshot *layering.Snapshot, revision string) (changes []Change, err error) {
	err = r.at(ctx, revision, func(t *tree) error {
		changes, err = r.pending(ctx, t, snapshot)
		for i := range changes {
			changes[i].Patch = r.patch(t, changes[i])
		}
		return err
	})
	return changes, err
}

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
	// Status works with no git program, and for files behind links, of which git refuses to speak.
	ignored, _ := r.git().ignored(ctx, added)
	for i, change := range changes {
		changes[i].Ignored = slices.Contains(ignored, change.File)
	}
	return changes, ctx.Err()
}

// compare pairs the entries of two states by identity.
func compare(before, after []layering.Entry, unchanged func(file string) bool) []Change {
	gone := map[resources.ID]layering.Entry{}
	for _, entry := range before {
		gone[entry.ID] = entry
	}
	shared := slices.Concat(configFiles(before), configFiles(after))
	changes := []Change{}
	record := func(kind string, was, now layering.Entry) {
		change := Change{ID: cmp.Or(was.ID, now.ID), Change: kind, File: cmp.Or(now.File, was.File)}
		for _, file := range slices.Concat(was.Files, now.Files) {
			own := change.Kind == resources.KindConfig || !slices.Contains(shared, file)
			if own && !slices.Contains(change.files, file) && !unchanged(file) {
				change.files = append(change.files, file)
			}
		}
		same := kind == Modified && was.Version == now.Version
		if len(change.files) > 0 || !same && slices.ContainsFunc(shared, func(file string) bool { return !unchanged(file) }) && mayShare(change.Kind) {
			if len(change.files) > 0 && !slices.Contains(change.files, change.File) {
				change.File = change.files[0]
			}
			change.Cosmetic = same && now.Version != ""
			changes = append(changes, change)
		}
	}

	var fresh []layering.Entry
	for _, now := range after {
		if was, ok := gone[now.ID]; ok {
			delete(gone, now.ID)
			record(Modified, was, now)
		} else {
			fresh = append(fresh, now)
		}
	}
	for _, now := range fresh {
		// A file that does not parse cannot declare its name, but is the same resource.
		i := -1
		if now.Version == "" && !slices.Contains(shared, now.File) {
			i = slices.IndexFunc(before, func(was layering.Entry) bool { return was.File == now.File && gone[was.ID].File != "" })
		}
		if i < 0 {
			record(Added, layering.Entry{}, now)
			continue
		}
		delete(gone, before[i].ID)
		record(Modified, before[i], now)
	}
	for _, was := range gone {
		// What a config file defines is unknown, not deleted, while it does not parse.
		if !slices.ContainsFunc(after, func(e layering.Entry) bool {
			return e.Kind == resources.KindConfig && e.Version == "" && e.File == was.File
		}) {
			record(Deleted, was, layering.Entry{})
		}
	}
	slices.SortFunc(changes, func(a, b Change) int { return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name)) })
	return changes
}

// mayShare reports whether a config file can define resources of a kind.
func mayShare(kind resources.Kind) bool {
	return kind == resources.KindProfile || kind == resources.KindTool
}

func configFiles(entries []layering.Entry) (files []string) {
	for _, entry := range entries {
		if entry.Kind == resources.KindConfig {
			files = append(files, entry.File)
		}
	}
	return files
}

func (r Repo) patch(t *tree, change Change) string {
	var patch strings.Builder
	for _, file := range change.files {
		was, wasErr := fs.ReadFile(t, file)
		now, nowErr := r.Project.Read(file)
		patch.WriteString(udiff.Unified(label("a/", file, wasErr), label("b/", file, nowErr), shown(was), shown(now)))
	}
	return resources.Mask(patch.String())
}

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
