package toolset

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/agt/agt/engine/internal/gate"
	"github.com/agt/agt/engine/internal/policy"
	"github.com/agt/agt/engine/internal/trust"
	"github.com/agt/agt/engine/tool"
	"github.com/agt/agt/resources"
)

// guard decides each call of one tool by the host's policy, its trust and the
// project's programs as they are at that moment.
type guard struct {
	scope *Scope
	tool  *gate.Tool
	// code is the trust that the tool's server or Lua script needs. It is that of
	// the version that was loaded, since a later edit does not change what runs.
	code *trust.Item
	// binding is the trust that the binding needed when the tool was bound.
	binding *trust.Item
}

// noteServers records the trust under which each of the scope's servers is about
// to start. It must come first, since a server may write a file that its command names.
func (set *Set) noteServers(s *Scope) {
	if set.startedAs == nil {
		set.startedAs = map[string]*trust.Item{}
	}
	for _, server := range s.Servers() {
		key := sessionKey(s.Snapshot, server)
		if set.sessions[key] == nil || set.startedAs[key] == nil {
			set.startedAs[key] = trust.Server(s.Snapshot, server)
		}
	}
}

// guard has the gate ask the host again at each call of the tools.
func (set *Set) guard(s *Scope, tools gate.Tools) {
	for _, t := range tools {
		g := guard{scope: s, tool: t, binding: trust.Binding(s.Snapshot, t.Name)}
		if script := t.Definition.Script; script != nil {
			g.code = trust.ScriptTool(script)
		} else if server := t.Definition.Server; server != nil {
			g.code = set.startedAs[sessionKey(s.Snapshot, server)]
		}
		t.Recheck = g.standing
	}
}

func (g guard) standing(call tool.Call) gate.Standing {
	s := g.scope
	runsProgram := g.tool.Definition.Traits.RunsProgram
	binding := g.binding
	if runsProgram {
		binding = trust.Binding(s.Snapshot, g.tool.Name)
	}
	request := s.request(g.tool.Definition, g.tool.Needs)
	now := gate.Standing{
		Decision: s.DecideNow(request, binding),
		Trusted:  g.tool.Definition.Binding != nil && !s.above.held[g.tool.Name].HidesIgnored && s.host.Trust.Covers(binding),
		Refusal:  s.host.Trust.Check(append(s.trustForCalls(g.tool.Definition), g.code)...),
	}
	if runsProgram && now.Refusal == nil {
		now.Programs, now.Refusal = g.programs(call)
	}
	return now
}

// programs hashes the project's files that a call's command names. It fails if
// the caller's choice of folder makes a fixed command name a file that the binding does not.
func (g guard) programs(call tool.Call) (map[string]string, error) {
	if err := g.scope.checkToolProgram(g.tool.Definition); err != nil {
		return nil, err
	}
	root := g.scope.host.Root(g.scope.Snapshot)
	var arguments map[string]json.RawMessage
	_ = json.Unmarshal(call.Arguments, &arguments) // The gate has validated them.
	named := trust.Programs(root, arguments)
	binding := g.tool.Definition.Binding
	if binding == nil || binding.Fixed["argv"] == nil || binding.Fixed["cwd"] != nil || arguments["cwd"] == nil {
		return named, nil
	}
	own := trust.Programs(root, binding.Fixed)
	for _, file := range slices.Sorted(maps.Keys(named)) {
		if own[file] == "" {
			const format = "%s was not run: with this cwd its command names %s, which its binding does not"
			return nil, resources.CodeDenied.Errorf(format, g.tool.Name, file).WithHint("leave out cwd")
		}
	}
	return named, nil
}

// DecideNow decides a request by the host's policies and trust as they are now.
// The request counts as trusted if the scope's subject and the items are.
func (s *Scope) DecideNow(request policy.Request, items ...*trust.Item) policy.Decision {
	policies, problems := s.host.Policies()
	if problems.HasErrors() {
		return policy.Decision{Verdict: policy.Deny, Rule: "the host's policy has errors: " + problems.Error()}
	}
	host := policy.Host{Policies: policies, Grants: s.Policy.Grants}
	// Most reading is allowed without trust, and then the trust store need not be read.
	request.Trusted = false
	if decision := policy.Decide(host, request); decision.Verdict == policy.Allow {
		return decision
	}
	request.Trusted = s.host.Trust.Covers(append(items, s.subjects()...)...)
	return policy.Decide(host, request)
}
