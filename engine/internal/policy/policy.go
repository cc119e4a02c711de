// Package policy decides whether a tool call runs, asks or is denied, and
// why. It is pure.
package policy

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/agt/agt/resources"
)

// Verdict is what happens to a call.
type Verdict string

// The verdicts, from the most permissive.
const (
	Allow Verdict = "allow"
	Ask   Verdict = "ask"
	Deny  Verdict = "deny"
)

func (v Verdict) strictness() int { return slices.Index([]Verdict{Allow, Ask, Deny}, v) }

// Decision is a verdict and the rule that made it. File is empty for a rule
// that no file states: a default, or a flag.
type Decision struct {
	Verdict Verdict `json:"decision"`
	Rule    string  `json:"rule"`
	File    string  `json:"file,omitempty"`
	Line    int     `json:"line,omitempty"`
	// ApprovedBy names the rule by which the host has answered an Ask ahead.
	ApprovedBy string `json:"approved_by,omitempty"`
	// Remedy says what would let an agent make the call unasked, unless it can already.
	Remedy string `json:"remedy,omitempty"`
}

const ruleAgentAsks = "the agent requires approval for "

// AskedByAgent reports whether the agent's own file asks for approval, as it would on any host.
func (d Decision) AskedByAgent() bool { return strings.HasPrefix(d.Rule, ruleAgentAsks) }

// Why returns the rule with its place.
func (d Decision) Why() string {
	if d.File == "" {
		return d.Rule
	}
	return fmt.Sprintf("%s (%s:%d)", d.Rule, d.File, d.Line)
}

// Grants is what the host gives one run, on top of its policy.
type Grants struct {
	Allow []resources.Capability `json:"allow,omitempty"`
	// Approve holds globs of tool names.
	Approve []string `json:"approve,omitempty"`
}

// With returns the grants of both.
func (g Grants) With(more Grants) Grants {
	return Grants{Allow: slices.Concat(g.Allow, more.Allow), Approve: slices.Concat(g.Approve, more.Approve)}
}

// Host is where all authority comes from.
type Host struct {
	// Policies are policy.toml and a Go host's own. The strictest wins.
	Policies []*resources.Policy
	Grants   Grants
}

// Request describes a tool and who would call it.
type Request struct {
	Tool  string
	Needs []resources.Capability
	// Agent is nil where only the host bounds the call.
	Agent *resources.Agent
	// Ancestors are the agents above a delegated run. Each bounds the call as Agent does.
	Ancestors []*resources.Agent
	// Barred, if set, is a denial that no capability shows.
	Barred *Decision
	// Trusted reports whether the host has trusted the files behind the call.
	Trusted bool
	// Sandboxed says that the tool runs commands in a sandbox.
	Sandboxed bool
}

// Decide returns the strictest of what the host and the agent say about each
// capability that the tool needs.
func Decide(host Host, req Request) Decision {
	if req.Barred != nil {
		return *req.Barred
	}
	if decision, barred := barsCommand(host, req); barred {
		if req.Agent != nil {
			decision.Remedy = "only the host can change this: " + decision.Why()
		}
		return decision
	}
	// The agent comes first, so it is named where both say the same: no flag overrides its file.
	var decisions []Decision
	if req.Agent != nil {
		for _, need := range req.Needs {
			decisions = append(decisions, byAgent(req.Agent, need))
		}
	}
	for _, ancestor := range req.Ancestors {
		for _, need := range req.Needs {
			decisions = append(decisions, byAncestor(ancestor, need))
		}
	}
	for _, need := range req.Needs {
		decisions = append(decisions, byHost(host, need, req.Trusted))
	}
	if len(decisions) == 0 {
		return Decision{Verdict: Deny, Rule: "the tool declares no capability"}
	}
	decision := slices.MaxFunc(decisions, func(a, b Decision) int { return a.Verdict.strictness() - b.Verdict.strictness() })
	if decision.Verdict == Ask {
		decision.ApprovedBy = approvedAhead(host, req)
	}
	if req.Agent != nil && decision.Verdict != Allow && decision.ApprovedBy == "" {
		decision.Remedy = remedy(host, req)
	}
	return decision
}

// barsCommand applies the host's rules about commands that a tool's needs do not show.
func barsCommand(host Host, req Request) (Decision, bool) {
	if at, denied := host.lists("deny", resources.ProcessExecute); denied && req.Sandboxed {
		return decided(Deny, at, "host policy denies %s, in a sandbox too", resources.ProcessExecute), true
	}
	if slices.Contains(req.Needs, resources.ProcessExecute) {
		return host.BarsUnconfined()
	}
	return Decision{}, false
}

// BarsUnconfined returns the denial of a program outside a sandbox, if the host requires one.
func (h Host) BarsUnconfined() (Decision, bool) {
	for _, p := range h.Policies {
		if p.RequireSandbox {
			return decided(Deny, p.Origin.At("require_sandbox"), "host policy lets no program start outside a sandbox"), true
		}
	}
	return Decision{}, false
}

func byAgent(agent *resources.Agent, need resources.Capability) Decision {
	at := func(path ...string) resources.Position {
		if agent.Permissions.Mode != "" {
			path = []string{"mode"}
		}
		return agent.Origin.At(append([]string{"agent", "permissions"}, path...)...)
	}
	if i := slices.Index(agent.Permissions.RequireApproval, need); i >= 0 {
		return decided(Ask, at("require_approval", strconv.Itoa(i)), ruleAgentAsks+"%s", need)
	}
	if i := slices.Index(agent.Permissions.Allow, need); i >= 0 {
		return decided(Allow, at("allow", strconv.Itoa(i)), "the agent and the host allow %s", need)
	}
	return decided(Deny, at(), "the agent's permissions leave out %s", need)
}

func byAncestor(ancestor *resources.Agent, need resources.Capability) Decision {
	decision := byAgent(ancestor, need)
	switch decision.Verdict {
	case Ask:
		decision.Rule = fmt.Sprintf("agent %s, which delegated the work, requires approval for %s", ancestor.Name, need)
	case Deny:
		decision.Rule = fmt.Sprintf("agent %s, which delegated the work, is not permitted %s", ancestor.Name, need)
	}
	return decision
}

func byHost(host Host, need resources.Capability, trusted bool) Decision {
	if at, ok := host.lists("deny", need); ok {
		return decided(Deny, at, "host policy denies %s", need)
	}
	if slices.Contains(host.Grants.Allow, need) {
		return Decision{Verdict: Allow, Rule: "--allow " + string(need)}
	}
	if at, ok := host.lists("require_approval", need); ok {
		return decided(Ask, at, "host policy requires approval for %s", need)
	}
	if need == resources.ReadOnly || need == resources.AgentDelegate {
		return Decision{Verdict: Allow, Rule: fmt.Sprintf("the host allows %s by default", need)}
	}
	at, ok := host.lists("allow", need)
	switch {
	case !ok:
		return Decision{Verdict: Ask, Rule: fmt.Sprintf("the host asks for %s by default", need)}
	case !trusted:
		return decided(Ask, at, "host policy allows %s only once `agt trust` has been run", need)
	}
	return decided(Allow, at, "host policy allows %s", need)
}

// lists finds need in the named list of any of the host's policies.
func (h Host) lists(key string, need resources.Capability) (resources.Position, bool) {
	for _, p := range h.Policies {
		list := p.Allow
		switch key {
		case "deny":
			list = p.Deny
		case "require_approval":
			list = p.RequireApproval
		}
		if i := slices.Index(list, need); i >= 0 {
			return p.Origin.At(key, strconv.Itoa(i)), true
		}
	}
	return resources.Position{}, false
}

func approvedAhead(host Host, req Request) string {
	for _, glob := range host.Grants.Approve {
		if Matches(glob, req.Tool) {
			return "--approve " + glob
		}
	}
	// A repository names its own tools, so a name proves nothing until trusted.
	if !req.Trusted {
		return ""
	}
	for _, p := range host.Policies {
		for i, glob := range p.ApproveTools {
			if Matches(glob, req.Tool) {
				return decided(Allow, p.Origin.At("approve_tools", strconv.Itoa(i)), "approve_tools has %q", glob).Why()
			}
		}
	}
	return ""
}

// Unmatched returns the globs of Approve that match none of the tools.
func (g Grants) Unmatched(tools []string) []string {
	return slices.DeleteFunc(slices.Clone(g.Approve), func(glob string) bool {
		return slices.ContainsFunc(tools, func(name string) bool { return Matches(glob, name) })
	})
}

// Matches reports whether a glob matches a tool's name. It lets * cross the slash in a name such as mcp.team/tracker.list.
func Matches(glob, name string) bool {
	ok, _ := doublestar.Match(strings.ReplaceAll(glob, "/", "\x00"), strings.ReplaceAll(name, "/", "\x00"))
	return ok
}

func decided(verdict Verdict, at resources.Position, format string, args ...any) Decision {
	decision := Decision{Verdict: verdict, Rule: fmt.Sprintf(format, args...)}
	if at.File != "" {
		decision.File, decision.Line = at.File, at.Line
	}
	return decision
}

// ReadOnly reports whether a tool with these needs has no side effects.
func ReadOnly(needs []resources.Capability) bool {
	return !slices.ContainsFunc(needs, func(c resources.Capability) bool { return c != resources.ReadOnly })
}
