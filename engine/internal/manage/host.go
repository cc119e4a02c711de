package manage

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/agt/agt/engine/internal/policy"
	"github.com/agt/agt/engine/internal/trust"
	"github.com/agt/agt/layering"
	"github.com/agt/agt/resources"
)

// heldByHost has a note for each capability that a plan newly allows an agent,
// and that the host still asks for or denies.
func (e *Editor) heldByHost(plan *Plan, agent *resources.Agent, policies []*resources.Policy) (notes []string) {
	added := without(agent.Permissions.Allow, resources.ReadOnly)
	if was := plan.Before.Agents[agent.Name]; was != nil {
		added = without(added, was.Permissions.Allow...)
	}
	if len(added) == 0 {
		return nil
	}
	_, withheld := e.trustOf(plan)
	trusted := !slices.ContainsFunc(withheld, func(item *trust.Item) bool { return item.ID == plan.ID.String() })
	for _, capability := range added {
		request := policy.Request{Needs: []resources.Capability{capability}, Agent: agent, Trusted: trusted}
		switch decision := policy.Decide(policy.Host{Policies: policies}, request); decision.Verdict {
		case policy.Ask:
			notes = append(notes, fmt.Sprintf("calls that need %s still wait for approval, because %s", capability, decision.Why()))
		case policy.Deny:
			notes = append(notes, fmt.Sprintf("calls that need %s are still denied, because %s", capability, decision.Why()))
		}
	}
	return notes
}

// onlyHere warns of what a global agent lists that only this project defines.
func onlyHere(snapshot *layering.Snapshot, agent *resources.Agent) (warnings resources.Diagnostics) {
	if agent.Origin.Layer != resources.LayerGlobal {
		return nil
	}
	check := func(key string, kind resources.Kind, names []string) {
		for i, name := range names {
			entry, ok := snapshot.Entry(resources.ID{Kind: kind, Name: name})
			if !ok || entry.Layer == resources.LayerGlobal || entry.Shadows != "" {
				continue
			}
			warning := agent.Origin.Warnf([]string{"agent", key, strconv.Itoa(i)}, "define it for all your projects too, or give this project its own agent",
				"%s belongs to this project, so %s is invalid in any project that lacks it", entry.ID, agent.Name)
			warning.Resource = resources.ID{Kind: resources.KindAgent, Name: agent.Name}
			warnings = append(warnings, warning)
		}
	}
	check("mcps", resources.KindMCP, agent.MCPs)
	check("tools", resources.KindTool, agent.Tools)
	return warnings
}
