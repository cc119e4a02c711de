package harness

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/agt/agt/engine/internal/gate"
	"github.com/agt/agt/engine/internal/harness/codex"
	"github.com/agt/agt/engine/internal/journal"
	"github.com/agt/agt/engine/internal/loop"
	"github.com/agt/agt/engine/internal/policy"
	"github.com/agt/agt/engine/model"
	"github.com/agt/agt/engine/tool"
	"github.com/agt/agt/layering"
	"github.com/agt/agt/resources"
)

// Driver runs an agent through the Codex CLI, once the host has let it start.
type Driver struct {
	Agent *resources.Agent
	// System is the agent's prompt, with the files that it includes.
	System string
	Output loop.Output
	// Decide applies the host's policy as it is now. CheckTrust fails once the agent is no longer trusted.
	Decide     func(policy.Request) policy.Decision
	CheckTrust func() error
	// CanAsk says whether a person can be asked.
	CanAsk bool
	// Dir and Environ are those of the Codex process.
	Dir     string
	Environ []string
	// OnText, if set, receives each message.
	OnText func(string)
	// Drain, once closed, interrupts the run as soon as no call is in flight.
	Drain <-chan struct{}
	// Warn is told of each capability that Codex must run without.
	Warn func(message string)
}

// Check fails if Codex may not start, or is not installed.
func (d *Driver) Check() error {
	if decision := d.decide(resources.ProcessExecute); !d.obtainable(decision) {
		hint := "pass --allow process_execute, or allow it in policy.toml"
		if decision.Verdict == policy.Deny {
			hint = "no flag lifts a denial: change that line, or remove harness from the agent"
		}
		return resources.CodeDenied.Errorf("agent %s runs through Codex, which needs process_execute: %s", d.Agent.Name, decision.Why()).
			WithHint(hint)
	}
	return codex.Find(d.Environ)
}

// Advance takes the run to its next stop.
func (d *Driver) Advance(ctx context.Context, g *gate.Gate, state *journal.State) (loop.Stop, error) {
	sandbox := codex.Sandbox{Write: d.opens(resources.WorkspaceWrite), Network: d.opens(resources.Network)}
	if err := d.admit(ctx, g, state, sandbox); err != nil {
		return loop.Stop{}, err
	}
	// Codex tells of a call only once it has begun, so its whole turn is watched as one.
	if g.Watch != nil && sandbox.Write {
		end := g.Watch(ctx, nil)
		defer end()
	}
	for {
		t := turn{Driver: d, Owner: g.Owner, Secrets: g.Secrets, sandbox: sandbox, run: state, ids: map[string]string{}}
		stop, err := t.take(ctx)
		if err != nil || stop.Status != journal.Completed {
			return stop, err
		}
		stop, again, err := d.Output.Settle(ctx, g.Owner, state, g.Secrets.Redact(stop.Text))
		if !again || err != nil {
			return stop, err
		}
	}
}

// decide asks only the host's policy. An agent that names the harness has thereby allowed it to start.
func (d *Driver) decide(needs ...resources.Capability) policy.Decision {
	return d.Decide(policy.Request{Tool: startTool, Needs: needs})
}

func (d *Driver) obtainable(decision policy.Decision) bool {
	if decision.Verdict == policy.Ask {
		return d.CanAsk || decision.ApprovedBy != ""
	}
	return decision.Verdict == policy.Allow
}

// opens reports whether Codex's sandbox gets a capability. Codex cannot stop to
// ask about one call, so the agent must allow the capability outright.
func (d *Driver) opens(c resources.Capability) bool {
	if slices.Contains(d.Agent.Permissions.RequireApproval, c) {
		d.Warn(fmt.Sprintf("Codex runs without %s: the agent requires approval for it, and Codex cannot ask", c))
		return false
	}
	if !slices.Contains(d.Agent.Permissions.Allow, c) {
		return false
	}
	decision := d.decide(c)
	if !d.obtainable(decision) {
		d.Warn(fmt.Sprintf("Codex runs without %s: %s", c, decision.Why()))
		return false
	}
	return true
}

// admit passes the start through the gate like any call, so that it can be
// allowed, asked for, parked or denied.
func (d *Driver) admit(ctx context.Context, g *gate.Gate, state *journal.State, sandbox codex.Sandbox) error {
	request, err := requestStart(ctx, g.Owner, state, sandbox)
	if err != nil {
		return err
	}
	outcome, err := g.Call(ctx, gate.Tools{d.startCall(sandbox)}, request)
	switch {
	case errors.Is(err, gate.ErrParked):
		return loop.Stop{Status: journal.Waiting, Reason: journal.ReasonApproval}
	case err == nil && outcome.Err != nil:
		return loop.Stop{Status: journal.Failed, Reason: outcome.Err.Code, Text: outcome.Err.Message}
	}
	return err
}

// requestStart journals a request to start in this sandbox, unless the same one already waits.
func requestStart(ctx context.Context, owner *journal.Owner, state *journal.State, sandbox codex.Sandbox) (gate.Request, error) {
	var waiting journal.Call
	for _, pending := range state.CallsWith(journal.CallPending) {
		if pending.Tool == startTool {
			waiting = *pending
		}
	}
	arguments := fmt.Sprintf(`{"sandbox":%q,"network":%t}`, sandbox.Name(), sandbox.Network)
	request := gate.Request{Call: model.Call{ID: waiting.ID, Tool: startTool, Arguments: arguments}, Asked: waiting.Approval}
	if waiting.Arguments == arguments {
		return request, nil
	}
	request.ID = fmt.Sprint("call_", len(state.Calls)+1)
	return request, owner.Append(ctx, journal.Event{Type: journal.EventRequested, Call: request.ID, Tool: startTool, Arguments: arguments})
}

// startCall returns a tool that is decided by all that the sandbox opens. The
// tool itself does nothing, so a crash during its call leaves nothing uncertain.
func (d *Driver) startCall(sandbox codex.Sandbox) *gate.Tool {
	needs := []resources.Capability{resources.ProcessExecute}
	if sandbox.Write {
		needs = append(needs, resources.WorkspaceWrite)
	}
	if sandbox.Network {
		needs = append(needs, resources.Network)
	}
	start := tool.Tool{
		Name:        startTool,
		InputSchema: json.RawMessage(`{"type":"object"}`),
		Needs:       []resources.Capability{resources.ReadOnly},
		Run: func(context.Context, tool.Call) (tool.Result, error) {
			return tool.Result{Text: "Codex may start."}, nil
		},
	}
	bound := gate.Bind(start, layering.Tool{Name: startTool}, false, d.decide(needs...))
	bound.Recheck = func(tool.Call) gate.Standing {
		return gate.Standing{Decision: d.decide(needs...), Refusal: d.CheckTrust()}
	}
	return bound
}
