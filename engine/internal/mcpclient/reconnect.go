package mcpclient

import (
	"context"
	"fmt"

	"github.com/agt/agt/engine/tool"
)

// liveLink returns the link to make a request on.
func (s *Session) liveLink(ctx context.Context) (*link, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	err := s.reconnect(ctx)
	return s.link, err
}

// reconnect replaces a link that has ended. A process is started again only if Options.MayRestart
// allows it, and only if it still matches its lock.
func (s *Session) reconnect(ctx context.Context) error {
	d, old := s.dialer, s.link
	switch {
	case s.closed.Err() != nil:
		return fmt.Errorf("MCP server %q: the session is closed", d.server.Ref())
	case !old.ended() && (old.child == nil || !old.child.exited()):
		return nil
	case old.child != nil && d.opts.MayRestart == nil:
		return nil // the request fails, and says how the process ended
	}
	old.close(0)
	what := "its session ended, and a new one was opened"
	if old.child != nil {
		ending := exitStatus(old.child.process.Wait())
		if err := d.opts.MayRestart(); err != nil {
			return fmt.Errorf("MCP server %q ended with %s, and was not started again: %w", d.server.Ref(), ending, err)
		}
		what = "it ended with " + ending + ", and was started again"
	}

	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.closed, cancel)()
	l, err := d.dial(ctx)
	if err != nil {
		return err
	}
	if l.child != nil {
		if err := d.checkPins(s.lock, l.tools, d.instructions(l)); err != nil {
			l.close(abortGrace)
			return err
		}
	}
	s.link = l
	s.outdated = true
	s.lostState = what
	d.warnf("%s", what)
	return nil
}

// tellOfLostState adds a note that the server has restarted to the first result or error after that.
func (s *Session) tellOfLostState(result tool.Result, err error) (tool.Result, error) {
	s.mu.Lock()
	what := s.lostState
	s.lostState = ""
	s.mu.Unlock()
	if what == "" {
		return result, err
	}
	note := fmt.Sprintf("[MCP server %q: %s before this call. Any state that it held from earlier calls is gone.]",
		s.dialer.server.Ref(), what)
	return withNote(note, result, err)
}
