package engine

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/agt/agt/engine/internal/gate"
	"github.com/agt/agt/engine/internal/journal"
	"github.com/agt/agt/engine/internal/loop"
	"github.com/agt/agt/engine/internal/trust"
	"github.com/agt/agt/engine/model"
	"github.com/agt/agt/resources"
)

// runner is all that one process needs to advance a run. Making one checks
// what can be checked before the journal is written.
type runner struct {
	engine    *Engine
	options   RunOptions
	approvals gate.Approvals
	scope     *scope
	toolset   toolset
	binding   *resources.Model
	model     model.Model
	pin       *journal.Pin
}

func (e *Engine) newRunner(ctx context.Context, run *journal.Run, options RunOptions) (*runner, error) {
	r := &runner{engine: e, options: options}
	var err error
	if r.approvals, err = options.approvals(gate.Mode(run.OnApproval)); err != nil {
		return nil, err
	}
	if r.scope, err = e.agentScope(e.Snapshot(), run.Agent, run.Grants.With(options.grants())); err != nil {
		return nil, err
	}
	if err := r.prepare(ctx, run); err != nil {
		r.close()
		return nil, err
	}
	return r, nil
}

func (r *runner) prepare(ctx context.Context, run *journal.Run) (err error) {
	e, s := r.engine, r.scope
	if s.agent.Harness != "" {
		return r.prepareCodex(ctx, run)
	}
	alias := cmp.Or(run.Model, s.agent.Model)
	if r.binding, err = modelBinding(s.snapshot, alias); err != nil {
		return err
	}
	if why := s.notResumable(); r.approvals.Mode == gate.Park && why != "" {
		if !unattended(ctx) {
			return notResumable("--on-approval park needs a run that can be resumed", why)
		}
		// Stopping would end the run, so its worker waits with it, and lets it go on for as long as it can.
		r.approvals.Mode, r.options.drain = gate.Wait, nil
	}
	items := append(s.trustItems(), trust.Model(alias, r.binding), trust.Database(s.snapshot))
	if !r.options.NoSync {
		items = append(items, s.knowledge().trustItems(s.sources())...)
	}
	if err := e.Trust().require(ctx, items...); err != nil {
		return err
	}
	if err := r.toolset.load(ctx, s); err != nil {
		return err
	}
	// A worker's grants are for all its agents.
	if names := r.toolset.tools.Names(); !unattended(ctx) {
		for _, glob := range r.options.grants().Unmatched(names) {
			e.warn(strings.TrimSuffix(fmt.Sprintf("--approve %q matches no tool of agent %s; %s", glob, s.agent.Name, resources.Suggest(glob, names)), "; "))
		}
	}
	r.pin = r.newPin(run, s)
	if err := r.unchanged(run); err != nil {
		return err
	}
	if r.model, err = e.newModel(r.binding); err != nil {
		return err
	}
	return e.reach(ctx, r.binding)
}

// refresh brings up to date the sources that the agent can search.
func (r *runner) refresh(ctx context.Context) error {
	if sources := r.scope.sources(); len(sources) > 0 && !r.options.NoSync {
		return r.scope.knowledge().Refresh(ctx, sources...)
	}
	return nil
}

func (r *runner) close() { r.toolset.close() }

// advance takes the run to its next stop.
func (r *runner) advance(ctx context.Context, owner *journal.Owner, run *journal.Run) error {
	agent, secrets := r.scope.agent, r.engine.secrets()
	opening := []Event{{Type: journal.EventStarted, Status: journal.Running, Grants: r.options.grants(), Lent: unattended(ctx), OnApproval: string(r.approvals.Mode)}}
	if run.Pin == nil || len(run.Edits) > 0 {
		opening = append(opening, Event{Type: journal.EventPinned, Pin: r.withProvenance(ctx, r.pin)})
	}
	g := &gate.Gate{Owner: owner, Secrets: secrets, Approvals: r.approvals}
	supervisor := loop.Supervisor{
		Owner: owner, Secrets: secrets, OnEvent: r.options.OnEvent,
		Timeout: time.Duration(agent.Execution.TimeoutSeconds) * time.Second,
	}
	if agent.Harness != "" {
		return supervisor.Supervise(ctx, run, opening, func(ctx context.Context, run *journal.Run) (loop.Stop, error) { return r.advanceCodex(ctx, g, run) })
	}
	turns := loop.Loop{
		Gate:  g,
		Model: r.model, ContextWindow: r.binding.ContextWindow, System: agent.Prompt.System,
		Tools: r.toolset.tools, Limits: agent.Execution, Reload: r.reload,
		OnText: r.options.OnText, Drain: r.options.drain,
	}
	return supervisor.Supervise(ctx, run, opening, turns.Advance)
}

// reload takes up the tools that the run's own edits give the agent, and nobody
// else's. Its model, prompt and budgets stay as they are for this process.
func (r *runner) reload(ctx context.Context, run *journal.Run) (gate.Tools, *journal.Pin, error) {
	s, err := r.engine.agentScope(r.engine.Reload(), r.scope.agent.Name, r.scope.host.Grants)
	if err != nil {
		return nil, nil, err
	}
	if why := s.notResumable(); r.approvals.Mode == gate.Park && why != "" {
		return nil, nil, notResumable("this run parks for approvals, so it must stay resumable", why)
	}
	if err := r.toolset.load(ctx, s); err != nil {
		return nil, nil, err
	}
	pin := r.newPin(run, s)
	if changed := r.drift(run, s, pin); len(changed) > 0 {
		return nil, nil, refuse("changed", "", "someone else has changed this since the run began: %s", strings.Join(changed, ", "))
	}
	r.scope = s
	return r.toolset.tools, r.withProvenance(ctx, pin), nil
}
