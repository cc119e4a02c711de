// Package harness advances a run whose loop belongs to Codex, journalling what
// Codex reports. It hears of a call only once the call has begun.
package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/agt/agt/engine/internal/harness/codex"
	"github.com/agt/agt/engine/internal/journal"
	"github.com/agt/agt/engine/internal/loop"
	"github.com/agt/agt/engine/internal/models/wire"
	"github.com/agt/agt/engine/internal/policy"
	"github.com/agt/agt/engine/internal/secret"
	"github.com/agt/agt/engine/model"
	"github.com/agt/agt/resources"
)

// startTool is the call by which the host lets Codex start, each time.
const startTool = "codex.start"

const maxResultBytes = 128 << 10

// turn is one start of Codex, which lasts until it answers or is stopped.
type turn struct {
	*Driver
	Owner   *journal.Owner
	Secrets *secret.Set
	sandbox codex.Sandbox

	run *journal.State
	// ids maps Codex's ids for the calls in flight to ours.
	ids      map[string]string
	inFlight atomic.Int32
	// message is the latest, held back because the last one carries the usage.
	message *model.Message
}

func (t *turn) take(ctx context.Context) (loop.Stop, error) {
	thread := cmp.Or(t.run.Thread, InheritedThread(t.run))
	req := codex.Request{Dir: t.Dir, Environ: t.Environ, Sandbox: t.sandbox, Thread: thread, Prompt: t.prompt()}
	// Codex asks for strict mode, in which any other schema would fail the turn.
	if wire.IsStrict(t.Output.Schema) {
		req.OutputSchema = t.Output.Schema
	}
	if err := t.abandon(ctx, journal.CallPending); err != nil {
		return loop.Stop{}, err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() {
		select {
		case <-t.Drain:
			t.heedDrain(cancel)
		case <-ctx.Done():
		}
	}()
	result, err := codex.Run(ctx, req, func(e codex.Event) error {
		defer t.heedDrain(cancel)
		return t.record(ctx, e)
	})
	if err == nil {
		err = errors.Join(t.abandon(ctx, journal.CallRunning), t.flush(ctx, &result.Usage))
		return loop.Stop{Status: journal.Completed, Text: result.Output}, err
	}
	if err := t.flush(ctx, nil); err != nil {
		return loop.Stop{}, err
	}
	failure, isCodex := errors.AsType[*resources.Error](err)
	if !isCodex {
		return loop.Stop{}, err
	}
	for _, call := range t.run.CallsWith(journal.CallRunning) {
		if call.SideEffects {
			return loop.Stop{Status: journal.Waiting, Reason: journal.ReasonUncertain, Text: failure.Message}, nil
		}
	}
	return loop.Stop{Status: journal.Failed, Reason: journal.ReasonModelError, Text: failure.Message}, nil
}

func (t *turn) heedDrain(cancel context.CancelCauseFunc) {
	select {
	case <-t.Drain:
		if t.inFlight.Load() == 0 {
			cancel(loop.Drained())
		}
	default:
	}
}

// InheritedThread returns Codex's id for the conversation that a run continues, or "".
func InheritedThread(run *journal.State) string {
	for _, earlier := range slices.Backward(run.Earlier()) {
		// A run that took turns with no thread had a model, and Codex knows nothing of them.
		if earlier.Thread != "" || earlier.Turns > 0 {
			return earlier.Thread
		}
	}
	return ""
}

// prompt repeats the task at each start until Codex has answered, since Codex may have been stopped
// before it saved the task.
func (t *turn) prompt() string {
	task := strings.TrimSpace(t.System + "\n\n" + t.run.Opening().Text())
	for _, note := range t.run.Notes(journal.UndoNote) {
		task += "\n\n" + note
	}
	if t.run.Thread == "" {
		return task
	}
	if corrections := loop.Corrections(t.run); len(corrections) > 0 {
		return corrections[len(corrections)-1]
	}
	var prompt strings.Builder
	prompt.WriteString("You were interrupted. Go on with the task below from where you stopped, and do not repeat what is done.\n")
	for _, call := range t.run.Calls {
		switch {
		case call.Tool == startTool:
		case call.Status == journal.CallPending:
			fmt.Fprintf(&prompt, "- This was cut off and had no effect: %.500s\n", call.Arguments)
		case call.SideEffects && call.Status == journal.CallCompleted:
			fmt.Fprintf(&prompt, "- This is done: %.500s\n", call.Arguments)
		}
	}
	return prompt.String() + "\n" + task
}

// abandon closes the calls of this status, whose results Codex will never report.
func (t *turn) abandon(ctx context.Context, status journal.CallStatus) error {
	for _, call := range t.run.CallsWith(status) {
		if err := t.finish(ctx, call.ID, "Codex stopped before it reported a result.", true); err != nil {
			return err
		}
	}
	return nil
}

func (t *turn) record(ctx context.Context, e codex.Event) error {
	if e.Started != nil {
		t.inFlight.Add(1)
	}
	if err := t.flush(ctx, nil); err != nil {
		return err
	}
	switch {
	case e.Started != nil:
		return t.start(ctx, e.Started)
	case e.Finished != nil:
		defer t.inFlight.Add(-1)
		return t.finish(ctx, t.ids[e.Finished.ID], e.Finished.Output, e.Finished.Failed)
	case e.Thread != "":
		return t.Owner.Append(ctx, journal.Event{Type: journal.EventThread, Text: e.Thread})
	case e.Warning != "":
		return t.Owner.Append(ctx, journal.Event{Type: journal.EventNote, Text: t.Secrets.Redact("Codex: " + e.Warning)})
	}
	text := t.Secrets.Redact(e.Message)
	t.message = &model.Message{Role: model.RoleAssistant, Parts: []model.Part{{Text: text}}}
	if t.OnText != nil {
		t.OnText(text)
	}
	return nil
}

// flush records the held message as a turn, with what the thread's total usage adds.
func (t *turn) flush(ctx context.Context, total *model.Usage) error {
	if t.message == nil && total == nil {
		return nil
	}
	event := journal.Event{Type: journal.EventTurn, Message: t.message, Model: t.Agent.Harness}
	if t.message = nil; total != nil {
		event.Usage = t.unrecorded(*total)
	}
	return t.Owner.Append(ctx, event)
}

// unrecorded returns the part of the thread's total usage that no run of the conversation has recorded.
func (t *turn) unrecorded(total model.Usage) model.Usage {
	left := model.Usage{InputTokens: total.InputTokens, OutputTokens: total.OutputTokens, CachedTokens: total.CachedTokens}
	for _, run := range append([]*journal.State{t.run}, t.run.Earlier()...) {
		left.InputTokens = max(0, left.InputTokens-run.Usage.InputTokens)
		left.OutputTokens = max(0, left.OutputTokens-run.Usage.OutputTokens)
		left.CachedTokens = max(0, left.CachedTokens-run.Usage.CachedTokens)
	}
	return left
}

func (t *turn) start(ctx context.Context, call *codex.Call) error {
	id := fmt.Sprint("call_", len(t.run.Calls)+1)
	t.ids[call.ID] = id
	decision := policy.Decision{Verdict: policy.Allow, Rule: "Codex's " + t.sandbox.Name() + " sandbox"}
	if !call.Sandboxed {
		decision.Rule = "Codex's own MCP configuration"
	}
	err := t.Owner.Append(ctx,
		journal.Event{Type: journal.EventRequested, Call: id, Tool: call.Tool, Arguments: string(t.Secrets.RedactJSON(call.Arguments))},
		journal.Event{Type: journal.EventCallStarted, Call: id, Decision: &decision, SideEffects: t.sandbox.Write || !call.Sandboxed})
	if limit := t.Agent.Execution.MaxToolCalls; err == nil && limit > 0 && t.calls() > limit {
		return loop.Stop{Status: journal.Failed, Reason: journal.ReasonMaxToolCalls, Text: fmt.Sprintf("Codex began more calls than max_tool_calls = %d", limit)}
	}
	return err
}

func (t *turn) calls() (n int) {
	for _, call := range t.run.Calls {
		if call.Tool != startTool {
			n++
		}
	}
	return n
}

func (t *turn) finish(ctx context.Context, id, output string, failed bool) error {
	if output = t.Secrets.Redact(output); len(output) > maxResultBytes {
		output = fmt.Sprintf("%s\n[output cut: it had %d bytes]", strings.ToValidUTF8(output[:maxResultBytes], ""), len(output))
	}
	finished := journal.Event{Type: journal.EventCallFinished, Call: id, Outcome: journal.CallCompleted, Result: &model.Result{CallID: id, Text: output, IsError: failed}}
	if failed {
		finished.Outcome = journal.CallFailed
	}
	return t.Owner.Append(ctx, finished)
}
