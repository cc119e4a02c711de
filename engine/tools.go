package engine

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/agt/agt/engine/internal/gate"
	"github.com/agt/agt/engine/internal/policy"
	"github.com/agt/agt/engine/tool"
	"github.com/agt/agt/layering"
	"github.com/agt/agt/resources"
)

// Decision is what the policy says of a tool, "allow", "ask" or "deny", with
// the rule, file and line that say so.
type Decision = policy.Decision

// ToolInfo describes a tool as one caller has it.
type ToolInfo struct {
	Name           string `json:"name"`
	Description    string `json:"description"`
	Implementation string `json:"implementation"`
	// InputSchema leaves out the fixed arguments. It is nil if Unresolved.
	InputSchema json.RawMessage `json:"input_schema"`
	// Unresolved marks a tool whose schema only its server or script can tell.
	Unresolved bool                   `json:"unresolved,omitempty"`
	Needs      []resources.Capability `json:"needs"`
	ReadOnly   bool                   `json:"read_only"`
	Decision
}

// Tools describes and calls tools outside a run.
type Tools struct{ engine *Engine }

// Tools returns the tool service.
func (e *Engine) Tools() Tools { return Tools{e} }

// List describes the tools of an agent or a profile, or with no name every
// tool, under host policy alone. It is static. An attached server with no lock
// is one entry, "mcp.<server>.*".
func (t Tools) List(name string) ([]ToolInfo, error) {
	snapshot := t.engine.Snapshot()
	s, err := t.engine.namedScope(snapshot, name, policy.Grants{})
	if err != nil {
		return nil, err
	}
	if name == "" {
		s.tools = snapshot.Tools()
	}
	return s.describe(), nil
}

func (s *scope) describe() []ToolInfo {
	tools := slices.Clone(s.tools)
	for _, server := range s.attached {
		prefix := "mcp." + server.Ref() + "."
		if server.Lock == nil {
			tools = append(tools, layering.Tool{
				Name: prefix + "*", Implementation: prefix + "*", Description: server.Description, Needs: server.Needs(resources.RemoteTool{}),
			})
			continue
		}
		for _, remote := range server.Lock.Tools {
			if t, ok := s.snapshot.Tool(prefix + remote.Name); ok && !slices.Contains(s.agent.Tools, t.Name) {
				tools = append(tools, t)
			}
		}
	}
	infos := []ToolInfo{}
	for _, t := range tools {
		schema := t.InputSchema
		if t.Binding != nil {
			schema = gate.Visible(schema, t.Binding.Fixed)
		}
		infos = append(infos, ToolInfo{
			Name: t.Name, Description: t.Description, Implementation: t.Implementation, InputSchema: schema, Unresolved: schema == nil,
			Needs: t.Needs, ReadOnly: policy.ReadOnly(t.Needs), Decision: s.decide(t.Name, t.Needs),
		})
	}
	return infos
}

// Call makes one call for the host, checked and journalled as in a run.
func (t Tools) Call(ctx context.Context, name string, arguments json.RawMessage, options CallOptions) (tool.Result, error) {
	snapshot := t.engine.Snapshot()
	if _, known := snapshot.Tool(name); !known {
		if entry, ok := snapshot.Entry(resources.ID{Kind: resources.KindTool, Name: name}); ok {
			return tool.Result{}, snapshot.Problems(entry.ID)
		}
		var names []string
		for _, other := range snapshot.Tools() {
			names = append(names, other.Name)
		}
		return tool.Result{}, notFound("tool", name, names, "`agt tool list` lists them")
	}
	s, err := t.engine.newScope(snapshot, []string{name}, options.grants())
	if err != nil {
		return tool.Result{}, err
	}
	approvals, err := options.approvals("")
	if err != nil {
		return tool.Result{}, err
	}
	if approvals.Mode == gate.Park {
		approvals.Mode = gate.Refer
	}
	box := &Toolbox{scope: s, approvals: approvals, label: "tool call " + name}
	if err := box.open(ctx); err != nil {
		return tool.Result{}, err
	}
	defer box.Close()
	if sources := s.sources(); len(sources) > 0 {
		if err := s.knowledge().Refresh(ctx, sources...); err != nil {
			return tool.Result{}, err
		}
	}
	return box.Call(ctx, name, arguments)
}

// Open makes the tools of an agent or a profile ready for an outside client,
// under the current snapshot. With no name they are retrieval, the bindings and
// the script tools, less those whose server is untrusted or fails. A call that
// needs a person fails at once with code "approval_required", and works once
// after it is approved. Only the grants of options count.
func (t Tools) Open(ctx context.Context, name string, options CallOptions) (*Toolbox, error) {
	s, err := t.engine.servedScope(ctx, t.engine.Snapshot(), name, options.grants())
	if err != nil {
		return nil, err
	}
	box := &Toolbox{scope: s, name: name, label: "calls from a client", approvals: gate.Approvals{Mode: gate.Refer}}
	box.toolset.lenient = name == ""
	if err := box.open(ctx); err != nil {
		return nil, err
	}
	return box, nil
}
