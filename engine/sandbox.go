package engine

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/agt/agt/engine/internal/gate"
	"github.com/agt/agt/engine/internal/sandbox"
	"github.com/agt/agt/engine/tool"
	"github.com/agt/agt/layering"
	"github.com/agt/agt/resources"
)

// Shell runs a command as an agent's shell would, and journals it. It is the host's own
// order, so it needs no approval. Trust and denials hold. The result is that of the tool "shell".
func (t Tools) Shell(ctx context.Context, agent, command string, timeoutSeconds int) (tool.Result, error) {
	scope, name, err := t.engine.tools.ShellOf(t.engine.Snapshot(), agent)
	if err != nil {
		return tool.Result{}, err
	}
	arguments, err := json.Marshal(struct {
		Command        string `json:"command"`
		TimeoutSeconds int    `json:"timeout_seconds,omitempty"`
	}{command, timeoutSeconds})
	if err != nil {
		return tool.Result{}, err
	}
	caller := t.caller("sandbox run", gate.Approvals{Mode: gate.Refer})
	caller.Subject = agent
	served, err := scope.Serve(ctx, caller)
	if err != nil {
		return tool.Result{}, err
	}
	defer served.Close()
	return served.Call(ctx, name, arguments, false)
}

// serverBox returns the sandbox of a stdio server that works in the project's checkout at root.
func (e *Engine) serverBox(server *resources.Server, root string) (*sandbox.Box, error) {
	return e.tools.In(root).ServerBox(e.Snapshot(), server)
}

// checkSandbox fails only where the project needs one.
func (e *Engine) checkSandbox() Check {
	const name = "sandbox"
	launcher, err := e.tools.Sandboxes.Check(e.project.Root)
	if err != nil && !usesSandbox(e.Snapshot()) {
		check := passed(name, "nothing here needs one, and %v", err)
		check.Hint = resources.HintOf(err)
		return check
	}
	return passed(name, "%s keeps a command from a write, a read and a connection", launcher).or(err)
}

func usesSandbox(snapshot *layering.Snapshot) bool {
	isConfined := func(name string) bool {
		t, _ := snapshot.Tool(name)
		return t.Sandbox != nil
	}
	var listed []string
	for name := range snapshot.Bindings {
		listed = append(listed, name)
	}
	for _, agent := range snapshot.Agents {
		listed = append(listed, agent.Tools...)
	}
	for _, profile := range snapshot.Profiles {
		listed = append(listed, profile.Tools...)
	}
	for _, server := range snapshot.Servers {
		if server.Sandbox != nil && !server.Disabled {
			return true
		}
	}
	return slices.ContainsFunc(listed, isConfined)
}
