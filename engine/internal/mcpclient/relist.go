package mcpclient

import (
	"context"
	"fmt"
	"slices"

	"github.com/agt/agt/resources"
)

// Outdated reports whether the server's tools may no longer be those in s.Tools.
func (s *Session) Outdated() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.outdated || s.link.screen.toolsChanged.Load() && !s.link.ended()
}

// Relist brings s.Tools up to date. Under a lock that was enforced, a tool
// that is new or has changed is left out with a warning, and the others go on.
// If the server gives no list, s.Tools stays as it is, also with a warning.
// Relist may run beside calls, but not beside other uses of s.Tools.
func (s *Session) Relist(ctx context.Context) {
	s.mu.Lock()
	defer s.mu.Unlock()
	d := s.dialer
	if err := s.listIfChanged(ctx); err != nil {
		s.link.screen.toolsChanged.Store(false)
		d.warnf("its tools are kept as they were: %v", err)
	}
	if !s.outdated {
		return
	}
	s.outdated = false
	s.admit(ctx, s.link)
	if s.lock == nil {
		return
	}
	for _, drift := range Compare(s.lock.Tools, s.Tools) {
		if drift.Change != Removed {
			s.Tools = slices.DeleteFunc(s.Tools, func(t resources.RemoteTool) bool { return t.Name == drift.Tool })
			d.warnf("the tool %q is hidden, as it was %s since tools.lock was written", drift.Tool, drift.Change)
		}
	}
}

// listIfChanged lists the link's tools again if the server has said that they changed.
func (s *Session) listIfChanged(ctx context.Context) error {
	l, d := s.link, s.dialer
	if !l.screen.toolsChanged.Load() || l.ended() {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, d.startup)
	defer cancel()
	defer context.AfterFunc(s.closed, cancel)()
	ctx, sent := track(ctx)
	if err := l.list(ctx); err != nil {
		l.screen.toolsChanged.Store(true)
		cause := d.secrets.line(d.diagnose(l, sent.state(), err).text)
		return fmt.Errorf("it said that its tools changed, and then did not list them: %s", cause)
	}
	s.outdated = true
	return nil
}
