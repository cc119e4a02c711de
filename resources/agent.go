package resources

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
	MCPs        []string    `json:"mcps"`
	Execution   Execution   `json:"execution"`
	Permissions Permissions `json:"permissions"`
	Prompt      Prompt      `json:"prompt"`
}

// Execution holds a run's budgets. Zero tokens or tool calls means no limit.
type Execution struct {
	MaxTurns       int `json:"max_turns"`
	TimeoutSeconds int `json:"timeout_seconds"`
	MaxTotalTokens int `json:"max_total_tokens,omitempty"`
	MaxToolCalls   int `json:"max_tool_calls,omitempty"`
}

// Permissions is the authority an agent admits; the rest is denied. The lists
// always hold the effective permissions: parsing expands Mode into them.
type Permissions struct {
	Mode            string       `json:"mode,omitempty"`
	Allow           []Capability `json:"allow"`
	RequireApproval []Capability `json:"require_approval"`
}

// Prompt is an agent's standing instruction.
type Prompt struct {
	System string `json:"system"`
}
