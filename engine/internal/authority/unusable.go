package authority

import (
	"strconv"

	"github.com/agt/agt/engine/internal/policy"
	"github.com/agt/agt/layering"
	"github.com/agt/agt/resources"
)

// Unusable warns of an agent's tools and servers that could only be denied under these policies.
func Unusable(snapshot *layering.Snapshot, agent *resources.Agent, policies []*resources.Policy) resources.Diagnostics {
	decide := func(t layering.Tool) policy.Decision {
		request := policy.Request{Needs: t.Needs, Agent: agent, Sandboxed: t.Sandbox != nil}
		return policy.Decide(policy.Host{Policies: policies}, request)
	}
	// Only such a server can say, once it runs, which of its tools need no more than read_only.
	mayOnlyRead := func(server *resources.Server) bool {
		reader := layering.Tool{Needs: []resources.Capability{resources.ReadOnly}}
		return server != nil && server.TrustReadOnlyHint && decide(reader).Verdict != policy.Deny
	}
	var warnings resources.Diagnostics
	check := func(list string, i int, what string, t layering.Tool) {
		decision := decide(t)
		if decision.Verdict != policy.Deny {
			return
		}
		warning := agent.Origin.Warnf([]string{"agent", list, strconv.Itoa(i)}, decision.Remedy, "%s can only be denied: %s", what, decision.Why())
		warning.Resource = resources.ID{Kind: resources.KindAgent, Name: agent.Name}
		warnings = append(warnings, warning)
	}

	for i, name := range agent.Tools {
		t, ok := snapshot.ToolOf(agent, name)
		if ok && (t.InputSchema != nil || !mayOnlyRead(t.Server)) {
			check("tools", i, "tool "+strconv.Quote(name), t)
		}
	}
	reading := layering.Tool{Needs: []resources.Capability{resources.ReadOnly}}
	if len(agent.Skills) > 0 {
		check("skills", 0, "reading a skill", reading)
	}
	if agent.Remembers() != nil {
		check("memory", 0, "using the memory", reading)
	}
	for i, ref := range agent.MCPs {
		server, ok := snapshot.Server(ref)
		if ok && !server.Disabled && !mayOnlyRead(server) {
			check("mcps", i, "every tool of server "+strconv.Quote(ref), layering.Tool{Needs: server.Needs(resources.RemoteTool{})})
		}
	}
	return warnings
}
