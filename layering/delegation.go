package layering

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agt/agt/resources"
)

// delegations checks the references from agents to agents. No other kind refers to its own
// kind, so only here does the order matter: each agent is checked after its delegates.
type delegations struct {
	*resolver
	// path holds the references that lead to the agent being checked.
	path []delegation
}

// delegation is one entry of an agent's [agent.delegation] allow.
type delegation struct {
	from *definition
	at   []string
}

// delegationStep returns the step that takes out of the snapshot each agent whose delegates do not work.
func (r *resolver) delegationStep() func(*definition) {
	return (&delegations{resolver: r}).settle
}

// settle checks an agent's delegations, once, and records how deep they go.
func (c *delegations) settle(d *definition) {
	a, ok := d.value.(*resources.Agent)
	if !ok || d.Version == "" {
		return
	}
	if _, settled := c.depths[d]; settled {
		return
	}
	c.warnOfHalfDelegation(d, a)
	if a.Delegation == nil {
		c.depths[d] = 0
		return
	}
	depth := 0
	for i, name := range a.Delegates() {
		at := append([]string{"agent"}, item("delegation", "allow", i)...)
		below := c.follow(delegation{d, at}, name)
		if below == resources.MaxDelegationDepth {
			const format = "a chain through %q is more than %d delegations deep, and stops there"
			d.warnf(at, "delegate to the last agents from higher up", format, name, resources.MaxDelegationDepth)
		}
		depth = max(depth, below+1)
	}
	c.depths[d] = depth
	if d.diagnostics.HasErrors() {
		delete(c.snapshot.Agents, d.Name)
	}
}

// follow checks one reference, and returns the depth of the delegation below its target.
func (c *delegations) follow(step delegation, name string) int {
	d := step.from
	target := c.effective[resources.ID{Kind: resources.KindAgent, Name: name}]
	if target == nil {
		c.useAgent(d, step.at, name, "delegated to")
		return 0
	}
	c.path = append(c.path, step)
	defer func() { c.path = c.path[:len(c.path)-1] }()
	if start := slices.IndexFunc(c.path, func(s delegation) bool { return s.from == target }); start >= 0 {
		reportCycle(c.path[start:])
		return 0
	}
	c.settle(target)
	if c.use(d, step.at, target) && c.snapshot.Agents[name].Harness != "" {
		const format = "%q has a harness, at %s, whose tools cannot be held to what %q may do"
		d.errorf(step.at, "delegate to an agent that has a model", format, name, target.where().At("agent", "harness"), d.Name)
	}
	return c.depths[target]
}

// reportCycle puts the error on the reference that closes the cycle. The other
// agents in the cycle then fail because they depend on that one.
func reportCycle(cycle []delegation) {
	last := cycle[len(cycle)-1]
	if len(cycle) == 1 {
		last.from.errorf(last.at, "remove it from the list", "agent %q delegates to itself, which is a cycle", last.from.Name)
		return
	}
	var back []string
	for i, step := range cycle[:len(cycle)-1] {
		back = append(back, fmt.Sprintf("%q delegates to %q at %s", step.from.Name, cycle[i+1].from.Name, step.from.where().At(step.at...)))
	}
	const format = "delegating to %q makes a cycle: %s"
	last.from.errorf(last.at, "remove one of these delegations", format, cycle[0].from.Name, strings.Join(back, ", and "))
}

// warnOfHalfDelegation reports an agent that has the tool without the table, or the table without the tool.
func (c *delegations) warnOfHalfDelegation(d *definition, a *resources.Agent) {
	tool := slices.IndexFunc(a.Tools, func(name string) bool {
		impl := c.snapshot.tools[name]
		return impl != nil && impl.Traits.Delegates
	})
	switch {
	case tool >= 0 && len(a.Delegates()) == 0:
		d.warnf(item("agent", "tools", tool), `add [agent.delegation] with allow = ["NAME"]`, "%s has no agent to call", a.Tools[tool])
	case tool < 0 && len(a.Delegates()) > 0 && a.Harness == "":
		d.warnf([]string{"agent", "delegation"}, `add "agent.invoke" to its tools`, "the agent has no tool to delegate with")
	}
}
