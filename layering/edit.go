package layering

import (
	"bytes"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/agt/agt/resources"
)

// Most saves edit one sound resource and leave it sound. Then the loader reads
// only that resource, and checks only it and those that depend on it. Whatever
// else happens takes a whole load, so that the rules for it exist only once.

// LoadEdited is a quicker [Loader.Load] for a caller that watches the files. paths are
// absolute, and name all that has changed among the resources' files and folders since
// the last load. It returns nil if the change is more than an edit: then call Load.
func (l *Loader) LoadEdited(paths []string) *Snapshot {
	l.mu.Lock()
	defer l.mu.Unlock()
	r := l.last
	// Forget the resolver until the edit has worked, since giving up would leave it half changed.
	l.last = nil
	if r == nil {
		return nil
	}
	r.tree = newDisk(l.Project)
	if !r.premisesHold() {
		return nil
	}
	fresh, read, ok := r.rescan(paths)
	if !ok {
		return nil
	}
	if len(fresh) > 0 && !r.replace(fresh) {
		return nil
	}
	maps.Copy(r.read, read)
	if l.good != nil {
		maps.Copy(l.good, read)
	}
	l.last = r
	return r.snapshot
}

// EditedSince reports whether [Loader.LoadEdited] made s directly from earlier, or they are
// the same. It returns the edited resources and all that depend on them, sorted by kind and
// name. These are valid in both snapshots, and everything else is the same in both.
func (s *Snapshot) EditedSince(earlier *Snapshot) (edited []resources.ID, ok bool) {
	if earlier == nil || s == earlier {
		return nil, s == earlier
	}
	if s.lineage.load != earlier.lineage.load || s.lineage.edits != earlier.lineage.edits+1 {
		return nil, false
	}
	return slices.Clone(s.lineage.edited), true
}

// lineage says how a snapshot came about, without keeping earlier ones in memory.
type lineage struct {
	// load is a different pointer for each whole load, and edits counts the snapshots since.
	load   *byte
	edits  int
	edited []resources.ID
}

// rescan reads again the resources that own the paths. It returns the
// definitions of those whose files differ, and what the files hold.
func (r *resolver) rescan(paths []string) (fresh map[resources.ID]*definition, read map[string][]byte, ok bool) {
	fresh = map[resources.ID]*definition{}
	read = map[string][]byte{}
	for _, abs := range paths {
		if r.cameAndWent(abs) {
			continue
		}
		old := r.ownerOf(abs)
		if old == nil {
			return nil, nil, false
		}
		disk := newDisk(r.project)
		s := r.project.newScanner(disk, r.cache)
		s.scanAgain(old)
		throughLink := disk.linked || len(disk.linkedFiles) > 0
		if throughLink || len(s.definitions) != 1 || !takesPlaceOf(s.definitions[0], old) {
			return nil, nil, false
		}
		d := s.definitions[0]
		d.Shadows = old.Shadows
		r.project.expandLayerVariable(d)
		for file, data := range s.read {
			if !bytes.Equal(data, r.read[file]) {
				fresh[d.ID] = d
				read[file] = data
			}
		}
	}
	return fresh, read, true
}

// cameAndWent reports whether a file in a folder of resources was not there at the
// last load, and is not there now. Editors make such files while they save.
func (r *resolver) cameAndWent(abs string) bool {
	for _, file := range r.namesOf(abs) {
		listing, listed := r.listings[path.Dir(file)]
		_, wasRead := r.read[file]
		if listed && !wasRead && !slices.Contains(listing, file) {
			_, err := os.Lstat(abs)
			return errors.Is(err, fs.ErrNotExist)
		}
	}
	return false
}

// namesOf returns a path's name as a file of the project, and as one of the global layer.
func (r *resolver) namesOf(abs string) []string {
	return slices.Compact([]string{r.project.rel(abs), filepath.ToSlash(abs)})
}

// ownerOf returns the definition that a file was read for, or nil unless there is
// exactly one. A shared layer's file has two, since the layer's lock covers it.
func (r *resolver) ownerOf(abs string) *definition {
	if r.owners == nil {
		r.owners = make(map[string]resources.ID, len(r.read))
		for _, d := range r.chosen {
			for _, file := range d.Files {
				r.owners[file] = d.ID
			}
		}
	}
	files := slices.DeleteFunc(r.namesOf(abs), func(file string) bool {
		_, wasRead := r.read[file]
		return !wasRead
	})
	if len(files) != 1 || r.scripts[files[0]] || layerOf(files[0]).Shared() != "" {
		return nil
	}
	return r.effective[r.owners[files[0]]]
}

// scanAgain defines anew a resource that has files of its own. For any other it does nothing.
func (s *scanner) scanAgain(d *definition) {
	dir := path.Dir(d.File)
	switch d.value.(type) {
	case *resources.Agent, *resources.Binding, *resources.Schedule, *resources.Test:
		s.scanEntry(d.Kind, d.File)
	case *resources.Server:
		s.scanServer(path.Base(path.Dir(dir)), dir)
	case *resources.Skill:
		s.scanSkill(dir)
	}
}

// takesPlaceOf reports whether a whole load would choose d as it chose old, and define the same other resources.
func takesPlaceOf(d, old *definition) bool {
	if d.ID != old.ID || !slices.Equal(d.Files, old.Files) || d.diagnostics.HasErrors() || !old.Valid {
		return false
	}
	if old.quoted || old.Shadows != "" && !d.override {
		return false
	}
	// The skills that agents list decide which of other clients' skills are resources.
	agent, isAgent := d.value.(*resources.Agent)
	return !isAgent || slices.Equal(agent.Skills, old.value.(*resources.Agent).Skills)
}

// replace makes the next snapshot, with fresh definitions in place of the old. It gives up if
// any resource that it checks has an error, before or after, since errors depend on each other.
func (r *resolver) replace(fresh map[resources.ID]*definition) bool {
	edited := r.snapshot.withDependents(slices.Collect(maps.Keys(fresh)))
	r.snapshot = r.snapshot.successor(edited)
	var before, after []*definition
	for _, id := range edited {
		old := r.effective[id]
		if !old.Valid {
			return false
		}
		d := fresh[id]
		if d == nil {
			d = old.unadmitted()
		}
		delete(r.depths, old)
		r.effective[id] = d
		r.chosen[r.snapshot.positions[id]] = d
		before = append(before, old)
		after = append(after, d)
	}
	r.admit(after)
	// Past the limit, which references get a suggestion depends on the order of the whole load.
	if slices.ContainsFunc(after, func(d *definition) bool { return !d.Valid }) || len(r.suggestions) >= suggestionLimit {
		return false
	}
	if !slices.EqualFunc(before, after, func(a, b *definition) bool { return slices.Equal(a.uses, b.uses) }) {
		r.indexUsers()
	}
	r.listEntries()
	return true
}

// withDependents adds all that depends on the resources, directly or not, and sorts the result.
func (s *Snapshot) withDependents(pending []resources.ID) []resources.ID {
	found := map[resources.ID]bool{}
	for ; len(pending) > 0; pending = pending[1:] {
		if id := pending[0]; !found[id] {
			found[id] = true
			pending = append(pending, s.users[id]...)
		}
	}
	return slices.SortedFunc(maps.Keys(found), compareIDs)
}

// successor returns a copy of s in which the edited resources can be admitted again.
// It clones the maps that admitting writes to, and shares the rest with s.
func (s *Snapshot) successor(edited []resources.ID) *Snapshot {
	next := *s
	next.lineage = lineage{load: s.lineage.load, edits: s.lineage.edits + 1, edited: edited}
	next.Agents = maps.Clone(s.Agents)
	next.Profiles = maps.Clone(s.Profiles)
	next.Bindings = maps.Clone(s.Bindings)
	next.Schedules = maps.Clone(s.Schedules)
	next.Tests = maps.Clone(s.Tests)
	next.Skills = maps.Clone(s.Skills)
	next.Servers = maps.Clone(s.Servers)
	next.causes = maps.Clone(s.causes)
	return &next
}

// unadmitted returns a copy of d as it was before its references were checked.
func (d *definition) unadmitted() *definition {
	c := *d
	c.diagnostics = slices.Clone(d.diagnostics[:d.ownDiagnostics])
	c.Included = nil
	c.uses = nil
	return &c
}
