package cli

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/agt/agt/cmd/internal/render"
	"github.com/agt/agt/engine"
	"github.com/agt/agt/layering"
	"github.com/agt/agt/resources"
)

type agentCmd struct {
	Chat     agentChatCmd     `cmd:"" group:"Run" help:"Talk with an agent. Off a terminal, each line of stdin is one message." example:"agt agent chat coder" example:"agt agent chat coder --continue last"`
	Run      agentRunCmd      `cmd:"" group:"Run" help:"Give an agent one task, and print its answer." example:"agt agent run project-researcher 'How do we release?'" example:"git diff | agt agent run reviewer 'Review this change.' --stdin"`
	Continue agentContinueCmd `cmd:"" group:"Run" help:"Send a follow-up to a run, or answer its question." example:"agt agent continue last 'Now add a test for it.'"`
	Enqueue  agentEnqueueCmd  `cmd:"" group:"Run" help:"Queue a run for a worker." example:"agt agent enqueue triage 'Label issue 1234.' --key issue-1234"`

	History agentHistoryCmd `cmd:"" group:"Look back" help:"List runs, newest first." example:"agt agent history --limit 5" example:"agt agent history --status failed --search deploy"`
	Inspect agentInspectCmd `cmd:"" group:"Look back" help:"Show a run as a timeline." example:"agt agent inspect last"`
	Diff    agentDiffCmd    `cmd:"" group:"Look back" help:"Show what a run changed in the project." example:"agt agent diff last"`
	Undo    agentUndoCmd    `cmd:"" group:"Look back" help:"Take back what a run changed in the project." example:"agt agent undo last" example:"agt agent undo 3f2a src/main.go --force"`
	Record  agentRecordCmd  `cmd:"" group:"Look back" help:"Make a test from a run." example:"agt agent record last rejects-injection"`
	Prune   agentPruneCmd   `cmd:"" group:"Look back" help:"Delete old runs, and the copies kept to undo them." example:"agt agent prune --before 30d"`

	Create   agentCreateCmd   `cmd:"" group:"Define" help:"Write a new agent, from a template or from flags." example:"agt agent create coder --template coder" example:"agt agent create reviewer --prompt-file review.md --tool project.search,git.diff"`
	List     agentListCmd     `cmd:"" group:"Define" help:"List agents and profiles." example:"agt agent list"`
	Show     agentShowCmd     `cmd:"" group:"Define" help:"Show an agent or profile, with each tool's decision and the rule behind it." example:"agt agent show project-researcher"`
	Update   agentUpdateCmd   `cmd:"" group:"Define" help:"Change an agent, keeping its file's comments and layout." example:"agt agent update researcher --add-mcp files"`
	Delete   agentDeleteCmd   `cmd:"" group:"Define" help:"Move an agent or profile to the trash." example:"agt agent delete reviewer"`
	Validate agentValidateCmd `cmd:"" group:"Define" help:"Check agents and profiles, starting nothing." example:"agt agent validate"`
	Import   agentImportCmd   `cmd:"" group:"Define" help:"Convert Claude Code subagents to agents." example:"agt agent import .claude/agents"`

	Resume  agentResumeCmd  `cmd:"" group:"Recover a run" help:"Go on with an interrupted or waiting run." example:"agt agent resume last"`
	Resolve agentResolveCmd `cmd:"" group:"Recover a run" help:"Say what became of an uncertain call." example:"agt agent resolve 3f2a --call call_4 --outcome done"`
	Cancel  agentCancelCmd  `cmd:"" group:"Recover a run" help:"End a run for good." example:"agt agent cancel 3f2a"`

	Init agentInitCmd `cmd:"" group:"Profiles for other clients" help:"Write a new Lua profile." example:"agt agent init sre-helper"`
	Test agentTestCmd `cmd:"" group:"Profiles for other clients" help:"Print the prompt that a client would get, calling no model." example:"agt agent test incident-responder --arg service=payments"`
}

type agentValidateCmd struct {
	Name string `arg:"" optional:"" help:"Check only this one."`
	strictFlag
}

func (c agentValidateCmd) Run(a *app, e *engine.Engine) error {
	return c.validate(a, e, c.Name, resources.KindAgent, resources.KindProfile)
}

type agentListCmd struct{}

type listedAgent struct {
	layering.Entry
	Description string   `json:"description"`
	Model       string   `json:"model,omitempty"`
	Tools       []string `json:"tools"`
	MCPs        []string `json:"mcps,omitempty"`
	// Source is "toml", "lua" or "go".
	Source string `json:"source"`
}

// listAgents returns the agents and profiles that files define, and then the profiles of the Go host.
func listAgents(a *app, snapshot *layering.Snapshot) []listedAgent {
	agents := []listedAgent{}
	for _, entry := range entriesOf(snapshot, resources.KindAgent, resources.KindProfile) {
		listed := listedAgent{Entry: entry, Source: "toml", Tools: []string{}}
		if agent := snapshot.Agents[entry.Name]; agent != nil {
			listed.Description = agent.Description
			listed.Model = cmp.Or(agent.Harness, agent.Model)
			listed.MCPs = agent.MCPs
			listed.Tools = append(listed.Tools, snapshot.ToolNames(agent)...)
		} else if profile := snapshot.Profiles[entry.Name]; profile != nil {
			listed.Description = profile.Description
			listed.Tools = append(listed.Tools, profile.Tools...)
			if profile.Script != nil {
				listed.Source = "lua"
			}
		}
		agents = append(agents, listed)
	}
	for _, profile := range a.options.Profiles {
		entry := layering.Entry{ID: resources.ID{Kind: resources.KindProfile, Name: profile.Name}, Valid: true}
		tools := append([]string{}, profile.Tools...)
		agents = append(agents, listedAgent{Entry: entry, Description: profile.Description, Tools: tools, Source: "go"})
	}
	return agents
}

func (agentListCmd) Run(a *app, e *engine.Engine) error {
	agents := listAgents(a, e.Snapshot())
	return a.print(map[string][]listedAgent{"agents": agents}, func(p *render.Printer) {
		if len(agents) == 0 {
			a.err.Line("No agents yet. `agt init` writes one to start from.")
		}
		table := p.Table()
		for _, agent := range agents {
			tools := agent.Tools
			for _, ref := range agent.MCPs {
				tools = append(tools, "mcp."+ref+".*")
			}
			table.Row(p.Bold(agent.Name), agent.Kind, describe(p, agent.Entry, agent.Description),
				p.Dim("(tools: "+cmp.Or(strings.Join(tools, ", "), "none")+")"), p.Dim("["+agent.Source+"]"), layerMark(p, agent.Entry))
		}
		table.Flush()
	})
}

type agentShowCmd struct {
	Name string `arg:"" predictor:"agent" help:"An agent or a profile."`
}

func (c agentShowCmd) Run(a *app, e *engine.Engine) error {
	snapshot := e.Snapshot()
	tools, err := e.Tools().List(c.Name)
	if err != nil {
		return err
	}
	var listed listedAgent
	for _, candidate := range listAgents(a, snapshot) {
		if candidate.Name == c.Name {
			listed = candidate
		}
	}
	var resource any = listed
	var prompt string
	details := func(addRow) {}
	if agent := snapshot.Agents[c.Name]; agent != nil {
		resource = agent
		prompt = agent.Prompt.System
		details = agentDetails(snapshot, agent)
	} else if profile := snapshot.Profiles[c.Name]; profile != nil {
		resource = profile
		prompt = profile.SystemPrompt
		details = profileDetails(profile)
	}
	result := shown{Entry: listed.Entry, Tools: tools, WritingRuns: e.Tools().WritingRuns(a.ctx, c.Name)}
	result.Delegates, err = e.Tools().Delegates(c.Name)
	if err != nil {
		return err
	}
	err = a.printShown(result, resource, func(row addRow) {
		row("description", listed.Description)
		details(row)
	})
	if prompt != "" && !a.JSON {
		a.out.Line("\n%s", a.out.Dim("PROMPT"))
		a.out.Indented("  ", resources.Mask(prompt))
	}
	return err
}

func agentDetails(snapshot *layering.Snapshot, agent *resources.Agent) func(addRow) {
	return func(row addRow) {
		if m := snapshot.Config.Models[agent.Model]; m != nil {
			row("model", fmt.Sprintf("%s (%s)", agent.Model, strings.TrimSpace(m.Provider+" "+m.Model)))
		}
		row("harness", agent.Harness)
		row("servers", strings.Join(agent.MCPs, ", "))
		for _, ref := range agent.MCPs {
			if server, ok := snapshot.Server(ref); ok && server.Sandbox != nil {
				row("sandbox", ref+" "+server.Sandbox.String())
			}
		}
		row("includes", strings.Join(agent.Prompt.FileNames(), ", "))
		row("delegates to", strings.Join(agent.Delegates(), ", "))
		row("answers by", agent.Output.Schema)
		row("allows", join(agent.Permissions.Allow))
		row("asks for", join(agent.Permissions.RequireApproval))
		limits := fmt.Sprintf("%s, %d s", render.Count(agent.Execution.MaxTurns, "turn"), agent.Execution.TimeoutSeconds)
		if n := agent.Execution.MaxTotalTokens; n > 0 {
			limits += ", " + render.Count(n, "token")
		}
		if n := agent.Execution.MaxToolCalls; n > 0 {
			limits += ", " + render.Count(n, "tool call")
		}
		if cost := agent.Execution.MaxCostUSD; cost > 0 {
			limits += ", " + render.Dollars(cost)
		}
		row("limits", limits)
	}
}

func profileDetails(profile *resources.Profile) func(addRow) {
	return func(row addRow) {
		for _, argument := range profile.Arguments {
			if argument.Required {
				argument.Name += " (required)"
			}
			row("argument", strings.TrimSuffix(argument.Name+": "+argument.Description, ": "))
		}
		if profile.Script != nil {
			row("script", profile.Script.File)
			row("unresolved", strings.Join(profile.Script.Unresolved, ", "))
		}
	}
}

func join[S ~string](words []S) string {
	plain := make([]string, len(words))
	for i, word := range words {
		plain[i] = string(word)
	}
	return strings.Join(plain, ", ")
}
