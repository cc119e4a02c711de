package authority

import (
	"slices"
	"strconv"

	"github.com/agt/agt/layering"
	"github.com/agt/agt/resources"
)

// level is how freely something can be done.
type level int

const (
	denied level = iota
	asked
	unasked
)

func (l level) String() string {
	return [...]string{"never", "with approval", "without approval"}[l]
}

// holding is what one agent or profile holds on one side.
type holding struct {
	state *State
	// agent is nil for a profile.
	agent *resources.Agent
	// permissions is nil for a profile, which only the host bounds.
	permissions *resources.Permissions
	// above is empty unless the agent is looked at as another's delegate.
	above Ceilings
	// table is where the subject's keys are; it is zero if the subject is absent.
	table  place
	grants map[string]grant
	// servers holds the servers that are started, by reference.
	servers map[string]connection
	// readsIndex is set for a script profile, which can search with no tool.
	readsIndex bool
	// harness is set for an agent whose tools are those of another program.
	harness bool
}

// grant is a tool that a subject lists, or that an attached server brings.
type grant struct {
	layering.Tool
	level level
	// outside marks a name that the snapshot does not define.
	outside bool
	// where is the entry in the subject's list that brings the tool.
	where place
	// pinned is the tool's place in its server's lock, or -1.
	pinned int
}

// connection is a subject's use of a server.
type connection struct {
	// server is nil if the snapshot does not define it.
	server *resources.Server
	// attached says that the subject gets all of its tools.
	attached bool
	where    place
}

// open reports whether the subject gets whatever tools the server turns out to have.
func (c connection) open() bool { return c.attached && c.server != nil && c.server.Lock == nil }

func (s *State) ofAgent(agent *resources.Agent) *holding { return s.ofAgentUnder(agent, nil) }

func (s *State) ofAgentUnder(agent *resources.Agent, above Ceilings) *holding {
	if agent == nil {
		return &holding{state: s, permissions: &resources.Permissions{}}
	}
	h := &holding{state: s, agent: agent, permissions: &agent.Permissions, table: at(agent.Origin, "agent"), harness: agent.Harness != ""}
	h.above = above
	h.fill(agent.Tools, agent.MCPs)
	for _, name := range s.snapshot.ToolNames(agent)[len(agent.Tools):] {
		where := h.table.sub("skills", "0")
		if t, _ := s.snapshot.Tool(name); t.Traits.UsesMemory() {
			where = h.table.sub("memory", "enabled")
		}
		h.add(name, where)
	}
	return h
}

func (s *State) ofProfile(profile *resources.Profile) *holding {
	if profile == nil {
		return &holding{state: s}
	}
	h := &holding{state: s, table: at(profile.Origin), readsIndex: profile.Script != nil}
	h.fill(profile.Tools, nil)
	return h
}

func (h *holding) present() bool { return h.grants != nil }

func (h *holding) fill(tools, mcps []string) {
	h.grants, h.servers = map[string]grant{}, map[string]connection{}
	for i, name := range tools {
		h.add(name, h.table.sub("tools", strconv.Itoa(i)))
	}
	for i, ref := range mcps {
		where := h.table.sub("mcps", strconv.Itoa(i))
		server, ok := h.state.snapshot.Server(ref)
		if !ok {
			h.servers[shortRef(ref)] = connection{attached: true, where: where}
			continue
		}
		if server.Disabled {
			continue
		}
		h.servers[server.Ref()] = connection{server, true, where}
		if server.Lock != nil {
			for _, remote := range server.Lock.Tools {
				h.add("mcp."+server.Ref()+"."+remote.Name, where)
			}
		}
	}
}

func (h *holding) add(name string, where place) {
	g := h.resolve(name, where)
	if g.Server != nil {
		if g.Server.Disabled || !g.Server.Offers(g.Remote) {
			return
		}
		if _, known := h.servers[g.Server.Ref()]; !known {
			h.servers[g.Server.Ref()] = connection{server: g.Server, where: where}
		}
	}
	if _, known := h.grants[g.Name]; !known {
		h.grants[g.Name] = g
	}
}

func (h *holding) resolve(name string, where place) grant {
	tool, ok := h.state.snapshot.ToolOf(h.agent, name)
	held := h.above.Hold(tool)
	g := grant{Tool: held.Tool, outside: !ok && tool.Binding == nil, where: where, pinned: -1}
	if !ok {
		g.Name = name
	}
	if g.Server != nil && g.Binding == nil {
		g.Name = "mcp." + g.Server.Ref() + "." + g.Remote
	}
	g.level = h.levelOf(g.Needs...)
	switch {
	case held.Barred != "":
		g.level = denied
	case len(g.Needs) == 0:
		// The tool's needs are unknown, so a change of permissions is reported by itself.
		g.level = unasked
	case g.Server != nil && g.Server.Lock != nil:
		g.pinned = slices.IndexFunc(g.Server.Lock.Tools, func(t resources.RemoteTool) bool { return t.Name == g.Remote })
	case g.Server != nil && g.Server.TrustReadOnlyHint:
		g.level = max(g.level, h.levelOf(resources.ReadOnly))
	}
	return g
}

// levelOf returns the level of a call that needs all of the capabilities.
func (h *holding) levelOf(needs ...resources.Capability) level {
	if h.permissions == nil {
		return unasked
	}
	result := levelUnder(h.permissions, needs)
	for _, c := range h.above {
		result = min(result, levelUnder(&c.agent.Permissions, needs))
	}
	return result
}

// permission returns where the subject admits a capability, or would.
func (h *holding) permission(need resources.Capability) place {
	table := h.table.sub("permissions")
	if h.permissions.Mode != "" {
		return table.sub("mode")
	}
	if i := slices.Index(h.permissions.RequireApproval, need); i >= 0 {
		return table.sub("require_approval", strconv.Itoa(i))
	}
	if i := slices.Index(h.permissions.Allow, need); i >= 0 {
		return table.sub("allow", strconv.Itoa(i))
	}
	return table
}

// lookup returns the grant of the name that other has on the other side. An
// MCP tool need not be listed: a server with no lock may bring it.
func (h *holding) lookup(other grant) (grant, bool) {
	if g, ok := h.grants[other.Name]; ok {
		return g, true
	}
	// A server does not bring the tool that reads its resources: that one must be listed.
	if other.Server != nil && other.Binding == nil && other.Remote != resources.ResourceReader().Name {
		if use := h.servers[other.Server.Ref()]; use.open() && use.server.Offers(other.Remote) {
			return h.resolve(other.Name, use.where), true
		}
	}
	return grant{}, false
}
