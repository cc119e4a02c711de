package engine

import (
	"context"
	"encoding/json"

	"github.com/agt/agt/engine/internal/authority"
	"github.com/agt/agt/engine/internal/gate"
	"github.com/agt/agt/engine/internal/policy"
	"github.com/agt/agt/engine/internal/problem"
	"github.com/agt/agt/engine/internal/toolset"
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
	// Sandbox confines the commands that the tool runs. It is nil if there is none.
	Sandbox *resources.Sandbox `json:"sandbox,omitempty"`
	// Paths and Sources are all that the tool is restricted to, if it is.
	Paths   []string `json:"paths,omitempty"`
	Sources []string `json:"sources,omitempty"`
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
	var scope *toolset.Scope
	var err error
	if name == "" {
		scope, err = t.engine.tools.Named(snapshot, toolNames(snapshot), policy.Grants{})
	} else {
		scope, err = t.engine.tools.OfSubject(snapshot, name, policy.Grants{})
	}
	if err != nil {
		return nil, err
	}
	return describeTools(scope.Describe()), nil
}

// WritingRuns names the programs that may load the files which an agent or a
// profile writes. If there are any, to let it write is to let it run code.
func (t Tools) WritingRuns(ctx context.Context, name string) []string {
	programs, canWrite := authority.WritingRuns(t.engine.Snapshot(), name)
	if !canWrite {
		return nil
	}
	if hooks := t.engine.repo.Hooks(ctx); hooks != "" {
		programs = append(programs, "git's hooks in "+hooks)
	}
	return programs
}

func toolNames(snapshot *layering.Snapshot) (names []string) {
	for _, t := range snapshot.Tools() {
		names = append(names, t.Name)
	}
	return names
}

func describeTools(tools gate.Tools) []ToolInfo {
	infos := []ToolInfo{}
	for _, t := range tools {
		var paths []string
		if binding := t.Definition.Binding; binding != nil {
			paths = binding.Restrictions.Paths
		}
		infos = append(infos, ToolInfo{
			Name:           t.Name,
			Description:    t.Description,
			Implementation: t.Implementation,
			InputSchema:    t.InputSchema,
			Unresolved:     t.InputSchema == nil,
			Needs:          t.Needs,
			ReadOnly:       t.ReadOnly(),
			Sandbox:        t.Definition.Sandbox,
			Paths:          paths,
			Sources:        authority.SourcesOf(t.Definition),
			Decision:       t.Decision,
		})
	}
	return infos
}

// Call makes one call for the host, checked and journalled as in a run.
func (t Tools) Call(ctx context.Context, name string, arguments json.RawMessage, options CallOptions) (tool.Result, error) {
	served, err := t.serveOne(ctx, name, options)
	if err != nil {
		return tool.Result{}, err
	}
	defer served.Close()
	return served.Call(ctx, name, arguments, false)
}

// serveOne makes one tool ready for the host's own call.
func (t Tools) serveOne(ctx context.Context, name string, options CallOptions) (*toolset.Served, error) {
	snapshot := t.engine.Snapshot()
	if _, known := snapshot.Tool(name); !known {
		if entry, ok := snapshot.Entry(resources.ID{Kind: resources.KindTool, Name: name}); ok {
			return nil, snapshot.Problems(entry.ID)
		}
		return nil, problem.NotFound("tool", name, toolNames(snapshot), "`agt tool list` lists them")
	}
	scope, err := t.engine.tools.Named(snapshot, []string{name}, options.grants())
	if err != nil {
		return nil, err
	}
	approvals, err := options.approvals().Settle("")
	if err != nil {
		return nil, err
	}
	// There is no run to resume, so the caller makes the call again once it is approved.
	if approvals.Mode == gate.Park {
		approvals.Mode = gate.Refer
	}
	served, err := scope.Serve(ctx, t.caller("tool call "+name, approvals))
	if err != nil {
		return nil, err
	}
	if folders := scope.Folders(); len(folders) > 0 {
		if err := scope.Knowledge().Refresh(ctx, folders...); err != nil {
			_ = served.Close()
			return nil, err
		}
	}
	return served, nil
}

func (t Tools) caller(label string, approvals gate.Approvals) toolset.Caller {
	return toolset.Caller{Label: label, Approvals: approvals, Journal: t.engine.journal, Secrets: t.engine.secrets()}
}

// Open makes the tools of an agent or a profile ready for an outside client,
// under the current snapshot. With no name they are retrieval, the bindings and
// the script tools, less those whose server is untrusted or fails. A call that
// needs a person fails at once with code "approval_required", and works once
// after it is approved. Only the grants of options count.
func (t Tools) Open(ctx context.Context, name string, options CallOptions) (*Toolbox, error) {
	scope, err := t.engine.tools.ForClient(ctx, t.engine.Snapshot(), name, options.grants())
	if err != nil {
		return nil, err
	}
	caller := t.caller("calls from a client", gate.Approvals{Mode: gate.Refer})
	caller.Subject = name
	caller.Lenient = name == ""
	served, err := scope.Serve(ctx, caller)
	if err != nil {
		return nil, err
	}
	return &Toolbox{engine: t.engine, served: served}, nil
}

// Toolbox is what [Tools.Open] returns: tools that are ready for calls from
// outside a run. It journals them as one run of kind "served", which begins at
// the first call. It is safe for concurrent use.
type Toolbox struct {
	engine *Engine
	served *toolset.Served
}

// List describes the tools, less those that could only be denied.
func (b *Toolbox) List() []ToolInfo { return describeTools(b.served.Tools()) }

// Call makes a call. The result's Text is always set. A call that does not
// complete gives a [*resources.Error], with a code such as "not_found",
// "invalid_arguments", "denied", "approval_required", "timeout" or "uncertain".
func (b *Toolbox) Call(ctx context.Context, name string, arguments json.RawMessage) (tool.Result, error) {
	return b.served.Call(ctx, name, arguments, false)
}

// CallReadOnly is Call for a caller who may only read. No other tool exists
// for it, nor one that runs commands, even in a sandbox that writes nothing.
func (b *Toolbox) CallReadOnly(ctx context.Context, name string, arguments json.RawMessage) (tool.Result, error) {
	return b.served.Call(ctx, name, arguments, true)
}

// Refresh brings the toolbox in line with the engine's snapshot and restarts
// servers that died; it is cheap when there is nothing to do. Servers that did
// not change keep running, and calls in progress finish as they began. After an
// error the toolbox has no tools, until a Refresh succeeds.
func (b *Toolbox) Refresh(ctx context.Context) (changed bool, err error) {
	return b.served.Refresh(ctx, b.engine.Snapshot)
}

// Close ends the toolbox's servers and its run. Its calls must have returned.
func (b *Toolbox) Close() error { return b.served.Close() }
