// Package server offers a project's tools and prompts to other clients: as
// plain HTTP, and as MCP over streamable HTTP and stdio. It decides who may
// ask; what a call may do is the engine's to decide.
package server

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/agt/agt/cmd/internal/render"
	"github.com/agt/agt/engine"
	"github.com/agt/agt/resources"
)

const (
	// maxBody bounds a request's body.
	maxBody = 4 << 20
	// maxCall bounds a call or a prompt, whatever its own timeout is.
	maxCall = 15 * time.Minute
)

// Options configure a Server.
type Options struct {
	// Agent, if set, narrows everything to that agent or profile.
	Agent string
	// Token is what HTTP clients present as a bearer token.
	Token   string
	Version string
	// PlainNames lists tools over MCP without dots in their names, for every client.
	PlainNames bool
	// Grants is what the host allows or approves ahead.
	Grants engine.CallOptions
	// Warn is told of problems that no client is.
	Warn func(message string)
}

// Server serves one engine. It is safe for concurrent use.
type Server struct {
	engine  *engine.Engine
	options Options

	// draining ends when a shutdown begins, and alive when it stops waiting.
	draining, alive context.Context
	drain, stop     context.CancelFunc
	// work is read-locked by whatever uses a toolbox.
	work sync.RWMutex

	mu     sync.Mutex
	scopes map[string]*scope
}

// New opens the server's main scope, so that a fault in it shows at once.
func New(ctx context.Context, e *engine.Engine, options Options) (*Server, error) {
	s := &Server{engine: e, options: options, scopes: map[string]*scope{}}
	s.alive, s.stop = context.WithCancel(context.WithoutCancel(ctx))
	s.draining, s.drain = context.WithCancel(s.alive)
	if _, err := s.scope(ctx, options.Agent); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// Tools describes the tools of the main scope.
func (s *Server) Tools(ctx context.Context) ([]engine.ToolInfo, error) {
	sc, err := s.scope(ctx, s.options.Agent)
	if err != nil {
		return nil, err
	}
	return sc.box.List(), nil
}

// Profiles describes the profiles and agents that are served.
func (s *Server) Profiles(ctx context.Context) []engine.ProfileInfo {
	return s.profiles(ctx, s.options.Agent)
}

func (s *Server) profiles(ctx context.Context, only string) []engine.ProfileInfo {
	return slices.DeleteFunc(s.engine.Profiles().List(ctx), func(p engine.ProfileInfo) bool { return only != "" && p.Name != only })
}

// Reload applies the engine's snapshot now, and not at the next request, so
// that connected clients are told of changed lists.
func (s *Server) Reload(ctx context.Context) {
	s.mu.Lock()
	scopes := slices.Collect(maps.Values(s.scopes))
	s.mu.Unlock()
	for _, sc := range scopes {
		if err := sc.refresh(ctx); err != nil && ctx.Err() == nil {
			s.options.Warn(sc.name + " is not served for now: " + s.describe(err).Message)
		}
	}
}

// Close cancels what is in progress, and ends the MCP servers that calls started.
func (s *Server) Close() error {
	s.stop()
	s.work.Lock()
	defer s.work.Unlock()
	s.mu.Lock()
	defer s.mu.Unlock()
	var errs []error
	for _, sc := range s.scopes {
		if sc.box != nil {
			errs = append(errs, sc.box.Close())
		}
	}
	clear(s.scopes)
	return errors.Join(errs...)
}

// bounded runs do with a time limit, and keeps Close waiting for it. It must not nest.
func bounded[T any](ctx context.Context, s *Server, do func(context.Context) (T, error)) (result T, err error) {
	s.work.RLock()
	defer s.work.RUnlock()
	if s.alive.Err() != nil {
		return result, resources.CodeUnavailable.Errorf("the server is shutting down")
	}
	ctx, cancel := context.WithTimeout(ctx, maxCall)
	defer cancel()
	defer context.AfterFunc(s.alive, cancel)()
	return do(ctx)
}

// serves fails for a name outside the server's main scope.
func (s *Server) serves(name string) error {
	if s.options.Agent != "" && name != s.options.Agent {
		return resources.CodeNotFound.Errorf("this server offers only %s", s.options.Agent)
	}
	return nil
}

// scope returns the up-to-date scope of an agent or profile, or of no name.
func (s *Server) scope(ctx context.Context, name string) (*scope, error) {
	if err := s.serves(name); err != nil {
		return nil, err
	}
	s.mu.Lock()
	sc := s.scopes[name]
	s.mu.Unlock()
	if sc == nil {
		if name != "" {
			if _, err := s.engine.Profiles().Find(ctx, name); err != nil {
				return nil, err
			}
		}
		s.mu.Lock()
		if sc = s.scopes[name]; sc == nil {
			sc = newScope(s, name)
			s.scopes[name] = sc
		}
		s.mu.Unlock()
	}
	return sc, sc.refresh(ctx)
}

// describe returns err as clients see it.
func (s *Server) describe(err error) *resources.Error {
	return new(render.Describe(err, s.engine.Redact).Error)
}
