package resources

import (
	"cmp"
	"slices"
	"strings"

	"github.com/agt/agt/resources/internal/tree"
)

// Agent is agents/<name>.toml, with defaults filled in.
type Agent struct {
	Origin      Origin `json:"-"`
	Name        string `json:"name"`
	Description string `json:"description"`
	Override    bool   `json:"override,omitempty"`
	// Model is an alias in [models]; "default" unless Harness is set.
	Model string `json:"model,omitempty"`
	// Harness is "codex" for an agent that the Codex CLI runs.
	Harness string `json:"harness,omitempty"`
	// Tools names bindings, built-ins, script tools or mcp.<server>.<tool>.
	Tools []string `json:"tools"`
	// MCPs refers to servers, all of whose tools the agent gets.
	MCPs []string `json:"mcps"`
	// Skills names the skills that the model is told of, and can read.
	Skills      []string    `json:"skills,omitempty"`
	Execution   Execution   `json:"execution"`
	Permissions Permissions `json:"permissions"`
	Prompt      Prompt      `json:"prompt"`
	Output      Output      `json:"output,omitzero"`
	// Sandbox confines the shell tool. It is nil unless the file has the table.
	Sandbox *Sandbox `json:"sandbox,omitempty"`
	// Delegation is nil unless the file has the table.
	Delegation *Delegation `json:"delegation,omitempty"`
	// Memory is nil unless the file has the table. See [Agent.Remembers].
	Memory *Memory `json:"memory,omitempty"`
}

// MaxDelegationDepth is how many levels of runs may lie below the run that a person or a worker starts.
const MaxDelegationDepth = 4

// Delegation says whom an agent may hand work to, with the tool agent.invoke.
type Delegation struct {
	// Allow names agents.
	Allow []string `json:"allow"`
}

// Delegates names the agents that the agent may hand work to.
func (a *Agent) Delegates() []string {
	if a.Delegation == nil {
		return nil
	}
	return a.Delegation.Allow
}

// Execution holds a run's budgets. Zero tokens, tool calls or dollars means no limit.
type Execution struct {
	MaxTurns       int `json:"max_turns"`
	TimeoutSeconds int `json:"timeout_seconds"`
	MaxTotalTokens int `json:"max_total_tokens,omitempty"`
	MaxToolCalls   int `json:"max_tool_calls,omitempty"`
	// MaxCostUSD is in US dollars.
	MaxCostUSD float64 `json:"max_cost_usd,omitempty"`
}

// Permissions lists the capabilities that an agent may use; all others are denied.
// The lists always hold the effective permissions: parsing expands Mode into them.
type Permissions struct {
	Mode            string       `json:"mode,omitempty"`
	Allow           []Capability `json:"allow"`
	RequireApproval []Capability `json:"require_approval"`
}

// Output says what an agent's answer must look like.
type Output struct {
	// Schema is the path of a JSON Schema, from the project's root. Without one, the answer is any text.
	Schema string `json:"schema,omitempty"`
}

// Prompt is an agent's standing instruction.
type Prompt struct {
	System string `json:"system"`
	// Files names project files that are appended to System. It is a pointer so
	// that a Prompt can be compared: read it with [Prompt.FileNames].
	Files *[]string `json:"files,omitempty"`
	// Environment tells the model the date, system, root and branch, and warns it when a budget is nearly spent.
	Environment bool `json:"environment,omitempty"`
}

// FileNames returns the paths in Files, which are relative to the project's root.
func (p Prompt) FileNames() []string {
	if p.Files == nil {
		return nil
	}
	return *p.Files
}

// ParseAgent reads agents/<name>.toml. Like every parser here, it reports all
// problems at once and returns what it could read, never nil. An agent with no
// name is named after its file.
func ParseAgent(src Source) (*Agent, Diagnostics) {
	p := parseTOML(src)
	p.findCredentials(p.root, keepOutOfFiles)
	p.checkFile(agentRule())
	a := &Agent{Name: src.stem(), Tools: []string{}, MCPs: []string{}, Execution: Execution{MaxTurns: 12, TimeoutSeconds: 300}}
	table := p.root.Get("agent")
	p.decode(table, a)
	p.decode(p.root.Get("prompt"), &a.Prompt)
	for _, file := range p.root.Get("prompt", "files").Valid() {
		p.checkInProject(file, "prompt file", "AGENTS.md")
	}
	if file := table.Get("output", "schema"); file != nil {
		p.checkInProject(file, "output schema", "answer.schema.json")
	}
	if a.Memory != nil {
		a.Memory.Scope = cmp.Or(a.Memory.Scope, MemoryOfAgent)
	}
	if a.Harness == "" {
		a.Model = cmp.Or(a.Model, "default")
	} else {
		p.checkHarness(table)
	}
	p.resolvePermissions(table.Get("permissions"), &a.Permissions)

	// The version depends on the permissions, and not on their order or on how they are written.
	meaning := *a
	meaning.Permissions = Permissions{Allow: sorted(a.Permissions.Allow), RequireApproval: sorted(a.Permissions.RequireApproval)}
	var diags Diagnostics
	a.Origin, diags = p.finish(ID{KindAgent, a.Name}, p.root, meaning)
	return a, diags
}

func sorted(list []Capability) []Capability { return slices.Sorted(slices.Values(list)) }

func (p *parser) checkInProject(path *tree.Node, what, example string) {
	slashed := strings.ReplaceAll(path.Text, `\`, "/")
	if strings.HasPrefix(slashed, "/") || strings.HasPrefix(slashed, "~/") || slices.Contains(strings.Split(slashed, "/"), "..") {
		hint := `give a path from the project's root, such as "` + example + `"`
		p.errorf(path.Start, hint, "the %s %q is outside the project", what, path.Text)
	}
}

// checkHarness reports the keys that an agent with a harness cannot have.
func (p *parser) checkHarness(agent *tree.Node) {
	if n := agent.Get("model"); n != nil {
		p.errorf(n.KeyStart, "remove one; a Codex agent uses the model that Codex is configured with", "an agent has either a model or a harness")
	}
	if n := agent.Get("execution", "max_cost_usd"); n != nil {
		p.errorf(n.KeyStart, "remove it; timeout_seconds bounds a Codex agent", "the cost of an agent with a harness is not known")
	}
	if n := agent.Get("sandbox"); n != nil {
		p.errorf(n.KeyStart, "remove it; Codex has a sandbox of its own", "an agent with a harness cannot have a sandbox")
	}
	if n := agent.Get("delegation"); n != nil {
		p.errorf(n.KeyStart, "remove it; a Codex agent uses only Codex's own tools", "an agent with a harness cannot delegate")
	}
	if n := agent.Get("memory"); n != nil {
		p.errorf(n.KeyStart, "remove it; a Codex agent uses only Codex's own tools", "an agent with a harness cannot have a memory")
	}
	for _, key := range []string{"tools", "mcps", "skills"} {
		if n := agent.Get(key); n != nil && len(n.Children) > 0 {
			p.errorf(n.KeyStart, "a Codex agent uses Codex's own tools and MCP configuration", "an agent with a harness cannot have %s", key)
		}
	}
}

const modeReadOnly = "read-only"

// resolvePermissions expands the mode into the lists.
func (p *parser) resolvePermissions(table *tree.Node, perms *Permissions) {
	if table.Member("allow") == nil && table.Member("require_approval") == nil {
		perms.Mode = modeReadOnly
		perms.Allow = []Capability{ReadOnly}
	} else if mode := table.Get("mode"); mode != nil {
		p.errorf(mode.KeyStart, `remove mode; "read-only" is the same as allow = ["read_only"]`, "mode cannot be combined with allow or require_approval")
	}
	for _, n := range table.Get("require_approval").Valid() {
		if slices.Contains(perms.Allow, Capability(n.Text)) {
			p.errorf(n.Start, "keep it in one of them", "%q is in both allow and require_approval", n.Text)
		}
	}
	// Neither list may be nil, so that JSON shows [] and not null.
	perms.Allow = append([]Capability{}, perms.Allow...)
	perms.RequireApproval = append([]Capability{}, perms.RequireApproval...)
}
