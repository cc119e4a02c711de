package run

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/agt/agt/engine/internal/gate"
	"github.com/agt/agt/engine/internal/journal"
	"github.com/agt/agt/engine/internal/loop"
	"github.com/agt/agt/engine/internal/models"
	"github.com/agt/agt/engine/internal/toolset"
	"github.com/agt/agt/engine/internal/trust"
	"github.com/agt/agt/resources"
)

// loopDriver runs agt's own loop with the agent's model.
type loopDriver struct {
	*attempt
	chain  models.Chain
	models []*loop.Model
}

func (a *attempt) newLoopDriver(ctx context.Context, state *journal.State) (Driver, error) {
	chain, err := models.Choose(a.scope.Snapshot, cmp.Or(state.Model, a.scope.Agent.Model))
	if err != nil {
		return nil, err
	}
	d := &loopDriver{attempt: a, chain: chain}
	if err := d.checkParking(); err != nil {
		return nil, err
	}
	below, err := a.scope.Below()
	if err != nil {
		return nil, err
	}
	if err := a.trust.Require(ctx, d.trustItems(below)...); err != nil {
		return nil, err
	}
	a.tools.ForModel = true
	a.tools.NoSync = a.spec.NoSync
	if err := a.tools.Load(ctx, a.scope); err != nil {
		return nil, err
	}
	d.warnOfUnmatchedApprovals(below)
	for _, warning := range chain.Warnings(len(a.tools.Tools.Usable())) {
		a.host.Warn(warning)
	}
	a.pin = d.pinOf(state, a.scope)
	if err := checkPin(state, a.scope, a.tools.Tools, a.pin); err != nil {
		return nil, err
	}
	// A model with no price cannot run under the cost budget of a run above, either.
	limits := a.limits
	limits.MaxCostUSD = cmp.Or(limits.MaxCostUSD, a.spec.lead.shareOrNil().MaxCostUSD())
	d.models, err = a.host.Models.Open(ctx, chain, limits)
	return d, err
}

// pinOf describes what the run depends on, with the tools that are loaded now.
func (d *loopDriver) pinOf(state *journal.State, scope *toolset.Scope) *journal.Pin {
	pin := newPin(state, scope, d.tools.Tools, d.chain.Name())
	maps.Copy(pin.Versions, d.prompt.versions)
	return pin
}

// checkParking keeps a run that cannot be resumed from stopping to wait for an approval.
func (d *loopDriver) checkParking() error {
	why := whyNotResumable(d.scope)
	if why == "" || d.spec.Approvals.Mode != gate.Park {
		return nil
	}
	if !d.spec.Unattended {
		return errNotResumable("--on-approval park needs a run that can be resumed", why)
	}
	// Any stop would end this run. So its worker waits with it, and does not drain it.
	d.spec.Approvals.Mode = gate.Wait
	d.spec.Drain = nil
	return nil
}

// trustItems returns what the run needs, and what the runs that it can start will need.
func (d *loopDriver) trustItems(below []*toolset.Scope) []*trust.Item {
	items := append(d.trustItemsOf(d.scope, d.chain), trust.Database(d.scope.Snapshot))
	for _, scope := range below {
		// A model that cannot be chosen is reported if the agent is ever called.
		if chain, err := models.Choose(scope.Snapshot, scope.Agent.Model); err == nil {
			items = append(items, d.trustItemsOf(scope, chain)...)
		}
	}
	return items
}

func (d *loopDriver) trustItemsOf(scope *toolset.Scope, chain models.Chain) []*trust.Item {
	items := append(scope.TrustItems(), chain.TrustItems()...)
	if !d.spec.NoSync {
		items = append(items, scope.Knowledge().TrustItems(scope.Folders()...)...)
	}
	return items
}

func (d *loopDriver) warnOfUnmatchedApprovals(below []*toolset.Scope) {
	// A worker's --approve globs are meant for all its agents, so they need not match a tool of this one.
	if d.spec.Unattended {
		return
	}
	names := d.tools.Tools.Names()
	for _, scope := range below {
		names = append(names, scope.Describe().Names()...)
	}
	// The tools of a server with no lock are not known until a child starts it.
	if slices.ContainsFunc(names, func(name string) bool { return strings.HasSuffix(name, ".*") }) {
		return
	}
	for _, glob := range d.spec.Grants.Unmatched(names) {
		warning := fmt.Sprintf("--approve %q matches no tool of agent %s", glob, d.scope.Agent.Name)
		if nearest := resources.Suggest(glob, names); nearest != "" {
			warning += "; " + nearest
		}
		d.host.Warn(warning)
	}
}

func (d *loopDriver) Advance(ctx context.Context, g *gate.Gate, state *journal.State) (loop.Stop, error) {
	lead, err := d.newLead(ctx, g, state)
	if err != nil {
		return loop.Stop{}, err
	}
	turns := loop.Loop{
		Share:         lead.share,
		Delegator:     lead,
		Gate:          g,
		Models:        d.models,
		System:        d.system(),
		WarnsOfBudget: d.scope.Agent.Prompt.Environment,
		Tools:         d.tools.Tools,
		Limits:        d.limits,
		Output:        d.prompt.output,
		Reload:        d.reload,
		Follow:        d.follow,
		Ask:           d.spec.Ask,
		OnText:        d.spec.OnText,
		Drain:         d.spec.Drain,
	}
	return turns.Advance(ctx, state)
}

func (d *loopDriver) system() string { return d.prompt.Text + d.tools.Instructions(d.scope) }

// follow takes up the changes that servers have announced. The pin stays, since a
// resumed run starts its servers anew and must find the tools that it began with.
func (d *loopDriver) follow(ctx context.Context) (gate.Tools, bool) {
	changed := d.tools.FollowServers(ctx, d.scope)
	return d.tools.Tools, changed
}

// reload takes up the tools that the run's own edits give the agent, and refuses
// anyone else's edits. The model, prompt and budgets stay as they are for this process.
func (d *loopDriver) reload(ctx context.Context, state *journal.State) (gate.Tools, *journal.Pin, error) {
	scope, err := d.scopeUnder(d.host.Files.Reload(), state)
	if err != nil {
		return nil, nil, err
	}
	if why := whyNotResumable(scope); why != "" && d.spec.Approvals.Mode == gate.Park {
		return nil, nil, errNotResumable("this run parks for approvals, so it must stay resumable", why)
	}
	inUse := d.pinOf(state, d.scope)
	if err := d.tools.Load(ctx, scope); err != nil {
		return nil, nil, err
	}
	pin := d.pinOf(state, scope)
	leaveOutFollowed(pin, inUse, state.Pin)
	if changed := drift(state, scope, d.tools.Tools, pin); len(changed) > 0 {
		return nil, nil, resources.CodeChanged.Errorf("someone else has changed this since the run began: %s", strings.Join(changed, ", "))
	}
	d.scope = scope
	return d.tools.Tools, d.withCommit(ctx, pin), nil
}
