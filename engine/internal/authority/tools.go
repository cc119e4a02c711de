package authority

import (
	"slices"
	"strconv"

	"github.com/agt/agt/resources"
)

// shift is a change in how freely a capability is admitted.
type shift struct {
	need     resources.Capability
	was, now level
}

// holdings compares all that a subject holds. Only the earlier side may be absent.
func (c *comparison) holdings(was, now *holding) {
	// explained holds the shifts that were already reported as a change to some tool.
	explained := map[shift]bool{}
	c.servers(was, now, explained)
	for _, name := range keys(was.grants, now.grants) {
		wasGrant, had := was.grants[name]
		nowGrant, has := now.grants[name]
		if !had {
			wasGrant, had = was.lookup(nowGrant)
		} else if !has {
			nowGrant, has = now.lookup(wasGrant)
		}
		redefined := had && has && wasGrant.outside != nowGrant.outside
		if wasGrant.level != nowGrant.level && (!redefined || nowGrant.level == denied) {
			c.access(wasGrant, nowGrant, cause(was, now, wasGrant, nowGrant))
			for _, need := range slices.Concat(wasGrant.Needs, nowGrant.Needs) {
				explained[shift{need, wasGrant.level, nowGrant.level}] = true
			}
		}
		if had && has {
			c.tool(wasGrant, nowGrant)
		}
		if nowGrant.level != denied {
			c.ignoredFiles(wasGrant, nowGrant)
		}
	}
	c.sources(was, now)
	c.unignored(was, now)
	// A delegate's permissions matter to its lead only through the tools above.
	if len(now.above) == 0 || now.unknown() {
		c.permissions(was, now, explained)
	}
}

// access reports that a tool can be called more or less freely.
func (c *comparison) access(was, now grant, where place) {
	switch {
	case now.level == denied:
		c.narrow(where, "can no longer call %s", was.Name)
	case was.level == denied && len(now.Needs) == 0:
		c.widen(where, "can now call %s%s", now.Name, describe(now))
	case was.level == denied:
		c.widen(where, "can now call %s %s%s", now.Name, now.level, describe(now))
	case now.level == unasked:
		c.widen(where, "no longer needs approval to call %s%s", now.Name, describe(now))
	default:
		c.narrow(where, "now needs approval to call %s", now.Name)
	}
}

// cause finds the line that changed a tool's level.
func cause(was, now *holding, wasGrant, nowGrant grant) place {
	switch {
	case nowGrant.Name == "":
		return causeOfLoss(now, wasGrant)
	case wasGrant.Name == "":
		if nowGrant.pinned >= 0 && was.servers[nowGrant.Server.Ref()].attached {
			return offering(was.servers[nowGrant.Server.Ref()].server, nowGrant)
		}
		return nowGrant.where
	}
	for _, need := range nowGrant.Needs {
		if was.levelOf(need) != now.levelOf(need) {
			return now.permission(need)
		}
	}
	switch {
	case nowGrant.Sandbox != nil:
		return nowGrant.sandboxTable()
	case nowGrant.Server != nil && wasGrant.Server != nil:
		if nowGrant.pinned >= 0 && nowGrant.Server.TrustReadOnlyHint == wasGrant.Server.TrustReadOnlyHint {
			return pin(nowGrant)
		}
		return at(nowGrant.Server.Origin, "trust_read_only_hint")
	case nowGrant.Script != nil && wasGrant.Script != nil:
		return at(nowGrant.Script.Origin, "allow_hosts")
	case nowGrant.Binding != nil:
		return at(nowGrant.Binding.Origin, "tool", "implementation")
	}
	return nowGrant.where
}

func causeOfLoss(now *holding, lost grant) place {
	if lost.Server != nil {
		switch server, ok := now.state.snapshot.Server(lost.Server.Ref()); {
		case !ok:
		case server.Disabled:
			return at(server.Origin, "disabled")
		case !server.Offers(lost.Remote):
			return filter(lost.Server, server)
		case now.servers[server.Ref()].attached && server.Lock != nil:
			return at(server.Lock.Origin)
		}
	}
	return now.list(lost.where)
}

// list returns the place of the subject's list in which the other side has this entry. A client of
// `agt serve` has no lists, so it gets the entry's own place.
func (h *holding) list(entry place) place {
	if h.table.origin.File == "" {
		return entry
	}
	return h.table.sub(entry.path[len(entry.path)-2])
}

// offering finds what made an attached server offer a pinned tool.
func offering(was *resources.Server, now grant) place {
	if was != nil && !was.Offers(now.Remote) {
		return filter(was, now.Server)
	}
	return pin(now)
}

func filter(was, now *resources.Server) place {
	if slices.Equal(was.DenyTools, now.DenyTools) {
		return at(now.Origin, "allow_tools")
	}
	return at(now.Origin, "deny_tools")
}

func pin(g grant) place { return at(g.Server.Lock.Origin, "tools", strconv.Itoa(g.pinned), "name") }

// permissions reports the capabilities that changed with no visible effect on
// a tool. They still bound a harness, tools defined elsewhere, and later ones.
func (c *comparison) permissions(was, now *holding, explained map[shift]bool) {
	for _, need := range resources.Capabilities() {
		wasLevel, nowLevel := was.levelOf(need), now.levelOf(need)
		if wasLevel == nowLevel || explained[shift{need, wasLevel, nowLevel}] && !now.unknown() || !was.present() && need == resources.ReadOnly {
			continue
		}
		switch where := now.permission(need); {
		case nowLevel == denied:
			c.narrow(where, "is no longer permitted to %s (%s)", abilities[need], need)
		case nowLevel > wasLevel:
			c.widen(where, "is now permitted to %s (%s) %s", abilities[need], need, nowLevel)
		default:
			c.narrow(where, "now needs approval to %s (%s)", abilities[need], need)
		}
	}
}

// unknown reports whether the subject has tools whose needs cannot be told.
func (h *holding) unknown() bool {
	for _, g := range h.grants {
		if len(g.Needs) == 0 {
			return true
		}
	}
	for _, use := range h.servers {
		if use.server == nil {
			return true
		}
	}
	return false
}

// tool compares what one name stands for.
func (c *comparison) tool(was, now grant) {
	switch {
	case was.outside && now.outside:
	case now.outside:
		c.widen(now.where, "now calls a different %s: one %s", now.Name, outside)
	case was.outside:
		if now.level != denied {
			c.widen(definition(now), "now calls the project's own %s %s%s", now.Name, now.level, describe(now))
		}
	case was.level == denied || now.level == denied:
	case was.Implementation != now.Implementation:
		c.widen(definition(now), "now calls %s through %s (was %s)", now.Implementation, now.Name, was.Implementation)
	default:
		c.binding(was, now)
		c.toolSandbox(was, now)
		if was.Script != nil && now.Script != nil {
			c.scriptTool(was.Script, now.Script)
		} else if (was.Script == nil) != (now.Script == nil) || (was.Server == nil) != (now.Server == nil) {
			c.widen(definition(now), "now calls a different %s through %s", now.Implementation, now.Name)
		}
		if was.pinned >= 0 && now.pinned >= 0 {
			c.pinned(was.Server.Lock.Tools[was.pinned], now.Server.Lock.Tools[now.pinned], now)
		}
	}
}

func definition(g grant) place {
	switch {
	case g.Binding != nil:
		return at(g.Binding.Origin, "tool", "implementation")
	case g.Script != nil:
		return at(g.Script.Origin)
	}
	return g.where
}

func (c *comparison) pinned(was, now resources.RemoteTool, g grant) {
	var parts []string
	for _, part := range []struct {
		name string
		same bool
	}{
		{"description", was.Description == now.Description},
		{"input schema", sameJSON(was.InputSchema, now.InputSchema)},
		{"output schema", sameJSON(was.OutputSchema, now.OutputSchema)},
		{"annotations", sameJSON(was.Annotations, now.Annotations)},
	} {
		if !part.same {
			parts = append(parts, part.name)
		}
	}
	if len(parts) > 0 {
		c.widen(pin(g), "now accepts %s with a different %s", g.Name, list(parts))
	}
}
