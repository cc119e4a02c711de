package engine

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/agt/agt/engine/internal/policy"
	"github.com/agt/agt/engine/internal/trust"
	"github.com/agt/agt/layering"
	"github.com/agt/agt/resources"
)

// scope is the tools that one caller has, as the files state them. Making one starts nothing.
type scope struct {
	engine   *Engine
	snapshot *layering.Snapshot
	// agent is nil where only the host bounds the calls.
	agent *resources.Agent
	// owner is the trust that the agent or profile itself needs, if any.
	owner *TrustItem
	tools []layering.Tool
	// attached are the servers all of whose tools are in scope.
	attached []*resources.Server
	host     policy.Host
}

// newScope passes over the names that are no tool: only a profile can list one.
func (e *Engine) newScope(snapshot *layering.Snapshot, names []string, grants policy.Grants) (*scope, error) {
	file, problems := e.project.Policy()
	if problems.HasErrors() {
		return nil, problems
	}
	s := &scope{engine: e, snapshot: snapshot, host: e.host(file, grants)}
	for _, name := range names {
		if t, ok := snapshot.Tool(name); ok {
			s.tools = append(s.tools, t)
		}
	}
	return s, nil
}

func (e *Engine) host(file *resources.Policy, grants policy.Grants) policy.Host {
	policies := slices.DeleteFunc([]*resources.Policy{file, e.options.Policy}, func(p *resources.Policy) bool { return p == nil })
	return policy.Host{Policies: policies, Grants: grants}
}

func (e *Engine) agentScope(snapshot *layering.Snapshot, name string, grants policy.Grants) (*scope, error) {
	if _, err := valid(snapshot, resources.KindAgent, name); err != nil {
		return nil, err
	}
	agent := snapshot.Agents[name]
	s, err := e.newScope(snapshot, agent.Tools, grants)
	if err != nil {
		return nil, err
	}
	s.agent, s.owner = agent, trust.Agent(agent)
	for _, ref := range agent.MCPs {
		if server, ok := snapshot.Server(ref); ok && !server.Disabled {
			s.attached = append(s.attached, server)
		}
	}
	return s, nil
}

// namedScope returns the scope of an agent or a profile. That of no name is
// retrieval, the bindings and the script tools.
func (e *Engine) namedScope(snapshot *layering.Snapshot, name string, grants policy.Grants) (*scope, error) {
	if name == "" {
		names := []string{"search", "get", "sources"}
		for _, t := range snapshot.Tools() {
			if t.Binding != nil || strings.HasPrefix(t.Implementation, "lua.") {
				names = append(names, t.Name)
			}
		}
		return e.newScope(snapshot, names, grants)
	}
	for _, compiled := range e.options.Profiles {
		if compiled.Name == name {
			return e.newScope(snapshot, compiled.Tools, grants)
		}
	}
	if _, isProfile := snapshot.Entry(resources.ID{Kind: resources.KindProfile, Name: name}); !isProfile {
		return e.agentScope(snapshot, name, grants)
	}
	if _, err := valid(snapshot, resources.KindProfile, name); err != nil {
		return nil, err
	}
	s, err := e.newScope(snapshot, snapshot.Profiles[name].Tools, grants)
	if err == nil {
		s.owner = trust.Profile(snapshot, snapshot.Profiles[name])
	}
	return s, err
}

// decide applies the policy to a tool of the scope.
func (s *scope) decide(name string, needs []resources.Capability) policy.Decision {
	trusted := s.engine.Trust().covers(s.owner, trust.Binding(s.snapshot, name))
	return policy.Decide(s.host, policy.Request{Tool: name, Needs: needs, Agent: s.agent, Trusted: trusted})
}

// servers returns the servers that the scope's tools come from, each once.
func (s *scope) servers() []*resources.Server {
	var servers []*resources.Server
	add := func(server *resources.Server) {
		if server != nil && !server.Disabled && !slices.Contains(servers, server) {
			servers = append(servers, server)
		}
	}
	for _, server := range s.attached {
		add(server)
	}
	for _, t := range s.tools {
		add(t.Server)
	}
	return servers
}

// trustItems returns what the scope's tools cannot work without.
func (s *scope) trustItems() []*TrustItem {
	var items []*TrustItem
	for _, server := range s.servers() {
		items = append(items, trust.Server(s.snapshot, server))
	}
	for _, t := range s.tools {
		if t.Script != nil {
			items = append(items, trust.ScriptTool(t.Script))
		}
	}
	return items
}

func (s *scope) knowledge() Knowledge { return Knowledge{engine: s.engine, pinned: s.snapshot} }

// sources returns the filesystem sources that the scope's retrieval tools reach.
func (s *scope) sources() []string {
	var sources []string
	for _, t := range s.tools {
		if !strings.HasPrefix(t.Implementation, "builtin.retrieval.") && t.Implementation != "sources" {
			continue
		}
		var named []string
		if t.Binding != nil {
			var config struct{ Source string }
			named = t.Binding.Restrictions.Sources
			if json.Unmarshal(t.Binding.Config, &config) == nil && config.Source != "" {
				named = []string{config.Source}
			}
		}
		sources = append(sources, s.knowledge().local(named)...)
	}
	return slices.Compact(slices.Sorted(slices.Values(sources)))
}
