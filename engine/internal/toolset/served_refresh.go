package toolset

import (
	"context"
	"slices"
	"time"

	"github.com/agt/agt/engine/internal/mcpclient"
	"github.com/agt/agt/engine/internal/trust"
	"github.com/agt/agt/layering"
	"github.com/agt/agt/resources"
)

// A server that was left out is tried again. Calls wait for each attempt, so the attempts get rarer.
const (
	firstRetryPause = time.Second
	maxRetryPause   = 10 * time.Minute
)

// Refresh brings the tools in line with the latest snapshot, and restarts servers that
// died. Servers that did not change keep running, and calls in progress finish
// as they began. After an error there are no tools, until a Refresh succeeds.
func (s *Served) Refresh(ctx context.Context, latest func() *layering.Snapshot) (changed bool, err error) {
	s.refreshing.Lock()
	defer s.refreshing.Unlock()
	snapshot := latest()
	if s.isCurrent(snapshot) {
		return s.followServers(ctx), nil
	}
	scope, next, err := s.reload(ctx, snapshot)

	// Releasing closes the retired sessions at once, if no call is active.
	_, release := s.acquire()
	defer release()
	s.mu.Lock()
	defer s.mu.Unlock()
	for key, session := range s.set.sessions {
		if next.sessions[key] != session {
			s.retired = append(s.retired, session)
		}
	}
	s.set = next
	s.failure = err
	if err == nil {
		s.scope = scope
	}
	s.loaded = time.Now()
	s.retryPause = min(2*s.retryPause, maxRetryPause)
	if !s.lacksServer() {
		s.retryPause = firstRetryPause
	}
	return true, err
}

func (s *Served) followServers(ctx context.Context) bool {
	next := s.set
	// Other callers wait for this too.
	if !next.FollowServers(context.WithoutCancel(ctx), s.scope) {
		return false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.set = next
	return true
}

func (s *Served) isCurrent(snapshot *layering.Snapshot) bool {
	if s.failure != nil || s.scope.Snapshot != snapshot {
		return false
	}
	for _, session := range s.set.sessions {
		if session.Ended() {
			return false
		}
	}
	return time.Since(s.loaded) <= s.retryPause || !s.lacksServer()
}

// lacksServer reports whether a trusted server has no session.
func (s *Served) lacksServer() bool {
	return slices.ContainsFunc(s.scope.Servers(), func(server *resources.Server) bool {
		return s.set.sessions[sessionKey(s.scope.Snapshot, server)] == nil && s.scope.trusts(server)
	})
}

// reload makes the next set. Even after an error, that set holds the sessions to keep.
func (s *Served) reload(ctx context.Context, snapshot *layering.Snapshot) (*Scope, Set, error) {
	next := Set{lenient: s.caller.Lenient, fresh: s.set.fresh, sessions: map[string]*mcpclient.Session{}}
	host := s.scope.host
	scope, err := host.ForClient(ctx, snapshot, s.caller.Subject, s.scope.Policy.Grants)
	if err != nil {
		return nil, next, err
	}
	for _, server := range scope.Servers() {
		key := sessionKey(snapshot, server)
		session := s.set.sessions[key]
		if session != nil && !session.Ended() && scope.trusts(server) {
			next.sessions[key] = session
		}
	}
	if !next.lenient {
		if err := host.Trust.Check(scope.TrustItems()...); err != nil {
			return nil, next, err
		}
	}
	// Other callers wait for this load too, so it must go on even if this caller cancels.
	err = next.Load(context.WithoutCancel(ctx), scope)
	return scope, next, err
}

func (s *Scope) trusts(server *resources.Server) bool {
	return s.host.Trust.Covers(trust.Server(s.Snapshot, server))
}
