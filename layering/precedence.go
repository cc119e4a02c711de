package layering

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/agt/agt/resources"
)

// choose picks the definition in effect for every name, sorted by identity.
func (r *resolver) choose() []*definition {
	r.identifyUnparsed()
	groups := make(map[resources.ID][]*definition, len(r.definitions))
	for _, d := range r.definitions {
		key := namespace(d.ID)
		groups[key] = append(groups[key], d)
	}
	chosen := make([]*definition, 0, len(groups))
	for _, group := range groups {
		// Definitions were scanned lowest layer first, so group[top:] are those of the highest rank.
		highest := rank(group[len(group)-1].Layer)
		top := slices.IndexFunc(group, func(d *definition) bool { return rank(d.Layer) == highest })
		if top > 0 {
			r.shadow(group[top], group[:top])
		}
		for _, d := range r.rejectDuplicates(group[top:]) {
			r.checkName(d)
			r.checkUnreadableAbove(d)
			r.checkVouched(d, d.Files...)
			r.effective[d.ID] = d
			chosen = append(chosen, d)
		}
	}
	slices.SortFunc(chosen, func(a, b *definition) int { return compareIDs(a.ID, b.ID) })
	return chosen
}

func compareIDs(a, b resources.ID) int {
	return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name))
}

// namespace returns the same key for an agent and a profile of one name.
func namespace(id resources.ID) resources.ID {
	if id.Kind == resources.KindProfile {
		id.Kind = resources.KindAgent
	}
	return id
}

// identifyUnparsed gives a project file whose name could not be read the name
// of the lower layer's resource that it looks like. Otherwise a typing error in
// an override would quietly bring that resource back.
func (r *resolver) identifyUnparsed() {
	var lower map[resources.ID]string
	for _, d := range r.definitions {
		if d.Layer != resources.LayerProject || d.Kind == resources.KindConfig {
			continue
		}
		// The parsers name a resource after its file if they cannot read its name.
		if !d.diagnostics.HasErrors() || d.Name != stem(d.File) {
			continue
		}
		if lower == nil {
			lower = r.namesInLowerLayers()
		}
		d.Name = cmp.Or(lower[lookalike(d.Kind, d.Name)], d.Name)
	}
}

// namesInLowerLayers returns the names of the global and shared layers' resources.
// Each is keyed by the lookalike of its name, and by that of its file's name.
func (r *resolver) namesInLowerLayers() map[resources.ID]string {
	names := map[resources.ID]string{}
	for _, d := range r.definitions {
		if d.Layer != resources.LayerProject {
			names[lookalike(d.Kind, stem(d.File))] = d.Name
			names[lookalike(d.Kind, d.Name)] = d.Name
		}
	}
	return names
}

// lookalike returns the same key for a name and for the file that is named after it.
func lookalike(kind resources.Kind, name string) resources.ID {
	name = strings.ReplaceAll(name, ".", "-")
	name = strings.ReplaceAll(name, "_", "-")
	return namespace(resources.ID{Kind: kind, Name: name})
}

// shadow records that d replaces the definitions of lower layers, and reports a problem if d
// should have declared `override` for that. Problems of the replaced definitions become warnings.
func (r *resolver) shadow(d *definition, lower []*definition) {
	nearestLayer := lower[len(lower)-1].Layer
	i := slices.IndexFunc(lower, func(l *definition) bool { return l.Layer == nearestLayer })
	nearest := lower[i]
	d.Shadows = nearest.File
	_, isScript := d.value.(*resources.ScriptTool)
	_, overScript := nearest.value.(*resources.ScriptTool)
	switch {
	case d.override || d.diagnostics.HasErrors() || isScript && overScript:
	case d.Kind == resources.KindSkill:
		// Other clients read the same file, and let the nearest skill win.
		d.warnf(d.namePath, "if that is meant, add `override: true` to the front matter", "this replaces the skill at %s", nearest.File)
	default:
		d.errorf(d.namePath, overrideHint(d), "%s %q is already defined in %s, at %s",
			noun(nearest.Kind), d.Name, describeLayer(nearest.Layer), nearest.position())
	}
	for _, replaced := range lower {
		for _, problem := range replaced.diagnostics {
			problem.Severity = resources.SeverityWarning
			problem.Resource = resources.ID{}
			r.diagnostics = append(r.diagnostics, problem)
		}
	}
}

func overrideHint(d *definition) string {
	if d.Layer.Shared() != "" {
		return "rename your global one, or replace both by one in the project that has `override = true`"
	}
	where := "its table"
	switch v := d.value.(type) {
	case *resources.ScriptTool:
		return "rename one of them"
	case *resources.Server:
		return `to replace it, add "override": true to the server's entry; otherwise rename one of them`
	case *resources.Profile:
		if v.Script != nil && v.Script.File == d.File {
			where = "the agent table"
		}
	default:
		where = "[" + string(d.Kind) + "]"
	}
	return fmt.Sprintf("to replace it, add `override = true` to %s; otherwise rename one of them", where)
}

// rejectDuplicates takes the definitions that have one name in one layer, or in the shared
// layers, and returns the first of each kind. If there are several, all that it returns have errors.
func (r *resolver) rejectDuplicates(group []*definition) []*definition {
	kept := []*definition{group[0]}
	for _, d := range group[1:] {
		first := group[0]
		hint := "rename or remove one of them"
		if d.Kind != first.Kind {
			hint = "agents and profiles share their names: rename one of them"
			if !slices.ContainsFunc(kept, func(k *definition) bool { return k.Kind == d.Kind }) {
				first.errorf(first.namePath, hint, "%q is also the name of the %s at %s", d.Name, d.Kind, d.position())
				d.errorf(d.namePath, hint, "%q is also the name of the %s at %s", d.Name, first.Kind, first.position())
				kept = append(kept, d)
				continue
			}
			first = kept[1]
		}
		if d.Layer != first.Layer {
			hint = "define it in the project with `override = true`, which replaces both; or delete one of the layers"
		}
		d.errorf(d.namePath, hint, "%s %q is defined twice: here and at %s", noun(d.Kind), d.Name, first.position())
		first.diagnostics = append(first.diagnostics, d.diagnostics...)
		first.Files = append(first.Files, d.Files...)
		first.Version = ""
	}
	return kept
}

// reservesName reports whether a project's own tool cannot have this name. The names of the
// host's tools and of the first release's built-in tools are reserved. Those of later built-in
// tools are not, because a project may have used the name before agt did.
func (s *Snapshot) reservesName(name string) bool {
	impl := s.tools[name]
	if impl == nil {
		return false
	}
	released := []string{
		"search", "get", "sources", "workspace.read", "workspace.create", "workspace.patch", "git.status", "git.diff",
		"process.exec", "agent_mcp_list", "mcp_probe", "resource_list", "resource_read", "resource_test", "resource_write",
		"resource_delete",
	}
	isHosts := strings.HasPrefix(impl.Name, "go.") || strings.HasPrefix(impl.Name, luaPrefix)
	return isHosts || slices.Contains(released, name)
}

// checkName gives d an error if the program has reserved its name. A tool
// whose name is not reserved takes the place of the built-in tool of that name.
func (r *resolver) checkName(d *definition) {
	isTool := d.Kind == resources.KindTool
	reserved := isTool && r.snapshot.reservesName(d.Name)
	switch {
	case reserved:
		hint := fmt.Sprintf("give it a name of its own, such as %q", "project."+d.Name)
		d.errorf(d.namePath, hint, "%q is the name of a built-in tool", d.Name)
	case isTool && !isBinding(d) && strings.HasPrefix(d.Name, mcpPrefix):
		d.errorf(d.namePath, "choose another name", "names that start with %q belong to the tools of MCP servers", mcpPrefix)
	case namespace(d.ID).Kind == resources.KindAgent && slices.Contains(r.snapshot.catalog.Profiles, d.Name):
		d.errorf(d.namePath, "choose another name", "%q is the name of a profile compiled into this program", d.Name)
	}
	if isTool && !reserved {
		delete(r.snapshot.tools, d.Name)
	}
}

// checkUnreadableAbove disables a resource if a higher layer has a folder or
// a config file that cannot be read, and that might hold an override of it.
func (r *resolver) checkUnreadableAbove(d *definition) {
	if d.Layer == resources.LayerProject {
		return
	}
	isAbove := func(problem resources.Diagnostic) bool { return rank(layerOf(problem.File)) > rank(d.Layer) }
	blocker, unlisted := r.unlisted[namespace(d.ID).Kind]
	blocked := unlisted && isAbove(blocker)
	// Script tools and profiles can also be defined in a config file.
	_, isScript := d.value.(*resources.ScriptTool)
	if isScript || d.Kind == resources.KindProfile {
		if i := slices.IndexFunc(r.unparsed, isAbove); i >= 0 {
			blocker = r.unparsed[i]
			blocked = true
		}
	}
	if blocked {
		consequence := fmt.Sprintf("whether the project replaces %s %q is unknown", noun(d.Kind), d.Name)
		r.disable(d, d.namePath, consequence, blocker)
	}
}
