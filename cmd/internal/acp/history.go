package acp

import (
	"cmp"
	"context"
	"slices"
	"time"

	protocol "github.com/coder/acp-go-sdk"

	"github.com/agt/agt/cmd/internal/render"
	"github.com/agt/agt/engine"
	"github.com/agt/agt/resources"
)

const (
	sessionsPerPage = 50
	titleWidth      = 80
)

// sessionID names a conversation. One that an editor began has the session's id
// as the key of its first run, since the editor needs an id before there is a run.
func sessionID(outline engine.Outline) protocol.SessionId {
	return protocol.SessionId(cmp.Or(outline.Key, outline.First))
}

func indexOf(outlines []engine.Outline, id protocol.SessionId) int {
	return slices.IndexFunc(outlines, func(outline engine.Outline) bool { return sessionID(outline) == id })
}

func (s *server) LoadSession(ctx context.Context, req protocol.LoadSessionRequest) (protocol.LoadSessionResponse, error) {
	session, exchanges, err := s.reopen(ctx, req.SessionId, req.Cwd)
	if err != nil {
		return protocol.LoadSessionResponse{}, err
	}
	for _, exchange := range exchanges {
		v := newView(session)
		v.fromLog = true
		for _, event := range exchange.Events {
			v.event(exchange.Run, event)
		}
		v.finish(exchange.Run)
	}
	s.add(session, req.McpServers)
	return protocol.LoadSessionResponse{}, nil
}

// ResumeSession is LoadSession for an editor that has kept the messages itself.
func (s *server) ResumeSession(ctx context.Context, req protocol.ResumeSessionRequest) (protocol.ResumeSessionResponse, error) {
	session, _, err := s.reopen(ctx, req.SessionId, req.Cwd)
	if err == nil {
		s.add(session, req.McpServers)
	}
	return protocol.ResumeSessionResponse{}, err
}

// reopen returns a session that goes on from the newest run of an earlier one, and its conversation.
func (s *server) reopen(ctx context.Context, id protocol.SessionId, cwd string) (*session, []engine.Exchange, error) {
	s.remove(id)
	session, err := s.open(id, cwd)
	if err != nil {
		return nil, nil, err
	}
	exchanges, err := s.conversation(ctx, session.engine, id)
	if err != nil {
		defer session.close()
		return nil, nil, failure(session.engine, err)
	}
	if isTakenBack(exchanges[len(exchanges)-1].Run) {
		exchanges = exchanges[:len(exchanges)-1]
	}
	session.last = exchanges[len(exchanges)-1].Run.ID
	return session, exchanges, nil
}

func (s *server) conversation(ctx context.Context, e *engine.Engine, id protocol.SessionId) ([]engine.Exchange, error) {
	outlines, err := e.Runs().Outlines(ctx, s.options.Agent)
	if err != nil {
		return nil, err
	}
	i := indexOf(outlines, id)
	if i < 0 {
		const missing = "agent %s has no conversation %s in %s"
		return nil, resources.CodeNotFound.Errorf(missing, s.options.Agent, id, e.Snapshot().Project.Root).
			WithHint("it had no message, or it was pruned: start a new one")
	}
	return e.Runs().Conversation(ctx, outlines[i].Newest)
}

func (s *server) ListSessions(ctx context.Context, req protocol.ListSessionsRequest) (protocol.ListSessionsResponse, error) {
	cwd := valueOf(req.Cwd)
	e, err := s.openProject(cwd, func(string) {})
	if err != nil {
		return protocol.ListSessionsResponse{}, err
	}
	defer e.Close()
	page, err := s.list(ctx, e, cmp.Or(cwd, e.Snapshot().Project.Root), valueOf(req.Cursor))
	if err != nil {
		return page, failure(e, err)
	}
	return page, nil
}

// list returns a page of conversations. A cursor is the id of a page's first one.
func (s *server) list(ctx context.Context, e *engine.Engine, cwd, cursor string) (protocol.ListSessionsResponse, error) {
	page := protocol.ListSessionsResponse{Sessions: []protocol.SessionInfo{}}
	outlines, err := e.Runs().Outlines(ctx, s.options.Agent)
	if err != nil {
		return page, err
	}
	if cursor != "" {
		start := indexOf(outlines, protocol.SessionId(cursor))
		if start < 0 {
			return page, resources.CodeUsage.Errorf("the cursor %q is not known", cursor).WithHint("list from the start")
		}
		outlines = outlines[start:]
	}
	if len(outlines) > sessionsPerPage {
		page.NextCursor = new(string(sessionID(outlines[sessionsPerPage])))
		outlines = outlines[:sessionsPerPage]
	}
	for _, outline := range outlines {
		first, _, err := e.Runs().Get(ctx, outline.First)
		// One damaged run must not hide the rest. A run with a parent was started by an agent, not by a person.
		if err != nil || first.Parent != "" {
			continue
		}
		page.Sessions = append(page.Sessions, protocol.SessionInfo{
			SessionId: sessionID(outline),
			Cwd:       cwd,
			Title:     new(render.Brief(first.Input, titleWidth)),
			UpdatedAt: new(outline.UpdatedAt.Format(time.RFC3339)),
		})
	}
	return page, ctx.Err()
}

func valueOf(text *string) string {
	if text == nil {
		return ""
	}
	return *text
}
