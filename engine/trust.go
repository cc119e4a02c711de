package engine

import (
	"context"
	"slices"

	"github.com/agt/agt/engine/internal/problem"
	"github.com/agt/agt/engine/internal/trust"
)

// TrustItem is something in a project's files that works only once the host
// has trusted it: its ID, What it allows, and its File and Line.
type TrustItem = trust.Item

// Trust is what the host has trusted in the project.
type Trust struct{ engine *Engine }

// Trust returns the trust service.
func (e *Engine) Trust() Trust { return Trust{e} }

// List returns the project's items, by whether they are trusted as they are now.
func (t Trust) List() (trusted, untrusted []*TrustItem, err error) {
	grants, err := t.engine.trust.Store.Load()
	items := trust.All(t.engine.Snapshot())
	untrusted = grants.Missing(items)
	trusted = slices.DeleteFunc(items, func(item *TrustItem) bool { return !grants.Cover(item) })
	return trusted, untrusted, err
}

// Grant trusts items as they were when they were listed.
func (t Trust) Grant(ctx context.Context, items []*TrustItem) error {
	return t.engine.trust.Store.Add(ctx, items)
}

// Revoke takes back the trust in every version of the items with these ids,
// or of all items if there are none. It returns the ids.
func (t Trust) Revoke(ctx context.Context, ids ...string) ([]string, error) {
	grants, err := t.engine.trust.Store.Load()
	if err != nil {
		return nil, err
	}
	known := []string{}
	for _, grant := range grants {
		known = append(known, grant.ID)
	}
	known = slices.Compact(slices.Sorted(slices.Values(known)))
	for _, id := range ids {
		if !slices.Contains(known, id) {
			return nil, problem.NotFound("trusted item", id, known, "`agt trust list` shows what is trusted")
		}
	}
	if len(ids) == 0 {
		ids = append([]string{}, known...)
	}
	if len(ids) == 0 {
		return ids, nil
	}
	return ids, t.engine.trust.Store.Revoke(ctx, ids)
}
