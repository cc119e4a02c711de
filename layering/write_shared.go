package layering

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/agt/agt/layering/atomicfile"
	"github.com/agt/agt/resources"
)

// CheckChange refuses a change to a file of a shared layer, unless the file
// matches the layer's lock afterwards.
func (p Project) CheckChange(c Change) error {
	layer := layerOf(c.File)
	if layer.Shared() == "" {
		return nil
	}
	src := resources.Source{File: p.File(layer, resources.LayerLockFile), Layer: layer}
	src.Data, _ = p.Read(src.File) // a lock that cannot be read has errors
	lock, problems := resources.ParseLayerLock(src)
	hash := ""
	if c.Data != nil {
		hash = resources.ContentHash(c.Data)
	}
	name := strings.TrimPrefix(c.File, p.File(layer)+"/")
	if !problems.HasErrors() && c.File != src.File && lock.Files[name] == hash {
		return nil
	}
	return resources.CodeUsage.Errorf("%s belongs to the shared layer %q, which changes only as a whole", c.File, layer.Shared()).
		WithHint(fmt.Sprintf("define a resource of the same name in the project, with `override = true`; "+
			"or use `agt layer update %s`, `agt layer delete %[1]s` or `agt restore layer/%[1]s`", layer.Shared()))
}

// ReplaceLayer replaces a shared layer's folder by one that holds exactly these files,
// which include the lock. With no files it deletes the layer. The old folder goes to the
// trash. Whatever fails, the folder is never a mixture of old and new. Hold [Project.Lock].
func (p Project) ReplaceLayer(name string, files []Change) error {
	if err := resources.ValidName(name); err != nil {
		return resources.CodeInvalid.Errorf("%v", err)
	}
	if err := newDisk(p).confineDir(p.Abs(sharedDir)); err != nil {
		return resources.CodeInvalid.Errorf("cannot change %s: %v", sharedDir, err).WithHint("make it a real folder")
	}
	layer := resources.SharedLayer(name)
	live := p.Abs(p.File(layer))
	// Stage beside the layer: a rename works only within a file system, and the data folder may be on another.
	staging := p.Abs(path.Join(sharedDir, ".staging"))
	defer func() {
		_ = os.RemoveAll(staging)
		_ = os.Remove(p.Abs(sharedDir)) // it stays if it holds a layer
	}()
	if err := os.RemoveAll(staging); err != nil {
		return err
	}
	if err := WriteFile(filepath.Join(staging, ".gitignore"), []byte("*\n"), 0o644); err != nil {
		return err
	}
	fresh, old := filepath.Join(staging, "new"), filepath.Join(staging, "old")
	if err := p.stage(layer, fresh, files); err != nil {
		return err
	}
	if err := p.trashFolder(resources.ID{Kind: resources.KindLayer, Name: name}, p.File(layer)); err != nil {
		return resources.CodeFailed.Errorf("cannot keep a copy of the layer in the trash: %v", err).
			WithHint("nothing was changed; move the file away yourself")
	}
	if len(files) == 0 {
		return os.Rename(live, old)
	}
	return atomicfile.ReplaceFolder(fresh, live, old)
}

// stage writes a layer's files, durably, into the folder dir.
func (p Project) stage(layer resources.Layer, dir string, files []Change) error {
	prefix := p.File(layer) + "/"
	lock := &resources.LayerLock{}
	for _, f := range files {
		if !strings.HasPrefix(f.File, prefix) || !filepath.IsLocal(strings.TrimPrefix(f.File, prefix)) {
			return resources.CodeInvalid.Errorf("%s is not in %s", f.File, prefix)
		}
		if f.File == prefix+resources.LayerLockFile {
			lock, _ = resources.ParseLayerLock(resources.Source{File: f.File, Layer: layer, Data: f.Data}) // loading reports its problems
		}
	}
	// Most of a write is waiting for the sync, so several run at once.
	var writers errgroup.Group
	writers.SetLimit(8)
	for _, f := range files {
		name := strings.TrimPrefix(f.File, prefix)
		perm := fs.FileMode(0o644)
		if slices.Contains(lock.Executable, name) {
			perm = 0o755
		}
		writers.Go(func() error { return WriteFile(filepath.Join(dir, filepath.FromSlash(name)), f.Data, perm) })
	}
	return writers.Wait()
}

// trashFolder keeps a copy of a folder as it is, with whatever was added to it. A link holds nothing to keep.
func (p Project) trashFolder(id resources.ID, dir string) error {
	info, err := os.Lstat(p.Abs(dir))
	if errors.Is(err, fs.ErrNotExist) || err == nil && !info.IsDir() {
		return nil
	}
	if _, err := p.EnsureDataDir(); err != nil {
		return err
	}
	kept := filepath.Join(p.trashDir(resources.LayerProject, id), p.nextTrashTime(id))
	unfinished := kept + ".unfinished"
	defer func() { _ = os.RemoveAll(unfinished) }()
	if err := os.CopyFS(filepath.Join(unfinished, filepath.FromSlash(dir)), os.DirFS(p.Abs(dir))); err != nil {
		return err
	}
	err = filepath.WalkDir(unfinished, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type()&fs.ModeSymlink == 0 {
			syncPath(name)
		}
		return err
	})
	if err != nil {
		return err
	}
	return finishCopy(unfinished, kept)
}
