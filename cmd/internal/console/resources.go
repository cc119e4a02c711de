package console

import (
	"cmp"
	"fmt"
	"net/http"

	"github.com/agt/agt/engine"
	"github.com/agt/agt/layering"
	"github.com/agt/agt/resources"
)

// kindGroup is the resources of one kind.
type kindGroup struct {
	Kind resources.Kind
	// Empty says what the kind is for, where there is none of it.
	Title, Empty string
	Rows         []resourceRow
}

type resourceRow struct {
	layering.Entry
	Summary string
	// Change is its git status; empty if it is as committed.
	Change   string
	Warnings int
}

func kindGroups() []kindGroup {
	return []kindGroup{
		{Kind: resources.KindAgent, Title: "Agents", Empty: "An agent is a model, a prompt and the tools it may use."},
		{Kind: resources.KindMCP, Title: "MCP servers", Empty: "Paste a server's configuration to give agents its tools."},
		{Kind: resources.KindTool, Title: "Tool bindings", Empty: "A binding gives a tool a name of your own, and narrows what it reaches."},
		{Kind: resources.KindProfile, Title: "Profiles", Empty: "A profile is a prompt and a set of tools for an editor to use."},
		{Kind: resources.KindSchedule, Title: "Schedules", Empty: "A schedule runs an agent at set times."},
		{Kind: resources.KindConfig, Title: "Configuration", Empty: "Run agt init to set up a model and a source to search."},
	}
}

func (c *Console) listResources(r *http.Request) (page, error) {
	snapshot := c.engine.Snapshot()
	changed, warnings := map[resources.ID]string{}, map[resources.ID]int{}
	// Without a repository nothing has a git status, and the Changes page says why.
	changes, _ := c.engine.History().Status(r.Context())
	for _, change := range changes {
		changed[change.ID] = change.Change
	}
	for _, d := range c.engine.Resources().Validate() {
		warnings[d.Resource]++
	}
	groups := kindGroups()
	for i := range groups {
		for _, entry := range snapshot.Entries {
			if entry.Kind == groups[i].Kind {
				entry.Valid = entry.Valid && !entry.Stale
				groups[i].Rows = append(groups[i].Rows, resourceRow{entry, summary(snapshot, entry.ID), changed[entry.ID], warnings[entry.ID]})
			}
		}
	}
	_, untrusted, err := c.engine.Trust().List()
	return page{template: "resources", Section: "resources", Title: "Resources", Problem: c.problem(err), Data: struct {
		Groups    []kindGroup
		Untrusted int
	}{groups, len(untrusted)}}, nil
}

func summary(s *layering.Snapshot, id resources.ID) string {
	switch name := id.Name; {
	case id.Kind == resources.KindAgent && s.Agents[name] != nil:
		return s.Agents[name].Description
	case id.Kind == resources.KindProfile && s.Profiles[name] != nil:
		return s.Profiles[name].Description
	case id.Kind == resources.KindMCP && s.Servers[name] != nil:
		return cmp.Or(s.Servers[name].Description, s.Servers[name].Target())
	case id.Kind == resources.KindSchedule && s.Schedules[name] != nil:
		return s.Schedules[name].Agent + " at " + s.Schedules[name].Cron
	case id.Kind == resources.KindTool:
		t, _ := s.Tool(name)
		return cmp.Or(t.Description, t.Implementation)
	}
	return ""
}

func (c *Console) deleteResource(r *http.Request) (page, error) {
	result, err := c.engine.Resources().Edit(r.Context(), engine.EditDelete{Target: target(r)}, engine.EditOptions{})
	if err != nil {
		return page{}, err
	}
	c.notify(fmt.Sprintf("Deleted %s. `agt restore %[1]s` brings it back.", result.ID))
	return redirect("/resources")
}
