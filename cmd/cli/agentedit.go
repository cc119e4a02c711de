package cli

import (
	"github.com/agt/agt/engine"
	"github.com/agt/agt/resources"
)

// agentKeys are the flags that create and update share.
type agentKeys struct {
	Description *string `placeholder:"TEXT" help:"What the agent is for."`
	Model       *string `xor:"model" placeholder:"ALIAS" predictor:"model" help:"A model alias from config.toml."`
	Harness     *string `xor:"model" placeholder:"codex" help:"Have the Codex CLI run it, in place of a model."`
	Prompt      *string `xor:"prompt" aliases:"system" placeholder:"TEXT" help:"The system prompt."`
	PromptFile  string  `xor:"prompt" placeholder:"FILE" help:"Read the system prompt from a file, or - for stdin."`

	Allow           []resources.Capability `placeholder:"CAP" help:"Admit a capability without asking, if the host does too."`
	RequireApproval []resources.Capability `placeholder:"CAP" help:"Admit a capability once a person approves."`
	KeepPermissions bool                   `help:"Attach servers without adding external_side_effect to require_approval."`

	MaxTurns       *int     `placeholder:"N" help:"Model turns in a run."`
	TimeoutSeconds *int     `aliases:"timeout" placeholder:"N" help:"Working time of a run."`
	MaxTotalTokens *int     `placeholder:"N" help:"Tokens in a run; 0 for no limit."`
	MaxToolCalls   *int     `placeholder:"N" help:"Tool calls in a run; 0 for no limit."`
	MaxCostUSD     *float64 `name:"max-cost-usd" placeholder:"N" help:"US dollars for a run; 0 for no limit."`
	Override       *bool    `help:"Replace the global or shared agent of this name."`
}

func (k agentKeys) request(a *app) (engine.EditKeys, error) {
	if k.PromptFile != "" {
		data, err := a.readFile(k.PromptFile)
		if err != nil {
			return engine.EditKeys{}, err
		}
		text, err := resources.DecodeText(data)
		if err != nil {
			return engine.EditKeys{}, resources.CodeInvalid.Errorf("%s: %s", k.PromptFile, err.Error())
		}
		k.Prompt = &text
	}
	var list edits
	set(&list, k.Description, "agent", "description")
	set(&list, k.Model, "agent", "model")
	set(&list, k.Harness, "agent", "harness")
	if k.Model != nil {
		list = append(list, resources.Unset("agent", "harness"))
	} else if k.Harness != nil {
		list = append(list, resources.Unset("agent", "model"))
	}
	set(&list, k.Override, "agent", "override")
	set(&list, k.MaxTurns, "agent", "execution", "max_turns")
	set(&list, k.TimeoutSeconds, "agent", "execution", "timeout_seconds")
	setLimit(&list, k.MaxTotalTokens, "max_total_tokens")
	setLimit(&list, k.MaxToolCalls, "max_tool_calls")
	setLimit(&list, k.MaxCostUSD, "max_cost_usd")
	set(&list, k.Prompt, "prompt", "system")
	add := engine.EditLists{Allow: k.Allow, RequireApproval: k.RequireApproval}
	return engine.EditKeys{Edits: list, Add: add, KeepPermissions: k.KeepPermissions}, nil
}

// setLimit is set for an optional limit in [agent.execution]. A flag of 0 means no limit, and removes the key.
func setLimit[T int | float64](list *edits, flag *T, key string) {
	if flag != nil && *flag == 0 {
		*list = append(*list, resources.Unset("agent", "execution", key))
		return
	}
	set(list, flag, "agent", "execution", key)
}

type agentCreateCmd struct {
	Name string `arg:"" help:"The new agent's name."`
	File string `placeholder:"FILE" help:"Take the whole definition from a TOML file, or - for stdin."`
	agentCreateKeys
	editFlags
}

type agentCreateKeys struct {
	Template string   `placeholder:"NAME" help:"Start from a working agent: coder, reviewer or researcher. Other flags change it."`
	Tool     []string `aliases:"tools,add-tool" placeholder:"NAME" predictor:"tool" help:"Give it a tool."`
	MCP      []string `name:"mcp" aliases:"mcps,add-mcp" placeholder:"REF" predictor:"server" help:"Give it all the tools of a server."`
	agentKeys
}

func (c agentCreateCmd) Run(a *app, e *engine.Engine) error {
	target := c.target(resources.KindAgent, c.Name)
	if c.File != "" {
		if given(c.agentCreateKeys) {
			return errFileAndFlags()
		}
		return c.editFromFile(a, e, target, engine.EditCreate, c.File)
	}
	request, err := c.request(a)
	if err != nil {
		return err
	}
	request.Target = target
	request.Mode = engine.EditCreate
	request.Add.Tools = c.Tool
	request.Add.MCPs = c.MCP
	request.Template = c.Template
	return c.edit(a, e, request)
}

type agentUpdateCmd struct {
	Name string `arg:"" predictor:"agent" help:"The agent."`
	File string `placeholder:"FILE" help:"Replace the whole definition with a TOML file, or - for stdin."`
	agentUpdateKeys
	editFlags
}

type agentUpdateKeys struct {
	AddTool    []string `placeholder:"NAME" predictor:"tool" help:"Give it a tool."`
	RemoveTool []string `placeholder:"NAME" predictor:"tool" help:"Take a tool away."`
	AddMCP     []string `name:"add-mcp" placeholder:"REF" predictor:"server" help:"Give it all the tools of a server."`
	RemoveMCP  []string `name:"remove-mcp" placeholder:"REF" predictor:"server" help:"Take a server away."`
	agentKeys
	Deny     []resources.Capability `placeholder:"CAP" help:"Stop admitting a capability."`
	ReadOnly bool                   `help:"Admit only read_only."`
}

func (c agentUpdateCmd) Run(a *app, e *engine.Engine) error {
	target := c.target(resources.KindAgent, c.Name)
	hasKeys := given(c.agentUpdateKeys)
	switch {
	case c.File != "" && hasKeys:
		return errFileAndFlags()
	case c.File != "":
		return c.editFromFile(a, e, target, engine.EditUpdate, c.File)
	case !hasKeys:
		return resources.CodeUsage.Errorf("say what to change").WithHint("see `agt agent update --help`")
	}
	request, err := c.request(a)
	if err != nil {
		return err
	}
	request.Target = target
	request.Mode = engine.EditUpdate
	request.Add.Tools = c.AddTool
	request.Add.MCPs = c.AddMCP
	request.Remove = engine.EditLists{Tools: c.RemoveTool, MCPs: c.RemoveMCP, Allow: c.Deny, RequireApproval: c.Deny}
	if c.ReadOnly {
		request.Permissions = &resources.Permissions{Mode: "read-only"}
	}
	return c.edit(a, e, request)
}

type agentDeleteCmd struct {
	Name string `arg:"" predictor:"agent" help:"An agent or a profile."`
	deleteFlags
}

func (c agentDeleteCmd) Run(a *app, e *engine.Engine) error {
	return c.delete(a, e, kindOf(e.Snapshot(), c.Name, resources.KindAgent, resources.KindProfile), c.Name)
}
