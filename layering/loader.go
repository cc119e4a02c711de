package layering

import (
	"bytes"
	"io/fs"
	"slices"
	"sync"

	"github.com/agt/agt/resources"
)

// Loader loads a project again and again, parsing only the files that have
// changed. It is safe for concurrent use.
type Loader struct {
	Project Project
	Catalog Catalog
	// KeepLastGood makes a resource whose files break keep the version that
	// last loaded well. Its errors are still reported, and its entry is Stale.
	KeepLastGood bool

	mu     sync.Mutex
	files  map[string]content
	parsed cache
	good   map[string][]byte
	// last is the load that an edit can build on, if there is one.
	last *resolver
}

// Load returns a snapshot of the files as they are now.
func (l *Loader) Load() *Snapshot { return l.LoadChanged(nil) }

// LoadChanged returns a snapshot of the files as they would be after the changes.
func (l *Loader) LoadChanged(changes []Change) *Snapshot {
	l.mu.Lock()
	defer l.mu.Unlock()
	disk := newDisk(l.Project)
	disk.earlier = l.files
	l.files = disk.current
	l.parsed.turn()
	scan := l.Project.scan(newOverlay(disk, changes), &l.parsed)
	resolved := scan.resolveAll(l.Catalog)
	snapshot := resolved.snapshot
	l.last = nil
	// Behind a linked folder one file may have two paths, and LoadEdited would be given only one of them.
	if len(changes) == 0 && !disk.linked {
		scan.assumeLinks(disk.linkedFiles)
		l.last = resolved
	}
	if !l.KeepLastGood || len(changes) > 0 {
		return snapshot
	}
	reverts := l.remember(scan.read, snapshot)
	if len(reverts) == 0 {
		return snapshot
	}
	l.last = nil
	kept := l.Project.scan(newOverlay(disk, reverts), &l.parsed).resolve(l.Catalog)
	kept.markStale(reverts, snapshot.Diagnostics)
	return kept
}

// LoadShared is [Project.LoadShared] of a root that is not nil, such as one git tree after another.
func (l *Loader) LoadShared(root fs.FS) *Snapshot {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.parsed.turn()
	return l.Project.loadShared(standIn{root, newDisk(l.Project)}, &l.parsed, l.Catalog)
}

// remember notes the files that are good now, and returns the last good
// contents of those that have broken since.
func (l *Loader) remember(read map[string][]byte, snapshot *Snapshot) (reverts []Change) {
	good := make(map[string][]byte, len(read))
	broken := map[string]bool{}
	for _, d := range snapshot.Diagnostics {
		if d.Severity != resources.SeverityError || broken[d.File] {
			continue
		}
		broken[d.File] = true
		if old, ok := l.good[d.File]; ok {
			good[d.File] = old
			if !bytes.Equal(old, read[d.File]) {
				reverts = append(reverts, Change{d.File, old})
			}
		}
	}
	for file, data := range read {
		if !broken[file] {
			good[file] = data
		}
	}
	l.good = good
	return reverts
}

// markStale marks the resources whose files were replaced by their last good contents.
// It gives those files the diagnostics that they have on disk, which are in actual.
func (s *Snapshot) markStale(reverts []Change, actual resources.Diagnostics) {
	owner := map[string]resources.ID{}
	for _, c := range reverts {
		owner[c.File] = resources.ID{}
	}
	for i := range s.Entries {
		e := &s.Entries[i]
		for _, file := range e.Files {
			if _, ok := owner[file]; ok {
				e.Stale = true
				owner[file] = e.ID
			}
		}
	}
	all := slices.DeleteFunc(s.Diagnostics, func(d resources.Diagnostic) bool {
		_, reverted := owner[d.File]
		return reverted
	})
	for _, d := range actual {
		if id, reverted := owner[d.File]; reverted {
			if !s.defines(d.Resource) {
				d.Resource = id
			}
			all = append(all, d)
		}
	}
	s.setDiagnostics(all)
}
