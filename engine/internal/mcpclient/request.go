package mcpclient

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/agt/agt/engine/tool"
	"github.com/agt/agt/resources"
)

const (
	// maxRounds bounds how often one request is repeated with the input that its server asks for.
	maxRounds = 10
	// noticePatience is how long a cancelled request waits for its server to be told.
	noticePatience = 500 * time.Millisecond
)

// request is something asked of a server once it is connected.
type request struct {
	// about names the tool, resource or prompt.
	about string
	// effects says that the request may change something, so that a failure can be uncertain.
	effects bool
	// send makes one attempt. Its result comes by the context's delivery.
	send func(ctx context.Context, session *mcp.ClientSession, r round) error
}

// round is what differs between the attempts at one request.
type round struct {
	meta      mcp.Meta
	responses mcp.InputResponseMap
	state     string
}

// ask makes a request on a link, within timeout_seconds, and returns its result as the server wrote it.
func (s *Session) ask(parent context.Context, l *link, req request) (json.RawMessage, error) {
	d := s.dialer
	limit := seconds(d.server.TimeoutSeconds, defaultCallTimeout)
	ctx, cancel := l.clock.limit(parent, limit)
	defer cancel()
	defer context.AfterFunc(s.closed, cancel)()
	ctx, sent := track(ctx)
	stderrMark := l.stderrMark()

	result, err := d.exchange(ctx, l, req, sent)
	if err == nil {
		return result, nil
	}
	if ctx.Err() != nil && sent.state().reached {
		l.awaitNotice(sent)
	}
	switch {
	case errors.Is(err, mcp.ErrSessionMissing):
		l.close(0)
		<-l.done
		err = &problem{text: "its session expired; the next call opens a new one"}
	case parent.Err() != nil && errors.Is(err, parent.Err()):
		err = &problem{text: "the request was cancelled before it was answered"}
	case errors.Is(context.Cause(ctx), errTimeUp):
		err = &problem{code: resources.CodeTimeout,
			text: fmt.Sprintf("it timed out, with no answer within %s (timeout_seconds)", limit)}
	}
	failure := d.callFailure(l, req, sent.state(), err, parent.Err())
	failure.text += d.stderrSince(l, stderrMark)
	return nil, failure
}

// exchange repeats a request for as long as the server asks for input first.
func (d *dialer) exchange(ctx context.Context, l *link, req request, sent *delivery) (json.RawMessage, error) {
	meta := d.followProgress(req.about, sent)
	next := round{}
	for range maxRounds {
		next.meta = meta
		err := req.send(ctx, l.session, next)
		if err != nil {
			if !d.visitRequiredPages(ctx, l, err) {
				return nil, err
			}
			continue
		}
		result := sent.takeResult()
		if !asksForInput(result) {
			return result, nil
		}
		// The server has done nothing final, and until the next round nothing is under way.
		sent.set(receipt{})
		if next, err = d.gatherInput(ctx, l, result); err != nil {
			return nil, err
		}
	}
	sent.set(receipt{})
	return nil, &problem{text: fmt.Sprintf("it still asks for input after %d rounds", maxRounds)}
}

// awaitNotice waits for the notice of cancellation, which the SDK sends in the
// background, so that closing the session next does not overtake it.
func (l *link) awaitNotice(sent *delivery) {
	if l.child == nil && l.session.InitializeResult().ProtocolVersion > lastWithInitialize {
		return // there, the end of the HTTP request is the notice
	}
	select {
	case <-sent.noticed:
	case <-l.screen.over.Done():
	case <-time.After(noticePatience):
	}
}

// callError reads as its text and matches its causes.
type callError struct {
	text   string
	causes []error
}

func (e *callError) Error() string   { return e.text }
func (e *callError) Unwrap() []error { return e.causes }

// callFailure is uncertain if a call may have reached the server, and the
// server itself has not said that it failed.
func (d *dialer) callFailure(l *link, req request, r receipt, err, interrupted error) *callError {
	p := d.diagnose(l, r, err)
	failure := &callError{text: fmt.Sprintf("MCP server %q: %s", d.server.Ref(), d.secrets.clean(p.text))}
	if interrupted != nil {
		failure.causes = append(failure.causes, interrupted)
	}
	// The SDK also gives a call the error that broke its connection, which may be that of another request.
	_, isServers := serverError(err)
	answered := isServers && (r.failed || r.status != 0)
	switch {
	case answered || !req.effects:
	case r.reached:
		failure.text += "; " + tool.ErrUncertain.Error()
		failure.causes = append(failure.causes, tool.ErrUncertain)
	default:
		failure.text += "; the call was not carried out"
	}
	if l.child == nil && p.hint != "" {
		failure.text += " (" + d.hint(p) + ")"
	}
	return failure
}

func (l *link) stderrMark() int {
	if l.child == nil {
		return 0
	}
	return l.child.stderr.mark()
}

// stderrSince quotes what a server has written to stderr after a mark, or its last words if it has exited.
func (d *dialer) stderrSince(l *link, mark int) string {
	switch {
	case l.child == nil:
		return ""
	case l.child.exited():
		mark = 0
	default:
		time.Sleep(stderrLag)
	}
	text, cut := l.child.stderr.since(mark)
	return d.quote("stderr", text, cut)
}

// Stderr quotes the last lines of a stdio server's stderr, to follow a message. It is empty if there are none.
func (s *Session) Stderr() string {
	s.mu.Lock()
	l := s.link
	s.mu.Unlock()
	return s.dialer.stderrSince(l, 0)
}
