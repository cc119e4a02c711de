package history

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/filemode"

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
	var executable []string
	if from != Trash {
		err = r.at(ctx, from, func(t *tree) error {
			restored.From = t.commit
			writes, err = r.committed(ctx, t, now, id, cmp.Or(from, "HEAD"))
			executable = executableIn(t, writes)
			return err
		})
	}
	if from == Trash || from == "" && resources.CodeOf(err) == resources.CodeNotFound {
		trashed, trashErr := r.Project.Trashed(id)
		if from == Trash || !r.exists() || resources.CodeOf(trashErr) != resources.CodeNotFound {
			restored.From, writes, err = Trash, trashed, trashErr
		}
	}
	if err != nil {
		return Restored{}, err
	}
	restored, err = r.overwrite(now, restored, writes)
	if err != nil {
		return restored, err
	}
	for _, file := range executable {
		if slices.Contains(restored.Files, file) {
			err = errors.Join(err, makeExecutable(r.Project.Abs(file)))
		}
	}
	return restored, err
}

// executableIn names those of the files that a tree has as programs, such as a skill's scripts.
func executableIn(t *tree, writes []layering.Change) (files []string) {
	for _, write := range writes {
		if found, _ := t.find(write.File); found.mode == filemode.Executable {
			files = append(files, write.File)
		}
	}
	return files
}

// makeExecutable gives the execute permission to everyone who has the read permission.
func makeExecutable(name string) error {
	info, err := os.Stat(name)
	if err != nil {
		return err
	}
	readable := info.Mode() & 0o444
	return os.Chmod(name, info.Mode()|readable>>2)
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
		return nil, resources.CodeNotFound.Errorf("%s is not in %s", id, revision).
			WithHint(cmp.Or(resources.Suggest(id.String(), known), fmt.Sprintf("`agt log %s` lists its commits; give one that has it to --from", id)))
	}
	configs := configFiles(then.Entries)
	var writes []layering.Change
	for _, file := range entry.Files {
		if !ownsConfig(id.Kind) && slices.Contains(configs, file) {
			continue
		}
		data, err := fs.ReadFile(t, file)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		data = r.withCheckoutLineEnds(ctx, t, file, data)
		writes = append(writes, layering.Change{File: file, Data: data})
	}
	if id.Kind.Info().InConfig {
		// The writes leave the config file alone, which is not enough if the resource's table has changed.
		after := r.Project.LoadChanged(withLeftovers(now, id, writes), r.Catalog)
		got, _ := after.Entry(id)
		if got.Version != entry.Version && len(configs) > 0 && !r.unchanged(t, configs[0]) {
			return nil, resources.CodeConflict.Errorf("%s is defined in %s, which cannot be restored in part", id, configs[0]).
				WithHint("restore config/config to bring back the whole file, or copy the table from `agt diff`")
		}
	}
	return writes, nil
}

// withCheckoutLineEnds returns a file's committed data with the line ends that it has on
// disk, if it is otherwise unchanged, or else with those that git would give it on checkout.
func (r Repo) withCheckoutLineEnds(ctx context.Context, t *tree, file string, data []byte) []byte {
	if r.unchanged(t, file) {
		onDisk, _ := r.Project.Read(file)
		return onDisk
	}
	converted, _ := r.git().run(ctx, nil, "cat-file", "--filters", t.commit+":./"+file)
	if len(data) > 0 && strings.ReplaceAll(converted, "\r\n", "\n") == string(data) {
		return []byte(converted)
	}
	return data
}

// withLeftovers adds a deletion for each file that the resource has now and that writes
// do not replace, such as a lock that was added later, or a file that it has moved to.
func withLeftovers(now *layering.Snapshot, id resources.ID, writes []layering.Change) []layering.Change {
	entry, ok := now.Entry(id)
	if !ok || len(writes) == 0 || fs.ValidPath(entry.File) != fs.ValidPath(writes[0].File) {
		return writes
	}
	// When a project's override is restored, the shared layer's resource below it keeps its files.
	if entry.Layer.Shared() != "" && now.Project.Layer(writes[0].File) != entry.Layer {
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

// overwrite applies the writes that differ from the disk, after copying the old files
// to the trash. It returns restored with Files and Trashed filled in.
func (r Repo) overwrite(now *layering.Snapshot, restored Restored, writes []layering.Change) (Restored, error) {
	writes = withLeftovers(now, restored.ID, writes)
	var present []string
	for _, write := range writes {
		old, err := r.Project.Read(write.File)
		exists := err == nil
		if exists {
			present = append(present, write.File)
		}
		willExist := write.Data != nil
		if exists != willExist || !bytes.Equal(old, write.Data) {
			restored.Files = append(restored.Files, write.File)
			restored.Trashed = restored.Trashed || exists
		}
	}
	if len(restored.Files) == 0 {
		return restored, nil
	}
	if restored.Kind == resources.KindLayer {
		files := slices.DeleteFunc(writes, func(w layering.Change) bool { return w.Data == nil })
		return restored, r.Project.ReplaceLayer(restored.Name, files)
	}
	writes = slices.DeleteFunc(writes, func(w layering.Change) bool { return !slices.Contains(restored.Files, w.File) })
	for _, write := range writes {
		if err := r.Project.CheckChange(write); err != nil {
			return Restored{}, err
		}
	}
	// The resource is kept whole, so that restoring from the trash undoes this.
	if restored.Trashed {
		if err := r.Project.Trash(restored.ID, present...); err != nil {
			return Restored{}, err
		}
	}
	return restored, r.Project.Apply(writes)
}
