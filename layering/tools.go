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
func (s *Snapshot) Tool(name string) (Tool, bool) {
	if b := s.Bindings[name]; b != nil {
		t, ok := s.implementation(b.Implementation)
		t.Name, t.Description, t.Binding = name, cmp.Or(b.Description, t.Description), b
		return t, ok
	}
	switch impl := s.tools[name]; {
	case s.ScriptTools[name] != nil:
		return s.implementation(luaPrefix + name)
	case s.entries[resources.ID{Kind: resources.KindTool, Name: name}] != nil:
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
	return Tool{Name: impl.Tool, Description: impl.Description, Implementation: cmp.Or(impl.Name, impl.Tool), InputSchema: impl.InputSchema, Needs: impl.Needs}
}

// remoteTool fails for a tool that the server's filters or lock rule out.
func remoteTool(server *resources.Server, remote string) (Tool, bool) {
	var pinned resources.RemoteTool
	if server.Lock != nil {
		i := slices.IndexFunc(server.Lock.Tools, func(t resources.RemoteTool) bool { return t.Name == remote })
		if i < 0 {
			return Tool{}, false
		}
		pinned = server.Lock.Tools[i]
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
