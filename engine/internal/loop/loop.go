// Package loop advances a run: a turn of the model, then its tool calls,
// until the run stops. It acts only on the fold of the run's events, so a new
// run and a resumed one take the same path.
package loop

import (
	"context"
	"errors"
	"fmt"

	"github.com/agt/agt/engine/internal/gate"
	"github.com/agt/agt/engine/internal/journal"
	"github.com/agt/agt/engine/model"
	"github.com/agt/agt/resources"
)

// Loop runs an agent's conversation with its model.
type Loop struct {
	Gate  *gate.Gate
	Model model.Model
	// ContextWindow is in tokens; zero if unknown.
	ContextWindow int
	System        string
	Tools         gate.Tools
	Limits        resources.Execution
	// Reload returns the tools, and a new pin, after the run has changed resources.
	Reload func(context.Context, *journal.Run) (gate.Tools, *journal.Pin, error)
	// OnText, if set, receives the model's text as it arrives.
	OnText func(string)
	// Drain, once closed, interrupts the run before its next turn or call.
	Drain <-chan struct{}
}

// Advance takes run, which [Supervisor.Supervise] keeps current, to its next stop.
func (l *Loop) Advance(ctx context.Context, run *journal.Run) (Stop, error) {
	for {
		if len(run.CallsWith(journal.CallUncertain)) > 0 {
			return Stop{Status: journal.Waiting, Reason: journal.ReasonUncertain}, nil
		}
		if answer, ok := run.Answer(); ok {
			return Stop{Status: journal.Completed, Text: answer}, nil
		}
		if err := l.mayGoOn(ctx, run); err != nil {
			return Stop{}, err
		}
		var err error
		if pending := run.CallsWith(journal.CallPending); len(pending) > 0 {
			err = l.call(ctx, run, pending)
		} else if run.Edited {
			err = l.reload(ctx, run)
		} else {
			err = l.turn(ctx, run)
		}
		if err != nil {
			return Stop{}, err
		}
	}
}

func (l *Loop) mayGoOn(ctx context.Context, run *journal.Run) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-l.Drain:
		return Drained()
	default:
	}
	if limit, used := l.Limits.MaxTotalTokens, run.Usage.InputTokens+run.Usage.OutputTokens; limit > 0 && used >= limit {
		return failed(journal.ReasonMaxTokens, "it has used %d tokens, and max_total_tokens is %d", used, limit)
	}
	return nil
}

// reload takes up the run's own edits of resources. If they do not load, the
// run keeps its tools and its pin.
func (l *Loop) reload(ctx context.Context, run *journal.Run) error {
	tools, pin, err := l.Reload(ctx, run)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if err != nil {
		note := l.Gate.Secrets.Redact(fmt.Sprintf("[agt] Your tools are unchanged, because the new ones did not load: %v", err))
		return l.Gate.Owner.Append(ctx, journal.Event{Type: journal.EventNote, Text: note}, journal.Event{Type: journal.EventPinned, Pin: run.Pin})
	}
	l.Tools = tools
	return l.Gate.Owner.Append(ctx, journal.Event{Type: journal.EventPinned, Pin: pin})
}

// turn asks the model for its next message.
func (l *Loop) turn(ctx context.Context, run *journal.Run) error {
	if run.Turns >= l.Limits.MaxTurns {
		return failed(journal.ReasonMaxTurns, "it has no answer after max_turns = %d", l.Limits.MaxTurns)
	}
	ctx, cancel := l.untilDrained(ctx)
	defer cancel(nil)
	response, err := l.generate(ctx, run)
	switch {
	case err != nil && ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.Is(err, model.ErrUnavailable):
		return Stop{Status: journal.Interrupted, Reason: journal.ReasonUnavailable, Text: explain(err)}
	case err != nil:
		return failed(journal.ReasonModelError, "%s", explain(err))
	}
	message := l.accept(run, response.Message)
	turn := journal.Event{Type: journal.EventTurn, Message: &message, Usage: response.Usage}
	var stop error
	if response.Stop != model.StopDone {
		// Kept out of the conversation, so that no resume takes it for an answer or runs its calls.
		turn.Message, turn.Text = nil, message.Text()
		stop = failed(string(response.Stop), "the model's reply was cut off at its output limit; raise max_output_tokens")
		if response.Stop == model.StopRefusal {
			stop = failed(string(response.Stop), "the model refused to answer")
		}
	}
	if err := l.Gate.Owner.Append(ctx, turn); err != nil {
		return err
	}
	return stop
}

// untilDrained is for a request to the model, which can always be made again.
func (l *Loop) untilDrained(ctx context.Context) (context.Context, context.CancelCauseFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	if l.Drain != nil {
		go func() {
			select {
			case <-l.Drain:
				cancel(Drained())
			case <-ctx.Done():
			}
		}()
	}
	return ctx, cancel
}

// generate sends the conversation, shortened as far as the context window demands.
func (l *Loop) generate(ctx context.Context, run *journal.Run) (model.Response, error) {
	req := model.Request{System: l.System, Messages: run.Conversation()}
	for _, t := range l.Tools.Usable() {
		req.Tools = append(req.Tools, t.Tool)
	}
	if l.OnText != nil {
		var flush func()
		req.OnText, flush = l.Gate.Secrets.Stream(l.OnText)
		defer flush()
	}
	if l.ContextWindow > 0 {
		// A quarter of the window is left for the reply, and for error in the estimate.
		elide(req, l.ContextWindow*3/4)
	}
	for {
		response, err := l.Model.Generate(ctx, req)
		size := tokens(req)
		if !errors.Is(err, model.ErrContextWindow) || !elide(req, size/2) {
			return response, err
		}
		l.ContextWindow = size
	}
}

// accept returns the model's message as the journal keeps it: with no
// credential, and an id of its own for each call.
func (l *Loop) accept(run *journal.Run, message model.Message) model.Message {
	accepted := model.Message{Role: model.RoleAssistant}
	seen := map[string]bool{"": true}
	for _, part := range message.Parts {
		part.Text = l.Gate.Secrets.Redact(part.Text)
		if part.Reasoning != nil {
			part.Reasoning = &model.Reasoning{Format: part.Reasoning.Format, Data: l.Gate.Secrets.RedactJSON(part.Reasoning.Data)}
		}
		if part.Call != nil {
			call := model.Call{ID: part.Call.ID, Tool: l.Gate.Secrets.Redact(part.Call.Tool), Arguments: l.Gate.Secrets.Redact(part.Call.Arguments)}
			for n := len(run.Calls) + len(seen); seen[call.ID] || run.Call(call.ID) != nil; n++ {
				call.ID = fmt.Sprintf("call_%d", n)
			}
			seen[call.ID], part.Call = true, &call
		}
		accepted.Parts = append(accepted.Parts, part)
	}
	return accepted
}

func explain(err error) string {
	if known, ok := errors.AsType[*resources.Error](err); ok && known.Hint != "" {
		return fmt.Sprintf("%v; %s", err, known.Hint)
	}
	return err.Error()
}
