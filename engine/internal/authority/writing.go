package authority

import (
	"maps"
	"slices"
	"strings"

	"github.com/agt/agt/layering"
	"github.com/agt/agt/resources"
)

// Trust covers the files that a command names, but nobody can tell what those
// load in turn. So where a program works in the project, to write is to run code.

// WritingRuns names the programs that may load what an agent or profile writes.
// canWrite is false if it has no way to write files.
func WritingRuns(snapshot *layering.Snapshot, subject string) (programs []string, canWrite bool) {
	state := Of(snapshot, nil)
	h := state.ofProfile(snapshot.Profiles[subject])
	if agent := snapshot.Agents[subject]; agent != nil {
		h = state.ofAgent(agent)
	}
	if h.writes() == denied {
		return nil, false
	}
	return slices.Sorted(maps.Values(state.loaders())), true
}

// writes returns how freely the subject can write the project's files.
func (h *holding) writes() level {
	most := denied
	if h.harness {
		most = h.levelOf(resources.WorkspaceWrite)
	}
	for _, g := range h.grants {
		if g.Traits.WritesFiles || g.Sandbox != nil && len(g.Sandbox.Write) > 0 {
			most = max(most, g.level)
		}
	}
	return most
}

// loaders describes each program that works where file tools can write, outside a sandbox.
func (s *State) loaders() map[resources.ID]string {
	described := map[resources.ID]string{}
	for id, names := range s.words {
		if description := describeLoader(s.snapshot, id, names); description != "" {
			described[id] = description
		}
	}
	return described
}

// describeLoader returns "" unless a resource, whose command line has these names, is such a program.
func describeLoader(snapshot *layering.Snapshot, id resources.ID, names []string) string {
	writable := func(name string) bool { return !within(name, ".ctx") }
	switch {
	case !slices.ContainsFunc(names, writable):
	case id.Kind == resources.KindTool && snapshot.Bindings[id.Name].Sandbox == nil:
		return "the tool " + id.Name + " (" + value("argv", snapshot.Bindings[id.Name].Fixed["argv"]) + ")"
	case id.Kind == resources.KindMCP && !snapshot.Servers[id.Name].Disabled && snapshot.Servers[id.Name].Sandbox == nil:
		return "the server " + id.Name + " (" + strings.Trim(commandLine(snapshot.Servers[id.Name]), "`") + ")"
	case id.Kind == resources.KindSchedule:
		// A disabled schedule counts too, since it can be run by hand.
		return "on_failure of the schedule " + id.Name + " (" + snapshot.Schedules[id.Name].OnFailureLine() + ")"
	case id.Kind == resources.KindConfig:
		return "the key command of " + id.Name
	}
	return ""
}

// writing reports the programs through which a subject's writes newly run as code, or no longer do.
func (c *comparison) writing(was, now *holding) {
	wasLevel, nowLevel := was.writes(), now.writes()
	if nowLevel == denied {
		return
	}
	before, after := c.before.loaders(), c.after.loaders()
	var gained, lost []string
	for id, description := range after {
		if before[id] == "" || nowLevel > wasLevel {
			gained = append(gained, description)
		}
	}
	for id, description := range before {
		if after[id] == "" && wasLevel != denied {
			lost = append(lost, description)
		}
	}
	slices.Sort(gained)
	slices.Sort(lost)
	where := now.table.sub("tools")
	if now.permissions != nil {
		where = now.permission(resources.WorkspaceWrite)
	}
	if len(gained) > 0 {
		c.widen(where, "can write files %s, which amounts to running code: %s may load them", nowLevel, list(gained))
	}
	if len(lost) > 0 {
		c.narrow(where, "can no longer run code through %s by writing files", list(lost))
	}
}
