package trust

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/agt/agt/engine/internal/digest"
	"github.com/agt/agt/engine/internal/policy"
	"github.com/agt/agt/engine/internal/program"
	"github.com/agt/agt/layering"
	"github.com/agt/agt/resources"
)

// ScriptTool is needed to evaluate a privileged Lua tool.
func ScriptTool(t *resources.ScriptTool) *Item {
	return privilegedScript("tool/"+t.Name, t.Origin, &t.Script, t.AllowHosts, t.AllowEnv)
}

func privilegedScript(id string, table resources.Origin, script *resources.Script, hosts, env []string) *Item {
	what := []string{"runs the Lua script " + cmp.Or(script.File, script.Path)}
	if len(hosts) > 0 {
		what = append(what, "reaches "+strings.Join(hosts, ", "))
	}
	if names := append(variables(string(script.Config)), env...); len(names) > 0 {
		what = append(what, "reads $"+strings.Join(names, ", $"))
	}
	return newItem(id, table.Layer, table.At(), what, script.Source, script.Config, hosts, env)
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
	sandbox := sharedSandbox(s, nil, p.Tools)
	what = append(what, describeSandbox(sandbox)...)
	if len(tools) > 0 {
		what = append(what, "gets what your policy grants, for "+strings.Join(tools, ", "))
	}
	covered = withAdded(append(covered, tools), digest.Fields{"sandbox": sandbox})
	return newItem("profile/"+p.Name, p.Origin.Layer, p.Origin.At(), what, covered...)
}

// Agent is needed to run a Codex agent or one with a shell or a memory, and for the grants of host policy to reach any other.
func Agent(s *layering.Snapshot, a *resources.Agent) *Item {
	allow, ask := slices.Sorted(slices.Values(a.Permissions.Allow)), slices.Sorted(slices.Values(a.Permissions.RequireApproval))
	var what []string
	if a.Harness != "" {
		what = append(what, "runs through your Codex CLI")
	}
	if beyond := beyondReading(slices.Concat(allow, ask)); beyond != "" {
		what = append(what, "gets what your policy grants, for "+beyond)
	}
	if delegates := a.Delegates(); len(delegates) > 0 {
		what = append(what, "delegates to "+strings.Join(delegates, ", "))
	}
	if memory := a.Remembers(); memory != nil {
		what = append(what, "has a memory that "+memory.String())
	}
	sandbox := cmp.Or(a.Sandbox, sharedSandbox(s, a, a.Tools))
	what = append(what, describeSandbox(sandbox)...)
	covered := []any{a.Harness, allow, ask, slices.Sorted(slices.Values(a.Tools)), slices.Sorted(slices.Values(a.MCPs))}
	covered = withAdded(covered, digest.Fields{
		"delegation": slices.Sorted(slices.Values(a.Delegates())),
		"memory":     a.Remembers(),
		"sandbox":    sandbox,
	})
	return newItem("agent/"+a.Name, a.Origin.Layer, a.Origin.At("agent", "name"), what, covered...)
}

// sharedSandbox returns the sandbox of those of a subject's tools that have none of their own, or nil.
func sharedSandbox(s *layering.Snapshot, agent *resources.Agent, tools []string) *resources.Sandbox {
	for _, name := range tools {
		if t, _ := s.ToolOf(agent, name); t.Sandbox != nil && !t.HasOwnSandbox() {
			return t.Sandbox
		}
	}
	return nil
}

func describeSandbox(sandbox *resources.Sandbox) []string {
	if sandbox == nil {
		return nil
	}
	return []string{"runs commands in a sandbox that " + sandbox.String()}
}

// Binding is needed for the grants of host policy to reach a binding, for it to run commands
// in a sandbox, and for a file reader to read the git-ignored files that it names.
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
	if t.Traits.UsesFiles() {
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
	files, described := hashFiles(s.Project.Root, program.OfTool(t, s.Project.Root))
	what = slices.Concat(what, describeSandbox(t.Sandbox), described)
	covered := withAdded([]any{b.Implementation, b.Config, b.Fixed, b.Restrictions.Paths, files}, digest.Fields{"sandbox": b.Sandbox})
	return newItem("tool/"+name, b.Origin.Layer, b.Origin.At("tool", "name"), what, covered...)
}

// Schedule is needed to start the schedule's runs, and its on_failure command.
func Schedule(snapshot *layering.Snapshot, s *resources.Schedule) *Item {
	var what []string
	if s.Enabled {
		what = []string{fmt.Sprintf("runs agent %s at %q (%s) with input %q", s.Agent, s.Cron, s.Timezone, s.Input)}
	}
	if s.Enabled && s.Worktree {
		what[0] += ", on a new branch each time"
	}
	var files map[string]string
	if len(s.OnFailureArgv()) > 0 {
		var described []string
		files, described = hashFiles(snapshot.Project.Root, program.OfSchedule(s, snapshot.Project.Root))
		what = append(what, "runs "+s.OnFailureLine()+" when a run fails")
		what = append(what, described...)
	}
	covered := withAdded([]any{s.Agent, s.Input, s.Cron, s.Timezone}, digest.Fields{
		"worktree":   s.Worktree,
		"disabled":   !s.Enabled,
		"on_failure": s.OnFailureArgv(),
		"files":      files,
	})
	return newItem("schedule/"+s.Name, s.Origin.Layer, s.Origin.At("schedule", "name"), what, covered...)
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
