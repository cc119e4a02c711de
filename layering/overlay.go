package layering

import (
	"errors"
	"io/fs"
	"path"
	"slices"
)

// overlay shows a tree as it would be after some changes.
type overlay struct {
	base tree
	// files holds nil for a deleted file.
	files map[string][]byte
	// added holds the names that the changes put in each folder.
	added map[string][]string
}

func newOverlay(base tree, changes []Change) overlay {
	o := overlay{base: base, files: map[string][]byte{}, added: map[string][]string{}}
	for _, c := range changes {
		o.files[c.File] = c.Data
		if c.Data == nil {
			continue
		}
		for name := c.File; path.Dir(name) != name; name = path.Dir(name) {
			dir := path.Dir(name)
			o.added[dir] = append(o.added[dir], path.Base(name))
		}
	}
	return o
}

func (o overlay) list(dir string) ([]string, error) {
	names, err := o.base.list(dir)
	if errors.Is(err, fs.ErrNotExist) && len(o.added[dir]) > 0 {
		err = nil
	}
	names = slices.DeleteFunc(append(names, o.added[dir]...), func(name string) bool {
		data, changed := o.files[path.Join(dir, name)]
		return changed && data == nil
	})
	slices.Sort(names)
	return slices.Compact(names), err
}

func (o overlay) read(file string) ([]byte, error) {
	data, changed := o.files[file]
	switch {
	case !changed:
		return o.base.read(file)
	case data == nil:
		return nil, fs.ErrNotExist
	}
	return data, checkSize(int64(len(data)))
}
