// Package gate is the one path of a tool call, whoever makes it and whatever
// implements it: validate the arguments, decide, approve, record the intent,
// execute, bound the output, record the result.
package gate

import (
	"cmp"
	"context"
	"errors"
	"fmt"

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
	// Served names the scope of an outside client's calls, and is empty in a model's run. Such a call's
	// approval serves the same call in that scope later, and only the start of its result is kept, since
	// no model reads it from the journal.
	Served string
	// Watch, if set, is wrapped round each call that may change files. It gets
	// the files that the call can change, or none if that could be any.
	Watch func(ctx context.Context, files []string) (end func())
	// StandIn is set only in a test's run.
	StandIn StandIn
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
	// Seen is what the caller knew of the project's files when it made the call.
	Seen []tool.Sight
}

// Outcome is how a call ended.
type Outcome struct {
	Status journal.CallStatus
	Result tool.Result
	// Err says what went wrong, unless the call completed.
	Err *resources.Error

	// why and reason are a denial's, as the journal keeps them for views.
	why, reason string
}

// ErrParked means that a call waits for a decision, with no process waiting for it.
var ErrParked = errors.New("the call waits for approval")

// Call takes a call to its outcome, and journals that. An error means that it
// has none yet, and can be made again: it is parked, ctx has ended, or the
// journal failed.
func (g *Gate) Call(ctx context.Context, tools Tools, req Request) (Outcome, error) {
	t := tools.Find(req.Tool)
	if t == nil {
		hint := tools.Usable().alternativesTo(req.Tool)
		return g.finish(ctx, req, nil, failure(journal.CallFailed, resources.CodeNotFound, hint, "unknown tool %q", req.Tool))
	}
	p := &passage{gate: g, tool: t, req: req}
	for _, step := range []step{p.validate, p.decide, p.heedDenial, p.preview, p.approve, p.recordIntent} {
		ended, err := step(ctx)
		if err != nil {
			return Outcome{}, err
		}
		if ended != nil {
			return g.finish(ctx, p.req, p.decision, *ended)
		}
	}
	outcome, err := g.execute(context.WithValue(ctx, runningCallKey{}, runningCall{g, req.ID}), t, p.call)
	if err != nil {
		return Outcome{}, err
	}
	return g.finish(ctx, p.req, nil, outcome)
}

func (g *Gate) execute(ctx context.Context, t *Tool, call tool.Call) (Outcome, error) {
	if g.Watch != nil && t.HasSideEffects() && !policy.ReadOnly(t.Needs) {
		end := g.Watch(ctx, call.Previewed.Files)
		defer end()
	}
	result, err := recovered(ctx, t.impl.Run, call)
	var outcome Outcome
	switch {
	case err == nil:
		outcome = Outcome{Status: journal.CallCompleted, Result: g.bound(result, call.Restrictions.MaxOutputBytes)}
	case t.HasSideEffects() && (ctx.Err() != nil || errors.Is(err, tool.ErrUncertain)):
		outcome = failure(journal.CallUncertain, resources.CodeUncertain, "", "%s may or may not have taken effect: %v", t.Name, err)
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
		Why: g.Secrets.Redact(outcome.why), DenialReason: g.Secrets.Redact(outcome.reason), Seen: outcome.Result.Seen,
	})
}

func failure(status journal.CallStatus, code resources.Code, hint, format string, args ...any) Outcome {
	return Outcome{Status: status, Err: code.Errorf(format, args...).WithHint(hint)}
}

func denial(what, why, hint string) Outcome {
	outcome := failure(journal.CallDenied, resources.CodeDenied, hint, "%s: %s", what, why)
	outcome.why = why
	return outcome
}

func toolFailure(err error) Outcome {
	code := cmp.Or(resources.CodeOf(err), resources.CodeFailed)
	return failure(journal.CallFailed, code, resources.HintOf(err), "%v", err)
}
