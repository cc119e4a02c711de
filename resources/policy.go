package resources

// Policy is the host's policy.toml. If a capability is in several lists, the
// strictest wins. If it is in none, it needs approval, except for read_only and
// agent_delegate, which are allowed.
type Policy struct {
	Origin          Origin       `json:"-"`
	Allow           []Capability `json:"allow,omitempty"`
	RequireApproval []Capability `json:"require_approval,omitempty"`
	Deny            []Capability `json:"deny,omitempty"`
	// ApproveTools holds globs of the names of tools that are approved in advance.
	ApproveTools []string `json:"approve_tools,omitempty"`
	// RequireSandbox keeps a project's commands and stdio servers from starting outside a sandbox.
	RequireSandbox bool `json:"require_sandbox,omitempty"`
}

// ParsePolicy reads the host's policy.toml.
func ParsePolicy(src Source) (*Policy, Diagnostics) {
	p := parseTOML(src)
	p.checkFile(policyRule())
	policy := &Policy{}
	p.decode(p.root, policy)
	var diags Diagnostics
	policy.Origin, diags = p.finish(ID{KindConfig, "policy"}, p.root, policy)
	return policy, diags
}
