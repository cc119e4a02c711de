package run

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/agt/agt/engine/internal/gate"
	"github.com/agt/agt/engine/internal/journal"
	"github.com/agt/agt/engine/internal/loop"
	"github.com/agt/agt/engine/internal/toolset"
	"github.com/agt/agt/engine/internal/trust"
	"github.com/agt/agt/engine/internal/worktree"
	"github.com/agt/agt/resources"
)

// attempt is one process's turn at a run, from its start or resume to its next stop.
type attempt struct {
	host   *Host
	spec   Spec
	state  *journal.State
	trust  trust.Checker
	scope  *toolset.Scope
	tools  toolset.Set
	pin    *journal.Pin
	driver Driver
	prompt Instructions
	// limits are the agent's budgets, with those that the run was given in their place.
	limits resources.Execution
	// changed names what is different from the run that a new run continues.
	changed []string
	// checkout is nil unless the run has a branch. allOnBranch says that the branch has all that is worth keeping of it.
	checkout    *worktree.Checkout
	allOnBranch bool
}

// prepare checks all that can be checked before the journal is written, so that
// a run which cannot work leaves nothing behind.
func (h *Host) prepare(ctx context.Context, spec Spec, state *journal.State) (*attempt, error) {
	var err error
	spec.Approvals, err = spec.Approvals.Settle(gate.Mode(state.OnApproval))
	if err != nil {
		return nil, err
	}
	a := &attempt{spec: spec, state: state, trust: h.Tools.Trust}
	a.host = h
	if spec.lead == nil {
		a.host, a.checkout, err = h.enter(ctx, state)
	}
	if err != nil {
		return nil, err
	}
	scope, err := a.scopeUnder(h.Files.Snapshot(), state)
	if err != nil {
		a.leaveCheckout()
		return nil, err
	}
	a.scope = scope
	scope.WithoutElicitation(serversPinnedByRelease(state, scope))
	a.tools.Adopt(spec.Servers, scope)
	a.limits = scope.Agent.Execution
	a.limits.MaxTurns = cmp.Or(state.MaxTurns, a.limits.MaxTurns)
	a.limits.TimeoutSeconds = cmp.Or(state.TimeoutSeconds, a.limits.TimeoutSeconds)
	// A root has asked for the trust of its whole tree.
	if spec.Unattended || spec.lead != nil {
		a.trust = a.trust.Unattended()
	}
	if err := a.readPrompt(state); err != nil {
		return nil, err
	}
	if scope.Agent.Harness == "" {
		a.driver, err = a.newLoopDriver(ctx, state)
	} else {
		a.driver, err = a.newCodexDriver(ctx, state)
	}
	if err == nil {
		err = a.refreshSources(ctx)
	}
	if err != nil {
		a.close()
		return nil, err
	}
	return a, nil
}

// refreshSources brings up to date the folders that the agent can search.
func (a *attempt) refreshSources(ctx context.Context) error {
	folders := a.scope.Folders()
	if a.spec.NoSync || len(folders) == 0 {
		return nil
	}
	return a.scope.Knowledge().Unattended().Refresh(ctx, folders...)
}

func (a *attempt) close() {
	a.tools.Release(a.spec.Servers)
	a.leaveCheckout()
}

// advance records that this process has the run, and lets the driver take it to its next stop.
func (a *attempt) advance(ctx context.Context, owner *journal.Owner, state *journal.State) error {
	opening := []journal.Event{{
		Type:       journal.EventStarted,
		Status:     journal.Running,
		Grants:     a.spec.Grants,
		Lent:       a.spec.Unattended,
		OnApproval: string(a.spec.Approvals.Mode),
	}}
	if state.Pin == nil || len(state.Edits) > 0 {
		opening = append(opening, journal.Event{Type: journal.EventPinned, Pin: a.withCommit(ctx, a.pin), Changed: a.changed})
	}
	g := &gate.Gate{Owner: owner, Secrets: a.host.Secrets(), Approvals: a.spec.Approvals}
	ctx, traced := a.host.Tracer.Begin(ctx, state)
	defer traced.End()
	supervisor := loop.Supervisor{
		Owner:   owner,
		Secrets: g.Secrets,
		OnEvent: func(run *journal.Record, event journal.Event) {
			traced.Observe(run, event)
			if a.spec.OnEvent != nil {
				a.spec.OnEvent(run, event)
			}
		},
		Timeout: time.Duration(a.limits.TimeoutSeconds) * time.Second,
	}
	// refusal is why a child cannot be resumed. The run stays open, for when that is mended.
	var refusal error
	err := supervisor.Supervise(ctx, state, opening, func(ctx context.Context) (loop.Stop, error) {
		stop, err := a.drive(ctx, g, state)
		// Load the children first, so that whoever is told that the run has stopped can see its whole tree.
		err = cmp.Or(err, owner.Journal().LoadChildren(context.WithoutCancel(ctx), &state.Record))
		if child, ok := errors.AsType[childRefusal](err); ok && ctx.Err() == nil {
			refusal = child
			return child.stop(), nil
		}
		return stop, err
	})
	if err := cmp.Or(err, refusal); err != nil {
		return err
	}
	if state.Status.Final() && slices.ContainsFunc(state.Tree(), isOpen) {
		return endChildren(ctx, owner.Journal(), &state.Record)
	}
	return nil
}

// drive lets the driver advance the run. What a child changes is recorded as its root's work.
func (a *attempt) drive(ctx context.Context, g *gate.Gate, state *journal.State) (loop.Stop, error) {
	if a.spec.lead == nil {
		return a.driveRecorded(ctx, g, state)
	}
	g.Watch = a.spec.lead.gate.Watch
	g.StandIn = a.spec.lead.gate.StandIn
	return a.driver.Advance(ctx, g, state)
}

// withCommit adds to a pin the commit that the run is under.
func (a *attempt) withCommit(ctx context.Context, pin *journal.Pin) *journal.Pin {
	// A repository that cannot be read does not stop the run: its pin then names no commit.
	pin.Commit, pin.Dirty, _ = a.host.Files.Repo.Head(ctx, a.scope.Snapshot)
	return pin
}
