package layering

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/agt/agt/resources"
)

// The admit methods each check the references of one kind of definition, and
// put it in the snapshot if it is sound.

// admitLeaf admits the kinds that refer to no other resource.
func (r *resolver) admitLeaf(d *definition) {
	// A valid lock is kept even if the layer's files were edited, because it says where to fetch them again.
	if lock, ok := d.value.(*resources.LayerLock); ok && !hasErrorIn(d.diagnostics, d.File) {
		r.snapshot.Layers[d.Name] = lock
	}
	if d.diagnostics.HasErrors() {
		return
	}
	switch v := d.value.(type) {
	case *resources.Server:
		r.snapshot.Servers[d.Name] = v
	case *resources.ScriptTool:
		r.snapshot.ScriptTools[d.Name] = v
	case *resources.Skill:
		r.snapshot.Skills[d.Name] = v
	}
}

func hasErrorIn(ds resources.Diagnostics, file string) bool {
	return slices.ContainsFunc(ds, func(d resources.Diagnostic) bool {
		return d.Severity == resources.SeverityError && d.File == file
	})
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
	r.admitSkills(d, a)
	r.admitMemory(d, a)
	for i, name := range a.Prompt.FileNames() {
		if _, err := r.includeFile(d, name); err != nil {
			d.warnf(item("prompt", "files", i), "the agent runs without it", "the prompt file %v", err)
		}
	}
	if a.Output.Schema != "" {
		r.includeOutputSchema(d, a.Output.Schema)
	}
	if !d.diagnostics.HasErrors() {
		r.snapshot.Agents[d.Name] = a
	}
}

// includeFile adds a project file to d.Included, and returns its text. It does
// nothing if the catalog has no ReadFile, or if d already has errors.
func (r *resolver) includeFile(d *definition, name string) (string, error) {
	if r.snapshot.catalog.ReadFile == nil || d.diagnostics.HasErrors() {
		return "", nil
	}
	file, text, err := r.readIncluded(name)
	if file != "" && resources.CodeOf(err) != resources.CodeInvalid {
		d.Included = append(d.Included, file)
		r.checkVouched(d, file)
	}
	return text, err
}

// includeOutputSchema checks an agent's output schema. A problem is only a warning, because
// the file is read from the disk even when the agent comes from an earlier commit.
func (r *resolver) includeOutputSchema(d *definition, name string) {
	at := []string{"agent", "output", "schema"}
	const hint = "the agent cannot run until that is mended"
	text, err := r.includeFile(d, name)
	if err != nil {
		d.warnf(at, hint, "the output schema %v", err)
		return
	}
	if _, err := resources.CompileSchema([]byte(text)); err != nil {
		d.warnf(at, hint, "%s: %v", name, err)
	}
}

func (r *resolver) admitSchedule(d *definition) {
	s, ok := d.value.(*resources.Schedule)
	if !ok || d.Version == "" {
		return
	}
	r.useAgent(d, []string{"schedule", "agent"}, s.Agent, "scheduled")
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
		if len(d.diagnostics) >= maxProblems {
			break
		}
		trial := &definition{Entry: d.Entry, origin: d.origin}
		r.useTool(trial, []string{"tools", strconv.Itoa(i)}, name)
		d.uses = append(d.uses, trial.uses...)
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
		if b.Sandbox != nil && !confinable(b.Implementation) {
			const hint = `it is for builtin.process_exec and builtin.shell; a server takes "sandbox" in its mcp.json`
			d.errorf([]string{"sandbox"}, hint, "%s cannot be put in a sandbox", b.Implementation)
		}
	}
	if !d.diagnostics.HasErrors() {
		r.snapshot.Bindings[d.Name] = b
	}
}

// confinable reports whether an implementation can run in a sandbox. It goes by name and
// not by traits, because a Go host's tool may run programs too, and would ignore the sandbox.
func confinable(implementation string) bool {
	return implementation == "builtin.process_exec" || implementation == "builtin.shell"
}

func (r *resolver) checkRestrictions(d *definition, b *resources.Binding, impl Implementation) {
	for key, used := range map[string]bool{"sources": len(b.Restrictions.Sources) > 0, "paths": len(b.Restrictions.Paths) > 0} {
		if used && !slices.Contains(impl.Enforces, key) {
			enforced := append(slices.Clone(impl.Enforces), "max_output_bytes")
			hint := fmt.Sprintf("it enforces only %s; [fixed] can pin an argument instead", join(enforced))
			d.errorf([]string{"restrictions", key}, hint, "%s cannot enforce the restriction %q", b.Implementation, key)
		}
	}
}

// item returns the key path of a list's element, for the position of a diagnostic.
func item(table, key string, i int) []string { return []string{table, key, strconv.Itoa(i)} }
