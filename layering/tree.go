package layering

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"

	"github.com/agt/agt/resources"
)

// tree is where a load gets its files, which are named as in Origin.File.
// Each method gives fs.ErrNotExist for what is not there.
type tree interface {
	// list returns the sorted names in a folder.
	list(dir string) ([]string, error)
	read(file string) ([]byte, error)
	// bundle returns the sorted files of a skill, named from its folder.
	bundle(dir string) ([]string, error)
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

// readBounded reads a file that has passed [checkFile]. It may have grown since.
func readBounded(r io.Reader, info fs.FileInfo) ([]byte, error) {
	data := bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead))
	size, err := data.ReadFrom(io.LimitReader(r, resources.MaxFileBytes+1))
	if err != nil {
		return nil, err
	}
	return data.Bytes(), checkSize(size)
}

// unreadable reports a file or folder that could not be read.
func unreadable(file string, err error) resources.Diagnostic {
	hint := "repair it, or remove it"
	switch {
	case errors.Is(err, errOutside):
		hint = "copy it into the project, or share it between projects through the global layer"
	case errors.Is(err, errTooLarge):
		hint = "move long texts into documents that the agent can search"
	case errors.Is(err, errIgnored):
		hint = "`git check-ignore -v` shows the rule; a skill for you alone belongs in the global layer"
	case errors.Is(err, errTooMany):
		hint = "have git ignore those that are built or installed"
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
	if err := s.checkDir(dir); err != nil {
		return nil, err
	}
	entries, err := fs.ReadDir(s.root, dir)
	return entryNames(entries), err
}

// checkDir fails unless dir is a folder in s.root. A file in its place gives fs.ErrNotExist.
func (s standIn) checkDir(dir string) error {
	info, err := fs.Stat(s.root, dir)
	if err == nil && !info.IsDir() {
		return fs.ErrNotExist
	}
	return err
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
	return readBounded(f, info)
}

// ignored reports whether a name is that of a hidden file, or of an editor's backup or lock
// file. Other such files, like "a.toml.swp", are skipped because of their extension.
func ignored(name string) bool {
	return strings.ContainsAny(name[:1], ".#~") || strings.HasSuffix(name, "~")
}
