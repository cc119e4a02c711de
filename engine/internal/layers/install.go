package layers

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/agt/agt/engine/internal/excerpt"
	"github.com/agt/agt/layering"
	"github.com/agt/agt/resources"
)

// install fetches a layer and puts it in place, for both Add and Update.
func (h Host) install(ctx context.Context, name string, source Source, options Options) (*Change, error) {
	if source.Path != "" {
		var err error
		source.Path, err = cleanFolder(source.Path)
		if err != nil {
			return nil, err
		}
	}
	project := h.Repo.Project
	layer := resources.SharedLayer(name)
	lockWas := h.lockText(name)
	remote, cleanUp, err := h.open(source, options)
	if err != nil {
		return nil, err
	}
	defer cleanUp()
	commit, err := remote.fetch(ctx, source.Ref)
	if err != nil {
		return nil, err
	}
	copied, err := remote.contentOf(ctx, commit, source.Path)
	if err != nil {
		return nil, err
	}

	lock := &resources.LayerLock{
		URL:        remote.address.public,
		Ref:        source.Ref,
		Path:       copied.dir,
		Commit:     commit,
		Files:      map[string]string{},
		Executable: copied.executable,
	}
	var files []layering.Change
	for _, file := range slices.Sorted(maps.Keys(copied.files)) {
		lock.Files[file] = resources.ContentHash(copied.files[file])
		files = append(files, layering.Change{File: project.File(layer, file), Data: copied.files[file]})
	}
	files = append(files, layering.Change{File: project.File(layer, resources.LayerLockFile), Data: lock.Marshal()})

	// Load the layer in an empty project first. Any error there is the layer's own, and refuses it.
	alone := filepath.Join(filepath.Dir(remote.dir), "project")
	if err := writeAll(alone, files); err != nil {
		return nil, err
	}
	problems := errorsOf(project.LoadShared(os.DirFS(alone), h.staticCatalog()))
	if len(problems) > 0 {
		return nil, problems
	}

	p := h.newPlan(name, files, lock.Executable)
	p.lockWas = lockWas // from before the fetch, so that carryOut notices a change during it
	change := p.describe(os.DirFS(alone))
	change.Source = sourceOf(lock)
	change.Commit = commit
	if len(change.Files) > 0 {
		change.Notes = append(change.Notes, h.notes(ctx, remote, copied, files)...)
	}
	return change, h.carryOut(ctx, p, change, options)
}

func writeAll(root string, files []layering.Change) error {
	for _, f := range files {
		name := filepath.Join(root, filepath.FromSlash(f.File))
		if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
			return err
		}
		if err := os.WriteFile(name, f.Data, 0o600); err != nil {
			return err
		}
	}
	return nil
}

// notes returns remarks on what may surprise the user: credentials not stored, files left out, and files that git ignores.
func (h Host) notes(ctx context.Context, r remote, copied *content, files []layering.Change) (notes []string) {
	if len(r.address.secrets) > 0 {
		notes = append(notes, "the credentials in the address were not stored; an update needs a git credential helper, or SSH")
	}
	if len(copied.leftOut) > 0 {
		notes = append(notes, "left out "+some(copied.leftOut)+": a layer brings no policy, trust, other layer or hidden file")
	}
	names := make([]string, len(files))
	for i, f := range files {
		names[i] = f.File
	}
	if ignored := h.Repo.Ignored(ctx, names); len(ignored) > 0 {
		notes = append(notes, "git ignores "+some(ignored)+", so a clone would lack part of the layer: `git check-ignore -v` shows the rule")
	}
	return notes
}

// some lists the first few names.
func some(names []string) string { return excerpt.List(names, 5) }
