package mcpclient

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/agt/agt/engine/tool"
	"github.com/agt/agt/resources"
)

// Tool returns the implementation of one of s.Tools, named mcp.<ref>.<name>.
// For any other name it returns the zero Tool.
func (s *Session) Tool(name string) tool.Tool {
	remote, ok := find(s.Tools, name)
	if !ok {
		return tool.Tool{}
	}
	server := s.dialer.server
	return tool.Tool{
		Name:        "mcp." + server.Ref() + "." + name,
		Description: remote.Description,
		Version:     fmt.Sprintf("%.8x", sha256.Sum256(encode(remote))),
		InputSchema: remote.InputSchema,
		Needs:       server.Needs(remote),
		Run: func(ctx context.Context, call tool.Call) (tool.Result, error) {
			return s.call(ctx, remote, call.Arguments)
		},
	}
}

func find(tools []resources.RemoteTool, name string) (resources.RemoteTool, bool) {
	i := slices.IndexFunc(tools, func(t resources.RemoteTool) bool { return t.Name == name })
	if i < 0 {
		return resources.RemoteTool{}, false
	}
	return tools[i], true
}

func (s *Session) call(parent context.Context, t resources.RemoteTool, arguments json.RawMessage) (tool.Result, error) {
	ctx, cancel := context.WithCancel(parent)
	defer cancel()
	defer context.AfterFunc(s.closed, cancel)()
	l, err := s.linkFor(ctx, t)
	if err != nil {
		return tool.Result{}, err
	}

	limit := seconds(s.dialer.server.TimeoutSeconds, defaultCallTimeout)
	ctx, stop := context.WithTimeout(ctx, limit)
	defer stop()
	ctx, sent := track(ctx)
	params := &mcp.CallToolParams{Name: t.Name}
	if len(arguments) > 0 {
		params.Arguments = arguments
	}
	result, err := l.session.CallTool(ctx, params)
	switch {
	case err == nil:
		return convert(result)
	case errors.Is(err, mcp.ErrSessionMissing):
		l.close(0)
		<-l.done
		err = &problem{text: "its session expired; the next call opens a new one"}
	case errors.Is(ctx.Err(), context.DeadlineExceeded) && parent.Err() == nil:
		err = &problem{code: "timeout", text: fmt.Sprintf("it timed out, with no answer within %s (timeout_seconds)", limit)}
	}
	return tool.Result{}, s.dialer.callFailure(l, sent.state(), err, parent.Err())
}

// callError reads as its text and matches its causes.
type callError struct {
	text   string
	causes []error
}

func (e *callError) Error() string   { return e.text }
func (e *callError) Unwrap() []error { return e.causes }

// callFailure is uncertain if the call may have reached the server, and the
// server itself has not said that it failed.
func (d *dialer) callFailure(l *link, r receipt, err, interrupted error) error {
	p := d.diagnose(l, r, err)
	failure := &callError{text: fmt.Sprintf("MCP server %q: %s", d.server.Ref(), d.secrets.clean(p.text))}
	if interrupted != nil {
		failure.causes = append(failure.causes, interrupted)
	}
	if _, answered := serverError(err); r.reached && !answered {
		failure.text += "; " + tool.ErrUncertain.Error()
		failure.causes = append(failure.causes, tool.ErrUncertain)
	} else if !answered {
		failure.text += "; the call was not carried out"
	}
	if l.child != nil && l.child.exited() {
		failure.text += d.quote("stderr", l.child.stderr)
	} else if l.child == nil && p.hint != "" {
		failure.text += " (" + d.hint(p) + ")"
	}
	return failure
}

// linkFor returns the link to call t on. A remote server whose session has
// ended is reached anew. A process is not restarted: its state is gone, and
// its files may have changed since they were trusted.
func (s *Session) linkFor(ctx context.Context, t resources.RemoteTool) (*link, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	d := s.dialer
	if s.closed.Err() != nil {
		return nil, fmt.Errorf("MCP server %q: the session is closed", d.server.Ref())
	}
	if s.link.child == nil && s.link.ended() {
		l, err := d.dial(ctx)
		if err != nil {
			return nil, err
		}
		s.link, s.relinked = l, true
		d.warnf("its session ended, and a new one was opened")
	}
	unchanged := func(listed *mcp.Tool) bool { return listed.Name == t.Name && same(describe(listed), t) }
	if s.relinked && !slices.ContainsFunc(s.link.tools, unchanged) {
		return nil, fmt.Errorf("MCP server %q changed or removed the tool %q when its session was renewed; the call was not carried out", d.server.Ref(), t.Name)
	}
	return s.link, nil
}
