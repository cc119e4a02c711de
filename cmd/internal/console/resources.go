package console

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/agt/agt/cmd/internal/render"
	"github.com/agt/agt/layering"
	"github.com/agt/agt/layering/history"
	"github.com/agt/agt/resources"
)

const (
	// rowsPerGroup is how many resources of each kind the overview shows.
	rowsPerGroup = 8
	rowsPerPage  = 30
)

// resourceList is the page of all resources, or of those of one Kind.
type resourceList struct {
	Groups    []kindGroup
	Kind      resources.Kind
	Filter    string
	Untrusted int
	Undo      []undoOffer
}

// kindGroup is the resources of one kind.
type kindGroup struct {
	resources.KindInfo
	Rows slice[resourceRow]
	// All is the address of the kind's own list, if the overview leaves some out.
	All string
}

// Purpose is the first sentence of the kind's Intro. The rest is about the command line, so the console leaves it out.
func (g kindGroup) Purpose() string {
	first, _, _ := strings.Cut(g.Intro, ". ")
	return strings.TrimSuffix(first, ".") + "."
}

type resourceRow struct {
	layering.Entry
	Summary string
	// Status is its git status, and zero if it is as committed.
	Status    history.Change
	Warnings  int
	Untrusted bool
}

// needsAttention reports whether the resource is invalid or has uncommitted changes.
func (r resourceRow) needsAttention() bool { return !r.Valid || r.Status.Change != "" }

// kindGroups has a group for every kind, the most used first.
func kindGroups() []kindGroup {
	mostUsed := []resources.Kind{resources.KindAgent, resources.KindMCP, resources.KindTool}
	var groups []kindGroup
	for _, kind := range mostUsed {
		groups = append(groups, kindGroup{KindInfo: kind.Info()})
	}
	for _, info := range resources.Kinds() {
		if !slices.Contains(mostUsed, info.Kind) {
			groups = append(groups, kindGroup{KindInfo: info})
		}
	}
	return groups
}

func (c *Console) listResources(r *http.Request) (page, error) {
	rows, err := c.resourceRows(r.Context())
	if err != nil {
		return page{}, err
	}
	trust, err := c.trustLists()
	data := resourceList{
		Kind:      resources.Kind(r.FormValue("kind")),
		Filter:    r.FormValue("filter"),
		Untrusted: len(trust.untrusted),
		Undo:      undoOffers(r),
	}

	for _, group := range kindGroups() {
		matching := filterRows(rows[group.Kind], data.Filter)
		switch {
		case data.Kind == group.Kind:
			group.Rows = sliceOf(matching, rowsPerPage, r.URL)
		case data.Kind != "", data.Filter != "" && len(matching) == 0:
			continue
		default:
			group.Rows = sliceOf(matching, rowsPerGroup, &url.URL{})
			if len(matching) > rowsPerGroup {
				group.All = withParameter(r.URL, "kind", string(group.Kind)).String()
			}
		}
		data.Groups = append(data.Groups, group)
	}
	// The kinds that the project does not use come last.
	slices.SortStableFunc(data.Groups, func(a, b kindGroup) int { return min(b.Rows.Total, 1) - min(a.Rows.Total, 1) })
	return page{template: "resources", Section: "resources", Title: "Resources", Problem: c.problem(err), Data: data}, nil
}

// resourceRows returns every resource by kind. Where the overview cannot show all, those that need attention come first.
func (c *Console) resourceRows(ctx context.Context) (map[resources.Kind][]resourceRow, error) {
	return remember(c, "resources", func() (map[resources.Kind][]resourceRow, error) { return c.readResourceRows(ctx) })
}

func (c *Console) readResourceRows(ctx context.Context) (map[resources.Kind][]resourceRow, error) {
	snapshot := c.engine.Snapshot()
	changed := map[resources.ID]history.Change{}
	warnings := map[resources.ID]int{}
	untrusted := map[string]bool{}
	// Without a repository nothing has a git status, and the Changes page says why.
	changes, _ := c.engine.History().Status(ctx)
	for _, change := range changes {
		changed[change.ID] = change
	}
	for _, d := range c.engine.Resources().Validate() {
		warnings[d.Resource]++
	}
	trust, _ := c.trustLists() // the page reports a failure
	for _, item := range trust.untrusted {
		untrusted[item.ID] = true
	}
	rows := map[resources.Kind][]resourceRow{}
	for _, entry := range snapshot.Entries {
		entry.Valid = entry.Valid && !entry.Stale
		row := resourceRow{
			Entry:     entry,
			Summary:   summary(snapshot, entry.ID),
			Status:    changed[entry.ID],
			Warnings:  warnings[entry.ID],
			Untrusted: untrusted[entry.String()],
		}
		rows[entry.Kind] = append(rows[entry.Kind], row)
	}
	for kind, all := range rows {
		if len(all) > rowsPerGroup {
			first := slices.DeleteFunc(slices.Clone(all), func(row resourceRow) bool { return !row.needsAttention() })
			rest := slices.DeleteFunc(all, resourceRow.needsAttention)
			rows[kind] = append(first, rest...)
		}
	}
	return rows, ctx.Err()
}

func filterRows(rows []resourceRow, filter string) []resourceRow {
	filter = strings.ToLower(strings.TrimSpace(filter))
	if filter == "" {
		return rows
	}
	return slices.DeleteFunc(slices.Clone(rows), func(row resourceRow) bool {
		return !strings.Contains(strings.ToLower(row.Name+"\n"+row.Summary), filter)
	})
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
	case id.Kind == resources.KindTest && s.Tests[name] != nil:
		return cmp.Or(s.Tests[name].Description, "Tests "+s.Tests[name].Agent+s.Tests[name].Tool)
	case id.Kind == resources.KindSkill && s.Skills[name] != nil:
		return resources.Mask(s.Skills[name].Description)
	case id.Kind == resources.KindLayer && s.Layers[name] != nil:
		return s.Layers[name].Ref + " at " + render.Short(s.Layers[name].Commit)
	case id.Kind == resources.KindTool:
		t, _ := s.Tool(name)
		return cmp.Or(t.Description, t.Implementation)
	}
	return ""
}
