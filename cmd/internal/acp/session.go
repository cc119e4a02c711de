package acp

import (
	"cmp"
	"context"
	"errors"
	"sync"

	protocol "github.com/coder/acp-go-sdk"

	"github.com/agt/agt/cmd/internal/render"
	"github.com/agt/agt/engine"
	"github.com/agt/agt/engine/model"
	"github.com/agt/agt/resources"
)

const serversNote = "The editor's MCP servers are not started: an agent has only the tools that its files list. " +
	"`agt mcp create` adds a server to the project."

// session is one conversation. It has its own engine, so that the engine's warnings reach the right person.
type session struct {
	server            *server
	id                protocol.SessionId
	engine            *engine.Engine
	wasOfferedServers bool
	// lifetime ends when the session is closed.
	lifetime context.Context
	end      context.CancelFunc

	// busy is held for the whole of a prompt.
	busy sync.Mutex
	// last is the run that the next prompt continues, if there is one.
	last    string
	servers engine.KeptServers
	// approved holds the tools that the person has allowed for the session.
	approved engine.KeptApprovals

	mu sync.Mutex
	// warnings wait for a moment at which they break into no text.
	warnings []string
}

// close stops the prompt that is under way, and frees what the session holds.
func (s *session) close() {
	s.end()
	s.busy.Lock()
	defer s.busy.Unlock()
	s.servers.Close()
	// All that the session did is already stored.
	_ = s.engine.Close()
}

func (s *session) root() string { return s.engine.Snapshot().Project.Root }

// update tells the editor something. If the editor has gone, the end of its input stops the run.
func (s *session) update(update protocol.SessionUpdate) {
	_ = s.server.editor.SessionUpdate(context.Background(), protocol.SessionNotification{SessionId: s.id, Update: update})
}

func (s *session) warn(message string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.warnings = append(s.warnings, message)
}

func (s *session) takeWarnings() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	warnings := s.warnings
	s.warnings = nil
	return warnings
}

// turn is the work on one prompt.
type turn struct {
	*session
	view *view
	// stop ends the turn. Its cause is nil if the person wants that.
	stop context.CancelCauseFunc
}

// prompt runs one message under today's files.
func (s *session) prompt(ctx context.Context, blocks []protocol.ContentBlock) (protocol.StopReason, error) {
	s.busy.Lock()
	defer s.busy.Unlock()
	if ctx.Err() != nil || s.lifetime.Err() != nil {
		return protocol.StopReasonCancelled, nil
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	defer context.AfterFunc(s.lifetime, func() { stop(nil) })()

	t := &turn{session: s, view: newView(s), stop: stop}
	if s.wasOfferedServers && !s.server.toldOfServers.Swap(true) {
		t.view.note(serversNote)
	}
	run, err := t.run(ctx, blocks)
	if run != nil {
		run = t.conclude(ctx, run)
	}
	cause := context.Cause(ctx)
	switch {
	case errors.Is(cause, context.Canceled):
		return protocol.StopReasonCancelled, nil
	case cause != nil || err != nil:
		return "", failure(s.engine, cmp.Or(cause, err))
	case modelFailed(run):
		return "", failure(s.engine, resources.CodeFailed.Errorf("%s", run.Detail).WithHint("send a message to go on"))
	}
	return stopReason(run), nil
}

func (t *turn) run(ctx context.Context, blocks []protocol.ContentBlock) (*engine.Run, error) {
	message, err := readPrompt(blocks, t.root())
	if err != nil {
		return nil, err
	}
	options := t.server.options.Run
	options.Attachments = message.attachments
	options.Servers = &t.servers
	options.Review = t.review
	options.OnText = t.view.text
	options.OnEvent = t.event
	options.OnChildEvent = t.view.childEvent
	if t.server.hasForms.Load() {
		options.Ask = t.ask
	}
	t.engine.Reload()
	runs := t.engine.Runs()
	if t.last == "" {
		options.Key = string(t.id)
		return runs.Start(ctx, t.server.options.Agent, message.text, options)
	}
	run, err := runs.Continue(ctx, t.last, message.text, options)
	if resources.CodeOf(err) == resources.CodeUncertain && t.settleUncertain(ctx) {
		return runs.Continue(ctx, t.last, message.text, options)
	}
	return run, err
}

func (t *turn) event(run *engine.Run, event engine.Event) {
	if event.Type == engine.EventStarted && t.last == "" {
		title := protocol.PatchSet(render.Brief(run.Input, titleWidth))
		t.update(protocol.SessionUpdate{SessionInfoUpdate: &protocol.SessionSessionInfoUpdate{Title: title}})
	}
	t.approved.Observe(event)
	t.view.event(run, event)
}

// conclude makes a run that has stopped the session's last, and shows how it ended.
func (t *turn) conclude(ctx context.Context, run *engine.Run) *engine.Run {
	// A person's cancel ends the run for good. If the editor has only gone away, the run can still be resumed.
	if ctx.Err() != nil && !run.Status.Final() && !t.server.disconnected() {
		cancelled, err := t.engine.Runs().Cancel(context.WithoutCancel(ctx), run.ID)
		if err == nil {
			run = cancelled
		}
	}
	if !isTakenBack(run) {
		t.last = run.ID
	}
	t.view.finish(run)
	return run
}

// isTakenBack reports whether later prompts leave a run out, as the protocol asks
// after a refusal. The first run of a conversation stays, since it holds the session's id.
func isTakenBack(run *engine.Run) bool {
	return run.Reason == string(model.StopRefusal) && run.Continues()
}

// modelFailed reports whether a run ended in a way that the editor is told of by an error.
func modelFailed(run *engine.Run) bool {
	return run.Reason == "model_error" || run.Reason == "model_unavailable"
}

func stopReason(run *engine.Run) protocol.StopReason {
	switch {
	case run.Status == engine.RunCancelled:
		return protocol.StopReasonCancelled
	case isTakenBack(run):
		return protocol.StopReasonRefusal
	case run.Reason == "max_turns" || run.Reason == "max_tool_calls":
		return protocol.StopReasonMaxTurnRequests
	case run.Reason == "max_total_tokens" || run.Reason == string(model.StopLength):
		return protocol.StopReasonMaxTokens
	}
	return protocol.StopReasonEndTurn
}
