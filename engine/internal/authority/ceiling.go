package authority

import (
	"cmp"
	"fmt"
	"path"
	"reflect"
	"slices"
	"strings"

	"github.com/agt/agt/layering"
	"github.com/agt/agt/resources"
)

// Ceilings are the limits that the agents above a delegated run put on its tools,
// beyond their permissions. An agent limits a kind of access, such as reading
// files, if it has tools for that and all of them are restricted.
type Ceilings []ceiling

// Held is a tool as far as some ceilings let it reach.
type Held struct {
	// Tool has the narrowed paths, sources and sandbox.
	layering.Tool
	// Barred says why the tool cannot be used at all, and By is the agent that bars it.
	Barred string
	By     *resources.Agent
	// HidesIgnored says that the tool reaches no git-ignored file, even if its binding names one.
	HidesIgnored bool
}

// With returns the ceilings of the runs that an agent delegates to, if it is itself under these.
func (cs Ceilings) With(snapshot *layering.Snapshot, agent *resources.Agent) Ceilings {
	c := ceiling{agent: agent, catalog: snapshot.Catalog()}
	if agent.Sandbox != nil {
		c.addSandbox(agent.Sandbox)
	}
	for _, name := range agent.Tools {
		t, ok := snapshot.ToolOf(agent, name)
		if ok && levelUnder(&agent.Permissions, t.Needs) != denied {
			c.add(t)
		}
	}
	return append(slices.Clip(cs), c)
}

// Agents returns the agents above, from the root down.
func (cs Ceilings) Agents() []*resources.Agent {
	var agents []*resources.Agent
	for _, c := range cs {
		agents = append(agents, c.agent)
	}
	return agents
}

// Hold narrows a tool to what each agent above may reach.
func (cs Ceilings) Hold(t layering.Tool) Held {
	held := Held{Tool: t}
	if t.Traits.Delegates && len(cs) >= resources.MaxDelegationDepth {
		held.Barred = fmt.Sprintf("delegation goes at most %d deep", resources.MaxDelegationDepth)
		return held
	}
	for _, c := range cs {
		if c.has(t) {
			continue
		}
		if why := c.hold(&held); why != "" {
			held.Barred = fmt.Sprintf("agent %s, which delegated the work, %s", c.agent.Name, why)
			held.By = c.agent
			break
		}
	}
	return held
}

// ceiling is what one agent's own tools reach.
type ceiling struct {
	agent   *resources.Agent
	catalog layering.Catalog
	tools   []layering.Tool
	// The paths that the agent's file tools read and write, that it can find in the index, and that its
	// sandboxes write.
	files, writes, documents, sandboxWrites bound
	sources                                 bound
	// sandbox is all that its sandboxes allow. It is nil if it has none.
	sandbox *resources.Sandbox
}

// bound is what the tools of one kind reach together. The zero value is that of no tools.
type bound struct {
	all     bool
	entries []string
}

// add takes in what one more tool reaches. No entries stand for everything.
func (b *bound) add(entries []string) {
	b.all = b.all || len(entries) == 0
	b.entries = append(b.entries, entries...)
}

// limitOf returns the entries of the first bound that has tools, or nil if that limits nothing.
func limitOf(bounds ...bound) []string {
	for _, b := range bounds {
		if b.all {
			return nil
		}
		if len(b.entries) > 0 {
			return b.entries
		}
	}
	return nil
}

func (c *ceiling) add(t layering.Tool) {
	c.tools = append(c.tools, t)
	switch {
	case t.Sandbox != nil && hasFixedCommand(t):
		// What a fixed command reaches counts for nothing, since the agent cannot choose what that does.
		c.addSandbox(&resources.Sandbox{})
	case t.Sandbox != nil:
		c.addSandbox(t.Sandbox)
	case t.Traits.WritesFiles:
		c.writes.add(filesOf(t))
	case t.Traits.ReadsFiles:
		c.files.add(filesOf(t))
	case t.Traits.ReadsSources || t.Script != nil:
		c.documents.add(restrictionsOf(t).Paths)
		c.sources.add(SourcesOf(t))
	}
}

func (c *ceiling) addSandbox(more *resources.Sandbox) {
	sum := cmp.Or(c.sandbox, &resources.Sandbox{})
	c.sandbox = &resources.Sandbox{
		Write:   slices.Concat(sum.Write, more.Write),
		Read:    slices.Concat(sum.Read, more.Read),
		Network: slices.Concat(sum.Network, more.Network),
		Env:     slices.Concat(sum.Env, more.Env),
	}
	for _, folder := range more.Write {
		c.sandboxWrites.add([]string{asGlob(folder)})
	}
}

// has reports whether the agent has this very tool.
func (c *ceiling) has(t layering.Tool) bool {
	return slices.ContainsFunc(c.tools, func(own layering.Tool) bool {
		return own.Name == t.Name && own.Binding == t.Binding && reflect.DeepEqual(own.Sandbox, t.Sandbox)
	})
}

// hold narrows a tool. If nothing is left of it, hold says why, in a phrase whose subject is the agent.
func (c *ceiling) hold(h *Held) (barred string) {
	reads := limitOf(c.files, c.documents)
	writes := limitOf(c.writes, c.sandboxWrites, c.files, c.documents)
	if h.Traits.UsesFiles() && (c.sandbox != nil || slices.ContainsFunc(c.tools, usesFiles) || reads != nil) {
		h.HidesIgnored = true
	}
	switch {
	case runsCommands(h.Tool):
		return c.holdCommands(h, reads, writes)
	case h.Traits.WritesFiles:
		return c.holdPaths(h, "writes", writes)
	case h.Traits.ReadsFiles:
		return c.holdPaths(h, "reads", reads)
	case h.Traits.ReadsSources || h.Script != nil:
		return cmp.Or(c.holdPaths(h, "reads", limitOf(c.documents, c.files)), c.holdSources(h))
	}
	return ""
}

func (c *ceiling) holdPaths(h *Held, verb string, limit []string) (barred string) {
	if limit == nil {
		return ""
	}
	restrictions := restrictionsOf(h.Tool)
	restrictions.Paths = common(orElse(restrictions.Paths, limit), limit, coversPath)
	if len(restrictions.Paths) == 0 || !c.enforces(h.Tool, "paths") {
		return verb + " only " + words(limit)
	}
	h.restrict(restrictions)
	return ""
}

func (c *ceiling) holdSources(h *Held) (barred string) {
	limit := limitOf(c.sources)
	if limit == nil {
		return ""
	}
	restrictions := restrictionsOf(h.Tool)
	restrictions.Sources = common(orElse(SourcesOf(h.Tool), limit), limit, equal)
	if len(restrictions.Sources) == 0 || !c.enforces(h.Tool, "sources") {
		return "searches only " + words(limit)
	}
	h.restrict(restrictions)
	return ""
}

func (c *ceiling) holdCommands(h *Held, reads, writes []string) (barred string) {
	// One of the agent's own tools is a precedent for this one if it can run any command in the same way,
	// and needs no further capability.
	hasPrecedent := slices.ContainsFunc(c.tools, func(own layering.Tool) bool {
		alike := runsCommands(own) && !hasFixedCommand(own) && (own.Sandbox == nil) == (h.Sandbox == nil)
		needsMore := func(need resources.Capability) bool {
			return need != resources.ReadOnly && !slices.Contains(h.Needs, need)
		}
		return alike && !slices.ContainsFunc(own.Needs, needsMore)
	})
	switch {
	case h.Sandbox == nil && hasPrecedent:
		return ""
	case reads != nil && !hasPrecedent:
		return "reads only " + words(reads) + ", and a command can read the whole project"
	case h.Sandbox == nil && (c.sandbox != nil || slices.ContainsFunc(c.tools, runsCommands)):
		return "cannot run this command outside a sandbox"
	case h.Sandbox == nil && writes != nil:
		return "writes only " + words(writes) + ", and a command outside a sandbox can write anywhere"
	case h.Sandbox == nil:
		return ""
	}
	box := *h.Sandbox
	if c.sandbox != nil {
		box.Write = common(box.Write, c.sandbox.Write, coversFolder)
		box.Read = common(box.Read, c.sandbox.Read, coversRead)
		box.Network = common(box.Network, c.sandbox.Network, coversHost)
		box.Env = common(box.Env, c.sandbox.Env, equal)
	} else if writes != nil {
		box.Write = common(box.Write, foldersIn(writes), coversFolder)
	}
	h.Sandbox = &box
	return ""
}

func (c *ceiling) enforces(t layering.Tool, restriction string) bool {
	return slices.ContainsFunc(c.catalog.Implementations, func(impl layering.Implementation) bool {
		return cmp.Or(impl.Name, impl.Tool) == t.Implementation && slices.Contains(impl.Enforces, restriction)
	})
}

// restrict gives the tool a binding of its own with these restrictions.
func (h *Held) restrict(restrictions resources.Restrictions) {
	binding := resources.Binding{Name: h.Name, Implementation: h.Implementation}
	if h.Binding != nil {
		binding = *h.Binding
	}
	binding.Restrictions = restrictions
	h.Binding = &binding
}

// common returns the entries of each list that the other covers. Where two entries only overlap, both are left out.
func common(a, b []string, covers func(outer, inner string) bool) []string {
	var both []string
	for _, entry := range slices.Concat(a, b) {
		coversIt := func(outer string) bool { return covers(outer, entry) }
		if slices.ContainsFunc(a, coversIt) && slices.ContainsFunc(b, coversIt) && !slices.ContainsFunc(both, coversIt) {
			both = append(both, entry)
		}
	}
	return both
}

func orElse(list, fallback []string) []string {
	if len(list) == 0 {
		return fallback
	}
	return list
}

func runsCommands(t layering.Tool) bool { return t.Traits.RunsProgram || t.Traits.RunsShell }
func usesFiles(t layering.Tool) bool    { return t.Traits.UsesFiles() }

func hasFixedCommand(t layering.Tool) bool {
	return t.Binding != nil && (t.Binding.Fixed["argv"] != nil || t.Binding.Fixed["command"] != nil)
}

func restrictionsOf(t layering.Tool) resources.Restrictions {
	if t.Binding == nil {
		return resources.Restrictions{}
	}
	return t.Binding.Restrictions
}

// filesOf returns the paths that a file tool's binding holds it to, by any of its keys, or nil for all.
func filesOf(t layering.Tool) []string {
	if t.Binding == nil {
		return nil
	}
	paths := t.Binding.Restrictions.Paths
	base := asGlob(path.Join(text(object(t.Binding.Config)["root"]), text(t.Binding.Fixed["path"])))
	if base == "." {
		return paths
	}
	if len(paths) == 0 {
		return []string{base}
	}
	// No path of a project is "..", so this stands for none.
	return orElse(common(paths, []string{base}, coversPath), []string{".."})
}

// asGlob returns the glob that matches only this path.
func asGlob(name string) string {
	return strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`, `{`, `\{`).Replace(path.Clean(name))
}

// foldersIn returns those of the globs that stand for a whole folder or one file, which is all that a sandbox can be held to.
func foldersIn(globs []string) (folders []string) {
	for _, glob := range globs {
		folder := path.Clean("./" + strings.TrimSuffix("/"+glob, "/**"))
		if literal(folder) {
			folders = append(folders, folder)
		}
	}
	return folders
}
