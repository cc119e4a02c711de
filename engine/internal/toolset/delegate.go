package toolset

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/agt/agt/engine/internal/authority"
	"github.com/agt/agt/engine/internal/gate"
	"github.com/agt/agt/engine/internal/plainjson"
	"github.com/agt/agt/engine/internal/policy"
	"github.com/agt/agt/engine/internal/trust"
	"github.com/agt/agt/layering"
)

// lineage is what the agents above a delegated run add to its scope. It is zero for any other scope.
type lineage struct {
	ceilings authority.Ceilings
	// subjects is the trust that those agents need. The host's policy reaches the run only if it reaches them.
	subjects []*trust.Item
	// held says how the ceilings hold each tool that the agent lists.
	held map[string]authority.Held
}

// Delegate returns the scope that an agent has under a snapshot, when this scope's agent delegates to it.
func (s *Scope) Delegate(snapshot *layering.Snapshot, name string) (*Scope, error) {
	child, err := s.host.OfAgent(snapshot, name, s.Policy.Grants)
	if err != nil {
		return nil, err
	}
	child.above = lineage{
		ceilings: s.above.ceilings.With(s.Snapshot, s.Agent),
		subjects: s.subjects(),
		held:     map[string]authority.Held{},
	}
	for i, t := range child.tools {
		held := child.above.ceilings.Hold(t)
		child.above.held[t.Name] = held
		child.tools[i] = held.Tool
	}
	return child, nil
}

// subjects returns the trust that the scope's subject needs, and that of the agents above it.
func (s *Scope) subjects() []*trust.Item { return append(slices.Clip(s.above.subjects), s.Subject) }

// Ancestors names the agents above, from the root down.
func (s *Scope) Ancestors() []string {
	var names []string
	for _, agent := range s.above.ceilings.Agents() {
		names = append(names, agent.Name)
	}
	return names
}

// barred returns the denial of a tool that the ceilings leave nothing of, or nil.
func (l lineage) barred(name string) *policy.Decision {
	held := l.held[name]
	if held.Barred == "" {
		return nil
	}
	decision := &policy.Decision{Verdict: policy.Deny, Rule: held.Barred}
	if held.By != nil {
		at := held.By.Origin.At("agent", "tools")
		decision.File = at.File
		decision.Line = at.Line
	}
	return decision
}

// Delegates names the agents that the scope's agent can hand work to.
func (s *Scope) Delegates() []string {
	for _, t := range s.tools {
		if t.Traits.Delegates && s.Agent != nil && s.decide(s.request(t, t.Needs)).Verdict != policy.Deny {
			return s.Agent.Delegates()
		}
	}
	return nil
}

// Below returns the scope of each run that this scope's agent can start, and
// after each those below it. An agent that two chains lead to has two scopes.
func (s *Scope) Below() ([]*Scope, error) {
	var all []*Scope
	for _, name := range s.Delegates() {
		child, err := s.Delegate(s.Snapshot, name)
		if err != nil {
			return nil, err
		}
		further, err := child.Below()
		if err != nil {
			return nil, err
		}
		all = append(append(all, child), further...)
	}
	return all, nil
}

// ReadsOnly reports whether no call in the scope can have side effects, leaving aside what it delegates.
func (s *Scope) ReadsOnly() bool {
	return !slices.ContainsFunc(s.Describe().Usable(), (*gate.Tool).HasSideEffects)
}

// nameDelegates tells a model, in the tool that delegates, which agents there are and what each is for.
func (s *Scope) nameDelegates(t *gate.Tool) {
	var schema map[string]json.RawMessage
	var properties map[string]map[string]any
	names := s.Agent.Delegates()
	if len(names) == 0 || json.Unmarshal(t.InputSchema, &schema) != nil || json.Unmarshal(schema["properties"], &properties) != nil {
		return
	}
	properties["agent"]["enum"] = names
	schema["properties"], _ = plainjson.Marshal(properties) // both were decoded from JSON
	t.InputSchema, _ = plainjson.Marshal(schema)
	t.Description += " The agents are:"
	for _, name := range names {
		line := strconv.Quote(name)
		if agent := s.Snapshot.Agents[name]; agent != nil {
			line = strings.TrimSuffix(line+": "+agent.Description, ": ")
		}
		t.Description += "\n- " + line
	}
}
