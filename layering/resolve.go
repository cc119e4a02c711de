package layering

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/agt/agt/resources"
)

// resolver turns definitions into a snapshot.
type resolver struct {
	*scanner
	snapshot *Snapshot
	// effective holds the definition in effect for each resource.
	effective map[resources.ID]*definition
	// unparsed holds the errors of config files that say nothing for certain.
	unparsed resources.Diagnostics
	// badModels holds the errors of models whose provider is unknown.
	badModels map[string]resources.Diagnostic
	// known and suggestions serve suggest.
	known       map[string][]string
	suggestions map[string]string
}

func (s *scanner) resolve(catalog Catalog) *Snapshot {
	r := &resolver{
		scanner:     s,
		snapshot:    newSnapshot(s.project, catalog),
		effective:   make(map[resources.ID]*definition, len(s.definitions)),
		badModels:   map[string]resources.Diagnostic{},
		known:       map[string][]string{},
		suggestions: map[string]string{},
	}
	r.mergeConfig()
	chosen := r.choose()
	// Each kind refers only to those before it, so one pass settles all.
	for _, step := range []func(*definition){r.admitLeaf, r.admitBinding, r.admitAgent, r.admitSchedule, r.admitProfile} {
		for _, d := range chosen {
			step(d)
		}
	}
	r.finish(chosen)
	return r.snapshot
}

func newSnapshot(p Project, catalog Catalog) *Snapshot {
	s := &Snapshot{
		Project:         p,
		Agents:          map[string]*resources.Agent{},
		Profiles:        map[string]*resources.Profile{},
		Bindings:        map[string]*resources.Binding{},
		ScriptTools:     map[string]*resources.ScriptTool{},
		Schedules:       map[string]*resources.Schedule{},
		Servers:         map[string]*resources.Server{},
		catalog:         catalog,
		entries:         map[resources.ID]*Entry{},
		tools:           map[string]*Implementation{},
		implementations: map[string]*Implementation{},
		causes:          map[resources.ID]resources.Diagnostics{},
		users:           map[resources.ID][]resources.ID{},
	}
	for i := range catalog.Implementations {
		impl := &catalog.Implementations[i]
		s.tools[impl.Tool], s.implementations[impl.Name] = impl, impl
	}
	delete(s.tools, "")
	delete(s.implementations, "")
	return s
}

// choose picks the definition in effect for every name, sorted by identity.
func (r *resolver) choose() []*definition {
	r.identifyUnparsed()
	groups := make(map[resources.ID][]*definition, len(r.definitions))
	for _, d := range r.definitions {
		groups[namespace(d.ID)] = append(groups[namespace(d.ID)], d)
	}
	chosen := make([]*definition, 0, len(groups))
	for _, group := range groups {
		// Definitions were scanned lowest layer first.
		top := slices.IndexFunc(group, func(d *definition) bool { return d.Layer == group[len(group)-1].Layer })
		if top > 0 {
			r.shadow(group[top], group[:top])
		}
		for _, d := range r.rejectDuplicates(group[top:]) {
			r.checkName(d)
			r.effective[d.ID] = d
			chosen = append(chosen, d)
		}
	}
	slices.SortFunc(chosen, func(a, b *definition) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name))
	})
	return chosen
}

// namespace returns the same key for an agent and a profile of one name.
func namespace(id resources.ID) resources.ID {
	if id.Kind == resources.KindProfile {
		id.Kind = resources.KindAgent
	}
	return id
}

// identifyUnparsed gives a project file whose name could not be read the name
// of the global resource that it looks like. Otherwise a typing error in an
// override would quietly bring the global resource back.
func (r *resolver) identifyUnparsed() {
	lookalike := func(d *definition, name string) resources.ID {
		return namespace(resources.ID{Kind: d.Kind, Name: strings.NewReplacer(".", "-", "_", "-").Replace(name)})
	}
	var globals map[resources.ID]string
	for _, d := range r.definitions {
		if d.Layer != resources.LayerProject || !d.diagnostics.HasErrors() || d.Name != stem(d.File) || d.Kind == resources.KindConfig {
			continue
		}
		if globals == nil {
			globals = map[resources.ID]string{}
			for _, g := range r.definitions {
				if g.Layer == resources.LayerGlobal {
					globals[lookalike(g, stem(g.File))], globals[lookalike(g, g.Name)] = g.Name, g.Name
				}
			}
		}
		d.Name = cmp.Or(globals[lookalike(d, d.Name)], d.Name)
	}
}

// shadow lets a project definition replace global ones, if it says so.
func (r *resolver) shadow(d *definition, globals []*definition) {
	global := globals[0]
	d.Shadows = global.File
	_, isScript := d.value.(*resources.ScriptTool)
	_, overScript := global.value.(*resources.ScriptTool)
	if !d.override && !d.diagnostics.HasErrors() && (!isScript || !overScript) {
		d.errorf(d.namePath, overrideHint(d), "%s %q is already defined in the global layer, at %s", noun(global.Kind), d.Name, global.position())
	}
	for _, g := range globals {
		for _, problem := range g.diagnostics {
			problem.Severity, problem.Resource = resources.SeverityWarning, resources.ID{}
			r.diagnostics = append(r.diagnostics, problem)
		}
	}
}

func overrideHint(d *definition) string {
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

// rejectDuplicates returns one definition for each kind among those that share
// a name in one layer. If there are several, none of them is valid.
func (r *resolver) rejectDuplicates(group []*definition) []*definition {
	kept := []*definition{group[0]}
	for _, d := range group[1:] {
		first, hint := group[0], "rename or remove one of them"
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
		d.errorf(d.namePath, hint, "%s %q is defined twice: here and at %s", noun(d.Kind), d.Name, first.position())
		first.diagnostics = append(first.diagnostics, d.diagnostics...)
		first.Files, first.Version = append(first.Files, d.Files...), ""
	}
	return kept
}

// checkName refuses names that the program has taken, and global resources
// that an unreadable part of the project might have replaced.
func (r *resolver) checkName(d *definition) {
	switch {
	case d.Kind == resources.KindTool && r.snapshot.tools[d.Name] != nil:
		d.errorf(d.namePath, fmt.Sprintf("give it a name of its own, such as %q", "project."+d.Name), "%q is the name of a built-in tool", d.Name)
	case d.Kind == resources.KindTool && !isBinding(d) && strings.HasPrefix(d.Name, mcpPrefix):
		d.errorf(d.namePath, "choose another name", "names that start with %q belong to the tools of MCP servers", mcpPrefix)
	case namespace(d.ID).Kind == resources.KindAgent && slices.Contains(r.snapshot.catalog.Profiles, d.Name):
		d.errorf(d.namePath, "choose another name", "%q is the name of a profile compiled into this program", d.Name)
	}
	if d.Layer != resources.LayerGlobal {
		return
	}
	blocker, blocked := r.unlisted[namespace(d.ID).Kind]
	if _, isScript := d.value.(*resources.ScriptTool); isScript || d.Kind == resources.KindProfile {
		if i := slices.IndexFunc(r.unparsed, func(u resources.Diagnostic) bool { return layerOf(u.File) == resources.LayerProject }); i >= 0 {
			blocker, blocked = r.unparsed[i], true
		}
	}
	if blocked {
		r.disable(d, d.namePath, fmt.Sprintf("whether the project replaces %s %q", noun(d.Kind), d.Name)+" is unknown", blocker)
	}
}

func (r *resolver) finish(chosen []*definition) {
	s := r.snapshot
	s.Entries = make([]Entry, len(chosen))
	all := slices.Clone(r.diagnostics)
	for i, d := range chosen {
		d.Valid = !d.diagnostics.HasErrors()
		if d.origin != nil {
			d.origin.Shadows = d.Shadows
		}
		s.Entries[i] = d.Entry
		s.entries[d.ID] = &s.Entries[i]
		for _, problem := range d.diagnostics {
			problem.Resource = d.ID
			all = append(all, problem)
		}
	}
	s.setDiagnostics(all)
	s.Missing = r.missing
	s.Categories = slices.SortedStableFunc(slices.Values(r.categories), func(a, b Category) int { return cmp.Compare(a.Name, b.Name) })
}

func (s *Snapshot) setDiagnostics(all resources.Diagnostics) {
	s.Diagnostics = append(resources.Diagnostics{}, sorted(all)...)
	s.problems = map[resources.ID]resources.Diagnostics{}
	for _, d := range s.Diagnostics {
		s.problems[d.Resource] = append(s.problems[d.Resource], d)
	}
}

// sorted orders diagnostics by position, in place, and drops repeats.
func sorted(ds resources.Diagnostics) resources.Diagnostics {
	slices.SortFunc(ds, func(a, b resources.Diagnostic) int {
		return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line, a.Column-b.Column, cmp.Compare(a.Message, b.Message))
	})
	return slices.Compact(ds)
}

func (d *definition) where() resources.Origin {
	if d.origin == nil {
		return resources.Origin{Layer: d.Layer, File: d.File}
	}
	return *d.origin
}

func (d *definition) position() resources.Position { return d.where().At(d.namePath...) }

func (d *definition) errorf(path []string, hint, format string, args ...any) {
	d.diagnostics = append(d.diagnostics, d.where().Errorf(path, hint, format, args...))
}

func (d *definition) warnf(path []string, hint, format string, args ...any) {
	d.diagnostics = append(d.diagnostics, d.where().Warnf(path, hint, format, args...))
}

// noun is a kind as it reads in a sentence.
func noun(kind resources.Kind) string {
	if kind == resources.KindMCP {
		return "MCP server"
	}
	return string(kind)
}
