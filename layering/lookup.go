package layering

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/agt/agt/resources"
)

// Catalog returns what the snapshot was resolved against.
func (s *Snapshot) Catalog() Catalog { return s.catalog }

// Server returns the valid server that a reference in a file names.
func (s *Snapshot) Server(ref string) (*resources.Server, bool) {
	server, ok := s.Servers[shortRef(ref)]
	return server, ok
}

// Entry returns a resource's entry, whether or not it is valid.
func (s *Snapshot) Entry(id resources.ID) (Entry, bool) {
	if id.Kind == resources.KindMCP {
		id.Name = shortRef(id.Name)
	}
	if i, ok := s.positions[id]; ok {
		return s.Entries[i], true
	}
	return Entry{}, false
}

func (s *Snapshot) defines(id resources.ID) bool {
	_, ok := s.positions[id]
	return ok
}

// Find returns the entry, valid or not, of a name as a person types it. A bare
// server name also stands for the only server of that name in any category.
// The error is a [*resources.Error].
func (s *Snapshot) Find(kind resources.Kind, name string) (Entry, error) {
	if e, ok := s.Entry(resources.ID{Kind: kind, Name: name}); ok {
		return e, nil
	}
	var known, matches []string
	for _, e := range s.Entries {
		if e.Kind == kind {
			known = append(known, e.Name)
			if kind == resources.KindMCP && strings.HasSuffix(e.Name, "/"+name) {
				matches = append(matches, e.Name)
			}
		}
	}
	switch len(matches) {
	case 0:
		if kind == resources.KindAgent && s.defines(resources.ID{Kind: resources.KindProfile, Name: name}) {
			return Entry{}, resources.CodeNotFound.Errorf("%q is a profile, not an agent: another client runs it", name).
				WithHint("`agt agent test " + name + "` shows its prompt, and `agt serve mcp` offers it")
		}
		return Entry{}, resources.CodeNotFound.Errorf("no %s is named %q", noun(kind), name).
			WithHint(cmp.Or(resources.Suggest(name, known), listHint(kind, known)))
	case 1:
		return s.Find(kind, matches[0])
	}
	return Entry{}, resources.CodeUsage.Errorf("%q could mean %s", name, strings.Join(matches, " or ")).
		WithHint("name the category too")
}

func listHint(kind resources.Kind, known []string) string {
	const shown = 8
	switch {
	case len(known) > shown:
		return fmt.Sprintf("choose from %s and %d more", join(known[:shown]), len(known)-shown)
	case len(known) > 0:
		return "choose from " + join(known)
	case kind == resources.KindAgent:
		return "there are none yet; `agt init` writes one to start from"
	case kind == resources.KindMCP:
		return "there are none yet; add one with `agt mcp create` or `agt mcp import`"
	}
	return "there are none yet"
}

// Problems returns a resource's own diagnostics, and the errors of whatever
// disables it, sorted by position.
func (s *Snapshot) Problems(id resources.ID) resources.Diagnostics {
	return sorted(slices.Concat(s.problems[id], s.causes[id]))
}

// Dependents returns the resources, valid or not, that refer to id directly.
func (s *Snapshot) Dependents(id resources.ID) []resources.ID {
	return slices.SortedFunc(slices.Values(s.users[id]), func(a, b resources.ID) int { return cmp.Compare(a.String(), b.String()) })
}
