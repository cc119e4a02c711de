package changes

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"github.com/agt/agt/engine/internal/kept"
	"github.com/agt/agt/layering/atomicfile"
	"github.com/agt/agt/resources"
)

// Undone is the result of an undo.
type Undone struct {
	// Changes are those of the run that were taken back just now.
	Changes []File `json:"changes"`
	// Trash is the folder, from the project root, that has what was replaced. It is empty if nothing was.
	Trash string `json:"trash,omitempty"`
}

// UndoOptions says how much of a run to take back.
type UndoOptions struct {
	// Paths are files and folders, with slashes and from the root. None means all.
	Paths []string
	// Force also replaces what has changed since.
	Force bool
	// Accepted is like Force, but only while the files are as they were at the refusal with this Revision.
	Accepted string
}

// LaterWorkError refuses an undo that would replace what has changed since the run.
type LaterWorkError struct {
	// Revision identifies what the refusal says, and the state of the files that the undo would replace.
	Revision string
	cause    error
}

func (e *LaterWorkError) Error() string { return e.cause.Error() }

// Unwrap returns a [resources.Error] with the code "conflict".
func (e *LaterWorkError) Unwrap() error { return e.cause }

// Undo takes back the run's changes. Unless forced, it refuses and changes nothing if that would lose someone else's work.
// If it is cut off, calling it again finishes it. Only the run's owner may call it.
func (l Log) Undo(ctx context.Context, options UndoOptions) (Undone, error) {
	if err := l.Recover(ctx); err != nil {
		return Undone{}, err
	}
	all, err := l.histories()
	if err != nil {
		return Undone{}, err
	}
	chosen, err := l.choose(all, options.Paths)
	if err != nil {
		return Undone{}, err
	}
	p, err := l.plan(chosen)
	if err != nil {
		return Undone{}, err
	}
	if err := p.refusal(options); err != nil || len(p.taken) == 0 {
		return Undone{Changes: []File{}}, err
	}
	var files []string
	for _, h := range p.taken {
		files = append(files, h.file)
	}
	readOnly, err := p.readOnlyFolders()
	if err != nil {
		return Undone{}, err
	}
	if err := l.add(step{Undoing: files, ReadOnly: readOnly}); err != nil {
		return Undone{}, err
	}
	trash, err := p.carryOut(readOnly)
	if err != nil {
		return Undone{}, resources.CodeFailed.Errorf("the undo stopped part of the way: %v", err).
			WithHint("mend that, then run the same command to finish it")
	}
	return Undone{Changes: list(p.taken), Trash: trash}, l.add(step{Undone: files})
}

// ownerAccess is what undo needs of a folder that it writes in.
const ownerAccess fs.FileMode = 0o700

// readOnlyFolders returns the modes of the read-only folders that the plan writes in, and of
// those that an undo which was cut off has left writable.
func (p *plan) readOnlyFolders() (map[string]fs.FileMode, error) {
	steps, err := p.log.steps()
	if err != nil {
		return nil, err
	}
	var leftWritable map[string]fs.FileMode
	for _, s := range steps {
		if len(s.Changes) == 0 {
			leftWritable = s.ReadOnly // The step that ends an undo has none.
		}
	}
	modes := map[string]fs.FileMode{}
	for dir, mode := range leftWritable {
		now, err := p.look(dir)
		if err != nil {
			return nil, err
		}
		if now == (state{Kind: folder, Mode: mode | ownerAccess}) {
			modes[dir] = mode
		}
	}
	for file := range p.work {
		dir := path.Dir(file)
		if now := p.looked[dir]; now.Kind == folder && now.Mode&ownerAccess != ownerAccess {
			modes[dir] = now.Mode
		}
	}
	// A folder that is itself taken back ends with the mode that it had before the run.
	for dir := range modes {
		if want := p.work[dir].want; want.Kind == folder {
			modes[dir] = want.Mode
		}
	}
	return modes, nil
}

// restorer changes the files below a root.
type restorer struct {
	root  *os.Root
	store kept.Store
	// trash is an absolute path. trashed says whether anything is there.
	trash   string
	trashed bool
	// modes are those that folders get at the end. Until then their owner may write in them.
	modes map[string]fs.FileMode
}

// carryOut restores the files, and returns the folder in the trash if it made one.
func (p *plan) carryOut(readOnly map[string]fs.FileMode) (trash string, err error) {
	root, err := os.OpenRoot(p.log.root)
	if err != nil {
		return "", err
	}
	defer root.Close()
	host := p.log.host
	trash = path.Join(".ctx/data/trash/undo", p.log.run, time.Now().UTC().Format("20060102T150405.000000000Z"))
	r := &restorer{root: root, store: host.store(), trash: host.Project.Abs(trash), modes: map[string]fs.FileMode{}}
	for _, dir := range slices.Sorted(maps.Keys(readOnly)) {
		r.unlock(dir, readOnly[dir])
	}
	// In this order a folder comes before all that is in it.
	files := slices.Sorted(maps.Keys(p.work))
	for _, file := range slices.Backward(files) {
		if err := r.clear(p.work[file]); err != nil {
			return "", err
		}
	}
	for _, file := range files {
		if err := r.restore(p.work[file]); err != nil {
			return "", err
		}
	}
	for _, dir := range slices.Backward(slices.Sorted(maps.Keys(r.modes))) {
		if err := root.Chmod(dir, r.modes[dir]); err != nil {
			return "", err
		}
	}
	if !r.trashed {
		return "", nil
	}
	return trash, nil
}

// unlock lets a read-only folder be written for now. If it cannot, the write will say so.
func (r *restorer) unlock(dir string, mode fs.FileMode) {
	if r.root.Chmod(dir, mode|ownerAccess) == nil {
		r.modes[dir] = mode
	}
}

// clear puts what is at a path in the trash. It leaves a file that another will replace in one step.
func (r *restorer) clear(work restoration) error {
	now := work.now
	switch {
	case now.Kind == absent, differsOnlyInMode(now, work.want):
		return nil
	case now.Kind == folder:
		return r.clearFolder(work)
	}
	if err := r.putInTrash(work.file, now); err != nil {
		return fmt.Errorf("%s could not be put in the trash: %w", quoted(work.file), err)
	}
	if now.Kind == regular && work.want.Kind == regular {
		return nil
	}
	return r.root.Remove(work.file)
}

func (r *restorer) clearFolder(work restoration) error {
	err := r.root.Remove(work.file)
	if err != nil && work.want.Kind == absent {
		return nil // It holds files that are not the run's, or that git ignores, so it stays.
	}
	delete(r.modes, work.file)
	if err == nil {
		return nil
	}
	// The trash may already have a folder of this name, with the run's own files.
	place, err := r.placeInTrash(work.file + ".rest")
	if err != nil {
		return err
	}
	return os.Rename(filepath.Join(r.root.Name(), work.file), place)
}

func (r *restorer) placeInTrash(file string) (string, error) {
	r.trashed = true
	place := filepath.Join(r.trash, file)
	return place, os.MkdirAll(filepath.Dir(place), 0o700)
}

func (r *restorer) putInTrash(file string, now state) error {
	if now.Kind == untracked {
		return nil
	}
	place, err := r.placeInTrash(file)
	if err != nil {
		return err
	}
	if now.Kind == symlink {
		return os.Symlink(now.Ref, place)
	}
	if os.Link(filepath.Join(r.root.Name(), file), place) == nil {
		return nil
	}
	data, err := r.root.ReadFile(file)
	if err != nil {
		return err
	}
	return atomicfile.Write(place, data, 0o600)
}

func (r *restorer) restore(work restoration) error {
	want := work.want
	switch {
	case want.Kind == absent:
		return nil
	case want.Kind == symlink:
		return r.root.Symlink(want.Ref, work.file)
	case want.Kind == folder:
		r.modes[work.file] = want.Mode
		return r.root.MkdirAll(work.file, 0o700)
	case differsOnlyInMode(work.now, want):
		return r.root.Chmod(work.file, want.Mode)
	}
	data, err := r.store.Get(kept.ID(want.Ref))
	if err != nil {
		return err
	}
	return atomicfile.WriteIn(r.root, work.file, data, 0o600, func(temp string) error {
		if err := r.root.Chmod(temp, want.Mode); err != nil {
			return err
		}
		return r.root.Rename(temp, work.file)
	})
}
