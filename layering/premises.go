package layering

import (
	"bytes"
	"fmt"
	"slices"
)

// A load also depends on things that a watcher may get no event for, such as git's
// ignore rules or a misplaced folder. Each time the load reads one, it records a premise:
// a function that reads it again and reports whether the result is the same.
// [Loader.LoadEdited] builds on a load only while all its premises hold.

// premise identifies one such read: the operation, and the file or folder.
type premise struct{ how, name string }

func (s *scanner) premisesHold() bool {
	for _, holds := range s.premises {
		if !holds() {
			return false
		}
	}
	return true
}

// glance lists a folder that holds no resources, and records a premise. A folder that cannot be read counts as empty.
func (s *scanner) glance(dir string) []string {
	names, _ := s.tree.list(dir)
	s.premises[premise{"list", dir}] = func() bool {
		now, _ := s.tree.list(dir)
		return slices.Equal(visible(now), visible(names))
	}
	return names
}

func visible(names []string) []string { return slices.DeleteFunc(slices.Clone(names), ignored) }

// bundle lists the files of a skill.
func (s *scanner) bundle(dir string) ([]string, error) {
	files, err := s.tree.bundle(dir)
	s.premises[premise{"bundle", dir}] = func() bool {
		now, nowErr := s.tree.bundle(dir)
		return slices.Equal(now, files) && sameError(nowErr, err)
	}
	return slices.Clone(files), err
}

// readIncluded calls [Catalog.ReadFile], and records a premise.
func (r *resolver) readIncluded(name string) (file, text string, err error) {
	read := r.snapshot.catalog.ReadFile
	file, text, err = read(name)
	key := premise{"include", name}
	// Keep the premise of the first read, because resources that are not checked again may depend on it.
	if r.premises[key] == nil {
		r.premises[key] = func() bool {
			nowFile, nowText, nowErr := read(name)
			return nowFile == file && nowText == text && sameError(nowErr, err)
		}
	}
	return file, text, err
}

// assumeLinks records a premise for each file that is a link. A change to
// such a file is reported under its target's path, not its own.
func (s *scanner) assumeLinks(files []string) {
	for _, file := range files {
		data, wasRead := s.read[file]
		s.premises[premise{"link", file}] = func() bool {
			now, err := s.tree.read(file)
			return wasRead && err == nil && bytes.Equal(now, data)
		}
	}
}

func sameError(a, b error) bool { return fmt.Sprint(a) == fmt.Sprint(b) }
