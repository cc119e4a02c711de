package trust

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/agt/agt/engine/internal/policy"
	"github.com/agt/agt/engine/internal/program"
	"github.com/agt/agt/layering"
	"github.com/agt/agt/resources"
)

// ScriptTool is needed to evaluate a privileged Lua tool.
func ScriptTool(t *resources.ScriptTool) *Item {
	what := []string{"runs the Lua script " + t.Script.File}
	if len(t.AllowHosts) > 0 {
		what = append(what, "reaches "+strings.Join(t.AllowHosts, ", "))
	}
	if names := append(variables(string(t.Script.Config)), t.AllowEnv...); len(names) > 0 {
		what = append(what, "reads $"+strings.Join(names, ", $"))
	}
	return newItem("tool/"+t.Name, t.Origin.Layer, t.Origin.At(), what, t.Script.Source, t.Script.Config, t.AllowHosts, t.AllowEnv)
}

// Profile is needed to expand the variables in a profile's settings, and for
// the grants of host policy to reach its tools.
func Profile(s *layering.Snapshot, p *resources.Profile) *Item {
	var what []string
	var covered []any
	if p.Script != nil {
		if names := variables(string(p.Script.Config)); len(names) > 0 {
			what = append(what, fmt.Sprintf("gives $%s to the Lua script %s", strings.Join(names, ", $"), p.Script.File))
			covered = append(covered, p.Script.Source, p.Script.Config)
		}
	}
	tools := slices.DeleteFunc(slices.Sorted(slices.Values(p.Tools)), func(name string) bool {
		t, ok := s.Tool(name)
		return !ok || policy.ReadOnly(t.Needs)
	})
	if len(tools) > 0 {
		what = append(what, "gets what your policy grants, for "+strings.Join(tools, ", "))
	}
	return newItem("profile/"+p.Name, p.Origin.Layer, p.Origin.At(), what, append(covered, tools)...)
}

// Agent is needed to run a Codex agent, and for the grants of host policy to reach any other.
func Agent(a *resources.Agent) *Item {
	allow, ask := slices.Sorted(slices.Values(a.Permissions.Allow)), slices.Sorted(slices.Values(a.Permissions.RequireApproval))
	var what []string
	if a.Harness != "" {
		what = append(what, "runs through your Codex CLI")
	}
	if beyond := beyondReading(slices.Concat(allow, ask)); beyond != "" {
		what = append(what, "gets what your policy grants, for "+beyond)
	}
	return newItem("agent/"+a.Name, a.Origin.Layer, a.Origin.At("agent", "name"), what,
		a.Harness, allow, ask, slices.Sorted(slices.Values(a.Tools)), slices.Sorted(slices.Values(a.MCPs)))
}

// Binding is needed for the grants of host policy to reach a binding, and for
// a file reader to read the git-ignored files that it names.
func Binding(s *layering.Snapshot, name string) *Item {
	t, _ := s.Tool(name)
	b := t.Binding
	if b == nil {
		return nil
	}
	var what []string
	if beyond := beyondReading(t.Needs); beyond != "" {
		what = append(what, fmt.Sprintf("gets what your policy grants, for %s through %s", beyond, b.Implementation))
	}
	if strings.HasPrefix(b.Implementation, "builtin.scoped_file_") {
		named := slices.Clone(b.Restrictions.Paths)
		for _, value := range [][]byte{b.Config, b.Fixed["path"]} {
			if value != nil {
				named = append(named, string(value))
			}
		}
		if len(named) > 0 {
			what = append(what, "reaches the files it names even if git ignores them: "+strings.Join(named, ", "))
		}
	}
	files, described := hashFiles(s.Project.Root, program.OfBinding(b, s.Project.Root))
	return newItem("tool/"+name, b.Origin.Layer, b.Origin.At("tool", "name"), append(what, described...),
		b.Implementation, b.Config, b.Fixed, b.Restrictions.Paths, files)
}

// Schedule is needed for a worker to start the schedule's runs.
func Schedule(s *resources.Schedule) *Item {
	if !s.Enabled {
		return nil
	}
	what := []string{fmt.Sprintf("runs agent %s at %q (%s) with input %q", s.Agent, s.Cron, s.Timezone, s.Input)}
	return newItem("schedule/"+s.Name, s.Origin.Layer, s.Origin.At("schedule", "name"), what, s.Agent, s.Input, s.Cron, s.Timezone)
}

func beyondReading(capabilities []resources.Capability) string {
	var names []string
	for _, c := range capabilities {
		if c != resources.ReadOnly {
			names = append(names, string(c))
		}
	}
	return strings.Join(names, ", ")
}

// variables returns the names that texts refer to as ${NAME}, sorted.
func variables(texts ...string) []string {
	names := map[string]bool{}
	for _, text := range texts {
		// Every variable is found, so the only error is a malformed reference, which reads none.
		_, _ = resources.Expand(text, func(name string) (string, bool) {
			names[name] = true
			return name, true
		})
	}
	return slices.Sorted(maps.Keys(names))
}
