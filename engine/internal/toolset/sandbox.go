package toolset

import (
	"context"
	"slices"

	"github.com/agt/agt/engine/internal/authority"
	"github.com/agt/agt/engine/internal/digest"
	"github.com/agt/agt/engine/internal/policy"
	"github.com/agt/agt/engine/internal/problem"
	"github.com/agt/agt/engine/internal/sandbox"
	"github.com/agt/agt/engine/internal/trust"
	"github.com/agt/agt/engine/tool"
	"github.com/agt/agt/layering"
	"github.com/agt/agt/resources"
)

// confine puts a built-in tool in the sandbox of its definition, if that has one.
func (s *Scope) confine(impl tool.Tool, definition layering.Tool) tool.Tool {
	if definition.Sandbox == nil {
		return impl
	}
	impl.Needs = definition.Needs
	impl.Version = digest.Of(impl.Version, definition.Sandbox)
	impl.Description += " It runs in a sandbox that " + definition.Sandbox.String() + "."
	run := impl.Run
	impl.Run = func(ctx context.Context, call tool.Call) (tool.Result, error) {
		return run(sandbox.With(ctx, s.boxOf(definition)), call)
	}
	return impl
}

// boxOf returns the sandbox of a tool that has one.
func (s *Scope) boxOf(t layering.Tool) *sandbox.Box {
	box := s.host.newBox(s.Snapshot, t.Sandbox)
	if s.Agent != nil {
		box.User = s.Agent.Name
	}
	switch {
	case t.HasOwnSandbox():
		box.Owner = resources.ID{Kind: resources.KindTool, Name: t.Name}
		box.File = t.Binding.Origin.File
	case s.Agent != nil:
		box.Owner = resources.ID{Kind: resources.KindAgent, Name: s.Agent.Name}
		box.File = s.Agent.Origin.File
	}
	return box
}

func (h *Host) newBox(snapshot *layering.Snapshot, rules *resources.Sandbox) *sandbox.Box {
	box := &sandbox.Box{Host: h.Sandboxes, Project: snapshot.Project, Rules: rules, Hidden: h.JournalFiles(snapshot)}
	box.Checkout = h.Root(snapshot)
	if len(rules.Write) > 0 {
		box.Protected = authority.ProtectedIn(snapshot, box.Checkout)
	}
	return box
}

// sandboxTrust returns what must be trusted before a tool runs a command in its sandbox.
func (s *Scope) sandboxTrust(t layering.Tool) []*trust.Item {
	if t.Sandbox == nil {
		return nil
	}
	// The agents above choose a child's task, and so its commands.
	items := append(slices.Clone(s.above.subjects), trust.Binding(s.Snapshot, t.Name))
	if !t.HasOwnSandbox() {
		items = append(items, s.Subject)
	}
	return items
}

// ServerBox returns the sandbox of a stdio server. That is nil for a server
// with none, unless the host's policy keeps it from starting so.
func (h *Host) ServerBox(snapshot *layering.Snapshot, server *resources.Server) (*sandbox.Box, error) {
	if server.Sandbox == nil {
		hint := `add "sandbox": {} to ` + server.Origin.File + ", with what the server must reach"
		return nil, h.CheckUnconfined(server.Origin.Layer, hint)
	}
	box := h.newBox(snapshot, server.Sandbox)
	box.Owner = resources.ID{Kind: resources.KindMCP, Name: server.Ref()}
	box.File = server.Origin.File
	return box, nil
}

// CheckUnconfined fails, with the hint, if a program that a file of this layer names may not start outside a sandbox.
func (h *Host) CheckUnconfined(layer resources.Layer, hint string) error {
	// What the global layer names is the host's own.
	if layer == resources.LayerGlobal {
		return nil
	}
	policies, problems := h.Policies()
	if problems.HasErrors() {
		return problems
	}
	if decision, barred := (policy.Host{Policies: policies}).BarsUnconfined(); barred {
		return resources.CodeDenied.Errorf("%s", decision.Why()).WithHint(hint)
	}
	return nil
}

// ShellOf returns a scope with only an agent's shell, approved ahead, and that tool's name.
func (h *Host) ShellOf(snapshot *layering.Snapshot, name string) (*Scope, string, error) {
	if _, err := problem.FindValid(snapshot, resources.KindAgent, name); err != nil {
		return nil, "", err
	}
	agent := snapshot.Agents[name]
	for _, listed := range append(slices.Clone(agent.Tools), "shell") {
		t, _ := snapshot.ToolOf(agent, listed)
		if !t.Traits.RunsShell || t.Binding != nil && t.Binding.Fixed["command"] != nil {
			continue
		}
		s, err := h.newScope(snapshot, agent, []string{listed}, policy.Grants{Approve: []string{listed}})
		if err != nil {
			return nil, "", err
		}
		s.Subject = trust.Agent(snapshot, agent)
		return s, listed, nil
	}
	return nil, "", resources.CodeNotFound.Errorf(`agent %s has no shell, and the name "shell" is another tool's`, name).
		WithHint("bind builtin.shell under another name, and list that in the agent's tools")
}
