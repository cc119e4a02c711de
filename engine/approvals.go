package engine

import (
	"cmp"
	"context"
	"slices"

	"github.com/agt/agt/engine/internal/gate"
	"github.com/agt/agt/engine/internal/journal"
)

// Approval is a request that a person allow one call, once. Its JSON form is
// that of `agt approval list --json`.
type Approval = journal.Approval

// Answer is a person's reply at a prompt.
type Answer = gate.Answer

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

// Decide answers the request that id, or a prefix of it, names. The first answer stands.
func (a Approvals) Decide(ctx context.Context, id string, approve bool) (Approval, error) {
	j, err := a.engine.existingJournal(ctx)
	if j == nil {
		return Approval{}, cmp.Or(err, journal.NotFound("approval", id))
	}
	if approve {
		return j.Decide(ctx, id, journal.Approved)
	}
	return j.Decide(ctx, id, journal.Denied)
}
