// Package harness advances a run whose loop belongs to Codex, journalling what
// Codex reports. It hears of a call only once the call has begun.
package harness

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"

	"github.com/agt/agt/engine/internal/codex"
	"github.com/agt/agt/engine/internal/journal"
	"github.com/agt/agt/engine/internal/loop"
	"github.com/agt/agt/engine/internal/policy"
	"github.com/agt/agt/engine/internal/secret"
	"github.com/agt/agt/engine/model"
	"github.com/agt/agt/resources"
)

// StartTool is the call by which the host lets Codex start, each time.
const StartTool = "codex.start"

const maxResultBytes = 128 << 10

// Codex runs an agent through the Codex CLI.
type Codex struct {
	Owner   *journal.Owner
	Secrets *secret.Set
	Agent   *resources.Agent
	// Request lacks only the prompt and the thread.
	Request codex.Request
	// OnText, if set, receives each message.
	OnText func(string)
	// Drain, once closed, interrupts the run as soon as no call is in flight.
	Drain <-chan struct{}

	run *journal.Run
	// ids maps Codex's ids for the calls in flight to ours.
	ids      map[string]string
	inFlight atomic.Int32
	// message is the latest, held back because the last one carries the usage.
	message *model.Message
}

// Advance takes run, which [loop.Supervisor] keeps current, to its next stop.
func (c *Codex) Advance(ctx context.Context, run *journal.Run) (loop.Stop, error) {
	c.run, c.ids = run, map[string]string{}
	req := c.Request
	req.Thread, req.Prompt = run.Thread, c.prompt()
	if err := c.abandon(ctx, journal.CallPending); err != nil {
		return loop.Stop{}, err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() {
		select {
		case <-c.Drain:
			c.heedDrain(cancel)
		case <-ctx.Done():
		}
	}()
	result, err := codex.Run(ctx, req, func(e codex.Event) error {
		defer c.heedDrain(cancel)
		return c.record(ctx, e)
	})
	if err == nil {
		err = errors.Join(c.abandon(ctx, journal.CallRunning), c.flush(ctx, &result.Usage))
		return loop.Stop{Status: journal.Completed, Text: result.Output}, err
	}
	if err := c.flush(ctx, nil); err != nil {
		return loop.Stop{}, err
	}
	failure, isCodex := errors.AsType[*resources.Error](err)
	if !isCodex {
		return loop.Stop{}, err
	}
	for _, call := range run.CallsWith(journal.CallRunning) {
		if call.SideEffects {
			return loop.Stop{Status: journal.Waiting, Reason: journal.ReasonUncertain, Text: failure.Message}, nil
		}
	}
	return loop.Stop{Status: journal.Failed, Reason: journal.ReasonModelError, Text: failure.Message}, nil
}

func (c *Codex) heedDrain(cancel context.CancelCauseFunc) {
	select {
	case <-c.Drain:
		if c.inFlight.Load() == 0 {
			cancel(loop.Drained())
		}
	default:
	}
}

// prompt always holds the task: Codex may have been stopped before it saved it.
func (c *Codex) prompt() string {
	task := strings.TrimSpace(c.Agent.Prompt.System + "\n\n" + c.run.Input)
	if c.run.Thread == "" {
		return task
	}
	var prompt strings.Builder
	prompt.WriteString("You were interrupted. Go on with the task below from where you stopped, and do not repeat what is done.\n")
	for _, call := range c.run.Calls {
		switch {
		case call.Tool == StartTool:
		case call.Status == journal.CallPending:
			fmt.Fprintf(&prompt, "- This was cut off and had no effect: %.500s\n", call.Arguments)
		case call.SideEffects && call.Status == journal.CallCompleted:
			fmt.Fprintf(&prompt, "- This is done: %.500s\n", call.Arguments)
		}
	}
	return prompt.String() + "\n" + task
}

// abandon closes the calls of this status, whose results Codex will never report.
func (c *Codex) abandon(ctx context.Context, status journal.CallStatus) error {
	for _, call := range c.run.CallsWith(status) {
		if err := c.finish(ctx, call.ID, "Codex stopped before it reported a result.", true); err != nil {
			return err
		}
	}
	return nil
}

func (c *Codex) record(ctx context.Context, e codex.Event) error {
	if e.Started != nil {
		c.inFlight.Add(1)
	}
	if err := c.flush(ctx, nil); err != nil {
		return err
	}
	switch {
	case e.Started != nil:
		return c.start(ctx, e.Started)
	case e.Finished != nil:
		defer c.inFlight.Add(-1)
		return c.finish(ctx, c.ids[e.Finished.ID], e.Finished.Output, e.Finished.Failed)
	case e.Thread != "":
		return c.Owner.Append(ctx, journal.Event{Type: journal.EventThread, Text: e.Thread})
	case e.Warning != "":
		return c.Owner.Append(ctx, journal.Event{Type: journal.EventNote, Text: c.Secrets.Redact("Codex: " + e.Warning)})
	}
	text := c.Secrets.Redact(e.Message)
	c.message = &model.Message{Role: model.RoleAssistant, Parts: []model.Part{{Text: text}}}
	if c.OnText != nil {
		c.OnText(text)
	}
	return nil
}

// flush records the held message as a turn, with what the thread's total usage adds.
func (c *Codex) flush(ctx context.Context, total *model.Usage) error {
	if c.message == nil && total == nil {
		return nil
	}
	turn := journal.Event{Type: journal.EventTurn, Message: c.message}
	if c.message = nil; total != nil {
		turn.Usage = model.Usage{
			InputTokens:  max(0, total.InputTokens-c.run.Usage.InputTokens),
			OutputTokens: max(0, total.OutputTokens-c.run.Usage.OutputTokens),
			CachedTokens: max(0, total.CachedTokens-c.run.Usage.CachedTokens),
		}
	}
	return c.Owner.Append(ctx, turn)
}

func (c *Codex) start(ctx context.Context, call *codex.Call) error {
	id := fmt.Sprint("call_", len(c.run.Calls)+1)
	c.ids[call.ID] = id
	decision := policy.Decision{Verdict: policy.Allow, Rule: "Codex's " + c.Request.Sandbox.Name() + " sandbox"}
	if !call.Sandboxed {
		decision.Rule = "Codex's own MCP configuration"
	}
	err := c.Owner.Append(ctx,
		journal.Event{Type: journal.EventRequested, Call: id, Tool: call.Tool, Arguments: string(c.Secrets.RedactJSON(call.Arguments))},
		journal.Event{Type: journal.EventCallStarted, Call: id, Decision: &decision, SideEffects: c.Request.Sandbox.Write || !call.Sandboxed})
	if limit := c.Agent.Execution.MaxToolCalls; err == nil && limit > 0 && c.calls() > limit {
		return loop.Stop{Status: journal.Failed, Reason: journal.ReasonMaxToolCalls, Text: fmt.Sprintf("Codex began more calls than max_tool_calls = %d", limit)}
	}
	return err
}

func (c *Codex) calls() (n int) {
	for _, call := range c.run.Calls {
		if call.Tool != StartTool {
			n++
		}
	}
	return n
}

func (c *Codex) finish(ctx context.Context, id, output string, failed bool) error {
	if output = c.Secrets.Redact(output); len(output) > maxResultBytes {
		output = fmt.Sprintf("%s\n[output cut: it had %d bytes]", strings.ToValidUTF8(output[:maxResultBytes], ""), len(output))
	}
	finished := journal.Event{Type: journal.EventCallFinished, Call: id, Outcome: journal.CallCompleted, Result: &model.Result{CallID: id, Text: output, IsError: failed}}
	if failed {
		finished.Outcome = journal.CallFailed
	}
	return c.Owner.Append(ctx, finished)
}
