package history

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/agt/agt/layering"
	"github.com/agt/agt/resources"
)

// Trash is the source from which [Repo.Restore] takes the newest trashed copy.
const Trash = "trash"

// Restored says what [Repo.Restore] did.
type Restored struct {
	resources.ID
	// From is a commit, or Trash.
	From string `json:"from"`
	// Files holds the files written or removed; none if nothing differed.
	Files []string `json:"files"`
	// Trashed says that what was overwritten is in the trash.
	Trashed bool `json:"trashed"`
}

// Restore brings back a resource as it was at a revision, or in the [Trash].
// From "", it tries the current commit and then the trash, which works outside
// a repository too. It leaves git's index alone.
func (r Repo) Restore(ctx context.Context, id resources.ID, from string) (Restored, error) {
	if id.Kind == resources.KindMCP {
		id.Name = strings.TrimPrefix(id.Name, resources.DefaultCategory+"/")
	}
	unlock, err := r.Project.Lock(ctx)
	if err != nil {
		return Restored{}, err
	}
	defer unlock()
	now := r.Project.Load(r.Catalog)
	restored := Restored{ID: id, From: Trash, Files: []string{}}
	var writes []layering.Change
	if from != Trash {
		err = r.at(ctx, from, func(t *tree) error {
			restored.From = t.commit
			writes, err = r.committed(ctx, t, now, id, cmp.Or(from, "HEAD"))
			return err
		})
	}
	if from == Trash || from == "" && hasCode(err, "not_found") {
		trashed, trashErr := r.Project.Trashed(id)
		if _, inRepo := findTop(r.Project.Root); from == Trash || !inRepo || !hasCode(trashErr, "not_found") {
			restored.From, writes, err = Trash, trashed, trashErr
		}
	}
	if err != nil {
		return Restored{}, err
	}
	return r.overwrite(now, restored, writes)
}

// committed returns the writes that bring back a resource of a tree.
func (r Repo) committed(ctx context.Context, t *tree, now *layering.Snapshot, id resources.ID, revision string) ([]layering.Change, error) {
	then := r.load(t)
	entry, ok := then.Entry(id)
	if !ok {
		var known []string
		for _, e := range tracked(then) {
			known = append(known, e.String())
		}
		return nil, &resources.Error{
			Code: "not_found", Message: fmt.Sprintf("%s is not in %s", id, revision),
			Hint: cmp.Or(resources.Suggest(id.String(), known), fmt.Sprintf("`agt log %s` lists its commits; give one that has it to --from", id)),
		}
	}
	configs := configFiles(then.Entries)
	var writes []layering.Change
	for _, file := range entry.Files {
		if id.Kind != resources.KindConfig && slices.Contains(configs, file) {
			continue
		}
		data, err := fs.ReadFile(t, file)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		if r.unchanged(t, file) {
			data, _ = r.Project.Read(file) // Keep the line ends of the checkout.
		} else if converted, _ := r.git().run(ctx, nil, "cat-file", "--filters", t.commit+":./"+file); len(data) > 0 && strings.ReplaceAll(converted, "\r\n", "\n") == string(data) {
			data = []byte(converted) // Give it those that git would.
		}
		writes = append(writes, layering.Change{File: file, Data: data})
	}
	if mayShare(id.Kind) {
		if got, _ := r.Project.LoadChanged(withLeftovers(now, id, writes), r.Catalog).Entry(id); got.Version != entry.Version && len(configs) > 0 && !r.unchanged(t, configs[0]) {
			return nil, &resources.Error{
				Code: "conflict", Message: fmt.Sprintf("%s is defined in %s, which cannot be restored in part", id, configs[0]),
				Hint: "restore config/config to bring back the whole file, or copy the table from `agt diff`",
			}
		}
	}
	return writes, nil
}

// withLeftovers adds the removal of a resource's present files that writes do
// not replace: a later lock, or the file it has moved to.
func withLeftovers(now *layering.Snapshot, id resources.ID, writes []layering.Change) []layering.Change {
	entry, ok := now.Entry(id)
	if !ok || len(writes) == 0 || fs.ValidPath(entry.File) != fs.ValidPath(writes[0].File) {
		return writes
	}
	configs := configFiles(now.Entries)
	for _, file := range entry.Files {
		if !slices.Contains(configs, file) && !slices.ContainsFunc(writes, func(w layering.Change) bool { return w.File == file }) {
			writes = append(writes, layering.Change{File: file})
		}
	}
	return writes
}

func (r Repo) overwrite(now *layering.Snapshot, restored Restored, writes []layering.Change) (Restored, error) {
	writes = withLeftovers(now, restored.ID, writes)
	var present []string
	for _, write := range writes {
		old, err := r.Project.Read(write.File)
		if err == nil {
			present = append(present, write.File)
		}
		if !bytes.Equal(old, write.Data) || (err == nil) != (write.Data != nil) {
			restored.Files = append(restored.Files, write.File)
			restored.Trashed = restored.Trashed || err == nil
		}
	}
	if len(restored.Files) == 0 {
		return restored, nil
	}
	// The resource is kept whole, so that restoring from the trash undoes this.
	if restored.Trashed {
		if err := r.Project.Trash(restored.ID, present...); err != nil {
			return Restored{}, err
		}
	}
	return restored, r.Project.Apply(slices.DeleteFunc(writes, func(w layering.Change) bool { return !slices.Contains(restored.Files, w.File) }))
}
