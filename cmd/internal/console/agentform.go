package console

import (
	"maps"
	"net/http"
	"slices"
	"strconv"

	"github.com/agt/agt/engine"
	"github.com/agt/agt/resources"
)

// agentForm is an agent, and what can be chosen for it.
type agentForm struct {
	*resources.Agent
	Models, Servers []string
	Choices         []toolChoice
	Permissions     []permission
}

type toolChoice struct{ Name, Description string }

// permission is "allow", "ask" or "deny" for a capability.
type permission struct {
	Capability resources.Capability
	Choice     string
}

// newAgent returns an agent with nothing but defaults.
func newAgent() *resources.Agent {
	agent, _ := resources.ParseAgent(resources.Source{Data: []byte("[agent]\nname = 'new'\n[prompt]\nsystem = '.'")})
	agent.Name, agent.Prompt.System = "", ""
	return agent
}

// agentForm offers all that exists, and also what the agent names that does
// not, so that saving drops nothing unseen.
func (c *Console) agentForm(agent *resources.Agent) *agentForm {
	snapshot := c.engine.Snapshot()
	form := &agentForm{
		Agent:   agent,
		Models:  union(slices.Collect(maps.Keys(snapshot.Config.Models)), []string{agent.Model}),
		Servers: union(slices.Collect(maps.Keys(snapshot.Servers)), agent.MCPs),
	}
	var names []string
	for _, t := range snapshot.Tools() {
		names = append(names, t.Name)
	}
	for _, name := range union(names, agent.Tools) {
		t, _ := snapshot.Tool(name)
		form.Choices = append(form.Choices, toolChoice{name, t.Description})
	}
	for _, capability := range resources.Capabilities() {
		choice := "deny"
		if slices.Contains(agent.Permissions.RequireApproval, capability) {
			choice = "ask"
		} else if slices.Contains(agent.Permissions.Allow, capability) {
			choice = "allow"
		}
		form.Permissions = append(form.Permissions, permission{capability, choice})
	}
	return form
}

func submittedAgent(r *http.Request) *resources.Agent {
	agent := &resources.Agent{
		Name: r.FormValue("name"), Description: r.FormValue("description"), Model: r.FormValue("model"),
		Tools: r.Form["tools"], MCPs: r.Form["mcps"], Prompt: resources.Prompt{System: field(r, "prompt")},
	}
	// What is not a number becomes 0, which validation refuses.
	agent.Execution.MaxTurns, _ = strconv.Atoi(r.FormValue("max_turns"))
	agent.Execution.TimeoutSeconds, _ = strconv.Atoi(r.FormValue("timeout_seconds"))
	for _, capability := range resources.Capabilities() {
		switch r.FormValue(string(capability)) {
		case "allow":
			agent.Permissions.Allow = append(agent.Permissions.Allow, capability)
		case "ask":
			agent.Permissions.RequireApproval = append(agent.Permissions.RequireApproval, capability)
		}
	}
	return agent
}

// savedAgent returns the agent as its form first showed it: masked, and with defaults for a new one.
func (c *Console) savedAgent(t engine.EditTarget) *resources.Agent {
	t.Revision = ""
	file, err := c.engine.Resources().Read(t)
	if err != nil {
		return newAgent()
	}
	agent, _ := resources.ParseAgent(resources.Source{File: file.File, Data: []byte(file.Text)})
	return agent
}

// agentEdit names only what differs, so that the rest of the file stays as it is written.
func agentEdit(was, now *resources.Agent) engine.EditKeys {
	edit := engine.EditKeys{
		Add:    engine.EditLists{Tools: without(now.Tools, was.Tools), MCPs: without(now.MCPs, was.MCPs)},
		Remove: engine.EditLists{Tools: without(was.Tools, now.Tools), MCPs: without(was.MCPs, now.MCPs)},
	}
	set := func(before, after any, path ...string) {
		if before != after {
			edit.Edits = append(edit.Edits, resources.Set(after, path...))
		}
	}
	set(was.Description, now.Description, "agent", "description")
	set(was.Model, now.Model, "agent", "model")
	set(was.Execution.MaxTurns, now.Execution.MaxTurns, "agent", "execution", "max_turns")
	set(was.Execution.TimeoutSeconds, now.Execution.TimeoutSeconds, "agent", "execution", "timeout_seconds")
	set(was.Prompt.System, now.Prompt.System, "prompt", "system")

	before, after := was.Permissions, now.Permissions
	edit.Add.Allow, edit.Add.RequireApproval = without(after.Allow, before.Allow), without(after.RequireApproval, before.RequireApproval)
	edit.Remove.Allow, edit.Remove.RequireApproval = without(before.Allow, after.Allow), without(before.RequireApproval, after.RequireApproval)
	return edit
}

func without[T comparable](list, drop []T) []T {
	return slices.DeleteFunc(slices.Clone(list), func(item T) bool { return slices.Contains(drop, item) })
}

func union(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}
