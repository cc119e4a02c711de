package watch

import (
	"encoding/json"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/agt/agt/layering"
	"github.com/agt/agt/resources"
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
	// rewalk says that folders may have come to be covered.
	rewalk bool

	problem  *resources.Error
	reported bool
}

// update follows a snapshot whose config files may have changed.
func (s *sources) update(snapshot *layering.Snapshot, of func(*layering.Snapshot) []Source) {
	s.remake = func() []Source { return of(snapshot) }
	settings, _ := json.Marshal([]any{snapshot.Config.Connectors, snapshot.Config.Chunking, snapshot.Config.Embedding}) // Plain data.
	if string(settings) != s.settings {
		s.settings = string(settings)
		s.walkAll()
	}
}

// invalidate makes the next update start over.
func (s *sources) invalidate() { s.settings = "" }

func (s *sources) walkAll() {
	s.list, s.rewalk = s.remake(), false
	for _, source := range s.list {
		s.stale[source.Name] = true
		// The root may come later, or be replaced.
		for dir := filepath.Dir(source.Root); source.Root != s.project.Root; dir = filepath.Dir(dir) {
			if s.watch(dir); s.folders.watched[dir] || dir == filepath.Dir(dir) {
				break
			}
		}
		s.walk(source, source.Root, map[string]bool{})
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
		if !entry.IsDir() && (!link || !isDir(path)) || s.private(path) || !source.Covers(path, true) {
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

func (s *sources) watch(dir string) bool {
	_, err := s.folders.add(dir)
	if failure, ok := errors.AsType[*resources.Error](err); ok && s.problem == nil {
		s.problem = failure
	}
	return s.folders.watched[dir]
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
		s.stale[source.Name], stale = true, true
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

func (s *sources) takeProblem() *resources.Error {
	if s.problem == nil || s.reported {
		return nil
	}
	s.reported = true
	return s.problem
}
