package layering

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/agt/agt/resources"
)

// use records that d refers to target, and reports whether target works.
func (r *resolver) use(d *definition, at []string, target *definition) bool {
	d.uses = append(d.uses, target.ID)
	what := func() string { return fmt.Sprintf("%s %q", noun(target.Kind), target.Name) }
	if target.diagnostics.HasErrors() {
		causes := slices.Concat(r.snapshot.causes[target.ID], errorsOf(target.diagnostics, target.ID))
		r.disable(d, at, what()+" is unusable", causes...)
		return false
	}
	if target.Layer != d.Layer {
		r.warnIfGlobal(d, at, what(), target.Layer)
	}
	return true
}

// disable gives d an error that is only the consequence of others.
func (r *resolver) disable(d *definition, at []string, consequence string, causes ...resources.Diagnostic) {
	if d.saturated() {
		return
	}
	d.errorf(at, "fix that error first", "%s because of the error at %s", consequence, causes[0].Position)
	d.diagnostics[len(d.diagnostics)-1].Cause = causes[0].Position
	r.snapshot.causes[d.ID] = append(r.snapshot.causes[d.ID], causes...)
}

func errorsOf(ds resources.Diagnostics, id resources.ID) (errs resources.Diagnostics) {
	for _, d := range ds {
		if d.Severity == resources.SeverityError {
			d.Resource = id
			errs = append(errs, d)
		}
	}
	return errs
}

func (r *resolver) warnIfGlobal(d *definition, at []string, what string, layer resources.Layer) {
	if d.Layer != resources.LayerGlobal && layer == resources.LayerGlobal && d.File != r.project.File(d.Layer, localFile) {
		d.warnf(at, "other people's clones lack it; define it in the project to share it", "%s comes from your global layer", what)
	}
}

// unknown reports a reference to something that is not defined.
func (r *resolver) unknown(d *definition, at []string, what, name, fallbackHint string) {
	broken := r.brokenLookalike(what, name)
	switch {
	case r.shared:
	case broken != nil:
		r.disable(d, at, fmt.Sprintf("%s %q cannot be looked up", what, name), errorsOf(broken.diagnostics, broken.ID)...)
	case len(r.unparsed) > 0 && what == "tool":
		r.disable(d, at, fmt.Sprintf("%s %q cannot be looked up", what, name), r.unparsed...)
	default:
		d.errorf(at, cmp.Or(r.suggest(what, name), fallbackHint), "unknown %s %q", what, name)
	}
}

// brokenLookalike returns the definition whose file is named like the reference, if it
// has errors. It may be the one that is meant, and too broken for its name to be read.
func (r *resolver) brokenLookalike(what, name string) *definition {
	d := r.effective[lookalike(resources.Kind(what), name)]
	if d == nil || !d.diagnostics.HasErrors() {
		return nil
	}
	return d
}

// suggestionLimit keeps loading linear when thousands of references break at
// once, since each suggestion compares a word with every name.
const suggestionLimit = 100

func (r *resolver) suggest(what, name string) string {
	hint, ok := r.suggestions[what+" "+name]
	if ok || len(r.suggestions) >= suggestionLimit {
		return hint
	}
	if _, ok := r.known[what]; !ok {
		r.known[what] = r.names(what)
	}
	hint = resources.Suggest(name, r.known[what])
	r.suggestions[what+" "+name] = hint
	return hint
}

// names lists what a reference of some sort may name.
func (r *resolver) names(what string) []string {
	var names []string
	switch what {
	case "model":
		names = slices.Collect(maps.Keys(r.snapshot.Config.Models))
	case "source":
		names = slices.Collect(maps.Keys(r.snapshot.Config.Connectors))
	case "tool":
		names = slices.Collect(maps.Keys(r.snapshot.tools))
	case "skill":
		names = r.clientSkillNames()
	case "implementation":
		names = slices.Collect(maps.Keys(r.snapshot.implementations))
		for name := range r.snapshot.ScriptTools {
			names = append(names, luaPrefix+name)
		}
	}
	for id := range r.effective {
		if noun(id.Kind) == what {
			names = append(names, id.Name)
		}
	}
	slices.Sort(names)
	return names
}

// useAgent checks a reference to an agent. done says what d does with it, such as "scheduled".
func (r *resolver) useAgent(d *definition, at []string, name, done string) {
	switch target := r.effective[resources.ID{Kind: resources.KindAgent, Name: name}]; {
	case name == "":
	case target != nil:
		r.use(d, at, target)
	case r.effective[resources.ID{Kind: resources.KindProfile, Name: name}] != nil:
		d.errorf(at, "another client runs a profile; name an agent", "%q is a profile, which cannot be %s", name, done)
	default:
		r.unknown(d, at, "agent", name, "`agt agent list` shows the agents")
	}
}

func (r *resolver) useTool(d *definition, at []string, name string) {
	// The project's tool wins even if it is broken. Otherwise its users would get the built-in tool, which may allow more.
	if target := r.effective[resources.ID{Kind: resources.KindTool, Name: name}]; target != nil {
		r.use(d, at, target)
		return
	}
	switch impl := r.snapshot.implementations[name]; {
	case r.snapshot.tools[name] != nil:
	case strings.HasPrefix(name, mcpPrefix):
		r.useRemoteTool(d, at, name)
	case impl != nil:
		d.errorf(at, fmt.Sprintf("list %q, or a binding of it", impl.Tool), "%q is an implementation, not a tool", name)
	default:
		r.unknown(d, at, "tool", name, "`agt tool list` shows the tools")
	}
}

func (r *resolver) useServer(d *definition, at []string, ref string) (*resources.Server, bool) {
	target := r.effective[resources.ID{Kind: resources.KindMCP, Name: ref}]
	if target == nil {
		for _, c := range r.categories {
			full := c.Name + "/" + ref
			if !r.shared && r.effective[resources.ID{Kind: resources.KindMCP, Name: full}] != nil {
				d.errorf(at, fmt.Sprintf("did you mean %q?", full), "unknown MCP server %q", ref)
				return nil, false
			}
		}
		r.unknown(d, at, noun(resources.KindMCP), ref, fmt.Sprintf("register it with `agt mcp create %s --file FILE`", ref))
		return nil, false
	}
	if !r.use(d, at, target) {
		return nil, false
	}
	server := r.snapshot.Servers[ref]
	if server.Disabled {
		d.warnf(at, "to use it, remove \"disabled\" from "+target.File, "MCP server %q is disabled, so its tools are not offered", ref)
	}
	return server, true
}

func (r *resolver) useRemoteTool(d *definition, at []string, name string) (Tool, bool) {
	ref, remote := splitRemote(name)
	if ref == "" || remote == "" {
		d.errorf(at, "write mcp.<server>.<tool>; `mcps` attaches all the tools of a server", "%q names no tool of an MCP server", name)
		return Tool{}, false
	}
	server, ok := r.useServer(d, at, ref)
	if !ok {
		return Tool{}, false
	}
	t, ok := remoteTool(server, remote)
	switch {
	case ok:
	case !server.Offers(remote):
		d.errorf(at, "see allow_tools and deny_tools in "+server.Origin.File, "MCP server %q filters out the tool %q", ref, remote)
	case d.saturated():
	default:
		var pinned []string
		for _, t := range server.Lock.Tools {
			pinned = append(pinned, mcpPrefix+ref+"."+t.Name)
		}
		hint := cmp.Or(resources.Suggest(name, pinned), fmt.Sprintf("if the server has gained it, run `agt mcp lock %s`", ref))
		d.errorf(at, hint, "the lock of MCP server %q has no tool %q", ref, remote)
	}
	return t, ok
}

// useImplementation checks the implementation that a binding names, and returns it if it can be used.
func (r *resolver) useImplementation(d *definition, name string) (Implementation, bool) {
	at := []string{"tool", "implementation"}
	if impl := r.snapshot.implementations[name]; impl != nil {
		return *impl, true
	}
	script, isLua := strings.CutPrefix(name, luaPrefix)
	target := r.effective[resources.ID{Kind: resources.KindTool, Name: script}]
	switch builtin := r.snapshot.tools[name]; {
	case name == "":
	case strings.HasPrefix(name, mcpPrefix):
		t, ok := r.useRemoteTool(d, at, name)
		return Implementation{InputSchema: t.InputSchema}, ok
	case isLua && target != nil && !isBinding(target):
		if r.use(d, at, target) {
			return Implementation{InputSchema: r.snapshot.ScriptTools[script].InputSchema}, true
		}
	case builtin != nil && builtin.Name == "":
		d.errorf(at, "list it in an agent's tools as it is", "the built-in tool %q cannot be bound", name)
	case builtin != nil:
		d.errorf(at, fmt.Sprintf("did you mean %q?", builtin.Name), "%q is a tool, not an implementation", name)
	default:
		compiled := slices.Sorted(maps.Keys(r.snapshot.implementations))
		hint := "use one of " + join(compiled) + ", lua.<script tool> or mcp.<server>.<tool>"
		r.unknown(d, at, "implementation", name, hint)
	}
	return Implementation{}, false
}

func isBinding(d *definition) bool {
	_, ok := d.value.(*resources.Binding)
	return ok
}

func join(words []string) string { return strings.Join(words, ", ") }
