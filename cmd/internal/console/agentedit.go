package console

import (
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/agt/agt/engine"
	"github.com/agt/agt/resources"
)

// submittedAgent returns the agent that the fields of a submitted agent form describe.
func submittedAgent(r *http.Request) *resources.Agent {
	chosen := func(name string) []string {
		return slices.Concat(r.Form[name], entries(r.FormValue("other_"+name), ","))
	}
	agent := &resources.Agent{
		Name:        r.FormValue("name"),
		Description: field(r, "description"),
		Model:       r.FormValue("model"),
		Tools:       chosen("tools"),
		MCPs:        chosen("mcps"),
		Skills:      chosen("skills"),
		Delegation:  &resources.Delegation{Allow: chosen("delegates")},
		Memory:      submittedMemory(r),
		Prompt:      resources.Prompt{System: field(r, "prompt")},
		Sandbox:     submittedSandbox(r),
	}
	// A value that is not a number becomes 0, which validation refuses.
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

// agentEdit returns the edit that turns was into now. It touches only the keys
// that differ, so that the rest of the file stays as it is written.
func agentEdit(was, now *resources.Agent) engine.EditKeys {
	edit := engine.EditKeys{Add: onlyIn(now, was), Remove: onlyIn(was, now)}
	set := func(before, after any, path ...string) {
		if before != after {
			edit.Edits = append(edit.Edits, resources.Set(after, path...))
		}
	}
	set(throughBrowser(was.Description), now.Description, "agent", "description")
	set(was.Model, now.Model, "agent", "model")
	set(was.Execution.MaxTurns, now.Execution.MaxTurns, "agent", "execution", "max_turns")
	set(was.Execution.TimeoutSeconds, now.Execution.TimeoutSeconds, "agent", "execution", "timeout_seconds")
	set(throughBrowser(was.Prompt.System), now.Prompt.System, "prompt", "system")
	edit.Edits = slices.Concat(edit.Edits,
		listEdits(was.Skills, now.Skills, "agent", "skills"),
		delegationEdits(was.Delegates(), now.Delegates()),
		memoryEdits(memoryOf(was), memoryOf(now)),
		sandboxEdits(was.Sandbox, now.Sandbox))
	return edit
}

// onlyIn returns the tools, servers and permissions that a has and b lacks.
func onlyIn(a, b *resources.Agent) engine.EditLists {
	return engine.EditLists{
		Tools:           without(a.Tools, b.Tools),
		MCPs:            without(a.MCPs, b.MCPs),
		Allow:           without(a.Permissions.Allow, b.Permissions.Allow),
		RequireApproval: without(a.Permissions.RequireApproval, b.Permissions.RequireApproval),
	}
}

// listEdits turns one list into another entry by entry, which keeps the comments in it.
func listEdits(was, now []string, path ...string) (edits []resources.Edit) {
	for _, entry := range without(was, now) {
		edits = append(edits, resources.Remove(entry, path...))
	}
	for _, entry := range without(now, was) {
		edits = append(edits, resources.Append(entry, path...))
	}
	return edits
}

func delegationEdits(was, now []string) []resources.Edit {
	if len(was) > 0 && len(now) == 0 {
		return []resources.Edit{resources.Unset("agent", "delegation")}
	}
	return listEdits(was, now, "agent", "delegation", "allow")
}

// throughBrowser returns a text as it would come back from a form field that nobody edited.
// Browsers change line ends and NUL characters, and that must not count as an edit.
func throughBrowser(text string) string {
	return strings.NewReplacer("\r\n", "\n", "\r", "\n", "\x00", "\ufffd").Replace(text)
}
