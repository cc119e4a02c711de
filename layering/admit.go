package layering

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/agt/agt/resources"
)

// The admit methods each check the references of one kind of definition, and
// put it in the snapshot if it is sound.

func (r *resolver) admitLeaf(d *definition) {
	if d.diagnostics.HasErrors() {
		return
	}
	switch v := d.value.(type) {
	case *resources.Server:
		r.snapshot.Servers[d.Name] = v
	case *resources.ScriptTool:
		r.snapshot.ScriptTools[d.Name] = v
	}
}

func (r *resolver) admitAgent(d *definition) {
	a, ok := d.value.(*resources.Agent)
	if !ok || d.Version == "" {
		return
	}
	if a.Harness == "" {
		r.useModel(d, []string{"agent", "model"}, a.Model)
	}
	for i, name := range a.Tools {
		r.useTool(d, item("agent", "tools", i), name)
	}
	for i, ref := range a.MCPs {
		r.useServer(d, item("agent", "mcps", i), shortRef(ref))
	}
	if !d.diagnostics.HasErrors() {
		r.snapshot.Agents[d.Name] = a
	}
}

func (r *resolver) admitSchedule(d *definition) {
	s, ok := d.value.(*resources.Schedule)
	if !ok || d.Version == "" {
		return
	}
	at := []string{"schedule", "agent"}
	switch target := r.effective[resources.ID{Kind: resources.KindAgent, Name: s.Agent}]; {
	case s.Agent == "":
	case target != nil:
		r.use(d, at, target)
	case r.effective[resources.ID{Kind: resources.KindProfile, Name: s.Agent}] != nil:
		d.errorf(at, "another client runs a profile; name an agent", "%q is a profile, which cannot be scheduled", s.Agent)
	default:
		r.unknown(d, at, "agent", s.Agent, "`agt agent list` shows the agents")
	}
	if !d.diagnostics.HasErrors() {
		r.snapshot.Schedules[d.Name] = s
	}
}

// admitProfile only warns of tools that are missing: the client that runs the
// profile may have tools of its own.
func (r *resolver) admitProfile(d *definition) {
	p, ok := d.value.(*resources.Profile)
	if !ok || d.diagnostics.HasErrors() {
		return
	}
	for i, name := range p.Tools {
		trial := &definition{Entry: d.Entry, origin: d.origin}
		r.useTool(trial, []string{"tools", strconv.Itoa(i)}, name)
		for _, problem := range trial.diagnostics {
			problem.Severity = resources.SeverityWarning
			if p.Script != nil {
				problem = p.Script.Warnf(name, problem.Hint, "%s", problem.Message)
			}
			d.diagnostics = append(d.diagnostics, problem)
		}
	}
	delete(r.snapshot.causes, d.ID)
	r.snapshot.Profiles[d.Name] = p
}

func (r *resolver) admitBinding(d *definition) {
	b, ok := d.value.(*resources.Binding)
	if !ok || d.Version == "" {
		return
	}
	for i, source := range b.Restrictions.Sources {
		r.useSource(d, item("restrictions", "sources", i), source)
	}
	if impl, ok := r.useImplementation(d, b.Implementation); ok {
		r.checkRestrictions(d, b, impl)
		r.checkConfig(d, b, impl)
		r.checkFixed(d, b, impl)
	}
	if !d.diagnostics.HasErrors() {
		r.snapshot.Bindings[d.Name] = b
	}
}

func (r *resolver) checkRestrictions(d *definition, b *resources.Binding, impl Implementation) {
	for key, used := range map[string]bool{"sources": len(b.Restrictions.Sources) > 0, "paths": len(b.Restrictions.Paths) > 0} {
		if used && !slices.Contains(impl.Enforces, key) {
			hint := fmt.Sprintf("it enforces only %s; [fixed] can pin an argument instead", join(append(slices.Clone(impl.Enforces), "max_output_bytes")))
			d.errorf([]string{"restrictions", key}, hint, "%s cannot enforce the restriction %q", b.Implementation, key)
		}
	}
}

func item(table, key string, i int) []string { return []string{table, key, strconv.Itoa(i)} }
