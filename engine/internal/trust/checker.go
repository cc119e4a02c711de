package trust

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/agt/agt/resources"
)

// Checker says whether items may be used. It reads the store each time, so it
// sees what another process grants or revokes. Nil items need no trust.
type Checker struct {
	Store Store
	// All trusts every item, and records nothing.
	All bool
	// Confirm, if set, asks the host about the items that [Checker.Require] finds missing.
	Confirm func(context.Context, []*Item) bool
}

// Unattended returns a checker that never asks.
func (c Checker) Unattended() Checker {
	c.Confirm = nil
	return c
}

// Missing returns those of the items that are not trusted.
func (c Checker) Missing(items ...*Item) ([]*Item, error) {
	needsTrust := func(item *Item) bool { return item != nil }
	if c.All || !slices.ContainsFunc(items, needsTrust) {
		return nil, nil
	}
	grants, err := c.Store.Load()
	return grants.Missing(items), err
}

// Covers reports whether all the items are trusted. A store that cannot be read trusts nothing.
func (c Checker) Covers(items ...*Item) bool {
	missing, err := c.Missing(items...)
	return err == nil && len(missing) == 0
}

// Check fails unless all the items are trusted. It asks nobody.
func (c Checker) Check(items ...*Item) error {
	missing, err := c.Missing(items...)
	if err != nil || len(missing) == 0 {
		return err
	}
	return untrusted(missing)
}

// Require is Check, but first asks the host, if there is someone to ask. A yes is recorded.
func (c Checker) Require(ctx context.Context, items ...*Item) error {
	missing, err := c.Missing(items...)
	if err != nil || len(missing) == 0 {
		return err
	}
	if c.Confirm != nil && c.Confirm(ctx, missing) {
		return c.Store.Add(ctx, missing)
	}
	// Another process may have trusted them while the question was open.
	return c.Check(missing...)
}

func untrusted(items []*Item) error {
	var list strings.Builder
	for _, item := range items {
		changed := ""
		if item.Changed {
			changed = " has changed, and"
		}
		fmt.Fprintf(&list, "\n  %s (%s:%d)%s %s", item.ID, item.File, item.Line, changed, strings.Join(item.What, "; "))
	}
	return resources.CodeUntrusted.Errorf("this project asks for something that you have not trusted:%s", &list).
		WithHint("run `agt trust` to review and trust it, or pass --trust for this one command")
}
