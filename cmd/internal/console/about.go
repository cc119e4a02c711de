package console

import (
	"net/http"
	"slices"

	"github.com/agt/agt/engine"
	"github.com/agt/agt/layering"
	"github.com/agt/agt/resources"
)

// about holds the facts that are shown beside the editor. They describe the saved resource, not what is being typed.
type about struct {
	Untrusted []*engine.TrustItem
	UsedBy    slice[resources.ID]

	// Tools, Sandboxes and WritingRuns are those of an agent or a profile, as `agt agent show` gives them.
	Tools       []engine.ToolInfo
	Sandboxes   []confined
	WritingRuns []string

	// Memory is nil unless the agent has one.
	Memory *resources.Memory

	Skill *skillFacts
	Test  *engine.TestResult

	Probe *probe
	// Attachable names the agents to which this server can still be added.
	Attachable []string
}

// confined is a tool or a server that runs in a sandbox.
type confined struct {
	Name    string
	Sandbox *resources.Sandbox
}

const usersPerPage = 20

func (c *Console) about(r *http.Request, file engine.ResourceText) about {
	snapshot := c.engine.Snapshot()
	trust, _ := c.trustLists() // the list of resources reports a failure
	users := snapshot.Dependents(file.ID)
	a := about{Untrusted: itemsOf(trust.untrusted, file.ID, file.File)}
	address := withParameter(r.URL, "page", r.FormValue("page"))
	address.Path = "/resources/" + file.String()
	a.UsedBy = sliceOf(users, usersPerPage, address)

	switch file.Kind {
	case resources.KindAgent, resources.KindProfile:
		// An invalid agent or profile lists no tools. Its diagnostics already say why.
		a.Tools, _ = c.engine.Tools().List(file.Name)
		a.Memory = snapshot.Agents[file.Name].Remembers()
		a.Sandboxes = sandboxes(snapshot, file.Name, a.Tools)
		a.WritingRuns, _ = remember(c, "writing "+file.Name, func() ([]string, error) {
			return c.engine.Tools().WritingRuns(r.Context(), file.Name), r.Context().Err()
		})
	case resources.KindSkill:
		a.Skill = factsOfSkill(snapshot.Skills[file.Name], file)
	case resources.KindTest:
		a.Test = c.replayOne(r, file.Name)
	case resources.KindMCP:
		a.Probe = c.lastProbe(file.Name)
		a.Attachable = attachable(snapshot, file.Entry, users)
	}
	return a
}

func sandboxes(snapshot *layering.Snapshot, subject string, tools []engine.ToolInfo) (all []confined) {
	for _, t := range tools {
		if t.Sandbox != nil {
			all = append(all, confined{t.Name, t.Sandbox})
		}
	}
	if agent := snapshot.Agents[subject]; agent != nil {
		for _, ref := range agent.MCPs {
			if server, ok := snapshot.Server(ref); ok && server.Sandbox != nil {
				all = append(all, confined{"mcp/" + ref, server.Sandbox})
			}
		}
	}
	return all
}

// attachable names up to maxChoices agents that do not use a server yet. If the server exists
// only in this project, global agents are left out, because they would break in other projects.
func attachable(snapshot *layering.Snapshot, server layering.Entry, users []resources.ID) (names []string) {
	shadowsGlobal := server.Shadows != "" && snapshot.Project.Layer(server.Shadows) == resources.LayerGlobal
	isEverywhere := server.Layer == resources.LayerGlobal || shadowsGlobal
	for _, agent := range snapshot.Entries {
		if agent.Kind != resources.KindAgent || !agent.Valid || slices.Contains(users, agent.ID) {
			continue
		}
		if agent.Layer != resources.LayerGlobal || isEverywhere {
			names = append(names, agent.Name)
		}
		if len(names) == maxChoices {
			break
		}
	}
	return names
}
