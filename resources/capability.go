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
	AgentDelegate      Capability = "agent_delegate"
)

// Capabilities returns every capability.
func Capabilities() []Capability {
	return []Capability{ReadOnly, WorkspaceWrite, ProcessExecute, Network, ExternalSideEffect, ResourceManagement, AgentDelegate}
}
