package engine

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync"

	"github.com/agt/agt/engine/internal/gate"
	"github.com/agt/agt/engine/internal/mcpclient"
	"github.com/agt/agt/engine/internal/policy"
	"github.com/agt/agt/engine/internal/trust"
	"github.com/agt/agt/engine/tool"
	"github.com/agt/agt/layering"
	"github.com/agt/agt/resources"
)

// toolset is a scope made ready for calls: its servers connected, its tools bound.
type toolset struct {
	tools gate.Tools
	// sessions is keyed by sessionKey, and kept over a reload: a server that
	// did not change keeps its state.
	sessions map[string]*mcpclient.Session
	// lenient leaves out, with a warning, a server that is untrusted or fails.
	lenient bool
}

func sessionKey(snapshot *layering.Snapshot, server *resources.Server) string {
	entry, _ := snapshot.Entry(resources.ID{Kind: resources.KindMCP, Name: server.Ref()})
	return server.Ref() + "@" + entry.Version
}

// load replaces the tools with those of s, or fails and leaves them as they
// were. It starts nothing that is not trusted.
func (ts *toolset) load(ctx context.Context, s *scope) error {
	if err := ts.connect(ctx, s); err != nil {
		return err
	}
	var tools gate.Tools
	add := func(impl tool.Tool, t layering.Tool) *gate.Tool {
		trusted := t.Binding != nil && s.engine.Trust().covers(trust.Binding(s.snapshot, t.Name))
		if t.Binding == nil {
			impl.Name = t.Name
		}
		bound := gate.Bind(impl, t.Binding, trusted, s.decide(t.Name, impl.Needs))
		if tools.Find(bound.Name) == nil {
			tools = append(tools, bound)
		}
		return bound
	}
	programs := s.engine.implementations(s.snapshot)
	for _, t := range s.tools {
		if impl, err := ts.implementation(s, t, programs); err == nil {
			add(impl, t)
		} else if ts.lenient {
			s.engine.warn(fmt.Sprintf("tool %s is left out: %v", t.Name, err))
		} else {
			return err
		}
	}
	for _, server := range s.attached {
		session, usable := ts.sessions[sessionKey(s.snapshot, server)], false
		for _, remote := range session.Tools {
			impl := session.Tool(remote.Name)
			usable = add(impl, layering.Tool{Name: impl.Name}).Decision.Verdict != policy.Deny || usable
		}
		if !usable {
			return noUsableTool(s, server, len(session.Tools))
		}
	}
	ts.tools = tools
	return nil
}

func noUsableTool(s *scope, server *resources.Server, offered int) error {
	why := "it offers none, after allow_tools, deny_tools and its lock"
	if offered > 0 {
		why = s.decide("", []resources.Capability{resources.ExternalSideEffect}).Why()
	}
	return refuse("denied", fmt.Sprintf("`agt agent show %s` gives each tool's decision", s.agent.Name),
		"agent %s can use no tool of MCP server %s: %s", s.agent.Name, server.Ref(), why)
}

func (ts *toolset) implementation(s *scope, t layering.Tool, programs []tool.Tool) (tool.Tool, error) {
	switch {
	case t.Script != nil:
		return s.engine.scriptTool(t.Script, s.knowledge()), nil
	case t.Server == nil:
		i := slices.IndexFunc(programs, func(p tool.Tool) bool { return t.Implementation == p.Implementation || t.Implementation == p.Name })
		return programs[i], nil
	}
	session := ts.sessions[sessionKey(s.snapshot, t.Server)]
	if session == nil {
		return tool.Tool{}, refuse("not_found", "", "tool %s needs MCP server %s, which is disabled or not connected", t.Name, t.Server.Ref())
	}
	var offered []string
	for _, remote := range session.Tools {
		offered = append(offered, remote.Name)
	}
	if !slices.Contains(offered, t.Remote) {
		return tool.Tool{}, notFound("tool of MCP server "+t.Server.Ref()+" named", t.Remote, offered, "`agt mcp probe "+t.Server.Ref()+"` lists its tools")
	}
	return session.Tool(t.Remote), nil
}

// connect starts, all at once, the scope's servers that are not running yet.
func (ts *toolset) connect(ctx context.Context, s *scope) error {
	servers := slices.DeleteFunc(s.servers(), func(server *resources.Server) bool { return ts.sessions[sessionKey(s.snapshot, server)] != nil })
	sessions, errs := make([]*mcpclient.Session, len(servers)), make([]error, len(servers))
	var connecting sync.WaitGroup
	for i, server := range servers {
		connecting.Go(func() { sessions[i], errs[i] = s.engine.session(ctx, s.snapshot, server) })
	}
	connecting.Wait()
	if ts.sessions == nil {
		ts.sessions = map[string]*mcpclient.Session{}
	}
	for i, server := range servers {
		if errs[i] == nil {
			ts.sessions[sessionKey(s.snapshot, server)] = sessions[i]
		} else if ts.lenient {
			s.engine.warn(errs[i].Error())
			errs[i] = nil
		}
	}
	return errors.Join(errs...)
}

// session connects to a trusted server, and holds it to its lock.
func (e *Engine) session(ctx context.Context, snapshot *layering.Snapshot, server *resources.Server) (*mcpclient.Session, error) {
	if err := e.Trust().check(trust.Server(snapshot, server)); err != nil {
		return nil, err
	}
	session, err := mcpclient.Connect(ctx, server, e.mcpOptions())
	if err != nil {
		return nil, err
	}
	if err := session.Enforce(server.Lock); err != nil {
		session.Close()
		return nil, err
	}
	for _, warning := range session.Warnings {
		e.warn(warning)
	}
	return session, nil
}

func (e *Engine) mcpOptions() mcpclient.Options {
	return mcpclient.Options{
		Root: e.project.Root, TokenDir: filepath.Join(e.project.GlobalDir, "tokens"), Version: e.options.Version,
		Environ: e.options.Environ, Secret: e.secrets().Add, Warn: e.warn,
	}
}

// close ends the sessions, all at once.
func (ts *toolset) close() {
	var closing sync.WaitGroup
	for _, session := range ts.sessions {
		closing.Go(func() { session.Close() })
	}
	closing.Wait()
}
