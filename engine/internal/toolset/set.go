package toolset

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/agt/agt/engine/internal/digest"
	"github.com/agt/agt/engine/internal/gate"
	"github.com/agt/agt/engine/internal/mcpclient"
	"github.com/agt/agt/engine/internal/problem"
	"github.com/agt/agt/engine/internal/trust"
	"github.com/agt/agt/engine/tool"
	"github.com/agt/agt/layering"
	"github.com/agt/agt/resources"
)

// Set is a scope made ready for calls: its servers are connected and its tools bound.
type Set struct {
	Tools gate.Tools
	// ForModel says that the tools are offered to the model of a run.
	ForModel bool
	// NoSync leaves the index as it is, even after calls that may have changed files.
	NoSync bool

	// sessions is keyed by sessionKey. It is kept over a load, so that a server
	// that did not change keeps its state.
	sessions map[string]*mcpclient.Session
	// startedAs holds the trust that each session's server needed when it started.
	startedAs map[string]*trust.Item
	// lenient leaves out, with a warning, a server that is untrusted or fails.
	lenient bool
	// fresh is kept over a load too. It is nil under NoSync.
	fresh *freshness
	// assumedInstructions stand for those of servers that [Scope.Assume] did not start.
	assumedInstructions string
}

// Load replaces the tools with those of the scope, or fails and leaves them as
// they were. It starts nothing that is not trusted.
func (set *Set) Load(ctx context.Context, s *Scope) error {
	set.noteServers(s)
	if err := set.connect(ctx, s); err != nil {
		return err
	}
	if set.fresh == nil && !set.NoSync {
		set.fresh = &freshness{}
	}
	tools, err := set.listedTools(s)
	if err != nil {
		return err
	}
	for _, server := range s.attached {
		remote, err := set.attachedTools(s, server)
		if err != nil {
			return err
		}
		tools = append(tools, remote...)
	}
	set.guard(s, tools)
	set.Tools = tools.Distinct()
	return nil
}

// listedTools binds the tools that the subject lists by name.
func (set *Set) listedTools(s *Scope) (gate.Tools, error) {
	builtIn := s.builtIn()
	added := s.host.hostTools(s.Knowledge())
	var tools gate.Tools
	for _, t := range s.tools {
		switch {
		case t.Script != nil:
			tools = append(tools, set.bind(s, s.scriptTool(t.Script), t))
		case t.Server != nil:
			impl, err := set.remoteTool(s, t)
			if err == nil {
				tools = append(tools, set.bind(s, impl, t))
			} else if set.lenient {
				s.host.Warn(fmt.Sprintf("tool %s is left out: %v", t.Name, err))
			} else {
				return nil, err
			}
		default:
			tools = append(tools, set.programTool(s, t, builtIn, added))
		}
	}
	return tools, nil
}

// programTool binds a tool that comes with the program.
func (set *Set) programTool(s *Scope, t layering.Tool, builtIn, added []tool.Tool) *gate.Tool {
	implements := func(impl tool.Tool) bool { return t.Implementation == cmp.Or(impl.Implementation, impl.Name) }
	if i := slices.IndexFunc(added, implements); i >= 0 {
		return set.bind(s, added[i], t)
	}
	bound := set.bind(s, s.confine(builtIn[slices.IndexFunc(builtIn, implements)], t), t)
	// A later agt may reword a built-in tool or give it another optional
	// argument. Its Version says when the behaviour changes.
	delete(bound.Versions, gate.SchemaOf(t.Name))
	if set.ForModel && t.Implementation == searchImplementation {
		s.narrowSearch(bound)
	}
	if set.ForModel && t.Traits.Delegates {
		s.nameDelegates(bound)
	}
	return bound
}

func (set *Set) bind(s *Scope, impl tool.Tool, definition layering.Tool) *gate.Tool {
	return s.bind(set.fresh.keep(s, impl, definition), definition)
}

// scriptTool returns a Lua tool, whose version covers its settings too.
func (s *Scope) scriptTool(script *resources.ScriptTool) tool.Tool {
	impl := s.host.Lua.Tool(script, s.Knowledge())
	impl.Version = digest.Of(digest.Fields{
		"script":      impl.Version,
		"config":      script.Script.Config,
		"allow_hosts": script.AllowHosts,
		"allow_env":   script.AllowEnv,
	})
	return impl
}

func (set *Set) remoteTool(s *Scope, t layering.Tool) (tool.Tool, error) {
	ref := t.Server.Ref()
	session := set.sessions[sessionKey(s.Snapshot, t.Server)]
	if session == nil {
		return tool.Tool{}, resources.CodeNotFound.Errorf("tool %s needs MCP server %s, which is disabled or not connected", t.Name, ref)
	}
	if impl := session.Tool(t.Remote); impl.Run != nil {
		return impl, nil
	}
	var offered []string
	for _, remote := range session.Tools {
		offered = append(offered, remote.Name)
	}
	return tool.Tool{}, problem.NotFound("tool of MCP server "+ref+" named", t.Remote, offered, "`agt mcp probe "+ref+"` lists its tools")
}

// serverTools binds every tool of a server.
func (set *Set) serverTools(s *Scope, server *resources.Server) gate.Tools {
	session := set.sessions[sessionKey(s.Snapshot, server)]
	var tools gate.Tools
	for _, remote := range session.Tools {
		impl := session.Tool(remote.Name)
		tools = append(tools, set.bind(s, impl, layering.Tool{Name: impl.Name, Server: server, Remote: remote.Name}))
	}
	return tools
}

// attachedTools is serverTools, but fails if the agent may call none of them.
func (set *Set) attachedTools(s *Scope, server *resources.Server) (gate.Tools, error) {
	tools := set.serverTools(s, server)
	if len(tools.Usable()) > 0 {
		return tools, nil
	}
	why := "it offers none, after allow_tools, deny_tools and its lock"
	if len(tools) > 0 {
		why = s.decide(s.request(layering.Tool{}, []resources.Capability{resources.ExternalSideEffect})).Why()
	}
	return nil, resources.CodeDenied.Errorf("agent %s can use no tool of MCP server %s: %s", s.Agent.Name, server.Ref(), why).
		WithHint(fmt.Sprintf("`agt agent show %s` gives each tool's decision", s.Agent.Name))
}
