package authority

import (
	"io/fs"
	"maps"
	"reflect"
	"slices"

	"github.com/agt/agt/layering"
	"github.com/agt/agt/resources"
)

// Next returns [Of] a later snapshot, and the [Diff] from s to it. After an edit
// it compares only the edited resources, where nothing else can have changed.
func (s *State) Next(snapshot *layering.Snapshot, root fs.FS) (*State, []Change) {
	edited, ok := editOfSamePaths(s.snapshot, snapshot)
	if !ok {
		next := Of(snapshot, root)
		return next, Diff(s, next)
	}
	next := &State{snapshot: snapshot, paths: s.paths}
	next.read(root, nil)
	if !reflect.DeepEqual(s.found, next.found) {
		return next, Diff(s, next)
	}
	c := &comparison{before: s, after: next, changes: []Change{}}
	for _, id := range edited {
		c.resource(id)
	}
	if !c.servesTheSame(edited) {
		c.served()
	}
	return next, c.sorted()
}

// SamePrograms reports whether two snapshots are sure to have the same [Programs]. before may be nil.
func SamePrograms(before, after *layering.Snapshot) bool {
	_, ok := editOfSamePaths(before, after)
	return ok
}

// editOfSamePaths returns the resources that an edit concerns, unless it changes which paths
// they name or how they run them. That can matter to any agent that writes files.
func editOfSamePaths(before, after *layering.Snapshot) ([]resources.ID, bool) {
	edited, ok := after.EditedSince(before)
	for _, id := range edited {
		was, now := programsOf(before, id), programsOf(after, id)
		ok = ok && slices.Equal(was, now) && describeLoader(before, id, was) == describeLoader(after, id, now)
		if id.Kind == resources.KindTool {
			ok = ok && slices.Equal(pathsOf(before.Bindings[id.Name]), pathsOf(after.Bindings[id.Name]))
			ok = ok && slices.Equal(fileToolPaths(before, id.Name), fileToolPaths(after, id.Name))
		}
	}
	return edited, ok
}

// servesTheSame reports whether an edit leaves alone the tools that only `agt serve` offers. It does
// if the edited agents and profiles call and read what they did before, and each edited tool is one
// that they call.
func (c *comparison) servesTheSame(edited []resources.ID) bool {
	called := map[string]bool{}
	for _, id := range edited {
		was, now := c.before.ofSubject(id), c.after.ofSubject(id)
		if !maps.Equal(was.callable(), now.callable()) || !was.reach().equal(now.reach()) {
			return false
		}
		maps.Copy(called, now.callable())
	}
	return !slices.ContainsFunc(edited, func(id resources.ID) bool { return id.Kind == resources.KindTool && !called[id.Name] })
}

// ofSubject returns what an agent or profile holds. Any other resource holds nothing.
func (s *State) ofSubject(id resources.ID) *holding {
	switch id.Kind {
	case resources.KindAgent:
		return s.ofAgent(s.snapshot.Agents[id.Name])
	case resources.KindProfile:
		return s.ofProfile(s.snapshot.Profiles[id.Name])
	}
	return s.ofProfile(nil)
}

func (r reach) equal(other reach) bool {
	return r.all == other.all && slices.Equal(slices.Sorted(slices.Values(r.named)), slices.Sorted(slices.Values(other.named)))
}
