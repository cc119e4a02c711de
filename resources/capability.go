package resources

// Capability is a kind of authority that a tool call needs.
type Capability string

// The capabilities.
const (
	ReadOnly           Capability = "read_only"
	WorkspaceWrite     Capability = "workspace_write"
	ProcessExecute     Capability = "process_execute"
	Network            Capability = "network"
	ExternalSideEffect Capability = "external_side_effect"
	ResourceManagement Capability = "resource_management"
)

// Capabilities returns every capability.
func Capabilities() []Capability {
	return []Capability{ReadOnly, WorkspaceWrite, ProcessExecute, Network, ExternalSideEffect, ResourceManagement}
}

// Policy is the host's policy.toml. Of its lists the strictest wins. A
// capability in none is allowed if it is read_only, and asked for otherwise.
type Policy struct {
	Origin          Origin       `json:"-"`
	Allow           []Capability `json:"allow,omitempty"`
	RequireApproval []Capability `json:"require_approval,omitempty"`
	Deny            []Capability `json:"deny,omitempty"`
	// ApproveTools holds globs of tool names whose approval is given ahead.
	ApproveTools []string `json:"approve_tools,omitempty"`
}
