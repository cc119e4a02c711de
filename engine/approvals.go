package engine

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/agt/agt/engine/internal/gate"
	"github.com/agt/agt/engine/internal/journal"
)

// Approval is a request that a person allow one call, once. Its JSON form is
// that of `agt approval list --json`.
type Approval = journal.Approval

// Answer is a person's reply at a prompt.
type Answer = gate.Answer

// Reply is an answer, with the reason for an AnswerNo if the person gave one.
type Reply = gate.Reply

// The answers. AnswerYesToTool also approves the tool for the rest of the run.
const (
	AnswerNo        = gate.No
	AnswerYes       = gate.Yes
	AnswerYesToTool = gate.YesToTool
)

// Approvals is the calls that wait for a person, in any process.
type Approvals struct{ engine *Engine }

// Approvals returns the approval service.
func (e *Engine) Approvals() Approvals { return Approvals{e} }

// List returns the pending requests, oldest first.
func (a Approvals) List(ctx context.Context) ([]Approval, error) {
	j, err := a.engine.existingJournal(ctx)
	if j == nil {
		return []Approval{}, err
	}
	pending, err := j.PendingApprovals(ctx)
	// No answer can help a run that cannot go on.
	stranded := func(request Approval) bool {
		run, _, err := j.Load(ctx, request.Run)
		return err == nil && run.Status == journal.Interrupted && run.Pin != nil && run.Pin.NotResumable != ""
	}
	return slices.DeleteFunc(pending, stranded), err
}

// Get returns the request that id, or a prefix of it, names, whether or not it is decided.
func (a Approvals) Get(ctx context.Context, id string) (Approval, error) {
	j, err := a.engine.existingJournal(ctx)
	if j == nil {
		return Approval{}, cmp.Or(err, journal.NotFound("approval", id))
	}
	return j.Approval(ctx, id)
}

// Decide answers the request that id, or a prefix of it, names. The first answer stands.
func (a Approvals) Decide(ctx context.Context, id string, approve bool) (Approval, error) {
	if approve {
		return a.decide(ctx, id, journal.Approved, "")
	}
	return a.Deny(ctx, id, "")
}

// Deny refuses a request, as Decide does. The model is told the reason, if there is one.
func (a Approvals) Deny(ctx context.Context, id, reason string) (Approval, error) {
	return a.decide(ctx, id, journal.Denied, a.engine.secrets().Redact(strings.TrimSpace(reason)))
}

func (a Approvals) decide(ctx context.Context, id string, state journal.ApprovalState, reason string) (Approval, error) {
	j, err := a.engine.existingJournal(ctx)
	if j == nil {
		return Approval{}, cmp.Or(err, journal.NotFound("approval", id))
	}
	return j.DecideBecause(ctx, id, state, reason)
}
