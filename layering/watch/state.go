package watch

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/agt/agt/layering"
	"github.com/agt/agt/resources"
)

// state is the last snapshot, with a fingerprint of each of its files. The fingerprints
// tell a save that changed only a comment from an event that changed nothing.
type state struct {
	snapshot *layering.Snapshot
	contents map[string]string
}

// step is a move from the last snapshot to the next one.
type step struct {
	snapshot *layering.Snapshot
	// before and after hold the entries that may differ: all of them, unless the step is an edit.
	before, after []layering.Entry
	isEdit        bool
}

// stepTo returns the step to a snapshot that was loaded whole.
func (s *state) stepTo(next *layering.Snapshot) step {
	return step{snapshot: next, before: s.last().Entries, after: next.Entries}
}

// last returns the last snapshot, or an empty one before the first load.
func (s *state) last() *layering.Snapshot {
	if s.snapshot == nil {
		return &layering.Snapshot{}
	}
	return s.snapshot
}

// editTo returns the step to a snapshot from [layering.Loader.LoadEdited]. It returns false if
// next was not made directly from the last snapshot, as when someone else has used the loader since.
func (s *state) editTo(next *layering.Snapshot) (step, bool) {
	edited, ok := next.EditedSince(s.snapshot)
	edit := step{snapshot: next, isEdit: true}
	for _, id := range edited {
		was, _ := s.snapshot.Entry(id)
		now, _ := next.Entry(id)
		edit.before = append(edit.before, was)
		edit.after = append(edit.after, now)
	}
	return edit, ok
}

// files returns extra, and the files that matter to the step.
func (s step) files(extra []string) []string {
	files := slices.Concat(extra, s.snapshot.Missing)
	for _, entry := range s.after {
		files = append(files, entry.Files...)
		files = append(files, entry.Included...)
	}
	for _, d := range s.snapshot.Diagnostics {
		if d.Severity == resources.SeverityError {
			files = append(files, d.File)
		}
	}
	return files
}

// advance moves to the next snapshot, and returns the event that describes the move.
// extra names further files to follow. touched holds the absolute paths that have had
// events, and is nil if any file may have changed.
func (s *state) advance(to step, extra []string, touched map[string]bool) Event {
	previous, next := s.last(), to.snapshot
	saved := s.updateContents(to, extra, touched)
	s.snapshot = next

	event := Event{Snapshot: next, Changed: changes(previous, to, saved)}
	switch {
	case hasNewError(previous, next, saved):
		event.Kind = Invalid
	case len(event.Changed) > 0 || !slices.Equal(previous.Diagnostics, next.Diagnostics):
		event.Kind = Reloaded
	}
	savedExtra := slices.DeleteFunc(slices.Clone(extra), func(file string) bool { return !saved[file] })
	event.addFiles(savedExtra)
	return event
}

// updateContents takes fingerprints of the step's files that are new or touched.
// It returns the files that were known before, and whose content has changed.
func (s *state) updateContents(to step, extra []string, touched map[string]bool) (saved map[string]bool) {
	project := to.snapshot.Project
	contents := make(map[string]string, len(to.after))
	saved = map[string]bool{}
	for _, file := range to.files(extra) {
		old, known := s.contents[file]
		contents[file] = old
		if !known || touched == nil || reaches(touched, project.Abs(file)) {
			contents[file] = fingerprint(project, file)
			saved[file] = known && contents[file] != old
		}
	}
	if to.isEdit {
		maps.Copy(s.contents, contents)
	} else {
		s.contents = contents
	}
	return saved
}

// hasNewError reports whether next has an error that previous lacks, or one in a file that was just saved.
func hasNewError(previous, next *layering.Snapshot, saved map[string]bool) bool {
	known := map[resources.Diagnostic]bool{}
	for _, d := range previous.Diagnostics {
		known[d] = true
	}
	return slices.ContainsFunc(next.Diagnostics, func(d resources.Diagnostic) bool {
		return d.Severity == resources.SeverityError && (saved[d.File] || !known[d])
	})
}

// reaches reports whether path, or a folder above it, is touched.
func reaches(touched map[string]bool, path string) bool {
	for i := len(path); i > 0; i-- {
		if (i == len(path) || os.IsPathSeparator(path[i])) && touched[path[:i]] {
			return true
		}
	}
	return false
}

// fingerprint returns a value that changes with a file's content. It is empty if there is no such file.
func fingerprint(project layering.Project, file string) string {
	if data, err := project.Read(file); err == nil {
		sum := sha256.Sum256(data)
		return string(sum[:])
	}
	// A server's program may be too large to read as a resource.
	if info, err := os.Stat(project.Abs(file)); err == nil && info.Mode().IsRegular() {
		return fmt.Sprint(info.Size(), info.ModTime().UnixNano())
	}
	return ""
}

// changes returns the resources that a step adds, modifies or deletes, sorted by kind and name.
func changes(previous *layering.Snapshot, to step, saved map[string]bool) []Change {
	gone := make(map[resources.ID]layering.Entry, len(to.before))
	for _, entry := range to.before {
		gone[entry.ID] = entry
	}
	configs := configFiles(to.after)
	broken := filesWithErrors(previous, to.snapshot)

	var changed []Change
	for _, now := range to.after {
		was, existed := gone[now.ID]
		if !existed {
			changed = append(changed, Change{ID: now.ID, Change: "added", File: now.File})
			continue
		}
		delete(gone, now.ID)
		sameMeaning := was.Version == now.Version && was.Layer == now.Layer && !anyIn(saved, now.Unversioned())
		if sameMeaning && was.File == now.File && !ownFileSaved(now, saved, configs) {
			continue
		}
		cosmetic := sameMeaning && !anyIn(broken, now.Files)
		changed = append(changed, Change{ID: now.ID, Change: "modified", File: now.File, Cosmetic: cosmetic})
	}
	for _, was := range gone {
		changed = append(changed, Change{ID: was.ID, Change: "deleted", File: was.File})
	}
	slices.SortFunc(changed, func(a, b Change) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name))
	})
	return changed
}

// ownFileSaved reports whether one of a resource's files was saved. A config
// file counts only for the config itself, not for each profile or tool in it.
func ownFileSaved(entry layering.Entry, saved, configs map[string]bool) bool {
	return slices.ContainsFunc(entry.Files, func(file string) bool {
		return saved[file] && (entry.Kind == resources.KindConfig || !configs[file])
	})
}

func configFiles(entries []layering.Entry) map[string]bool {
	files := map[string]bool{}
	for _, entry := range entries {
		if entry.Kind == resources.KindConfig {
			files[entry.File] = true
		}
	}
	return files
}

// filesWithErrors returns the files that have an error in any of the snapshots.
func filesWithErrors(snapshots ...*layering.Snapshot) map[string]bool {
	files := map[string]bool{}
	for _, snapshot := range snapshots {
		for _, d := range snapshot.Diagnostics {
			if d.Severity == resources.SeverityError {
				files[d.File] = true
			}
		}
	}
	return files
}

func anyIn(set map[string]bool, files []string) bool {
	return slices.ContainsFunc(files, func(file string) bool { return set[file] })
}
