// Package gate is the one path of a tool call, whoever makes it and whatever
// implements it: validate the arguments, decide, approve, record the intent,
// execute, bound the output, record the result.
package gate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/agt/agt/engine/internal/journal"
	"github.com/agt/agt/engine/internal/policy"
	"github.com/agt/agt/engine/internal/secret"
	"github.com/agt/agt/engine/model"
	"github.com/agt/agt/engine/tool"
	"github.com/agt/agt/resources"
)

// Gate passes the calls of one run. It is safe for concurrent use.
type Gate struct {
	Owner     *journal.Owner
	Secrets   *secret.Set
	Approvals Approvals
	// Served names the scope of an outside client's calls, and is empty in a
	// model's run. Such a call's approval serves the same call in that scope
	// later, and only the start of its result is kept, as nothing replays it.
	Served string
}

// Request is a call that the journal already knows of.
type Request struct {
	model.Call
	// ApprovedBy, if set, says how a person has already answered for the tool.
	ApprovedBy string
	// Asked is the request for approval that the call has already made, if any.
	Asked string
	// Retry says that a person has asked for this very call to be made again.
	Retry bool
}

// Outcome is how a call ended.
type Outcome struct {
	Status journal.CallStatus
	Result tool.Result
	// Err says what went wrong, unless the call completed.
	Err *resources.Error
}

// ErrParked means that a call waits for a decision, with no process waiting for it.
var ErrParked = errors.New("the call waits for approval")

// Call takes a call to its outcome, and journals that. An error means that it
// has none yet, and can be made again: it is parked, ctx has ended, or the
// journal failed.
func (g *Gate) Call(ctx context.Context, tools Tools, req Request) (Outcome, error) {
	t := tools.Find(req.Tool)
	if t == nil {
		hint := resources.Suggest(req.Tool, tools.Usable().Names())
		return g.finish(ctx, req, nil, failure(journal.CallFailed, "not_found", hint, "unknown tool %q", req.Tool))
	}
	call, err := t.prepare(req.Arguments)
	if err != nil {
		return g.finish(ctx, req, nil, failure(journal.CallFailed, "invalid_arguments", "", "invalid arguments for %s: %v", t.Name, err))
	}
	decision := t.Decision
	if decision.Verdict == policy.Deny {
		return g.finish(ctx, req, &decision, failure(journal.CallDenied, "denied", "", "%s is denied: %s", t.Name, decision.Why()))
	}
	if g.Served == "" && !t.ReadOnly() && strings.Contains(req.Arguments, secret.Mask) {
		return g.finish(ctx, req, nil, failure(journal.CallFailed, "invalid_arguments", "",
			"%s was not run: its arguments hold a credential or its mask, %s, and would not take effect as meant", t.Name, secret.Mask))
	}
	// A person's no outranks whatever was granted since.
	if req.Asked != "" {
		if earlier, err := g.Owner.Journal().Approval(ctx, req.Asked); err != nil {
			return Outcome{}, err
		} else if earlier.State == journal.Denied {
			return g.finish(ctx, req, &decision, notApproved(t, decision, earlier))
		}
	}
	call.Agent = g.Owner.Agent
	var preview tool.Preview
	if t.impl.Preview != nil {
		if preview, err = recovered(ctx, t.impl.Preview, call); ctx.Err() != nil {
			return Outcome{}, context.Cause(ctx)
		} else if err != nil {
			return g.finish(ctx, req, &decision, toolFailure(err))
		}
	}

	call.Previewed = preview
	decision = settle(decision, req, preview)
	started := journal.Event{Type: journal.EventCallStarted, Call: req.ID, Decision: &decision, SideEffects: !t.ReadOnly(), Edits: preview.Edits}
	if decision.Verdict == policy.Ask && decision.ApprovedBy == "" {
		approval, err := g.approve(ctx, t, req, call, preview, decision)
		if err != nil {
			return Outcome{}, err
		}
		if approval.State != journal.Approved {
			return g.finish(ctx, req, &decision, notApproved(t, decision, approval))
		}
		started.Approval, decision.ApprovedBy = approval.ID, "approval "+approval.ID
	}
	if err := cmp.Or(context.Cause(ctx), g.withdraw(ctx, req, started.Approval)); err != nil {
		return Outcome{}, err
	}
	if err := g.Owner.Append(ctx, started); errors.Is(err, journal.ErrApprovalSpent) {
		return g.finish(ctx, req, &decision, failure(journal.CallDenied, "denied", "", "%s was not run: %v", t.Name, err))
	} else if err != nil {
		return Outcome{}, err
	}

	req.Asked = ""
	outcome, err := g.execute(ctx, t, call)
	if err != nil {
		return Outcome{}, err
	}
	return g.finish(ctx, req, nil, outcome)
}

const ruleNeedsPerson = "this change always needs a person"

// settle applies to the tool's decision what is known only of this call.
func settle(decision policy.Decision, req Request, preview tool.Preview) policy.Decision {
	if preview.NeedsPerson {
		decision = policy.Decision{Verdict: policy.Ask, Rule: ruleNeedsPerson}
	} else if decision.Verdict == policy.Ask && decision.ApprovedBy == "" {
		decision.ApprovedBy = req.ApprovedBy
	}
	if decision.Verdict == policy.Ask && req.Retry {
		decision.ApprovedBy = "resolve --outcome retry"
	}
	return decision
}

func (g *Gate) execute(ctx context.Context, t *Tool, call tool.Call) (Outcome, error) {
	result, err := recovered(ctx, t.impl.Run, call)
	var outcome Outcome
	switch {
	case err == nil:
		outcome = Outcome{Status: journal.CallCompleted, Result: g.bound(result, call.Restrictions.MaxOutputBytes)}
	case !t.ReadOnly() && (ctx.Err() != nil || errors.Is(err, tool.ErrUncertain)):
		outcome = failure(journal.CallUncertain, "uncertain", "", "%s may or may not have taken effect: %v", t.Name, err)
	case ctx.Err() != nil && g.Served == "":
		return Outcome{}, context.Cause(ctx)
	default:
		outcome = toolFailure(err)
	}
	if outcome.Err != nil {
		outcome.Err.Message = cut(g.Secrets.Redact(outcome.Err.Message), call.Restrictions.MaxOutputBytes)
	}
	return outcome, nil
}

// recovered keeps a tool's panic from taking down a server or a worker.
func recovered[T any](ctx context.Context, step func(context.Context, tool.Call) (T, error), call tool.Call) (result T, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the tool panicked (%v): %w", cause, tool.ErrUncertain)
		}
	}()
	return step(ctx, call)
}

// servedResultBytes is how much of a served call's result the journal keeps.
const servedResultBytes = 1 << 10

func (g *Gate) finish(ctx context.Context, req Request, decision *policy.Decision, outcome Outcome) (Outcome, error) {
	if err := g.withdraw(context.WithoutCancel(ctx), req, ""); err != nil {
		return Outcome{}, err
	}
	result := model.Result{CallID: req.ID, Text: outcome.Result.Text, Media: outcome.Result.Media}
	if err := outcome.Err; err != nil {
		err.Message, err.Hint = g.Secrets.Redact(err.Message), g.Secrets.Redact(err.Hint)
		result.Text, result.IsError = err.Message, true
		// A denial's hint is for the host, not for the model.
		if err.Hint != "" && outcome.Status != journal.CallDenied {
			result.Text += "; " + err.Hint
		}
	}
	if g.Served != "" {
		result.Text, result.Media = cut(result.Text, servedResultBytes), nil
	}
	return outcome, g.Owner.Append(ctx, journal.Event{
		Type: journal.EventCallFinished, Call: req.ID, Decision: decision, Outcome: outcome.Status, Result: &result,
	})
}

func failure(status journal.CallStatus, code, hint, format string, args ...any) Outcome {
	return Outcome{Status: status, Err: &resources.Error{Code: code, Message: fmt.Sprintf(format, args...), Hint: hint}}
}

func toolFailure(err error) Outcome {
	if known, ok := errors.AsType[*resources.Error](err); ok {
		return failure(journal.CallFailed, known.Code, known.Hint, "%v", err)
	}
	return failure(journal.CallFailed, "failed", "", "%v", err)
}
