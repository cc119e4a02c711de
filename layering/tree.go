package layering

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/agt/agt/resources"
)

// tree is where a load gets its files, which are named as in Origin.File.
// Both methods give fs.ErrNotExist for what is not there.
type tree interface {
	// list returns the sorted names in a folder.
	list(dir string) ([]string, error)
	read(file string) ([]byte, error)
}

var (
	errOutside  = errors.New("it leads outside the project")
	errSpecial  = errors.New("it is not a regular file")
	errTooLarge = errors.New("it is too large")
)

func checkSize(size int64) error {
	if size > resources.MaxFileBytes {
		return fmt.Errorf("%w (the limit is %d MiB)", errTooLarge, resources.MaxFileBytes>>20)
	}
	return nil
}

func checkFile(info fs.FileInfo) error {
	if !info.Mode().IsRegular() {
		return errSpecial
	}
	return checkSize(info.Size())
}

func readBounded(r io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, resources.MaxFileBytes+1))
	if err != nil {
		return nil, err
	}
	return data, checkSize(int64(len(data)))
}

// unreadable reports a file or folder that could not be read.
func unreadable(file string, err error) resources.Diagnostic {
	hint := "repair it, or remove it"
	switch {
	case errors.Is(err, errOutside):
		hint = "copy it into the project, or share it between projects through the global layer"
	case errors.Is(err, errTooLarge):
		hint = "move long texts into documents that the agent can search"
	case errors.Is(err, fs.ErrPermission):
		hint = "check its permissions"
	}
	return resources.Diagnostic{
		Severity: resources.SeverityError,
		Position: resources.Position{File: file, Line: 1, Column: 1},
		Message:  fmt.Sprintf("cannot read %s: %v", path.Base(file), cause(err)),
		Hint:     hint,
	}
}

func entryNames(entries []fs.DirEntry) []string {
	names := make([]string, len(entries))
	for i, e := range entries {
		names[i] = e.Name()
	}
	return names
}

// standIn reads the project layer from an fs.FS, and the global one as usual.
type standIn struct {
	root   fs.FS
	global tree
}

func (s standIn) list(dir string) ([]string, error) {
	if layerOf(dir) == resources.LayerGlobal {
		return s.global.list(dir)
	}
	if info, err := fs.Stat(s.root, dir); err != nil {
		return nil, err
	} else if !info.IsDir() {
		return nil, fs.ErrNotExist
	}
	entries, err := fs.ReadDir(s.root, dir)
	return entryNames(entries), err
}

func (s standIn) read(file string) ([]byte, error) {
	if layerOf(file) == resources.LayerGlobal {
		return s.global.read(file)
	}
	if !fs.ValidPath(file) {
		return nil, errOutside
	}
	info, err := fs.Stat(s.root, file)
	if err != nil {
		return nil, err
	}
	if err := checkFile(info); err != nil {
		return nil, err
	}
	f, err := s.root.Open(file)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return readBounded(f)
}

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
		for name := c.File; c.Data != nil && path.Dir(name) != name; name = path.Dir(name) {
			o.added[path.Dir(name)] = append(o.added[path.Dir(name)], path.Base(name))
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

// ignored reports whether a name is hidden or an editor's leaving. Most of
// those, such as "a.toml~" and "a.toml.swp", already lack the right extension.
func ignored(name string) bool {
	return strings.ContainsAny(name[:1], ".#~") || strings.HasSuffix(name, "~")
}
