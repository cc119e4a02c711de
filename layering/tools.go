package layering

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/agt/agt/resources"
)

const (
	mcpPrefix = "mcp."
	luaPrefix = "lua."
)

// Tool returns what a name in a tools list stands for. The tools of a disabled
// server are found too: see [resources.Server.Disabled].
func (s *Snapshot) Tool(name string) (Tool, bool) { return s.ToolOf(nil, name) }

// ToolOf is [Snapshot.Tool] for an agent, which may be nil. A shell gets the
// agent's sandbox, unless its binding has one.
func (s *Snapshot) ToolOf(agent *resources.Agent, name string) (Tool, bool) {
	t, ok := s.unconfinedTool(name)
	switch {
	case t.HasOwnSandbox():
		t.Sandbox = t.Binding.Sandbox
	case !t.Traits.RunsShell:
		return t, ok
	case agent != nil && agent.Sandbox != nil:
		t.Sandbox = agent.Sandbox
	default:
		t.Sandbox = &resources.Sandbox{}
	}
	t.Needs = t.Sandbox.Needs()
	return t, ok
}

// ToolNames returns the tools that an agent lists, followed by the built-in tools that come with its skills and its memory.
func (s *Snapshot) ToolNames(agent *resources.Agent) []string {
	var brought []string
	if len(agent.Skills) > 0 {
		brought = append(brought, skillTool)
	}
	if agent.Remembers() != nil && !s.listsMemoryTool(agent) {
		brought = append(brought, memoryTools()...)
	}
	// A project's own tool of such a name is given only to an agent that lists it.
	brought = slices.DeleteFunc(brought, func(name string) bool { return s.tools[name] == nil || slices.Contains(agent.Tools, name) })
	return slices.Concat(agent.Tools, brought)
}

// HasOwnSandbox reports whether the tool's binding declares a sandbox.
func (t Tool) HasOwnSandbox() bool { return t.Binding != nil && t.Binding.Sandbox != nil }

func (s *Snapshot) unconfinedTool(name string) (Tool, bool) {
	if b := s.Bindings[name]; b != nil {
		t, ok := s.implementation(b.Implementation)
		t.Name = name
		t.Description = cmp.Or(b.Description, t.Description)
		t.Binding = b
		return t, ok
	}
	switch impl := s.tools[name]; {
	case s.ScriptTools[name] != nil:
		return s.implementation(luaPrefix + name)
	case s.defines(resources.ID{Kind: resources.KindTool, Name: name}):
		return Tool{}, false
	case impl != nil:
		return compiledTool(impl), true
	case strings.HasPrefix(name, mcpPrefix):
		return s.implementation(name)
	}
	return Tool{}, false
}

// Tools returns the built-in and compiled tools, bindings and script tools,
// sorted by name.
func (s *Snapshot) Tools() []Tool {
	names := slices.Collect(maps.Keys(s.tools))
	names = slices.AppendSeq(names, maps.Keys(s.Bindings))
	names = slices.AppendSeq(names, maps.Keys(s.ScriptTools))
	slices.Sort(names)
	tools := make([]Tool, 0, len(names))
	for _, name := range names {
		if t, ok := s.Tool(name); ok {
			tools = append(tools, t)
		}
	}
	return tools
}

func (s *Snapshot) implementation(name string) (Tool, bool) {
	if impl := s.implementations[name]; impl != nil {
		return compiledTool(impl), true
	}
	if short, ok := strings.CutPrefix(name, luaPrefix); ok && s.ScriptTools[short] != nil {
		t := s.ScriptTools[short]
		return Tool{Name: short, Description: t.Description, Implementation: name, InputSchema: t.InputSchema, Needs: t.Needs(), Script: t}, true
	}
	if strings.HasPrefix(name, mcpPrefix) {
		ref, remote := splitRemote(name)
		if server := s.Servers[ref]; server != nil && remote != "" {
			return remoteTool(server, remote)
		}
	}
	return Tool{Implementation: name}, false
}

func compiledTool(impl *Implementation) Tool {
	return Tool{
		Name:           impl.Tool,
		Description:    impl.Description,
		Implementation: cmp.Or(impl.Name, impl.Tool),
		InputSchema:    impl.InputSchema,
		Needs:          impl.Needs,
		Traits:         impl.Traits,
	}
}

// remoteTool describes a tool of an MCP server. It returns false if the server's filters or lock rule the tool out.
func remoteTool(server *resources.Server, remote string) (Tool, bool) {
	var pinned resources.RemoteTool
	if server.Lock != nil {
		i := slices.IndexFunc(server.Lock.Tools, func(t resources.RemoteTool) bool { return t.Name == remote })
		switch reader := resources.ResourceReader(); {
		case i >= 0:
			pinned = server.Lock.Tools[i]
		case remote == reader.Name:
			pinned = reader
		default:
			return Tool{}, false
		}
	}
	name := mcpPrefix + server.Ref() + "." + remote
	return Tool{
		Name: name, Description: pinned.Description, Implementation: name, InputSchema: pinned.InputSchema,
		Needs: server.Needs(pinned), Server: server, Remote: remote,
	}, server.Offers(remote)
}

// splitRemote takes mcp.<server>.<tool> apart. Only the tool may contain dots.
func splitRemote(name string) (ref, remote string) {
	ref, remote, _ = strings.Cut(strings.TrimPrefix(name, mcpPrefix), ".")
	return shortRef(ref), remote
}
