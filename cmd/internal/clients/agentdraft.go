package clients

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/agt/agt/resources"
)

const maxDroppedShown = 40

// agentDraft collects what a subagent's front matter comes to.
type agentDraft struct {
	known       Known
	tools, mcps []string
	skills      []string
	asks        []resources.Capability
	notes       []string
}

func (a *agentDraft) note(format string, args ...any) {
	a.notes = append(a.notes, fmt.Sprintf(format, args...))
}

func (a *agentDraft) grant(head frontMatter) {
	wanted := []string{"Read", "Grep", "Glob"}
	if head.Tools != nil && !slices.Contains(head.Tools, "*") {
		wanted = head.Tools
	} else {
		a.note("names no tools, so it gets only those that read")
	}
	for _, server := range head.MCPServers {
		wanted = append(wanted, "mcp__"+server)
	}
	var dropped []string
	for _, name := range wanted {
		tools, server, needs := a.equivalent(name)
		switch {
		case slices.ContainsFunc(head.DisallowedTools, func(denied string) bool { return overlaps(name, denied) }):
			a.note("%s is left out, for disallowedTools", name)
		case head.PermissionMode == "plan" && needs != "":
			a.note("%s is left out, for permissionMode plan", name)
		case tools == nil && server == "" && strings.HasPrefix(name, "mcp__"):
			a.note("%s is left out, since its server is not registered: see agt mcp import", name)
		case delegates(name):
			a.note("%s is left out: to let it delegate, give it the tool agent.invoke, and list the agents in [agent.delegation]", name)
		case tools == nil && server == "":
			dropped = append(dropped, name)
		default:
			a.tools, a.mcps, a.asks = added(a.tools, tools...), added(a.mcps, server), added(a.asks, needs)
		}
	}
	if head.PermissionMode != "" && head.PermissionMode != "plan" && head.PermissionMode != "default" {
		dropped = append(dropped, "permissionMode")
	}
	dropped = append(dropped, slices.Sorted(slices.Values(head.Other))...)
	if more := len(dropped) - maxDroppedShown; more > 0 {
		dropped = append(dropped[:maxDroppedShown], fmt.Sprintf("and %d more", more))
	}
	if len(dropped) > 0 {
		a.note("left out, having no equivalent: %s", strings.Join(dropped, ", "))
	}
}

// keepSkills keeps the skills that the project has, since any other would make the agent invalid.
func (a *agentDraft) keepSkills(names []string) {
	for _, name := range names {
		// A plugin's skill is written plugin:skill.
		short := name[strings.LastIndex(name, ":")+1:]
		if slices.Contains(a.known.Skills, short) {
			a.skills = added(a.skills, short)
		} else {
			a.note("the skill %s is left out, since there is no usable one of that name: copy its folder to .ctx/skills, and import again", name)
		}
	}
}

// noteTemplates says which parts of a prompt Claude Code would fill in, and agt will not.
func (a *agentDraft) noteTemplates(prompt string) {
	if strings.Contains(prompt, "$ARGUMENTS") {
		a.note("$ARGUMENTS stays as text: an agent gets its input as the first message, so reword the prompt")
	}
	if variable := regexp.MustCompile(`\$\{CLAUDE_\w+\}`).FindString(prompt); variable != "" {
		a.note("%s stays as text, since agt expands nothing in a prompt", variable)
	}
	if regexp.MustCompile("(^|\\s)!`[^`\n]+`").MatchString(prompt) {
		a.note("!`command` stays as text, and is not run")
	}
}

// added appends the items that are neither empty nor in the list.
func added[T ~string](list []T, items ...T) []T {
	for _, item := range items {
		if item != "" && !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}

// overlaps reports whether two tool rules may cover the same call.
func overlaps(a, b string) bool {
	scope := func(rule string) string {
		rule, _, _ = strings.Cut(rule, "(")
		if open, ok := strings.CutSuffix(rule, "*"); ok {
			return open
		}
		return rule + "__"
	}
	return strings.HasPrefix(scope(a), scope(b)) || strings.HasPrefix(scope(b), scope(a))
}

// equivalent returns agt's tools or server for one of Claude Code's tools, and
// the capability to ask for. A narrowed tool never becomes a wider one.
func (a *agentDraft) equivalent(name string) (tools []string, server string, needs resources.Capability) {
	if rest, ok := strings.CutPrefix(name, "mcp__"); ok {
		serverName, tool, _ := strings.Cut(rest, "__")
		switch s := a.known.Servers[resources.NameFrom(serverName)]; {
		case s == nil:
		case tool == "" || tool == "*":
			return nil, s.Ref(), resources.ExternalSideEffect
		case !strings.Contains(tool, "*"):
			return []string{"mcp." + s.Ref() + "." + tool}, "", resources.ExternalSideEffect
		}
	}
	for _, everything := range []string{"(*)", "(:*)", "(*:*)", "(**)", "(**/*)", "(./**)"} {
		name = strings.TrimSuffix(name, everything)
	}
	switch strings.NewReplacer(":*)", ")", " *)", ")", "*)", ")").Replace(name) {
	case "Read":
		return []string{"workspace.read"}, "", ""
	case "Grep":
		return []string{"workspace.search"}, "", ""
	case "Glob", "LS":
		return []string{"workspace.list"}, "", ""
	case "Bash(git log)":
		return []string{"git.log"}, "", ""
	case "Bash(git status)":
		return []string{"git.status"}, "", ""
	case "Bash(git diff)":
		return []string{"git.diff"}, "", ""
	case "Write":
		return []string{"workspace.write"}, "", resources.WorkspaceWrite
	case "Edit", "MultiEdit":
		return []string{"workspace.edit"}, "", resources.WorkspaceWrite
	case "Bash":
		return []string{"process.exec"}, "", resources.ProcessExecute
	}
	return nil, "", ""
}

func (a *agentDraft) edits(name string, head frontMatter, prompt string) []resources.Edit {
	model := "default"
	if slices.Contains(a.known.Models, head.Model) {
		model = head.Model
	} else if head.Model != "" && head.Model != "inherit" {
		a.note("uses the default model, since config.toml has no [models.%s]", head.Model)
	}
	// The rest of a description tells Claude Code when to delegate.
	description, _, _ := strings.Cut(strings.TrimSpace(head.Description), "\n")
	edits := []resources.Edit{
		resources.Set(name, "agent", "name"),
		resources.Set(description, "agent", "description"),
		resources.Set(model, "agent", "model"),
		resources.Set(append([]string{}, a.tools...), "agent", "tools"),
	}
	if len(a.mcps) > 0 {
		edits = append(edits, resources.Set(a.mcps, "agent", "mcps"))
	}
	if len(a.skills) > 0 {
		edits = append(edits, resources.Set(a.skills, "agent", "skills"))
	}
	if head.MaxTurns != 0 {
		edits = append(edits, resources.Set(head.MaxTurns, "agent", "execution", "max_turns"))
	}
	if len(a.asks) == 0 {
		edits = append(edits, resources.Set("read-only", "agent", "permissions", "mode"))
	} else {
		edits = append(edits,
			resources.Append(resources.ReadOnly, "agent", "permissions", "allow"),
			resources.Set(a.asks, "agent", "permissions", "require_approval"))
	}
	return append(edits, resources.Set(prompt+"\n", "prompt", "system"))
}

// delegates reports whether a tool is the one that starts subagents, under its old name or its new.
func delegates(tool string) bool {
	name, _, _ := strings.Cut(tool, "(")
	return name == "Task" || name == "Agent"
}
