package manage

import (
	"slices"
	"strings"

	"github.com/agt/agt/resources"
)

// editAgent changes the agent's lists and permissions.
func (w Write) editAgent(d *draft, data []byte) ([]byte, error) {
	// Problems are reported once the whole result is loaded.
	agent, _ := resources.ParseAgent(resources.Source{File: d.written, Layer: d.Layer, Data: data})
	var edits []resources.Edit
	for _, name := range w.Remove.Tools {
		if !slices.Contains(agent.Tools, name) {
			if _, known := d.Before.Tool(name); !known {
				return nil, notFound(name, agent.Tools, "`agt agent show "+agent.Name+"` lists its tools", "agent %q has no tool %q", agent.Name, name)
			}
			d.note("%s did not have the tool %s", agent.Name, name)
		}
		edits = append(edits, resources.Remove(name, "agent", "tools"))
	}
	for _, name := range w.Add.Tools {
		edits = append(edits, resources.Append(name, "agent", "tools"))
	}
	detach, err := d.detach(agent, w.Remove.MCPs)
	if err != nil {
		return nil, err
	}
	attach, err := d.attach(agent, w.Add.MCPs)
	if err != nil {
		return nil, err
	}
	return resources.EditTOML(data, slices.Concat(edits, detach, attach, permissionEdits(agent.Permissions, w.permissions(d, agent)))...)
}

func (d *draft) attach(agent *resources.Agent, refs []string) (edits []resources.Edit, err error) {
	for _, ref := range refs {
		server, err := d.Before.Find(resources.KindMCP, ref)
		if err != nil {
			return nil, err
		}
		if len(spellings(agent.MCPs, server.Name)) == 0 {
			edits = append(edits, resources.Append(server.Name, "agent", "mcps"))
		}
	}
	return edits, nil
}

// detach also removes references to servers that no longer exist.
func (d *draft) detach(agent *resources.Agent, refs []string) (edits []resources.Edit, err error) {
	for _, ref := range refs {
		listed := spellings(agent.MCPs, ref)
		if len(listed) == 0 {
			server, err := d.Before.Find(resources.KindMCP, ref)
			if resources.CodeOf(err) == resources.CodeNotFound {
				return nil, notFound(ref, agent.MCPs, "`agt agent show "+agent.Name+"` lists its servers", "agent %q has no MCP server %q", agent.Name, ref)
			} else if err != nil {
				return nil, err
			}
			if listed = spellings(agent.MCPs, server.Name); len(listed) == 0 {
				d.note("%s was not attached to %s", server.Name, agent.Name)
			}
		}
		for _, spelling := range listed {
			edits = append(edits, resources.Remove(spelling, "agent", "mcps"))
			agent.MCPs = without(agent.MCPs, spelling)
		}
	}
	return edits, nil
}

// spellings returns the items of a list that refer to the same server as ref.
func spellings(list []string, ref string) []string {
	short := func(ref string) string { return strings.TrimPrefix(ref, resources.DefaultCategory+"/") }
	return slices.DeleteFunc(slices.Clone(list), func(item string) bool { return short(item) != short(ref) })
}

// permissions returns what the agent's permissions are to become.
func (w Write) permissions(d *draft, agent *resources.Agent) resources.Permissions {
	allow, ask := agent.Permissions.Allow, agent.Permissions.RequireApproval
	if p := w.Permissions; p != nil {
		if p.Mode != "" {
			allow, ask = []resources.Capability{resources.ReadOnly}, nil
		}
		if p.Allow != nil {
			allow, ask = p.Allow, without(ask, p.Allow...)
		}
		if p.RequireApproval != nil {
			allow, ask = without(allow, p.RequireApproval...), p.RequireApproval
		}
	}
	allow, ask = without(allow, w.Remove.Allow...), without(ask, w.Remove.RequireApproval...)
	allow, ask = with(allow, w.Add.Allow...), without(ask, w.Add.Allow...)
	// A capability that is given for both lists goes in the stricter one only.
	allow, ask = without(allow, w.Add.RequireApproval...), with(ask, w.Add.RequireApproval...)

	const calls = resources.ExternalSideEffect
	stated := w.KeepPermissions || w.Permissions != nil && w.Permissions.Mode != "" || slices.Contains(w.Remove.RequireApproval, calls)
	if len(w.Add.MCPs) > 0 && !stated && !slices.Contains(allow, calls) && !slices.Contains(ask, calls) {
		ask = with(ask, calls)
		d.note("added %s to require_approval, so that %s can call its servers with approval", calls, agent.Name)
	}
	return resources.Permissions{Allow: allow, RequireApproval: ask}
}

// permissionEdits turns old into new item by item, which keeps the comments in the lists.
func permissionEdits(old, next resources.Permissions) (edits []resources.Edit) {
	path := func(key string) []string { return []string{"agent", "permissions", key} }
	if slices.Equal(old.Allow, next.Allow) && slices.Equal(old.RequireApproval, next.RequireApproval) {
		return nil
	}
	if old.Mode != "" {
		edits = append(edits, resources.Set(append([]resources.Capability{}, next.Allow...), path("allow")...))
		old.Allow = next.Allow
	}
	list := func(key string, old, next []resources.Capability) {
		for _, c := range without(old, next...) {
			edits = append(edits, resources.Remove(c, path(key)...))
		}
		for _, c := range without(next, old...) {
			edits = append(edits, resources.Append(c, path(key)...))
		}
	}
	list("allow", old.Allow, next.Allow)
	list("require_approval", old.RequireApproval, next.RequireApproval)
	return append(edits, resources.Unset(path("mode")...))
}

func with[T comparable](list []T, items ...T) []T {
	list = slices.Clone(list)
	for _, item := range items {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}

func without[T comparable](list []T, items ...T) []T {
	return slices.DeleteFunc(slices.Clone(list), func(item T) bool { return slices.Contains(items, item) })
}
