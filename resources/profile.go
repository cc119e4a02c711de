package resources

import "encoding/json"

// Profile is a prompt and a tool scope that another client runs: an
// [agents.inline.NAME] table, or a Lua script.
type Profile struct {
	Origin      Origin     `json:"-"`
	Name        string     `json:"name"`
	Description string     `json:"description"`
	Override    bool       `json:"override,omitempty"`
	Tools       []string   `json:"tools"`
	Arguments   []Argument `json:"arguments"`
	// SystemPrompt is set for an inline profile, Script for a Lua one.
	SystemPrompt string  `json:"system_prompt,omitempty"`
	Script       *Script `json:"script,omitempty"`
}

// Argument is a value that a profile takes.
type Argument struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	Required    bool   `json:"required"`
}

// ScriptTool is [tools.script.NAME]: a privileged Lua tool.
type ScriptTool struct {
	Origin      Origin `json:"-"`
	Name        string `json:"name"`
	Description string `json:"description"`
	// InputSchema is made from the script's declared parameters.
	InputSchema json.RawMessage `json:"input_schema,omitempty"`
	AllowHosts  []string        `json:"allow_hosts,omitempty"`
	AllowEnv    []string        `json:"allow_env,omitempty"`
	Script      Script          `json:"script"`
}

// Needs returns the capabilities that a call of the tool needs.
func (t *ScriptTool) Needs() []Capability {
	if len(t.AllowHosts) > 0 {
		return []Capability{Network, ExternalSideEffect}
	}
	return []Capability{ExternalSideEffect}
}

// Script is a Lua file and its settings.
type Script struct {
	// Path is as written in config.toml; File is where the script was found,
	// in the form of Origin.File.
	Path string `json:"path,omitempty"`
	File string `json:"file"`
	// Timeout is in seconds; 30 by default.
	Timeout float64 `json:"timeout"`
	// Config is a JSON object of the table's other keys, variables unexpanded.
	Config json.RawMessage `json:"config,omitempty"`
	// Unresolved names the declarations that the script computes, which
	// cannot be known without running it.
	Unresolved []string `json:"unresolved,omitempty"`
	// Source is the script's text when the snapshot was taken.
	Source string `json:"-"`
}
