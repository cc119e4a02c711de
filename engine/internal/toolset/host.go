// Package toolset goes from a snapshot and a subject, which is an agent or a
// profile, to tools that can be called. It does so in two steps. A [Scope] is
// what the files say, and making one starts nothing. A [Set] is a scope with
// its servers connected. [Served] offers a set to a caller outside any run.
package toolset

import (
	"context"
	"slices"

	"github.com/agt/agt/engine/internal/knowledge"
	"github.com/agt/agt/engine/internal/mcpclient"
	"github.com/agt/agt/engine/internal/policy"
	"github.com/agt/agt/engine/internal/problem"
	"github.com/agt/agt/engine/internal/sandbox"
	"github.com/agt/agt/engine/internal/tools/lua"
	"github.com/agt/agt/engine/internal/trust"
	"github.com/agt/agt/engine/profile"
	"github.com/agt/agt/layering"
	"github.com/agt/agt/resources"
)

// Host is what tools are made from, beside the files.
type Host struct {
	Program Program
	// Profiles are those that a Go host has compiled in.
	Profiles []profile.Profile
	// Policies reads the host's policies as they are now.
	Policies  func() ([]*resources.Policy, resources.Diagnostics)
	Trust     trust.Checker
	Knowledge *knowledge.Indexes
	Lua       *lua.Runner
	MCP       func() mcpclient.Options
	Sandboxes *sandbox.Host
	// JournalFiles lists the absolute files of the journal, which no sandbox shows.
	JournalFiles func(*layering.Snapshot) []string
	// Warn is told of problems that stop nothing.
	Warn func(message string)

	// checkout is set by [Host.In].
	checkout string
	// withoutElicitation is set by [Scope.WithoutElicitation].
	withoutElicitation []string
}

// Named returns the scope of these tools, which only the host bounds. A name
// that is no tool is passed over, since a profile may list a client's own tools.
func (h *Host) Named(snapshot *layering.Snapshot, names []string, grants policy.Grants) (*Scope, error) {
	return h.newScope(snapshot, nil, names, grants)
}

func (h *Host) newScope(snapshot *layering.Snapshot, agent *resources.Agent, names []string, grants policy.Grants) (*Scope, error) {
	policies, problems := h.Policies()
	if problems.HasErrors() {
		return nil, problems
	}
	s := &Scope{host: h, Snapshot: snapshot, Agent: agent, Policy: policy.Host{Policies: policies, Grants: grants}}
	for _, name := range names {
		if t, ok := snapshot.ToolOf(agent, name); ok {
			s.tools = append(s.tools, t)
		}
	}
	return s, nil
}

// OfAgent returns an agent's scope.
func (h *Host) OfAgent(snapshot *layering.Snapshot, name string, grants policy.Grants) (*Scope, error) {
	if _, err := problem.FindValid(snapshot, resources.KindAgent, name); err != nil {
		return nil, err
	}
	agent := snapshot.Agents[name]
	s, err := h.newScope(snapshot, agent, snapshot.ToolNames(agent), grants)
	if err != nil {
		return nil, err
	}
	s.Subject = trust.Agent(snapshot, agent)
	for _, ref := range agent.MCPs {
		if server, ok := snapshot.Server(ref); ok && !server.Disabled {
			s.attached = append(s.attached, server)
		}
	}
	return s, nil
}

// OfSubject returns the scope of an agent or a profile.
func (h *Host) OfSubject(snapshot *layering.Snapshot, name string, grants policy.Grants) (*Scope, error) {
	for _, compiled := range h.Profiles {
		if compiled.Name == name {
			return h.Named(snapshot, compiled.Tools, grants)
		}
	}
	if _, isProfile := snapshot.Entry(resources.ID{Kind: resources.KindProfile, Name: name}); !isProfile {
		return h.OfAgent(snapshot, name, grants)
	}
	if _, err := problem.FindValid(snapshot, resources.KindProfile, name); err != nil {
		return nil, err
	}
	return h.ofProfile(snapshot, snapshot.Profiles[name], grants)
}

func (h *Host) ofProfile(snapshot *layering.Snapshot, p *resources.Profile, grants policy.Grants) (*Scope, error) {
	s, err := h.Named(snapshot, p.Tools, grants)
	if err != nil {
		return nil, err
	}
	s.Subject = trust.Profile(snapshot, p)
	return s, nil
}

// ForClient returns the scope that an outside client gets under a name. Unlike
// OfSubject, it runs a Lua profile that computes its tools. With no name the
// scope is retrieval, the bindings and the Lua tools.
func (h *Host) ForClient(ctx context.Context, snapshot *layering.Snapshot, name string, grants policy.Grants) (*Scope, error) {
	if name == "" {
		return h.Named(snapshot, h.defaultTools(snapshot), grants)
	}
	p := snapshot.Profiles[name]
	if p == nil || p.Script == nil || !slices.Contains(p.Script.Unresolved, "tools") {
		return h.OfSubject(snapshot, name, grants)
	}
	declared, err := h.Lua.Declare(ctx, p)
	if err != nil {
		return nil, err
	}
	return h.ofProfile(snapshot, declared, grants)
}

func (h *Host) defaultTools(snapshot *layering.Snapshot) []string {
	names := []string{"search", "get", "sources"}
	for _, t := range snapshot.Tools() {
		isThis := func(script resources.ScriptTool) bool { return script.Name == t.Name }
		if t.Binding != nil || t.Script != nil || slices.ContainsFunc(h.Program.Scripts, isThis) {
			names = append(names, t.Name)
		}
	}
	return names
}
