package cli

import (
	"context"
	"fmt"
	"slices"

	"github.com/agt/agt/cmd/internal/render"
	"github.com/agt/agt/engine"
	"github.com/agt/agt/resources"
)

type trustCmd struct {
	Grant  trustGrantCmd  `cmd:"" default:"withargs" help:"Show what is untrusted, and trust it on confirmation (the default)." example:"agt trust --yes" example:"agt trust grant mcp/files"`
	List   trustListCmd   `cmd:"" help:"Show what is trusted, and what is not." example:"agt trust list"`
	Revoke trustRevokeCmd `cmd:"" help:"Take trust back." example:"agt trust revoke mcp/files"`
}

func printTrustItems(p *render.Printer, items []*engine.TrustItem) {
	for _, item := range items {
		place := fmt.Sprintf("%s:%d", item.File, item.Line)
		if item.Changed {
			place += ", changed since you trusted it"
		}
		p.Line("  %s  %s", p.Bold(item.ID), p.Dim(place))
		for _, what := range item.What {
			p.Indented("    ", what)
		}
	}
}

// confirmTrust asks the person at the terminal, if there is one.
func (a *app) confirmTrust(ctx context.Context, items []*engine.TrustItem) bool {
	if a.person == nil {
		return false
	}
	a.err.Line("This project's files ask for:")
	printTrustItems(a.err, items)
	return a.person.confirm(ctx, "Trust this?")
}

type trustGrantCmd struct {
	Items []string `arg:"" optional:"" help:"Trust only these, such as mcp/files."`
}

func (c trustGrantCmd) Run(a *app, e *engine.Engine) error {
	trusted, items, err := e.Trust().List()
	if err != nil {
		return err
	}
	known := slices.Concat(trusted, items)
	for _, id := range c.Items {
		if !slices.ContainsFunc(known, func(item *engine.TrustItem) bool { return item.ID == id }) {
			return resources.CodeNotFound.Errorf("nothing named %q needs trust", id).
				WithHint("`agt trust list` shows what does")
		}
	}
	if len(c.Items) > 0 {
		items = slices.DeleteFunc(items, func(item *engine.TrustItem) bool { return !slices.Contains(c.Items, item.ID) })
	}
	if len(items) > 0 && !a.Yes && !a.confirmTrust(a.ctx, items) {
		if a.person == nil {
			a.err.Line("Not trusted:")
			printTrustItems(a.err, items)
		}
		return resources.CodeUntrusted.Errorf("nothing was trusted").
			WithHint("`agt trust --yes` trusts it without asking")
	}
	if err := e.Trust().Grant(a.ctx, items); err != nil {
		return err
	}
	return a.print(map[string][]*engine.TrustItem{"trusted": items}, func(p *render.Printer) {
		if len(items) == 0 {
			p.Line("Nothing is left to trust.")
			return
		}
		p.Line("Trusted %s.", render.Count(len(items), "item"))
		if a.Yes {
			printTrustItems(p, items)
		}
	})
}

type trustListCmd struct{}

func (trustListCmd) Run(a *app, e *engine.Engine) error {
	trusted, untrusted, err := e.Trust().List()
	if err != nil {
		return err
	}
	return a.print(map[string][]*engine.TrustItem{"trusted": trusted, "untrusted": untrusted}, func(p *render.Printer) {
		if len(trusted) > 0 {
			p.Line("%s", p.Green("Trusted:"))
			printTrustItems(p, trusted)
		}
		if len(untrusted) > 0 {
			p.Line("%s", p.Yellow("Not trusted:"))
			printTrustItems(p, untrusted)
		}
		if len(trusted)+len(untrusted) == 0 {
			a.err.Line("Nothing in this project needs trust.")
		}
	})
}

type trustRevokeCmd struct {
	Items []string `arg:"" optional:"" help:"What to stop trusting, in all its versions; by default, the whole project."`
}

func (c trustRevokeCmd) Run(a *app, e *engine.Engine) error {
	ids, err := e.Trust().Revoke(a.ctx, c.Items...)
	if err != nil {
		return err
	}
	return a.print(map[string][]string{"revoked": ids}, func(p *render.Printer) {
		p.Line("Revoked the trust in %s.", render.Count(len(ids), "item"))
	})
}
