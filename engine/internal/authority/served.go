package authority

import (
	"maps"
	"slices"

	"github.com/agt/agt/resources"
)

// servedID stands for the clients of `agt serve`, who need no agent to get tools.
func servedID() resources.ID { return resources.ID{Kind: resources.KindConfig, Name: "serve"} }

// served compares where `agt serve` listens, and what it offers that is reported for no agent or profile.
func (c *comparison) served() {
	c.subject = servedID()
	c.listener(&c.before.snapshot.Config, &c.after.snapshot.Config)
	names := slices.Concat(c.before.unlistedTools(), c.after.unlistedTools())
	slices.Sort(names)
	names = slices.Compact(names)
	c.holdings(c.before.ofClient(names), c.after.ofClient(names))
}

func (c *comparison) listener(was, now *resources.Config) {
	position := func(key string) resources.Position {
		layer, where := now.At("server", key)
		if layer == "" {
			_, where = was.At("server", key)
		}
		return where
	}
	if was.Server.Bind != now.Server.Bind {
		c.report(Widened, position("bind"), "now listens on %s (was %s)", now.Server.Bind, was.Server.Bind)
	}
	if was.Server.TokenEnv != now.Server.TokenEnv {
		describe := func(variable string) string {
			if variable == "" {
				return "no variable"
			}
			return "$" + variable
		}
		const format = "now takes its token from %s (was %s)"
		c.report(Widened, position("token_env"), format, describe(now.Server.TokenEnv), describe(was.Server.TokenEnv))
	}
}

// subjects returns what each agent and profile holds.
func (s *State) subjects() (all []*holding) {
	for _, agent := range s.snapshot.Agents {
		all = append(all, s.ofAgent(agent))
	}
	for _, profile := range s.snapshot.Profiles {
		all = append(all, s.ofProfile(profile))
	}
	return all
}

// unlistedTools returns the served tools that no agent or profile can call.
// Search is one of them if there is a source that none can read.
func (s *State) unlistedTools() []string {
	subjects := s.subjects()
	called := map[string]bool{}
	for _, h := range subjects {
		maps.Copy(called, h.callable())
	}
	names := slices.Concat(keys(s.snapshot.Bindings, nil), keys(s.snapshot.ScriptTools, nil))
	names = slices.DeleteFunc(names, func(name string) bool { return called[name] })
	for source := range s.snapshot.Config.Connectors {
		if !slices.ContainsFunc(subjects, func(h *holding) bool { return h.reach().includes(source) }) {
			return append(names, "search")
		}
	}
	return names
}

// callable returns the names of the tools that the subject can call.
func (h *holding) callable() map[string]bool {
	names := map[string]bool{}
	for name, g := range h.grants {
		if g.level != denied {
			names[name] = true
		}
	}
	return names
}

// ofClient returns what a client gets of these tools. Each is placed at its definition.
func (s *State) ofClient(names []string) *holding {
	h := &holding{state: s}
	h.fill(nil, nil)
	for _, name := range names {
		if t, ok := s.snapshot.Tool(name); ok || t.Binding != nil {
			h.add(name, definition(grant{Tool: t}))
		}
	}
	return h
}
