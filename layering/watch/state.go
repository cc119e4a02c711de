package watch

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"os"
	"slices"

	"github.com/agt/agt/layering"
	"github.com/agt/agt/resources"
)

// state is the last snapshot, and what its files held. The contents tell a
// save that changed a comment from an event that changed nothing.
type state struct {
	snapshot *layering.Snapshot
	contents map[string]string
}

// advance moves to the next snapshot, and returns the difference. Of the known
// files it reads only the touched ones, or all if touched is nil.
func (s *state) advance(next *layering.Snapshot, extra []string, touched map[string]bool) Event {
	previous := cmp.Or(s.snapshot, &layering.Snapshot{})
	contents, saved := make(map[string]string, len(s.contents)), map[string]bool{}
	for _, file := range filesOf(next, extra) {
		old, known := s.contents[file]
		contents[file] = old
		if !known || touched == nil || reaches(touched, next.Project.Abs(file)) {
			contents[file] = fingerprint(next.Project, file)
			saved[file] = known && contents[file] != old
		}
	}
	s.snapshot, s.contents = next, contents

	event := Event{Snapshot: next}
	broken := map[string]bool{}
	known := map[resources.Diagnostic]bool{}
	for _, d := range previous.Diagnostics {
		known[d] = true
	}
	for _, d := range next.Diagnostics {
		if d.Severity == resources.SeverityError {
			broken[d.File] = true
			if saved[d.File] || !known[d] {
				event.Kind = Invalid
			}
		}
	}
	event.Changed = changes(previous, next, saved, broken)
	for _, file := range extra {
		if saved[file] && !slices.Contains(event.Files, file) {
			event.Files = append(event.Files, file)
		}
	}
	if len(event.Changed) > 0 || len(event.Files) > 0 || !slices.Equal(previous.Diagnostics, next.Diagnostics) {
		event.Kind = cmp.Or(event.Kind, Reloaded)
	}
	return event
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

func changes(previous, next *layering.Snapshot, saved, broken map[string]bool) []Change {
	gone := make(map[resources.ID]layering.Entry, len(previous.Entries))
	for _, entry := range previous.Entries {
		gone[entry.ID] = entry
	}
	configs := map[string]bool{}
	for _, entry := range next.Entries {
		configs[entry.File] = configs[entry.File] || entry.Kind == resources.KindConfig
	}
	wasBroken := map[string]bool{}
	for _, d := range previous.Diagnostics {
		wasBroken[d.File] = wasBroken[d.File] || d.Severity == resources.SeverityError
	}

	var changed []Change
	for _, now := range next.Entries {
		was, existed := gone[now.ID]
		delete(gone, now.ID)
		edited, clean := was.File != now.File, true
		for _, file := range now.Files {
			// The save of a config file is not a change of each profile in it.
			edited = edited || saved[file] && (now.Kind == resources.KindConfig || !configs[file])
			clean = clean && !broken[file] && !wasBroken[file]
		}
		same := was.Version == now.Version && was.Layer == now.Layer
		if !existed {
			changed = append(changed, Change{now.ID, "added", now.File, false})
		} else if edited || !same {
			changed = append(changed, Change{now.ID, "modified", now.File, same && clean})
		}
	}
	for _, was := range gone {
		changed = append(changed, Change{was.ID, "deleted", was.File, false})
	}
	slices.SortFunc(changed, func(a, b Change) int { return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name)) })
	return changed
}
