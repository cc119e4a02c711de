package engine

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/agt/agt/engine/internal/trust"
	"github.com/agt/agt/resources"
)

// TrustItem is something in a project's files that works only once the host
// has trusted it: its ID, What it allows, and its File and Line.
type TrustItem = trust.Item

// Trust is what the host has trusted in the project.
type Trust struct{ engine *Engine }

// Trust returns the trust service.
func (e *Engine) Trust() Trust { return Trust{e} }

func (t Trust) store() trust.Store { return trust.NewStore(t.engine.project) }

// List returns the project's items, by whether they are trusted as they are now.
func (t Trust) List() (trusted, untrusted []*TrustItem, err error) {
	grants, err := t.store().Load()
	items := trust.All(t.engine.Snapshot())
	untrusted = grants.Missing(items)
	trusted = slices.DeleteFunc(items, func(item *TrustItem) bool { return !grants.Cover(item) })
	return trusted, untrusted, err
}

// Grant trusts items as they were when they were listed.
func (t Trust) Grant(ctx context.Context, items []*TrustItem) error { return t.store().Add(ctx, items) }

// Revoke takes back the trust in every version of the items with these ids,
// or of all items if there are none. It returns the ids.
func (t Trust) Revoke(ctx context.Context, ids ...string) ([]string, error) {
	grants, err := t.store().Load()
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
			return nil, notFound("trusted item", id, known, "`agt trust list` shows what is trusted")
		}
	}
	if len(ids) == 0 {
		ids = append([]string{}, known...)
	}
	if len(ids) == 0 {
		return ids, nil
	}
	return ids, t.store().Revoke(ctx, ids)
}

// missing returns those of items that are not trusted.
func (t Trust) missing(items ...*TrustItem) ([]*TrustItem, error) {
	if t.engine.options.Trust || !slices.ContainsFunc(items, func(item *TrustItem) bool { return item != nil }) {
		return nil, nil
	}
	grants, err := t.store().Load()
	return grants.Missing(items), err
}

// covers takes trust that cannot be read for none.
func (t Trust) covers(items ...*TrustItem) bool {
	missing, err := t.missing(items...)
	return err == nil && len(missing) == 0
}

// check fails unless all items are trusted.
func (t Trust) check(items ...*TrustItem) error {
	missing, err := t.missing(items...)
	if err != nil || len(missing) == 0 {
		return err
	}
	lines := []string{"this project asks for something that you have not trusted:"}
	for _, item := range missing {
		changed := ""
		if item.Changed {
			changed = " has changed, and"
		}
		lines = append(lines, fmt.Sprintf("  %s (%s:%d)%s %s", item.ID, item.File, item.Line, changed, strings.Join(item.What, "; ")))
	}
	return &resources.Error{
		Code:    "untrusted",
		Message: strings.Join(lines, "\n"),
		Hint:    "run `agt trust` to review and trust it, or pass --trust for this one command",
	}
}

// require is check, but first asks the host, once, where there is someone to ask.
func (t Trust) require(ctx context.Context, items ...*TrustItem) error {
	missing, err := t.missing(items...)
	if err != nil || len(missing) == 0 {
		return err
	}
	if confirm := t.engine.options.ConfirmTrust; confirm != nil && !unattended(ctx) && confirm(ctx, missing) {
		return t.Grant(ctx, missing)
	}
	return t.check(missing...)
}
