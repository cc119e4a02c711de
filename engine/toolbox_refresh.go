package engine

import (
	"context"
	"slices"
	"time"

	"github.com/agt/agt/engine/internal/gate"
	"github.com/agt/agt/engine/internal/mcpclient"
	"github.com/agt/agt/engine/internal/policy"
	"github.com/agt/agt/engine/internal/trust"
	"github.com/agt/agt/layering"
	"github.com/agt/agt/resources"
)

// servedScope is namedScope, but runs a Lua profile that computes its tools.
func (e *Engine) servedScope(ctx context.Context, snapshot *layering.Snapshot, name string, grants policy.Grants) (*scope, error) {
	p := snapshot.Profiles[name]
	if p == nil || p.Script == nil || !slices.Contains(p.Script.Unresolved, "tools") {
		return e.namedScope(snapshot, name, grants)
	}
	p, err := e.lua.Declare(ctx, p)
	if err != nil {
		return nil, err
	}
	s, err := e.newScope(snapshot, p.Tools, grants)
	if err == nil {
		s.owner = trust.Profile(snapshot, p)
	}
	return s, err
}

// Refresh brings the toolbox in line with the engine's snapshot and restarts
// servers that died; it is cheap when there is nothing to do. Servers that did
// not change keep running, and calls in progress finish as they began. After an
// error the toolbox has no tools, until a Refresh succeeds.
func (b *Toolbox) Refresh(ctx context.Context) (changed bool, err error) {
	b.refreshing.Lock()
	defer b.refreshing.Unlock()
	e := b.scope.engine
	snapshot := e.Snapshot()
	current := b.failure == nil && b.scope.snapshot == snapshot
	for _, session := range b.toolset.sessions {
		current = current && !session.Ended()
	}
	if current && !b.retryDue() {
		return false, nil
	}
	next := toolset{lenient: b.toolset.lenient}
	s, err := e.servedScope(ctx, snapshot, b.name, b.scope.host.Grants)
	if err == nil {
		next.sessions = b.reusable(s)
		if !next.lenient {
			err = e.Trust().check(s.trustItems()...)
		}
	}
	if err == nil {
		// Others wait for this too, so one caller's leaving must not cost them a server.
		err = next.load(context.WithoutCancel(ctx), s)
	}

	_, release := b.acquire()
	defer release()
	b.mu.Lock()
	defer b.mu.Unlock()
	for key, session := range b.toolset.sessions {
		if next.sessions[key] != session {
			b.retired = append(b.retired, session)
		}
	}
	if b.toolset, b.failure = next, err; err == nil {
		b.scope = s
	}
	b.loaded, b.pause = time.Now(), min(2*b.pause, maxRetryPause)
	if !b.lacksServer() {
		b.pause = firstRetryPause
	}
	return true, err
}

// A server that was left out is tried again, less and less often, since calls wait for the attempt.
const (
	firstRetryPause = time.Second
	maxRetryPause   = 10 * time.Minute
)

func (b *Toolbox) retryDue() bool { return time.Since(b.loaded) > b.pause && b.lacksServer() }

func (b *Toolbox) lacksServer() bool {
	return slices.ContainsFunc(b.scope.servers(), func(server *resources.Server) bool {
		return b.toolset.sessions[sessionKey(b.scope.snapshot, server)] == nil && b.scope.engine.Trust().covers(trust.Server(b.scope.snapshot, server))
	})
}

// reusable returns the running sessions that s needs and may still use.
func (b *Toolbox) reusable(s *scope) map[string]*mcpclient.Session {
	sessions := map[string]*mcpclient.Session{}
	for _, server := range s.servers() {
		key := sessionKey(s.snapshot, server)
		if session := b.toolset.sessions[key]; session != nil && !session.Ended() && s.engine.Trust().covers(trust.Server(s.snapshot, server)) {
			sessions[key] = session
		}
	}
	return sessions
}

// acquire returns the tools, whose servers stay up until release.
func (b *Toolbox) acquire() (tools gate.Tools, release func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.active++
	return b.toolset.tools, func() {
		var idle []*mcpclient.Session
		b.mu.Lock()
		if b.active--; b.active == 0 {
			idle, b.retired = b.retired, nil
		}
		b.mu.Unlock()
		for _, session := range idle {
			session.Close()
		}
	}
}
