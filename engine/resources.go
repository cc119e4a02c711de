package engine

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"github.com/agt/agt/engine/internal/policy"
	"github.com/agt/agt/layering"
	"github.com/agt/agt/resources"
)

// Resources validates and edits the project's resource files.
type Resources struct{ engine *Engine }

// Resources returns the resource service.
func (e *Engine) Resources() Resources { return Resources{e} }

// Find returns the valid resource that name stands for on a command line. If
// it is not valid, the error is the diagnostics that say why.
func (r Resources) Find(kind resources.Kind, name string) (layering.Entry, error) {
	return valid(r.engine.Snapshot(), kind, name)
}

// Validate returns every problem in the layers and the host's policy, sorted
// by position. It is static.
func (r Resources) Validate() resources.Diagnostics {
	snapshot := r.engine.Snapshot()
	file, problems := r.engine.project.Policy()
	problems = append(slices.Clone(snapshot.Diagnostics), problems...)
	host := r.engine.host(file, policy.Grants{})
	for _, name := range slices.Sorted(maps.Keys(snapshot.Agents)) {
		problems = append(problems, unusable(snapshot, snapshot.Agents[name], host)...)
	}
	slices.SortStableFunc(problems, func(a, b resources.Diagnostic) int {
		return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line, a.Column-b.Column)
	})
	return problems
}

// unusable warns of an agent's tools and servers that could only be denied.
func unusable(snapshot *layering.Snapshot, agent *resources.Agent, host policy.Host) (warnings resources.Diagnostics) {
	check := func(list string, i int, what string, needs []resources.Capability, server *resources.Server) {
		decide := func(needs ...resources.Capability) Decision {
			return policy.Decide(host, policy.Request{Needs: needs, Agent: agent})
		}
		decision := decide(needs...)
		// Only such a server can say which of its tools need no more than read_only.
		mayOnlyRead := server != nil && server.TrustReadOnlyHint && decide(resources.ReadOnly).Verdict != policy.Deny
		if decision.Verdict == policy.Deny && !mayOnlyRead {
			warning := agent.Origin.Warnf([]string{"agent", list, strconv.Itoa(i)},
				"add the capability to allow or require_approval in [agent.permissions], or remove this", "%s can only be denied: %s", what, decision.Why())
			warning.Resource = resources.ID{Kind: resources.KindAgent, Name: agent.Name}
			warnings = append(warnings, warning)
		}
	}
	for i, name := range agent.Tools {
		if t, ok := snapshot.Tool(name); ok && t.InputSchema != nil {
			check("tools", i, "tool "+strconv.Quote(name), t.Needs, nil)
		} else if ok {
			check("tools", i, "tool "+strconv.Quote(name), t.Needs, t.Server)
		}
	}
	for i, ref := range agent.MCPs {
		if server, ok := snapshot.Server(ref); ok && !server.Disabled {
			check("mcps", i, "every tool of server "+strconv.Quote(ref), server.Needs(resources.RemoteTool{}), server)
		}
	}
	return warnings
}
