// Package loop advances a run: a turn of the model, then its tool calls,
// until the run stops. It acts only on the fold of the run's events, so a new
// run and a resumed one take the same path.
package loop

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/agt/agt/engine/internal/gate"
	"github.com/agt/agt/engine/internal/journal"
	"github.com/agt/agt/engine/model"
	"github.com/agt/agt/resources"
)

// Loop runs an agent's conversation with its model.
type Loop struct {
	Gate *gate.Gate
	// Models holds the agent's model, and then its fallbacks in order.
	Models []*Model
	System string
	Tools  gate.Tools
	Limits resources.Execution
	// Share is nil unless the run shares budgets with runs above or below it.
	Share *Share
	// Delegator must be set if a tool delegates.
	Delegator Delegator
	Output    Output
	// WarnsOfBudget tells the model when one of the limits is near.
	WarnsOfBudget bool
	// Reload returns the tools, and a new pin, after the run has changed resources.
	Reload func(context.Context, *journal.State) (gate.Tools, *journal.Pin, error)
	// Follow, if set, is asked before each turn for the tools, and whether a server has changed them.
	Follow func(context.Context) (gate.Tools, bool)
	// Ask, if set, puts a question to a person. A run whose question has no answer stops to wait.
	Ask func(context.Context, journal.Question) (string, error)
	// OnText, if set, receives the model's text as it arrives.
	OnText func(string)
	// Drain, once closed, interrupts the run before its next turn or call.
	Drain <-chan struct{}

	// offered says that the journal has the system prompt and the tools as they are now.
	offered bool
}

// Advance takes run, which [Supervisor.Supervise] keeps current, to its next stop.
func (l *Loop) Advance(ctx context.Context, run *journal.State) (Stop, error) {
	for {
		if len(run.CallsWith(journal.CallUncertain)) > 0 {
			return Stop{Status: journal.Waiting, Reason: journal.ReasonUncertain}, nil
		}
		if answer, ok := run.Answer(); ok {
			stop, again, err := l.Output.Settle(ctx, l.Gate.Owner, run, answer)
			if !again || err != nil {
				return stop, err
			}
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

func (l *Loop) mayGoOn(ctx context.Context, run *journal.State) error {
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
	return cmp.Or(l.withinCost(run), l.Share.check())
}

func (l *Loop) withinCost(run *journal.State) error {
	limit := l.Limits.MaxCostUSD
	cost := run.Usage.CostUSD
	switch {
	case limit == 0, run.Turns == 0 && cost == nil:
		return nil
	case cost == nil:
		return failed(journal.ReasonMaxCost, "max_cost_usd cannot be kept, because the provider did not say what a turn used")
	case *cost >= limit:
		return failed(journal.ReasonMaxCost, "it has cost $%s, and max_cost_usd is %s", decimal(*cost), decimal(limit))
	}
	return nil
}

func decimal(number float64) string { return strconv.FormatFloat(number, 'f', -1, 64) }

// reload takes up the run's own edits of resources. If they do not load, the
// run keeps its tools and its pin.
func (l *Loop) reload(ctx context.Context, run *journal.State) error {
	tools, pin, err := l.Reload(ctx, run)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if err != nil {
		note := l.Gate.Secrets.Redact(fmt.Sprintf("[agt] Your tools are unchanged, because the new ones did not load: %v", err))
		return l.Gate.Owner.Append(ctx, journal.Event{Type: journal.EventNote, Text: note}, journal.Event{Type: journal.EventPinned, Pin: run.Pin})
	}
	l.Tools = tools
	l.offered = false
	return l.Gate.Owner.Append(ctx, journal.Event{Type: journal.EventPinned, Pin: pin})
}

// turn asks the model for its next message.
func (l *Loop) turn(ctx context.Context, run *journal.State) error {
	if run.Turns >= l.Limits.MaxTurns {
		return failed(journal.ReasonMaxTurns, "it has no answer after max_turns = %d", l.Limits.MaxTurns)
	}
	if err := l.warnOfBudget(ctx, run); err != nil {
		return err
	}
	if err := l.Share.takeTurn(); err != nil {
		return err
	}
	ctx, cancel := l.untilDrained(ctx)
	defer cancel(nil)
	if l.Follow != nil {
		if tools, changed := l.Follow(ctx); changed {
			l.Tools = tools
			l.offered = false
		}
	}
	response, from, err := l.ask(ctx, run)
	if err != nil {
		return err
	}
	message := l.accept(run, response.Message)
	turn := journal.Event{Type: journal.EventTurn, Message: &message, Model: from.Name, Usage: from.priced(response.Usage)}
	var stop error
	if response.Stop != model.StopDone {
		// Kept out of the conversation, so that no resume takes it for an answer or runs its calls.
		turn.Message, turn.Text = nil, message.Text()
		stop = failed(string(response.Stop), "the model's reply was cut off at its output limit; raise max_output_tokens")
		if response.Stop == model.StopRefusal {
			stop = failed(string(response.Stop), "the model refused to answer")
		}
		if response.Refusal != "" {
			stop = failed(string(response.Stop), "the model refused to answer: %s", l.Gate.Secrets.Redact(response.Refusal))
		}
	}
	if err := l.recordTurn(ctx, turn); err != nil {
		return err
	}
	return stop
}

func (l *Loop) recordTurn(ctx context.Context, turn journal.Event) error {
	l.Share.bill(turn)
	if l.offered {
		return l.Gate.Owner.Append(ctx, turn)
	}
	l.offered = true
	tools := l.usableTools()
	for i, t := range tools {
		tools[i].Description = l.Gate.Secrets.Redact(t.Description)
		tools[i].InputSchema = l.Gate.Secrets.RedactJSON(t.InputSchema)
	}
	return l.Gate.Owner.AppendOffered(ctx, turn, l.Gate.Secrets.Redact(l.System), tools)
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

// accept returns the model's message as the journal keeps it: with no
// credential, and an id of its own for each call.
func (l *Loop) accept(run *journal.State, message model.Message) model.Message {
	accepted := model.Message{Role: model.RoleAssistant}
	seen := map[string]bool{"": true}
	for _, part := range message.Parts {
		part.Text = l.Gate.Secrets.Redact(part.Text)
		if part.Reasoning != nil {
			part.Reasoning = &model.Reasoning{Format: part.Reasoning.Format, Data: l.Gate.Secrets.RedactJSON(part.Reasoning.Data)}
		}
		if part.Call != nil {
			call := model.Call{ID: part.Call.ID, Tool: l.Gate.Secrets.Redact(part.Call.Tool), Arguments: l.Gate.Secrets.Redact(part.Call.Arguments)}
			for n := len(run.Calls) + len(seen); seen[call.ID] || run.UsesCallID(call.ID); n++ {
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
