package toolset

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/agt/agt/engine/internal/gate"
	"github.com/agt/agt/engine/internal/policy"
	"github.com/agt/agt/engine/model"
	"github.com/agt/agt/engine/tool"
	"github.com/agt/agt/layering"
	"github.com/agt/agt/resources"
)

// Assume returns the set that an agent's model would get on a host that allows
// everything. It starts nothing, so the tools' calls need a [gate.StandIn].
// What only a running server could say is taken from its lock. For a server
// with no lock, it is taken from the prompt and the tools of an earlier run.
func (s *Scope) Assume(earlierSystem string, earlier []model.Tool) Set {
	open := *s
	open.Policy = policy.Host{Grants: policy.Grants{Allow: resources.Capabilities()}}
	set := Set{ForModel: true, NoSync: true}
	builtIn := s.builtIn()
	added := s.host.hostTools(s.Knowledge())
	for _, t := range slices.Concat(s.tools, s.assumeAttached(earlier)) {
		switch {
		case t.Script != nil:
			set.Tools = append(set.Tools, open.bind(s.scriptTool(t.Script), t))
		case t.Server == nil:
			set.Tools = append(set.Tools, set.programTool(&open, t, builtIn, added))
		case t.Server.Disabled:
		case t.Server.Lock == nil:
			set.Tools = append(set.Tools, open.assumeUnlocked(t, earlier))
		default:
			set.Tools = append(set.Tools, open.bind(declared(t), t))
		}
	}
	set.Tools = set.Tools.Distinct()
	for _, server := range s.Servers() {
		set.assumedInstructions += instructionsOf(server, assumeInstructions(server, earlierSystem))
	}
	return set
}

// assumeAttached returns the tools of the servers that the agent has whole.
func (s *Scope) assumeAttached(earlier []model.Tool) []layering.Tool {
	var tools []layering.Tool
	for _, server := range s.attached {
		if server.Lock != nil {
			tools = append(tools, s.pinnedTools(server)...)
			continue
		}
		for _, offered := range earlier {
			t, ok := s.Snapshot.Tool(offered.Name)
			if ok && t.Server == server && t.Binding == nil {
				tools = append(tools, t)
			}
		}
	}
	return tools
}

// assumeUnlocked binds a tool that no file describes. It looks as it did earlier, and takes any arguments.
func (s *Scope) assumeUnlocked(t layering.Tool, earlier []model.Tool) *gate.Tool {
	impl := declared(t)
	impl.InputSchema = json.RawMessage(`{"type":"object"}`)
	i := slices.IndexFunc(earlier, func(offered model.Tool) bool { return offered.Name == t.Name })
	if i < 0 {
		return s.bind(impl, t)
	}
	impl.Description = earlier[i].Description
	bound := s.bind(impl, t)
	if bound.Decision.Verdict == policy.Deny && NeedsAreUnknown(t) {
		impl.Needs = []resources.Capability{resources.ReadOnly}
		bound = s.bind(impl, t)
	}
	bound.InputSchema = earlier[i].InputSchema
	return bound
}

// NeedsAreUnknown reports whether only a tool's running server can say if it has side effects.
func NeedsAreUnknown(t layering.Tool) bool {
	return t.Server != nil && t.Server.Lock == nil && t.Server.TrustReadOnlyHint
}

func assumeInstructions(server *resources.Server, earlierSystem string) string {
	switch {
	case !server.Instructions:
		return ""
	case server.Lock != nil:
		return server.Lock.Instructions
	}
	_, rest, _ := strings.Cut(earlierSystem, instructionsHeading(server))
	text, _, _ := strings.Cut(rest, instructionsLead)
	return text
}

// declared returns a tool as the files describe it. It cannot be run.
func declared(t layering.Tool) tool.Tool {
	return tool.Tool{Implementation: t.Implementation, Description: t.Description, InputSchema: t.InputSchema, Needs: t.Needs}
}
