package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/agt/agt/engine/internal/gate"
	"github.com/agt/agt/engine/internal/journal"
	"github.com/agt/agt/engine/internal/loop"
	"github.com/agt/agt/engine/internal/mcpclient"
	"github.com/agt/agt/engine/internal/policy"
	"github.com/agt/agt/resources"
)

// MaxInputBytes bounds a run's input.
const MaxInputBytes = 1 << 20

// Runs starts, resumes and reads agent runs.
type Runs struct{ engine *Engine }

// Runs returns the run service.
func (e *Engine) Runs() Runs { return Runs{e} }

// CallOptions is what the host grants, and how it is asked for more.
type CallOptions struct {
	// Allow adds capabilities to those that host policy allows.
	Allow []resources.Capability
	// Approve holds globs of tool names whose calls are approved ahead.
	Approve []string
	// OnApproval is "ask", "deny", "wait" or "park". It defaults to "ask" if
	// there is a Prompt; else to "wait" or "park" if the run had that before;
	// else to "deny".
	OnApproval string
	// ApprovalLifetime is how long a request and its approval last; a day by default.
	ApprovalLifetime time.Duration
	// Prompt asks a person. It must return when its context ends.
	Prompt func(context.Context, Approval) Answer
	// Announce is told of each request that "wait" waits on.
	Announce func(Approval)
}

func (o CallOptions) grants() policy.Grants { return policy.Grants{Allow: o.Allow, Approve: o.Approve} }

func (o CallOptions) approvals(before gate.Mode) (gate.Approvals, error) {
	mode := gate.Mode(o.OnApproval)
	switch {
	case mode == gate.Ask && o.Prompt == nil:
		return gate.Approvals{}, refuse("usage", "use --on-approval wait or park, and `agt approval approve`", "there is no terminal to ask on")
	case mode == "" && o.Prompt != nil:
		mode = gate.Ask
	case mode == "" && before != gate.Ask:
		mode = cmp.Or(before, gate.Deny)
	case mode == "":
		mode = gate.Deny
	case mode != gate.Ask && mode != gate.Deny && mode != gate.Wait && mode != gate.Park:
		return gate.Approvals{}, refuse("usage", "use ask, deny, wait or park", "unknown approval mode %q", mode)
	}
	return gate.Approvals{Mode: mode, Prompt: o.Prompt, Announce: o.Announce, Lifetime: o.ApprovalLifetime}, nil
}

// RunOptions says how to start or resume a run. What the host grants stays
// with the run over its resumes.
type RunOptions struct {
	CallOptions
	// Model is an alias to use in place of the agent's. A resume keeps the run's.
	Model string
	// NoSync searches the index as it is.
	NoSync bool
	// OnText receives the model's text as it arrives.
	OnText func(string)
	// OnEvent sees each event once it is stored, one at a time. It must not keep the run.
	OnEvent func(*Run, Event)

	// drain, once closed, interrupts the run at its next safe point.
	drain <-chan struct{}
}

// Start runs an agent until it stops, and returns the run, whose status says
// how. An error means that no run began, or that the journal failed. When ctx
// ends, the run is interrupted.
func (r Runs) Start(ctx context.Context, agent, input string, options RunOptions) (*Run, error) {
	request, err := r.request(journal.KindDirect, agent, input, options.Model)
	if err != nil {
		return nil, err
	}
	runner, err := r.engine.newRunner(ctx, &journal.Run{Record: Run{Request: request}}, options)
	if err != nil {
		return nil, err
	}
	defer runner.close()
	if err := runner.refresh(ctx); err != nil {
		return nil, err
	}
	j, err := r.engine.journal(ctx)
	if err != nil {
		return nil, err
	}
	owner, created, err := j.Create(ctx, request)
	if err != nil {
		return nil, err
	}
	defer owner.Release()
	run := journal.Fold(owner.ID, []Event{created})
	return &run.Record, runner.advance(ctx, owner, run)
}

func (r Runs) request(kind journal.Kind, agent, input, alias string) (journal.Request, error) {
	if strings.TrimSpace(input) == "" {
		return journal.Request{}, refuse("invalid", "say what the agent should do", "the input is empty")
	}
	if len(input) > MaxInputBytes {
		return journal.Request{}, refuse("too_large", "put the text in a file that the agent can read or search", "the input is larger than %d MiB", MaxInputBytes>>20)
	}
	// The input may quote a credential that only a server's definition marks as one.
	if s, err := r.engine.agentScope(r.engine.Snapshot(), agent, policy.Grants{}); err == nil {
		for _, server := range s.servers() {
			_ = mcpclient.Check(server, r.engine.mcpOptions()) // connecting reports what is wrong
		}
	}
	return journal.Request{Kind: kind, Agent: agent, Input: r.engine.Redact(input), Model: alias}, nil
}

// Resume goes on with a run, as Start does. It refuses, changing nothing, a
// run that has ended, that another process has, or that depends on something
// that has changed (code "changed"). A run with an uncertain call comes back waiting.
func (r Runs) Resume(ctx context.Context, id string, options RunOptions) (*Run, error) {
	owner, run, err := r.claim(ctx, id)
	if err != nil {
		return nil, err
	}
	defer owner.Release()
	return r.resume(ctx, owner, run, options)
}

func (r Runs) resume(ctx context.Context, owner *journal.Owner, run *journal.Run, options RunOptions) (*Run, error) {
	uncertain := len(run.CallsWith(journal.CallUncertain)) > 0
	switch {
	case run.Kind == journal.KindServed:
		return nil, refuse("not_resumable", "", "run %s records a client's calls, and has no conversation to resume", run.ID)
	case run.Status.Final() && run.Reason != journal.ReasonNotResumable:
		return nil, ended(run)
	case uncertain && run.Reason == journal.ReasonUncertain:
		return &run.Record, nil
	case uncertain:
		return &run.Record, owner.Stop(ctx, journal.Waiting, journal.ReasonUncertain, "")
	case run.Pin != nil && run.Pin.NotResumable != "":
		return nil, notResumable("run "+run.ID+" cannot be resumed", run.Pin.NotResumable)
	}
	runner, err := r.engine.newRunner(ctx, run, options)
	if err != nil {
		return nil, err
	}
	defer runner.close()
	if err := runner.refresh(ctx); err != nil {
		return nil, err
	}
	return &run.Record, runner.advance(ctx, owner, run)
}

// claim owns the run that id, or a prefix of it, names, and keeps the
// returned state current.
func (r Runs) claim(ctx context.Context, prefix string) (*journal.Owner, *journal.Run, error) {
	j, id, err := r.find(ctx, prefix)
	if err != nil {
		return nil, nil, err
	}
	owner, run, err := j.Claim(ctx, id)
	if errors.Is(err, journal.ErrOwned) {
		return nil, nil, refuse("busy", fmt.Sprintf("wait for it, or run `agt agent cancel %s`", id), "another process has run %s", id)
	} else if err != nil {
		return nil, nil, err
	}
	owner.Observe = run.Apply
	return owner, run, nil
}

func (r Runs) find(ctx context.Context, prefix string) (*journal.Journal, string, error) {
	j, err := r.engine.existingJournal(ctx)
	if j == nil {
		return nil, "", cmp.Or(err, journal.NotFound("run", prefix))
	}
	id, err := j.Find(ctx, prefix)
	return j, id, err
}

func ended(run *journal.Run) error {
	return refuse("conflict", "`agt agent run` starts a new one", "run %s is already %s", run.ID, run.Status)
}

func notResumable(what, why string) error {
	return refuse("not_resumable", `a server that keeps no session state can say "resumable": true in its mcp.json`, "%s: %s", what, why)
}

const (
	cancelPatience = 30 * time.Second
	cancelPoll     = 50 * time.Millisecond
)

// Cancel ends a run for good. One that another process has is asked to stop,
// and waited for.
func (r Runs) Cancel(ctx context.Context, prefix string) (*Run, error) {
	j, id, err := r.find(ctx, prefix)
	if err != nil {
		return nil, err
	}
	run, _, err := j.Load(ctx, id)
	switch {
	case err != nil:
		return nil, err
	case run.Status.Final():
		return nil, ended(run)
	case run.Kind == journal.KindServed && run.Status != journal.Interrupted:
		return nil, refuse("busy", "stop the server instead", "run %s records the calls to a running server", id)
	}
	if err := j.RequestCancel(ctx, id); err != nil {
		return nil, err
	}
	for deadline := time.Now().Add(cancelPatience); time.Now().Before(deadline); time.Sleep(cancelPoll) {
		owner, run, err := j.Claim(ctx, id)
		if errors.Is(err, journal.ErrOwned) {
			continue
		} else if err != nil {
			return nil, err
		}
		if stop := loop.Cancelled(); !run.Status.Final() {
			owner.Observe = run.Apply
			err = owner.Stop(ctx, stop.Status, stop.Reason, stop.Text)
		}
		owner.Release()
		return &run.Record, err
	}
	return nil, refuse("timeout", "the request stands, and the run ends once its process goes on", "the process that has run %s does not respond", id)
}
