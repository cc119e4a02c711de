package run

import (
	"context"
	"time"

	"github.com/agt/agt/engine/internal/gate"
	"github.com/agt/agt/engine/internal/journal"
	"github.com/agt/agt/engine/internal/loop"
	"github.com/agt/agt/engine/internal/models"
	"github.com/agt/agt/engine/internal/policy"
	"github.com/agt/agt/engine/model"
	"github.com/agt/agt/layering"
	"github.com/agt/agt/resources"
)

// Offer is what a model is sent beside the conversation. Pin names the model and the tools' bindings.
type Offer struct {
	System string
	Tools  []model.Tool
	Pin    *journal.Pin
}

// Transcript is all that a recording is made from.
type Transcript struct {
	Offer
	Record *journal.Record
	Events []journal.Event
}

// Transcript returns that of the run which id, or a prefix of it, names.
func (h *Host) Transcript(ctx context.Context, prefix string) (*Transcript, error) {
	j, id, err := h.find(ctx, prefix)
	if err != nil {
		return nil, err
	}
	state, events, err := j.Load(ctx, id)
	if err != nil {
		return nil, err
	}
	t := &Transcript{Offer: Offer{Pin: state.Pin}, Record: &state.Record, Events: events}
	for _, event := range events {
		if event.Offer != (journal.Offer{}) {
			t.System, t.Tools, err = j.Offered(ctx, event.Offer)
			return t, err
		}
	}
	return nil, resources.CodeInvalid.Errorf("the journal has no prompt for run %s", id).
		WithHint("only a run in which a model took a turn has one, and none from before agt could record; run the agent again")
}

// Rehearsal is an agent made ready for a test. Its runs take the real loop and the real
// gate, but they are in no journal, and a stand-in can answer their calls.
type Rehearsal struct {
	driver *loopDriver
}

// Rehearse prepares an agent with its real model and tools, as for any run.
// alias may name another model. Nobody is asked for approval.
func (h *Host) Rehearse(ctx context.Context, agent, alias string) (*Rehearsal, error) {
	a, err := h.prepare(ctx, Spec{Approvals: gate.Approvals{Mode: gate.Deny}}, stateOfNew(agent, alias))
	if err != nil {
		return nil, err
	}
	driver, isLoop := a.driver.(*loopDriver)
	if !isLoop {
		a.close()
		return nil, resources.CodeInvalid.Errorf("agent %s has a harness, and cannot be tested", agent)
	}
	return &Rehearsal{driver}, nil
}

// RehearseOffline prepares an agent from the files alone: it needs no trust and starts nothing.
// earlier stands for what the files cannot say, as in [toolset.Scope.Assume].
func (h *Host) RehearseOffline(snapshot *layering.Snapshot, agent string, earlier Offer) (*Rehearsal, error) {
	scope, err := h.Tools.OfAgent(snapshot, agent, policy.Grants{})
	if err != nil {
		return nil, err
	}
	chain, err := models.Choose(snapshot, scope.Agent.Model)
	if err != nil {
		return nil, err
	}
	state := stateOfNew(agent, "")
	a := &attempt{host: h, scope: scope, limits: scope.Agent.Execution}
	a.tools = scope.Assume(earlier.System, earlier.Tools)
	if err := a.readPrompt(state); err != nil {
		return nil, err
	}
	a.pin = newPin(state, scope, a.tools.Tools, chain.Name())
	return &Rehearsal{&loopDriver{attempt: a, chain: chain}}, nil
}

func stateOfNew(agent, alias string) *journal.State {
	request := journal.Request{Kind: journal.KindDirect, Agent: agent, Model: alias}
	return journal.Fold("", []journal.Event{{Type: journal.EventCreated, Request: &request}})
}

// Close ends the agent's servers.
func (r *Rehearsal) Close() { r.driver.close() }

// Tools returns the agent's tools, with those that are denied.
func (r *Rehearsal) Tools() gate.Tools { return r.driver.tools.Tools }

// Offer returns what the model is sent.
func (r *Rehearsal) Offer() Offer {
	offer := Offer{System: r.driver.system(), Pin: r.driver.pin}
	for _, t := range r.Tools().Usable() {
		offer.Tools = append(offer.Tools, t.Tool)
	}
	return offer
}

// Run takes a run to its end. If m is not nil, it takes the place of the agent's model.
func (r *Rehearsal) Run(ctx context.Context, input string, m model.Model, standIn gate.StandIn) (*Transcript, error) {
	d := *r.driver
	if m != nil {
		d.models = []*loop.Model{{Model: m, Name: d.chain.Name()}}
	}
	secrets := d.host.Secrets()
	request := journal.Request{Kind: journal.KindDirect, Agent: d.scope.Agent.Name, Input: secrets.Redact(input)}
	owner, created, err := journal.Scratch().Create(ctx, request)
	if err != nil {
		return nil, err
	}
	defer owner.Release()
	state := journal.Fold(owner.ID, []journal.Event{created})
	t := &Transcript{Offer: r.Offer(), Record: &state.Record}
	d.attempt = new(*d.attempt)
	// No journal has the runs below, so they are kept as they stop, whatever their depth.
	d.spec.OnChildEvent = func(child *journal.Record, event journal.Event) {
		if event.Type == journal.EventStopped {
			state.Children = append(state.Children, new(*child))
		}
	}
	g := &gate.Gate{Owner: owner, Secrets: secrets, Approvals: d.spec.Approvals, StandIn: standIn}
	supervisor := loop.Supervisor{
		Owner:   owner,
		Secrets: secrets,
		OnEvent: func(_ *journal.Record, event journal.Event) { t.Events = append(t.Events, event) },
		Timeout: time.Duration(d.limits.TimeoutSeconds) * time.Second,
	}
	opening := []journal.Event{{Type: journal.EventStarted, Status: journal.Running}, {Type: journal.EventPinned, Pin: d.pin}}
	return t, supervisor.Supervise(ctx, state, opening, func(ctx context.Context) (loop.Stop, error) {
		return d.Advance(ctx, g, state)
	})
}
