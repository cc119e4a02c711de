package watch

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/agt/agt/layering"
)

// sources watches folders of documents.
type sources struct {
	project layering.Project
	folders *folders
	list    []Source
	// settings identifies the config that list was made from.
	settings string
	// remake returns list afresh, for when an ignore file has changed.
	remake func() []Source
	// stale holds the names of the sources to report.
	stale map[string]bool
	// rewalk says that the sources may now cover other folders, and must be walked again.
	rewalk bool

	problemOnce
}

// update follows a snapshot whose config files may have changed.
func (s *sources) update(snapshot *layering.Snapshot, of func(*layering.Snapshot) []Source) {
	s.remake = func() []Source { return of(snapshot) }
	// The list can change while the config does not, as when a source is trusted.
	var names []string
	for _, source := range s.remake() {
		names = append(names, source.Name)
	}
	config := &snapshot.Config
	settings, _ := json.Marshal([]any{names, config.Connectors, config.Chunking, config.Embedding}) // Plain data always encodes.
	if string(settings) != s.settings {
		s.settings = string(settings)
		s.walkAll()
	}
}

// invalidate makes the next update start over.
func (s *sources) invalidate() { s.settings = "" }

// walkAll lists the sources again, watches their folders, and marks them all as stale.
func (s *sources) walkAll() {
	s.list = s.remake()
	s.rewalk = false
	for _, source := range s.list {
		s.stale[source.Name] = true
		if source.Root != s.project.Root {
			s.watchAbove(source.Root)
		}
		s.walk(source, source.Root, map[string]bool{})
	}
}

// watchAbove watches the folders above root, because root or one of them may be created later, or be replaced.
// It goes up to the project's root. Outside the project, it stops at the first folder that can be watched.
func (s *sources) watchAbove(root string) {
	for dir := filepath.Dir(root); ; dir = filepath.Dir(dir) {
		parent := filepath.Dir(dir)
		watched := s.watch(dir)
		if parent == dir || watched && !within(s.project.Root, parent) {
			return
		}
	}
}

// walk watches the folders of a source from dir down, each before listing it.
// Links that were followed are in seen, by their targets.
func (s *sources) walk(source Source, dir string, seen map[string]bool) {
	if !s.watch(dir) {
		return
	}
	entries, _ := os.ReadDir(dir) // Syncing reports a folder that cannot be read.
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		link := entry.Type()&os.ModeSymlink != 0
		isFolder := entry.IsDir() || link && isDir(path)
		if !isFolder || s.private(path) || !source.Covers(path, true) {
			continue
		}
		if link {
			target, err := filepath.EvalSymlinks(path)
			if err != nil || seen[target] || within(source.Root, target) || within(target, source.Root) {
				continue
			}
			seen[target] = true
		}
		s.walk(source, path, seen)
	}
}

// watch tries to watch a folder, and reports whether it is now watched.
func (s *sources) watch(dir string) bool {
	s.noteProblem(s.folders.addOptional(dir))
	return s.folders.has(dir)
}

// private reports whether path is agt's data or git's, whatever a source covers.
func (s *sources) private(path string) bool {
	return within(s.project.DataDir(), path) || filepath.Base(path) == ".git"
}

// notice takes an event, and reports whether it made a source stale.
func (s *sources) notice(path string, wasFolder bool) (stale bool) {
	if s.private(path) {
		return false
	}
	for _, source := range s.list {
		switch {
		case within(path, source.Root), within(source.Root, path) && filepath.Base(path) == ".gitignore":
			s.rewalk = true
		case !within(source.Root, path):
			continue
		case isDir(path):
			if !source.Covers(path, true) {
				continue
			}
			s.walk(source, path, map[string]bool{})
		case !source.Covers(path, false) && (!wasFolder || !source.Covers(path, true)):
			continue
		}
		s.stale[source.Name] = true
		stale = true
	}
	return stale
}

func (s *sources) takeStale() []string {
	if s.rewalk {
		s.walkAll()
	}
	names := slices.Sorted(maps.Keys(s.stale))
	clear(s.stale)
	return names
}
