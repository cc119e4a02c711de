package engine

import (
	"context"

	"github.com/agt/agt/engine/internal/gate"
	"github.com/agt/agt/engine/internal/mcpclient"
	"github.com/agt/agt/engine/internal/servers"
	"github.com/agt/agt/engine/internal/trust"
	"github.com/agt/agt/engine/tool"
	"github.com/agt/agt/resources"
)

// Servers probes, calls, pins and logs in to MCP servers. A ref is as on a command line.
//
// Probe, Call, Read and Prompt are the host's own order to start a server, so
// they need no trust and record none. To act for anyone else, call RequireTrust first.
type Servers struct {
	engine *Engine
	// trace is behind a pointer so that Servers stays comparable.
	trace *func(TraceLine)
}

// Servers returns the MCP server service.
func (e *Engine) Servers() Servers { return Servers{engine: e} }

// Traced returns a service that passes to trace each JSON-RPC message, and each line of a server's other output.
func (s Servers) Traced(trace func(TraceLine)) Servers {
	s.trace = &trace
	return s
}

func (s Servers) host() servers.Host {
	e := s.engine
	host := servers.Host{
		Project: e.project,
		Reload:  e.Reload,
		Trust:   e.trust,
		MCP:     e.tools.MCP(),
		Tools:   e.tools,
		Secrets: e.secrets(),
	}
	if s.trace != nil {
		host.MCP.Trace = *s.trace
	}
	return host
}

func (s Servers) find(ref string) (*resources.Server, error) {
	return servers.Find(s.engine.Snapshot(), ref)
}

// RequireTrust fails unless the servers are trusted, asking the host once where it can.
func (s Servers) RequireTrust(ctx context.Context, refs ...string) error {
	var items []*TrustItem
	for _, ref := range refs {
		snapshot, server, err := servers.FindUnlocked(s.engine.Snapshot(), ref)
		if err != nil {
			return err
		}
		items = append(items, trust.Server(snapshot, server))
	}
	return s.engine.trust.Require(ctx, items...)
}

// Probe connects as a run would, lists and reviews what the server offers, calls nothing and disconnects.
func (s Servers) Probe(ctx context.Context, ref string) (*Probe, error) {
	server, err := s.find(ref)
	if err != nil {
		return nil, err
	}
	return s.probe(ctx, server)
}

// probeForModel is Probe as the result of a tool. Its caller checks trust.
func (e *Engine) probeForModel(ctx context.Context, server *resources.Server) (tool.Result, error) {
	probe, err := e.Servers().probe(ctx, server)
	if err != nil {
		return tool.Result{}, err
	}
	if !server.Instructions {
		probe.Instructions = ""
	}
	return tool.JSON(probe)
}

func (s Servers) probe(ctx context.Context, server *resources.Server) (*Probe, error) {
	report, stop, err := s.host().Probe(ctx, server)
	defer stop()
	return s.describe(report), err
}

// Call calls one of a server's tools, by the server's name for it. It is
// journalled and needs no approval, but a denial in the host's policy holds.
// A tool that fails is an answer with IsError, and no error.
func (s Servers) Call(ctx context.Context, ref, name string, arguments ServerArguments) (*ServerResult, error) {
	snapshot := s.engine.Snapshot()
	server, err := servers.Find(snapshot, ref)
	if err != nil {
		return nil, err
	}
	caller := s.engine.Tools().caller(s.engine.Redact("mcp call "+server.Ref()+" "+name), gate.Approvals{Mode: gate.Refer})
	return s.host().Call(ctx, servers.Call{Snapshot: snapshot, Server: server, Tool: name, Arguments: arguments, Caller: caller})
}

// Read reads one of a server's resources.
func (s Servers) Read(ctx context.Context, ref, uri string) ([]ResourceContents, error) {
	server, err := s.find(ref)
	if err != nil {
		return nil, err
	}
	return s.host().Read(ctx, server, uri)
}

// Prompt has a server fill in one of its prompts. pairs are KEY=VALUE each.
func (s Servers) Prompt(ctx context.Context, ref, name string, pairs []string) (*FilledPrompt, error) {
	server, err := s.find(ref)
	if err != nil {
		return nil, err
	}
	return s.host().Prompt(ctx, server, name, pairs)
}

// Names returns the names that a server last listed, or those in its lock, or none. It starts nothing.
func (s Servers) Names(ref string) ServerNames {
	server, err := s.find(ref)
	if err != nil {
		return ServerNames{}
	}
	return s.host().Names(server)
}

// Lock pins a trusted server's tools as they are now. With check it only compares.
// It replaces a damaged lock, unless check is set.
func (s Servers) Lock(ctx context.Context, ref string, check bool) (*LockResult, error) {
	result, err := s.host().Lock(ctx, s.engine.Snapshot(), ref, check)
	return (*LockResult)(result), err
}

// Login authorizes agt at a trusted server with OAuth, and stores the tokens in the global folder.
func (s Servers) Login(ctx context.Context, ref string, options LoginOptions) error {
	snapshot := s.engine.Snapshot()
	server, err := servers.Find(snapshot, ref)
	if err == nil {
		err = s.engine.trust.Require(ctx, trust.Server(snapshot, server))
	}
	if err != nil {
		return err
	}
	s.engine.secrets().Add(options.ClientSecret)
	session, err := mcpclient.Login(ctx, server, s.engine.mcpOptions(), options)
	if err == nil {
		session.Close()
	}
	return err
}

// Logout deletes a server's stored tokens, and reports whether there were any.
func (s Servers) Logout(ctx context.Context, ref string) (bool, error) {
	server, err := s.find(ref)
	if err != nil {
		return false, err
	}
	return mcpclient.Logout(ctx, server, s.engine.mcpOptions())
}
