package engine

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/agt/agt/engine/internal/codex"
	"github.com/agt/agt/engine/internal/gate"
	"github.com/agt/agt/engine/internal/harness"
	"github.com/agt/agt/engine/internal/journal"
	"github.com/agt/agt/engine/internal/loop"
	"github.com/agt/agt/engine/internal/policy"
	"github.com/agt/agt/engine/internal/trust"
	"github.com/agt/agt/engine/model"
	"github.com/agt/agt/engine/tool"
	"github.com/agt/agt/resources"
)

func errHarnessModel(agent string) error {
	return refuse("usage", "set the model in Codex's own config.toml", "agent %s runs through Codex, so --model does not apply", agent)
}

func (r *runner) prepareCodex(ctx context.Context, run *journal.Run) error {
	e, s := r.engine, r.scope
	if run.Model != "" {
		return errHarnessModel(s.agent.Name)
	}
	if err := e.Trust().require(ctx, s.owner, trust.Database(s.snapshot)); err != nil {
		return err
	}
	r.pin = &journal.Pin{Model: s.agent.Harness, Versions: map[string]string{"agent " + s.agent.Name: s.agent.Origin.Version}}
	if err := r.unchanged(run); err != nil {
		return err
	}
	if decision := s.decideCodex(resources.ProcessExecute); !r.obtainable(decision) {
		return refuse("denied", "pass --allow process_execute, or allow it in policy.toml",
			"agent %s runs through Codex, which needs process_execute: %s", s.agent.Name, decision.Why())
	}
	return codex.Find(e.options.Environ)
}

// decideCodex asks only the host: an agent that names the harness admits starting it.
func (s *scope) decideCodex(needs ...resources.Capability) policy.Decision {
	return policy.Decide(s.host, policy.Request{Tool: harness.StartTool, Needs: needs, Trusted: s.engine.Trust().covers(s.owner)})
}

func (r *runner) obtainable(d policy.Decision) bool {
	return d.Verdict == policy.Allow || d.Verdict == policy.Ask && (d.ApprovedBy != "" || r.approvals.Mode != gate.Deny)
}

// codexSandbox opens only what the agent allows outright, since Codex cannot
// stop to ask about one call, and what the host allows or can be asked for.
func (r *runner) codexSandbox() (codex.Sandbox, []resources.Capability) {
	needs, permissions := []resources.Capability{resources.ProcessExecute}, r.scope.agent.Permissions
	opens := func(c resources.Capability) bool {
		switch decision := r.scope.decideCodex(c); {
		case slices.Contains(permissions.RequireApproval, c):
			r.engine.warn(fmt.Sprintf("Codex runs without %s: the agent requires approval for it, and Codex cannot ask", c))
		case !slices.Contains(permissions.Allow, c):
		case !r.obtainable(decision):
			r.engine.warn(fmt.Sprintf("Codex runs without %s: %s", c, decision.Why()))
		default:
			needs = append(needs, c)
			return true
		}
		return false
	}
	sandbox := codex.Sandbox{Write: opens(resources.WorkspaceWrite), Network: opens(resources.Network)}
	return sandbox, needs
}

// advanceCodex takes the place of the loop.
func (r *runner) advanceCodex(ctx context.Context, g *gate.Gate, run *journal.Run) (loop.Stop, error) {
	sandbox, needs := r.codexSandbox()
	if err := r.admitCodex(ctx, g, run, sandbox, needs); err != nil {
		return loop.Stop{}, err
	}
	turn := harness.Codex{
		Owner: g.Owner, Secrets: g.Secrets, Agent: r.scope.agent, OnText: r.options.OnText, Drain: r.options.drain,
		Request: codex.Request{Dir: r.engine.project.Root, Environ: r.engine.options.Environ, Sandbox: sandbox},
	}
	return turn.Advance(ctx, run)
}

// admitCodex passes the start through the gate like any call, so that it can be
// allowed, asked for, parked or denied.
func (r *runner) admitCodex(ctx context.Context, g *gate.Gate, run *journal.Run, sandbox codex.Sandbox, needs []resources.Capability) error {
	arguments := fmt.Sprintf(`{"sandbox":%q,"network":%t}`, sandbox.Name(), sandbox.Network)
	call := model.Call{ID: fmt.Sprint("call_", len(run.Calls)+1), Tool: harness.StartTool, Arguments: arguments}
	var earlier Call
	for _, pending := range run.CallsWith(journal.CallPending) {
		if pending.Tool == harness.StartTool {
			earlier = *pending
		}
	}
	if earlier.Arguments == arguments {
		call.ID = earlier.ID
	} else if err := g.Owner.Append(ctx, Event{Type: journal.EventRequested, Call: call.ID, Tool: call.Tool, Arguments: arguments}); err != nil {
		return err
	}
	// The call itself does nothing, so a crash during it leaves nothing uncertain.
	start := tool.Tool{
		Name: harness.StartTool, InputSchema: json.RawMessage(`{"type":"object"}`), Needs: []resources.Capability{resources.ReadOnly},
		Run: func(context.Context, tool.Call) (tool.Result, error) {
			return tool.Result{Text: "Codex may start."}, nil
		},
	}
	outcome, err := g.Call(ctx, gate.Tools{gate.Bind(start, nil, false, r.scope.decideCodex(needs...))}, gate.Request{Call: call, Asked: earlier.Approval})
	switch {
	case errors.Is(err, gate.ErrParked):
		return loop.Stop{Status: journal.Waiting, Reason: journal.ReasonApproval}
	case err == nil && outcome.Err != nil:
		return loop.Stop{Status: journal.Failed, Reason: outcome.Err.Code, Text: outcome.Err.Message}
	}
	return err
}
