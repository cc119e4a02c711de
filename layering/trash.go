package layering

import (
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/agt/agt/resources"
)

// The trash is data/trash/<kind>/<name>/<time>/, holding files under their own
// relative paths, so that a person can also recover them by hand.
const trashTime = "20060102T150405.000000000Z"

// Trash keeps a copy of a resource's files, which are about to be deleted or
// overwritten. It leaves the files in place, and skips those that are missing.
func (p Project) Trash(id resources.ID, files ...string) error {
	when := p.nextTrashTime(id)
	for _, layer := range []resources.Layer{resources.LayerGlobal, resources.LayerProject} {
		inLayer := slices.DeleteFunc(slices.Clone(files), func(file string) bool { return keeper(layerOf(file)) != layer })
		dir := filepath.Join(p.trashDir(layer, id), when)
		if err := p.copyToTrash(layer, dir, inLayer); err != nil {
			return err
		}
	}
	return nil
}

// nextTrashTime names the folder of a new copy. It sorts last, even if the clock has gone back.
func (p Project) nextTrashTime(id resources.ID) string {
	when := time.Now()
	if copies := p.trashCopies(id); len(copies) > 0 && !when.After(copies[0].when) {
		when = copies[0].when.Add(time.Nanosecond)
	}
	return when.UTC().Format(trashTime)
}

// copyToTrash copies files into the new folder dir. It fills a temporary folder and then
// renames it, so that a full disk or a crash leaves no partial copy that looks complete.
func (p Project) copyToTrash(layer resources.Layer, dir string, files []string) error {
	kept := map[string][]byte{}
	for _, file := range files {
		data, err := p.Read(file)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return err
		}
		rel, err := filepath.Rel(p.base(layer), p.Abs(file))
		if err != nil || !filepath.IsLocal(rel) {
			return fmt.Errorf("cannot put %s in the trash: it lies outside the %s layer", file, layer)
		}
		kept[rel] = data
	}
	if len(kept) == 0 {
		return nil
	}
	if _, err := p.ensureData(layer); err != nil {
		return err
	}
	unfinished := dir + ".unfinished"
	defer func() { _ = os.RemoveAll(unfinished) }()
	for rel, data := range kept {
		if err := WriteFile(filepath.Join(unfinished, rel), data, 0o600); err != nil {
			return err
		}
	}
	return finishCopy(unfinished, dir)
}

// finishCopy gives a copy its place in the trash. It must be on the disk before the originals are overwritten.
func finishCopy(unfinished, dir string) error {
	if err := os.Rename(unfinished, dir); err != nil {
		return err
	}
	syncPath(filepath.Dir(dir))
	return nil
}

// syncPath asks for a file or folder to be put on the disk. It ignores errors, because not every system can do that.
func syncPath(name string) {
	if f, err := os.Open(name); err == nil {
		_ = f.Sync()
		_ = f.Close()
	}
}

// Trashed returns the changes that bring back the newest copy of a resource
// in the trash. If there is none, the error's code is not_found.
func (p Project) Trashed(id resources.ID) ([]Change, error) {
	if err := p.CheckDataDir(); err != nil {
		return nil, err
	}
	for _, c := range p.trashCopies(id) {
		// An earlier release left an empty copy when the disk was full.
		if changes, err := p.readCopy(c); err != nil || len(changes) > 0 {
			return changes, err
		}
	}
	return nil, resources.CodeNotFound.Errorf("%s is not in the trash", id).
		WithHint("the trash holds only what agt deleted or overwrote")
}

// trashCopy is the folder that holds one copy of a resource.
type trashCopy struct {
	layer resources.Layer
	dir   string
	when  time.Time
}

// trashCopies lists a resource's copies in every layer, newest first.
func (p Project) trashCopies(id resources.ID) []trashCopy {
	var copies []trashCopy
	for _, layer := range p.layers() {
		dir := p.trashDir(layer, id)
		entries, _ := os.ReadDir(dir) // no folder, no copies
		for _, entry := range entries {
			when, err := time.Parse(trashTime, entry.Name())
			if err == nil && entry.IsDir() {
				copies = append(copies, trashCopy{layer, filepath.Join(dir, entry.Name()), when})
			}
		}
	}
	slices.SortStableFunc(copies, func(a, b trashCopy) int { return b.when.Compare(a.when) })
	return copies
}

func (p Project) readCopy(c trashCopy) ([]Change, error) {
	kept := os.DirFS(c.dir)
	var changes []Change
	err := fs.WalkDir(kept, ".", func(file string, e fs.DirEntry, err error) error {
		if err != nil || !e.Type().IsRegular() || ignored(e.Name()) {
			return err
		}
		data, err := fs.ReadFile(kept, file)
		if c.layer == resources.LayerGlobal {
			file = p.File(c.layer, file)
		}
		changes = append(changes, Change{file, data})
		return err
	})
	return changes, err
}

func (p Project) trashDir(layer resources.Layer, id resources.ID) string {
	return filepath.Join(p.dataDir(layer), "trash", url.QueryEscape(string(id.Kind)), url.QueryEscape(id.Name))
}

// base returns the folder that a layer's files lie below.
func (p Project) base(layer resources.Layer) string {
	if layer == resources.LayerGlobal {
		return p.GlobalDir
	}
	return p.Root
}
