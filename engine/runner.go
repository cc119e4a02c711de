package engine

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/agt/agt/engine/internal/digest"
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
	alias     string
	binding   *resources.Model
	model     model.Model
	pin       *journal.Pin
}

func (e *Engine) newRunner(ctx context.Context, run *Run, options RunOptions) (*runner, error) {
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

func (r *runner) prepare(ctx context.Context, run *Run) (err error) {
	e, s := r.engine, r.scope
	if s.agent.Harness != "" {
		return r.prepareCodex(ctx, run)
	}
	r.alias = cmp.Or(run.Model, s.agent.Model)
	if r.binding, err = modelBinding(s.snapshot, r.alias); err != nil {
		return err
	}
	if pin := r.newPin(s); r.approvals.Mode == gate.Park && pin.NotResumable != "" {
		if !unattended(ctx) {
			return notResumable("--on-approval park needs a run that can be resumed", pin)
		}
		// Stopping would end the run, so its worker waits with it, and lets it go on for as long as it can.
		r.approvals.Mode, r.options.drain = gate.Wait, nil
	}
	items := append(s.trustItems(), trust.Model(r.alias, r.binding), trust.Database(s.snapshot))
	if !r.options.NoSync {
		items = append(items, s.knowledge().trustItems(s.sources())...)
	}
	if err := e.Trust().require(ctx, items...); err != nil {
		return err
	}
	if err := r.toolset.load(ctx, s); err != nil {
		return err
	}
	r.pin = r.newPin(s)
	if err := unchanged(run, r.pin); err != nil {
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
func (r *runner) advance(ctx context.Context, owner *journal.Owner, run *Run) error {
	agent, secrets := r.scope.agent, r.engine.secrets()
	opening := []Event{{Type: journal.EventStarted, Status: journal.Running, Grants: r.options.grants(), OnApproval: string(r.approvals.Mode)}}
	if run.Pin == nil || run.Edited {
		opening = append(opening, Event{Type: journal.EventPinned, Pin: r.withProvenance(ctx, r.pin)})
	}
	g := &gate.Gate{Owner: owner, Secrets: secrets, Approvals: r.approvals}
	supervisor := loop.Supervisor{
		Owner: owner, Secrets: secrets, OnEvent: r.options.OnEvent,
		Timeout: time.Duration(agent.Execution.TimeoutSeconds) * time.Second,
	}
	if agent.Harness != "" {
		return supervisor.Supervise(ctx, run, opening, func(ctx context.Context, run *Run) (loop.Stop, error) { return r.advanceCodex(ctx, g, run) })
	}
	turns := loop.Loop{
		Gate:  g,
		Model: r.model, ContextWindow: r.binding.ContextWindow, System: agent.Prompt.System,
		Tools: r.toolset.tools, Limits: agent.Execution, Reload: r.reload,
		OnText: r.options.OnText, Drain: r.options.drain,
	}
	return supervisor.Supervise(ctx, run, opening, turns.Advance)
}

// reload takes up the tools that the files now give the agent. Its model,
// prompt and budgets stay as they are for this process.
func (r *runner) reload(ctx context.Context) (gate.Tools, *journal.Pin, error) {
	s, err := r.engine.agentScope(r.engine.Reload(), r.scope.agent.Name, r.scope.host.Grants)
	if err != nil {
		return nil, nil, err
	}
	if pin := r.newPin(s); r.approvals.Mode == gate.Park && pin.NotResumable != "" {
		return nil, nil, notResumable("this run parks for approvals, so it must stay resumable", pin)
	}
	if err := r.toolset.load(ctx, s); err != nil {
		return nil, nil, err
	}
	r.scope = s
	return r.toolset.tools, r.withProvenance(ctx, r.newPin(s)), nil
}

// newPin describes what a run under s depends on, with the tools loaded so far.
func (r *runner) newPin(s *scope) *journal.Pin {
	pin := &journal.Pin{
		Model: strings.TrimSuffix(r.binding.Provider+"/"+r.binding.Model, "/"),
		Versions: map[string]string{
			"agent " + s.agent.Name:    s.agent.Origin.Version,
			"model binding " + r.alias: digest.Of(r.binding),
		},
	}
	for _, server := range s.servers() {
		pin.Versions["MCP server "+server.Ref()] = server.Origin.Version
		if !server.Resumable {
			pin.NotResumable = "the session with MCP server " + server.Ref() + " is not resumable"
		}
	}
	for _, t := range r.toolset.tools {
		maps.Copy(pin.Versions, t.Versions())
		pin.Tools = append(pin.Tools, journal.PinnedTool{Name: t.Name, Implementation: t.Implementation, Version: t.BindingVersion})
	}
	return pin
}

// withProvenance adds the commit that the run is under.
func (r *runner) withProvenance(ctx context.Context, pin *journal.Pin) *journal.Pin {
	// A repository that cannot be read costs the run its commit, and no more.
	pin.Commit, pin.Dirty, _ = r.engine.History().repo().Head(ctx, r.scope.snapshot)
	return pin
}

// unchanged fails if anything that the run depends on differs from its pin,
// unless the run has edited resources itself since.
func unchanged(run *Run, now *journal.Pin) error {
	if run.Pin == nil || run.Edited {
		return nil
	}
	all := maps.Clone(run.Pin.Versions)
	maps.Copy(all, now.Versions)
	var changed []string
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if run.Pin.Versions[name] != now.Versions[name] {
			changed = append(changed, name)
		}
	}
	if len(changed) == 0 {
		return nil
	}
	return refuse("changed", "undo the change to resume it, or start a new run",
		"run %s cannot be resumed, because this has changed since it began:\n  %s", run.ID, strings.Join(changed, "\n  "))
}
