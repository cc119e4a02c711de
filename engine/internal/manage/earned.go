package manage

import (
	"reflect"
	"slices"
	"strings"

	"github.com/agt/agt/engine/internal/trust"
	"github.com/agt/agt/resources"
)

// trustOf divides the untrusted items that a plan writes into those that the
// write itself defines, and those that still hold something from elsewhere,
// such as a clone.
func (e *Editor) trustOf(plan *Plan) (earned, withheld []*trust.Item) {
	grants, _ := e.Trust.Store.Load() // A store that cannot be read grants nothing.
	before := map[string]*trust.Item{}
	for _, item := range trust.All(plan.Before) {
		before[item.ID] = item
	}
	target, _ := plan.After.Entry(plan.ID)
	for _, item := range grants.Missing(trust.All(plan.After)) {
		old := before[item.ID]
		isTarget := item.ID == plan.ID.String() && plan.Revision != "" && target.Layer == plan.Layer
		changedInConfig := plan.ID.Kind == resources.KindConfig && item.File == target.File && !sameItem(old, item)
		if !isTarget && !changedInConfig {
			continue
		}
		definesAll := plan.Whole && !isScripted(plan, item) && !repairsConfig(plan)
		if plan.amends {
			was, _ := plan.Before.Entry(plan.ID)
			definesAll = definesAll && was.Valid && grants.Cover(old)
		}
		if definesAll || wasTrusted(plan, item, old, grants) {
			earned = append(earned, item)
		} else {
			withheld = append(withheld, item)
		}
	}
	return earned, withheld
}

// repairsConfig reports whether a plan replaces a config file that did not
// parse, so that what is new in it cannot be told from what was there.
func repairsConfig(plan *Plan) bool {
	was, existed := plan.Before.Entry(plan.ID)
	return existed && was.Kind == resources.KindConfig && was.Version == ""
}

// wasTrusted reports whether all that a write leaves of a resource was trusted
// before, or needed no trust.
func wasTrusted(plan *Plan, item, old *trust.Item, grants trust.Grants) bool {
	id := itemResource(item)
	was, _ := plan.Before.Entry(id)
	now, _ := plan.After.Entry(id)
	// A broken resource had no item, whatever it asked for.
	return was.Valid && slices.Equal(was.Files, now.Files) && grants.Cover(old)
}

// isScripted reports whether an item covers both a config table and a script,
// so that no one write defines all of it.
func isScripted(plan *Plan, item *trust.Item) bool {
	entry, _ := plan.After.Entry(itemResource(item))
	return entry.Kind != resources.KindMCP && len(entry.Files) > 1
}

func itemResource(item *trust.Item) resources.ID {
	kind, name, _ := strings.Cut(item.ID, "/")
	return resources.ID{Kind: resources.Kind(kind), Name: name}
}

// sameItem reports whether two items ask for the same, wherever they stand.
func sameItem(a, b *trust.Item) bool {
	if a == nil {
		return false
	}
	moved := *a
	moved.File, moved.Line, moved.Changed = b.File, b.Line, b.Changed
	return reflect.DeepEqual(&moved, b)
}
