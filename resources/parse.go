package resources

import (
	"cmp"
	"slices"
	"strings"

	"github.com/agt/agt/resources/internal/tree"
)

const (
	modeReadOnly     = "read-only"
	keepOutOfFiles   = "keep it in an environment variable, and out of files"
	referToVariables = "keep it in an environment variable, and write ${NAME} here"
)

// ParseAgent reads agents/<name>.toml. Like every parser here it reports all
// problems at once and returns what it could read, never nil; a missing name
// is taken from the file's.
func ParseAgent(src Source) (*Agent, Diagnostics) {
	p := parseTOML(src)
	p.findCredentials(p.root, keepOutOfFiles)
	p.checkFile(agentRule())
	a := &Agent{Name: src.stem(), Tools: []string{}, MCPs: []string{}, Execution: Execution{MaxTurns: 12, TimeoutSeconds: 300}}
	table := p.root.Get("agent")
	p.decode(table, a)
	p.decode(p.root.Get("prompt"), &a.Prompt)
	if a.Harness == "" {
		a.Model = cmp.Or(a.Model, "default")
	} else {
		p.checkHarness(table)
	}
	p.resolvePermissions(table.Get("permissions"), &a.Permissions)

	meaning := *a
	meaning.Permissions = Permissions{Allow: sorted(a.Permissions.Allow), RequireApproval: sorted(a.Permissions.RequireApproval)}
	var diags Diagnostics
	a.Origin, diags = p.finish(ID{KindAgent, a.Name}, p.root, meaning)
	return a, diags
}

func sorted(list []Capability) []Capability { return slices.Sorted(slices.Values(list)) }

func (p *parser) checkHarness(agent *tree.Node) {
	if n := agent.Get("model"); n != nil {
		p.errorf(n.KeyStart, "remove one; a Codex agent uses the model that Codex is configured with", "an agent has either a model or a harness")
	}
	for _, key := range []string{"tools", "mcps"} {
		if n := agent.Get(key); n != nil && len(n.Children) > 0 {
			p.errorf(n.KeyStart, "a Codex agent uses Codex's own tools and MCP configuration", "an agent with a harness cannot have %s", key)
		}
	}
}

// resolvePermissions expands the mode into the lists.
func (p *parser) resolvePermissions(table *tree.Node, perms *Permissions) {
	if table.Member("allow") == nil && table.Member("require_approval") == nil {
		perms.Mode, perms.Allow = modeReadOnly, []Capability{ReadOnly}
	} else if mode := table.Get("mode"); mode != nil {
		p.errorf(mode.KeyStart, `remove mode; "read-only" is the same as allow = ["read_only"]`, "mode cannot be combined with allow or require_approval")
	}
	for _, n := range table.Get("require_approval").Valid() {
		if slices.Contains(perms.Allow, Capability(n.Text)) {
			p.errorf(n.Start, "keep it in one of them", "%q is in both allow and require_approval", n.Text)
		}
	}
	perms.Allow = append([]Capability{}, perms.Allow...)
	perms.RequireApproval = append([]Capability{}, perms.RequireApproval...)
}

// ParseBinding reads tools/<name>.toml.
func ParseBinding(src Source) (*Binding, Diagnostics) {
	p := parseTOML(src)
	p.findCredentials(p.root, keepOutOfFiles)
	p.checkFile(bindingRule())
	b := &Binding{Name: src.stem()}
	p.decode(p.root.Get("tool"), b)
	p.decode(p.root.Get("fixed"), &b.Fixed)
	p.decode(p.root.Get("restrictions"), &b.Restrictions)
	if config := p.root.Get("config"); config != nil && len(config.Children) > 0 {
		b.Config = config.JSON()
	}
	if name := p.root.Get("tool", "name"); name != nil && strings.HasPrefix(name.Text, "mcp.") {
		p.errorf(name.Start, "choose another name", `names that start with "mcp." belong to the tools of MCP servers`)
	}
	var diags Diagnostics
	b.Origin, diags = p.finish(ID{KindTool, b.Name}, p.root, b)
	return b, diags
}

// ParseSchedule reads schedules/<name>.toml.
func ParseSchedule(src Source) (*Schedule, Diagnostics) {
	p := parseTOML(src)
	p.findCredentials(p.root, keepOutOfFiles)
	p.checkFile(scheduleRule())
	s := &Schedule{Name: src.stem(), Timezone: "UTC", Enabled: true}
	p.decode(p.root.Get("schedule"), s)
	var diags Diagnostics
	s.Origin, diags = p.finish(ID{KindSchedule, s.Name}, p.root, s)
	return s, diags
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
