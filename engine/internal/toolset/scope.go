package toolset

import (
	"slices"

	"github.com/agt/agt/engine/internal/authority"
	"github.com/agt/agt/engine/internal/gate"
	"github.com/agt/agt/engine/internal/knowledge"
	"github.com/agt/agt/engine/internal/mcpclient"
	"github.com/agt/agt/engine/internal/policy"
	"github.com/agt/agt/engine/internal/trust"
	"github.com/agt/agt/engine/tool"
	"github.com/agt/agt/layering"
	"github.com/agt/agt/resources"
)

// Scope is the tools that one caller has, as the files state them.
type Scope struct {
	Snapshot *layering.Snapshot
	// Agent is nil where only the host bounds the calls.
	Agent *resources.Agent
	// Subject is the trust that the agent or profile itself needs, if any.
	Subject *trust.Item
	Policy  policy.Host

	host  *Host
	tools []layering.Tool
	// attached are the servers all of whose tools are in scope.
	attached []*resources.Server
	above    lineage
}

// Describe returns the scope's tools without starting anything, so they cannot
// be called. An attached server with no lock is one entry, "mcp.<server>.*".
func (s *Scope) Describe() gate.Tools {
	definitions := slices.Clone(s.tools)
	for _, server := range s.attached {
		definitions = append(definitions, s.pinnedTools(server)...)
	}
	var tools gate.Tools
	for _, t := range definitions {
		tools = append(tools, s.bind(declared(t), t))
	}
	return tools
}

// pinnedTools returns the tools in a server's lock that the agent does not also list by name.
func (s *Scope) pinnedTools(server *resources.Server) (tools []layering.Tool) {
	prefix := "mcp." + server.Ref() + "."
	if server.Lock == nil {
		needs := server.Needs(resources.RemoteTool{})
		return []layering.Tool{{Name: prefix + "*", Implementation: prefix + "*", Description: server.Description, Needs: needs}}
	}
	for _, remote := range server.Lock.Tools {
		t, ok := s.Snapshot.Tool(prefix + remote.Name)
		if ok && !slices.Contains(s.Agent.Tools, t.Name) {
			tools = append(tools, t)
		}
	}
	return tools
}

// bind gives an implementation the name, the binding and the decision that it has in this scope.
func (s *Scope) bind(impl tool.Tool, definition layering.Tool) *gate.Tool {
	bindingTrusted := definition.Binding != nil && s.host.Trust.Covers(trust.Binding(s.Snapshot, definition.Name))
	bindingTrusted = bindingTrusted && !s.above.held[definition.Name].HidesIgnored
	return gate.Bind(impl, definition, bindingTrusted, s.decide(s.request(definition, impl.Needs)))
}

// request describes a tool of the scope to the policy, as untrusted.
func (s *Scope) request(definition layering.Tool, needs []resources.Capability) policy.Request {
	return policy.Request{
		Tool:      definition.Name,
		Needs:     needs,
		Agent:     s.Agent,
		Ancestors: s.above.ceilings.Agents(),
		Barred:    s.above.barred(definition.Name),
		Sandboxed: definition.Sandbox != nil,
	}
}

// decide applies the policy to a tool of the scope.
func (s *Scope) decide(request policy.Request) policy.Decision {
	request.Trusted = s.host.Trust.Covers(append(s.subjects(), trust.Binding(s.Snapshot, request.Tool))...)
	return policy.Decide(s.Policy, request)
}

// Servers returns the servers that the scope's tools come from, each once.
func (s *Scope) Servers() []*resources.Server {
	servers := slices.Clone(s.attached)
	for _, t := range s.tools {
		servers = append(servers, t.Server)
	}
	var distinct []*resources.Server
	for _, server := range servers {
		if server != nil && !server.Disabled && !slices.Contains(distinct, server) {
			distinct = append(distinct, server)
		}
	}
	return distinct
}

// TrustItems returns what must be trusted before the scope's tools can work.
func (s *Scope) TrustItems() []*trust.Item {
	var items []*trust.Item
	for _, server := range s.Servers() {
		items = append(items, trust.Server(s.Snapshot, server))
	}
	for _, t := range s.tools {
		if t.Script != nil {
			items = append(items, trust.ScriptTool(t.Script))
		}
		items = append(items, s.trustForCalls(t)...)
	}
	return items
}

// trustForCalls returns what must be trusted for each call of a tool, whatever the policy grants.
func (s *Scope) trustForCalls(t layering.Tool) []*trust.Item {
	items := s.sandboxTrust(t)
	if t.Traits.UsesMemory() {
		items = append(items, s.subjects()...)
	}
	return items
}

// LearnSecrets adds the credentials that only the servers' definitions mark as such to those that are masked.
func (s *Scope) LearnSecrets() {
	for _, server := range s.Servers() {
		_ = mcpclient.Check(server, s.host.MCP()) // Connecting reports what is wrong.
	}
}

// Knowledge returns the sources under the scope's snapshot.
func (s *Scope) Knowledge() knowledge.View { return s.host.Knowledge.Under(s.Snapshot) }

// Folders returns the sources on this machine that the scope's tools reach.
func (s *Scope) Folders() []string {
	var folders []string
	for _, t := range s.tools {
		if t.Traits.ReadsSources || t.Traits.ListsSources {
			folders = append(folders, s.Knowledge().Folders(authority.SourcesOf(t))...)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(folders)))
}
