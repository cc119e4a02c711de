package layering

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"github.com/agt/agt/resources"
)

// Read returns the bytes of a file named as in [resources.Origin]. It refuses
// what loading refuses: a special or oversized file, and a project's link that
// leads out of the project. A missing file gives [fs.ErrNotExist].
func (p Project) Read(file string) ([]byte, error) {
	data, err := newDisk(p).read(file)
	if err != nil {
		return nil, &fs.PathError{Op: "read", Path: file, Err: cause(err)}
	}
	return data, nil
}

// disk is the tree of real files, for the length of one load.
type disk struct {
	project Project
	// dirs remembers which of the project's folders stay inside it.
	dirs map[string]error
	// root returns the project's root with links resolved. It is lazy, because few reads need it.
	root func() string
	// linked says that a folder in dirs is a link.
	linked bool
	// linkedFiles names the files that were found to be links.
	linkedFiles []string
	// ignores remembers git's rules for the folders on the way to a skill.
	ignores map[string]folderRules
	// earlier is what the previous load read, and current what this one has.
	earlier, current map[string]content
}

type content struct {
	info fs.FileInfo
	data []byte
}

// settleTime is how old a file must be before its modification time proves
// that it has not changed: some file systems count time in steps of two seconds.
const settleTime = 3 * time.Second

func newDisk(p Project) *disk {
	root := sync.OnceValue(func() string {
		resolved, err := filepath.EvalSymlinks(p.Root)
		if err != nil {
			return p.Root
		}
		return resolved
	})
	return &disk{
		project: p,
		root:    root,
		dirs:    map[string]error{p.Root: nil},
		ignores: map[string]folderRules{},
		current: map[string]content{},
	}
}

func (d *disk) list(dir string) ([]string, error) {
	abs := d.project.Abs(dir)
	if !isDir(abs) {
		return nil, fs.ErrNotExist
	}
	if layerOf(dir) != resources.LayerGlobal {
		if err := d.confineDir(abs); err != nil {
			return nil, err
		}
	}
	entries, err := os.ReadDir(abs)
	return entryNames(entries), err
}

func (d *disk) read(file string) ([]byte, error) {
	abs, info, err := d.resolve(file)
	if err != nil {
		return nil, err
	}
	if err := checkFile(info); err != nil {
		return nil, err
	}
	if c, ok := d.earlier[file]; ok && unchanged(c.info, info) {
		d.current[file] = c
		return c.data, nil
	}
	settled := time.Since(info.ModTime()) > settleTime
	// Without O_NONBLOCK, opening would hang if the file has just been replaced by a pipe.
	f, err := os.OpenFile(abs, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data, err := readBounded(f, info)
	if err == nil && settled {
		d.current[file] = content{info, data}
	}
	return data, err
}

func unchanged(a, b fs.FileInfo) bool {
	return a.Size() == b.Size() && a.ModTime().Equal(b.ModTime()) && a.Mode() == b.Mode() && os.SameFile(a, b)
}

// resolve follows links to the real file. A project's links must stay in the
// project and keep the file's extension, so that an error never quotes a line
// of ~/.ssh/id_rsa or .env.
func (d *disk) resolve(file string) (string, fs.FileInfo, error) {
	abs := d.project.Abs(file)
	confined := layerOf(file) != resources.LayerGlobal
	if confined {
		if !filepath.IsLocal(filepath.FromSlash(file)) {
			return "", nil, errOutside
		}
		if err := d.confineDir(filepath.Dir(abs)); err != nil {
			return "", nil, err
		}
	}
	info, err := os.Lstat(abs)
	if errors.Is(err, syscall.ENOTDIR) {
		err = fs.ErrNotExist
	}
	if err != nil || info.Mode()&fs.ModeSymlink == 0 {
		return abs, info, err
	}
	d.linkedFiles = append(d.linkedFiles, file)
	target, err := filepath.EvalSymlinks(abs)
	switch {
	case err != nil:
		return "", nil, errors.New("it is a link to nothing")
	case confined && !within(d.root(), target):
		return "", nil, errOutside
	case confined && filepath.Ext(target) != filepath.Ext(abs):
		return "", nil, fmt.Errorf("it links to a file that does not end in %s", filepath.Ext(abs))
	}
	info, err = os.Stat(target)
	return target, info, err
}

// confineDir fails if dir, which need not exist, is reached through a link
// that leaves the project.
func (d *disk) confineDir(dir string) error {
	if err, ok := d.dirs[dir]; ok {
		return err
	}
	err := errOutside
	if parent := filepath.Dir(dir); parent != dir {
		err = d.confineDir(parent)
	}
	if err == nil && isLink(dir) {
		d.linked = true
		target, linkErr := filepath.EvalSymlinks(dir)
		if linkErr != nil || !within(d.root(), target) {
			err = errOutside
		}
	}
	d.dirs[dir] = err
	return err
}

// isLink reports whether name is a symlink or a junction, which Windows reports as irregular.
func isLink(name string) bool {
	info, err := os.Lstat(name)
	return err == nil && info.Mode()&(fs.ModeSymlink|fs.ModeIrregular) != 0
}

func within(dir, name string) bool {
	rel, err := filepath.Rel(dir, name)
	return err == nil && filepath.IsLocal(rel)
}
