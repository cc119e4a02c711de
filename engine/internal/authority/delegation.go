package authority

import (
	"slices"

	"github.com/agt/agt/resources"
)

// delegates returns the agents that a subject can hand work to.
func (h *holding) delegates() []string {
	for _, g := range h.grants {
		if g.Traits.Delegates && g.level != denied && h.agent != nil {
			return h.agent.Delegates()
		}
	}
	return nil
}

// delegate returns what an agent holds when this subject delegates to it. It is absent if the subject cannot.
func (h *holding) delegate(name string) *holding {
	agent := h.state.snapshot.Agents[name]
	if agent == nil || !slices.Contains(h.delegates(), name) {
		return h.state.ofAgent(nil)
	}
	return h.state.ofAgentUnder(agent, h.above.With(h.state.snapshot, h.agent))
}

// delegation compares whom a subject delegates to, and all that it can do through them.
func (c *comparison) delegation(was, now *holding) {
	before, after := was.delegates(), now.delegates()
	where := now.table.sub("delegation", "allow")
	for _, name := range before {
		if !slices.Contains(after, name) {
			c.narrow(where, "can no longer delegate to %s", name)
		}
	}
	for _, name := range after {
		wasDelegate, nowDelegate := was.delegate(name), now.delegate(name)
		switch isNew := !slices.Contains(before, name); {
		case !nowDelegate.present() && (isNew || wasDelegate.present()):
			c.widen(where.item(after, name), "can now delegate to %s, an agent %s", name, outside)
		case isNew:
			c.widen(where.item(after, name), "can now delegate to %s", name)
		}
		if !nowDelegate.present() {
			continue
		}
		c.through = append(c.through, name)
		c.subjectHoldings(wasDelegate, nowDelegate)
		c.delegateModel(now.agent, wasDelegate.agent, nowDelegate.agent)
		c.promptFiles(wasDelegate.agent, nowDelegate.agent)
		c.skills(wasDelegate.agent, nowDelegate.agent)
		c.memory(wasDelegate.agent, nowDelegate.agent)
		c.delegation(wasDelegate, nowDelegate)
		c.through = c.through[:len(c.through)-1]
	}
}

// delegateModel reports where delegated work is sent, unless its lead's conversation goes there anyway.
func (c *comparison) delegateModel(lead, was, now *resources.Agent) {
	if differingKey(c.after.endpoint(lead), c.after.endpoint(now)) != "" {
		c.model(was, now)
	}
}

// levelUnder returns the level at which permissions admit a call that needs all of the capabilities.
func levelUnder(permissions *resources.Permissions, needs []resources.Capability) level {
	result := unasked
	for _, need := range needs {
		switch {
		case slices.Contains(permissions.RequireApproval, need):
			result = asked
		case !slices.Contains(permissions.Allow, need):
			return denied
		}
	}
	return result
}
