// Package trust says what in a project needs the host's trust, and remembers
// what has it. A cloned repository gets nothing by itself.
package trust

import (
	"maps"
	"slices"

	"github.com/agt/agt/engine/internal/digest"
	"github.com/agt/agt/layering"
	"github.com/agt/agt/resources"
)

// Item is one thing that a project's files ask for. Each function that
// returns one returns nil where no trust is needed.
type Item struct {
	// ID is "kind/name", such as "mcp/files" or "model/default".
	ID string `json:"id"`
	// What says what trusting it allows, a phrase each.
	What []string `json:"what"`
	File string   `json:"file"`
	Line int      `json:"line"`
	// Changed says that another version of it was trusted before.
	Changed bool `json:"changed,omitempty"`
	// Digest identifies this version of it.
	Digest string `json:"digest"`
}

// newItem returns nil for what the global layer defines, since the host wrote
// that. Every other layer needs trust, whatever layers there come to be.
//
// covered lists what matters to execution: a change of it takes the trust away.
// Digests are stored, so a released list must stay as it is. See [withAdded].
func newItem(id string, layer resources.Layer, at resources.Position, what []string, covered ...any) *Item {
	if layer == resources.LayerGlobal || len(what) == 0 {
		return nil
	}
	for i, phrase := range what {
		what[i] = resources.Mask(phrase)
	}
	return &Item{ID: id, What: what, File: at.File, Line: at.Line, Digest: digest.Of(covered...)}
}

// withAdded extends the list that the first release covered by the keys that came
// later. Trust that a release stored still holds for a resource that sets none of them.
func withAdded(released []any, added digest.Fields) []any {
	if added.IsEmpty() {
		return released
	}
	return append(released, added)
}

// All returns everything in the snapshot that needs trust.
func All(s *layering.Snapshot) []*Item {
	items := []*Item{Database(s), Embedding(s), Listener(s)}
	items = appendEach(items, s.Config.Models, func(alias string, _ *resources.Model) *Item { return Model(s, alias) })
	items = appendEach(items, s.Config.Connectors, func(name string, _ *resources.Connector) *Item { return Source(s, name) })
	items = appendEach(items, s.Servers, func(_ string, server *resources.Server) *Item { return Server(s, server) })
	items = appendEach(items, s.ScriptTools, func(_ string, t *resources.ScriptTool) *Item { return ScriptTool(t) })
	items = appendEach(items, s.Bindings, func(name string, _ *resources.Binding) *Item { return Binding(s, name) })
	items = appendEach(items, s.Agents, func(_ string, a *resources.Agent) *Item { return Agent(s, a) })
	items = appendEach(items, s.Profiles, func(_ string, p *resources.Profile) *Item { return Profile(s, p) })
	items = appendEach(items, s.Schedules, func(_ string, schedule *resources.Schedule) *Item { return Schedule(s, schedule) })
	items = appendEach(items, s.Layers, Layer)
	return slices.DeleteFunc(items, func(item *Item) bool { return item == nil })
}

func appendEach[T any](items []*Item, named map[string]T, itemOf func(string, T) *Item) []*Item {
	for _, name := range slices.Sorted(maps.Keys(named)) {
		items = append(items, itemOf(name, named[name]))
	}
	return items
}
