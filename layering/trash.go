package layering

import (
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"github.com/agt/agt/resources"
)

// The trash is data/trash/<kind>/<name>/<time>/, holding files under their own
// relative paths, so that a person can also recover them by hand.
const trashTime = "20060102T150405.000000000Z"

// Trash keeps a copy of a resource's files, which are about to be deleted or
// overwritten. It leaves the files in place, and skips those that are missing.
func (p Project) Trash(id resources.ID, files ...string) error {
	stamp := time.Now().UTC().Format(trashTime)
	for _, file := range files {
		data, err := p.Read(file)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return err
		}
		layer := layerOf(file)
		if _, err := p.ensureData(layer); err != nil {
			return err
		}
		rel, err := filepath.Rel(p.base(layer), p.Abs(file))
		if err != nil || !filepath.IsLocal(rel) {
			return fmt.Errorf("cannot put %s in the trash: it lies outside the %s layer", file, layer)
		}
		if err := WriteFile(filepath.Join(p.trashDir(layer, id), stamp, rel), data, 0o600); err != nil {
			return err
		}
	}
	return nil
}

// Trashed returns the changes that bring back the newest copy of a resource
// in the trash. If there is none, the error's code is not_found.
func (p Project) Trashed(id resources.ID) ([]Change, error) {
	if err := p.CheckDataDir(); err != nil {
		return nil, err
	}
	var newest string
	var from resources.Layer
	for _, layer := range p.layers() {
		copies, _ := os.ReadDir(p.trashDir(layer, id)) // no folder, no copies
		for _, c := range copies {
			if _, err := time.Parse(trashTime, c.Name()); err == nil && c.IsDir() && c.Name() > newest {
				newest, from = c.Name(), layer
			}
		}
	}
	if newest == "" {
		return nil, &resources.Error{Code: "not_found", Message: fmt.Sprintf("%s is not in the trash", id), Hint: "the trash holds only what agt deleted or overwrote"}
	}
	kept := os.DirFS(filepath.Join(p.trashDir(from, id), newest))
	var changes []Change
	err := fs.WalkDir(kept, ".", func(file string, e fs.DirEntry, err error) error {
		if err != nil || !e.Type().IsRegular() || ignored(e.Name()) {
			return err
		}
		data, err := fs.ReadFile(kept, file)
		if from == resources.LayerGlobal {
			file = p.File(from, file)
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
