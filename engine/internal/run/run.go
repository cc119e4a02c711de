// Package run starts and resumes agents' runs. A [Spec] says what to run and
// under which grants. The package checks trust and the run's pin, chooses a
// [Driver], and lets it take the run to its next stop.
package run

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/agt/agt/engine/internal/changes"
	"github.com/agt/agt/engine/internal/gate"
	"github.com/agt/agt/engine/internal/journal"
	"github.com/agt/agt/engine/internal/loop"
	"github.com/agt/agt/engine/internal/models"
	"github.com/agt/agt/engine/internal/policy"
	"github.com/agt/agt/engine/internal/secret"
	"github.com/agt/agt/engine/internal/toolset"
	"github.com/agt/agt/engine/internal/tracing"
	"github.com/agt/agt/engine/internal/worktree"
	"github.com/agt/agt/layering"
	"github.com/agt/agt/layering/history"
	"github.com/agt/agt/resources"
)

// MaxInputBytes bounds a run's input.
const MaxInputBytes = 1 << 20

// Host is what runs take from the program around them.
type Host struct {
	Files     Files
	Store     Store
	Tools     *toolset.Host
	Models    models.Host
	Changes   changes.Host
	Worktrees worktree.Repository
	Secrets   func() *secret.Set
	Tracer    *tracing.Tracer
	// Environ is the environment of a driver's own program, such as Codex.
	Environ []string
	// Warn is told of problems that stop nothing.
	Warn func(message string)
}

// Files gives the project's resources.
type Files struct {
	// Snapshot returns them as last loaded, and Reload as they are now.
	Snapshot, Reload func() *layering.Snapshot
	// Read reads a project file that a resource names, under the rules of workspace.read.
	Read func(name string) (file, text string, err error)
	// Repo is their git repository.
	Repo history.Repo
}

// Store gives the project's journal.
type Store struct {
	// Open creates the journal if there is none. Existing returns nil instead.
	Open, Existing func(context.Context) (*journal.Journal, error)
}

// Spec says how this process takes up a run.
type Spec struct {
	// Request is what a new run is asked to do. A resumed run has its own.
	journal.Request
	// Attachments go with a new run's input.
	Attachments []journal.Attachment
	// Grants add to host policy. They stay with the run, unless it is Unattended.
	Grants policy.Grants
	// Approvals may have no Mode: see [gate.Approvals.Settle].
	Approvals gate.Approvals
	// Unattended marks a worker's run, which never asks for trust.
	Unattended bool
	// NoSync searches the index as it is.
	NoSync bool
	// Servers, if set, keeps the MCP servers running for the next run.
	Servers *toolset.Kept
	// Ask puts the model's question to a person. Without it, a run that asks one stops to wait.
	Ask func(context.Context, journal.Question) (string, error)
	// OnText receives the model's text as it arrives.
	OnText func(string)
	// OnEvent sees each event once it is stored.
	OnEvent func(*journal.Record, journal.Event)
	// OnChildEvent is OnEvent for the runs below this one.
	OnChildEvent func(*journal.Record, journal.Event)
	// Drain, once closed, interrupts the run at its next safe point.
	Drain <-chan struct{}

	// lead is set for a delegated run.
	lead *lead
}

// Driver decides what a run does next: agt's own loop with a model, or another program.
type Driver interface {
	// Advance takes the run to its next stop. Each event that it appends through
	// the gate's owner is applied to the state before the append returns.
	Advance(ctx context.Context, g *gate.Gate, state *journal.State) (loop.Stop, error)
}

// Start runs an agent until it stops. An error means that no run began, or that the journal failed.
func (h *Host) Start(ctx context.Context, spec Spec) (*journal.Record, error) {
	return h.start(ctx, spec, nil)
}

// start begins a run, which continues p unless that is nil.
func (h *Host) start(ctx context.Context, spec Spec, p *parent) (*journal.Record, error) {
	created, err := h.firstEvent(spec, p)
	if err != nil {
		return nil, err
	}
	state := journal.Fold("", []journal.Event{created})
	if p != nil {
		if err := p.journal.Inherit(ctx, state); err != nil {
			return nil, err
		}
	}
	a, err := h.prepare(ctx, spec, state)
	if err != nil {
		return nil, err
	}
	defer a.close()
	if p != nil {
		a.changed = a.changedSince(p)
		if err := p.end(ctx); err != nil {
			return nil, err
		}
	}
	j, err := h.Store.Open(ctx)
	if err != nil {
		return nil, err
	}
	owner, created, err := j.CreateWith(ctx, created)
	if err != nil {
		return nil, err
	}
	defer owner.Release()
	state.Stored(owner.ID, created)
	return &state.Record, a.advance(ctx, owner, state)
}

// firstEvent checks what a new run is given, and returns the event that creates it.
func (h *Host) firstEvent(spec Spec, p *parent) (journal.Event, error) {
	request, err := h.Admit(spec.Request)
	if err != nil {
		return journal.Event{}, err
	}
	created := journal.Event{Type: journal.EventCreated, Request: &request}
	if p != nil {
		created.Results = p.closingResults(request.Input)
		created.Mark = p.KeptFrom
	}
	created.Attachments, err = h.admitAttachments(spec.Attachments)
	return created, err
}

// Admit checks the input of a new run, and returns the request as the journal may keep it.
func (h *Host) Admit(request journal.Request) (journal.Request, error) {
	if strings.TrimSpace(request.Input) == "" {
		return request, resources.CodeInvalid.Errorf("the input is empty").WithHint("say what the agent should do")
	}
	if len(request.Input) > MaxInputBytes {
		return request, resources.CodeTooLarge.Errorf("the input is larger than %d MiB", MaxInputBytes>>20).
			WithHint("put the text in a file that the agent can read or search")
	}
	if request.MaxTurns < 0 || request.TimeoutSeconds < 0 || request.TimeoutSeconds > math.MaxInt32 {
		return request, resources.CodeUsage.Errorf("the run's limit of turns or of seconds is out of range")
	}
	// The input may quote a credential of one of the agent's servers.
	if scope, err := h.Tools.OfAgent(h.Files.Snapshot(), request.Agent, policy.Grants{}); err == nil {
		scope.LearnSecrets()
	}
	request.Input = h.Secrets().Redact(request.Input)
	return request, nil
}

// Resume goes on with the run that id, or a prefix of it, names, or with its root if it was delegated.
func (h *Host) Resume(ctx context.Context, id string, spec Spec) (*journal.Record, error) {
	owner, state, err := h.claimRoot(ctx, id)
	if err != nil {
		return nil, err
	}
	defer owner.Release()
	defer h.watchForTrouble(ctx, &state.Record)()
	return h.resume(ctx, owner, state, spec)
}

func (h *Host) resume(ctx context.Context, owner *journal.Owner, state *journal.State, spec Spec) (*journal.Record, error) {
	uncertain := len(state.CallsWith(journal.CallUncertain)) > 0
	switch {
	case state.Kind == journal.KindServed:
		return nil, resources.CodeNotResumable.Errorf("run %s records a client's calls, and has no conversation to resume", state.ID)
	case state.Status.Final() && state.Reason != journal.ReasonNotResumable:
		return nil, errEnded(state)
	case uncertain && state.Reason == journal.ReasonUncertain:
		return &state.Record, nil
	case uncertain:
		return &state.Record, owner.Stop(ctx, journal.Waiting, journal.ReasonUncertain, "")
	case state.Pin != nil && state.Pin.NotResumable != "":
		return nil, errNotResumable("run "+state.ID+" cannot be resumed", state.Pin.NotResumable)
	}
	if err := owner.Journal().Inherit(ctx, state); err != nil {
		return nil, err
	}
	a, err := h.prepare(ctx, spec, state)
	if err != nil {
		return nil, err
	}
	defer a.close()
	// A child may be what stopped this tree. While it still would, another try must record nothing.
	if spec.lead == nil && state.Status != journal.Waiting {
		if err := a.checkChildren(ctx, owner); err != nil {
			return nil, err
		}
	}
	return &state.Record, a.advance(ctx, owner, state)
}

// claim makes this process the owner of the run that id, or a prefix of it,
// names. Whatever the owner appends is applied to the returned state.
// If the last owner was killed, claim first recovers its work.
func (h *Host) claim(ctx context.Context, prefix string) (*journal.Owner, *journal.State, error) {
	j, id, err := h.find(ctx, prefix)
	if err != nil {
		return nil, nil, err
	}
	owner, state, err := j.Claim(ctx, id)
	if errors.Is(err, journal.ErrOwned) {
		return nil, nil, resources.CodeBusy.Errorf("another process has run %s", id).
			WithHint(fmt.Sprintf("wait for it, or run `agt agent cancel %s`", id))
	}
	if err != nil {
		return nil, nil, err
	}
	owner.Observe = state.Apply
	if err := h.recoverWork(ctx, owner, state); err != nil {
		owner.Release()
		return nil, nil, err
	}
	return owner, state, nil
}

func errEnded(state *journal.State) error {
	return resources.CodeConflict.Errorf("run %s is already %s", state.ID, state.Status).
		WithHint(fmt.Sprintf("`agt agent continue %s INPUT` goes on with its conversation", state.ID))
}

func errNotResumable(what, why string) error {
	return resources.CodeNotResumable.Errorf("%s: %s", what, why).
		WithHint(`a server that keeps no session state can say "resumable": true in its mcp.json`)
}
