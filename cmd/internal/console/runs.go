package console

import (
	"context"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/agt/agt/engine"
)

const runsPerPage = 20

// runList is the page of all runs, with the form that starts one.
type runList struct {
	// Agents begins with the one that is chosen.
	Agents []string
	// Agent and Input are those of the form.
	Agent, Input string
	// Linked is the agent that the page's address names. It is part of the draft's name, so that
	// a draft for another agent is not restored over it.
	Linked   string
	Filter   engine.RunFilter
	Statuses []engine.Status
	Runs     []*engine.Run
	// Newest and Older lead to other pages of the same filter, if there are any.
	Newest, Older string
}

// Filtered reports whether the person has filtered the list by agent, status or text.
func (l runList) Filtered() bool {
	return l.Filter.Agent != "" || l.Filter.Status != "" || l.Filter.Text != ""
}

func (c *Console) listRuns(r *http.Request) (page, error) { return c.runsPage(r, nil) }

// runsPage returns the list of runs. If starting a run has failed, it shows the failure and keeps what was typed.
func (c *Console) runsPage(r *http.Request, failure error) (page, error) {
	query := r.URL.Query()
	list := runList{
		Agents: slices.Sorted(maps.Keys(c.engine.Snapshot().Agents)),
		Agent:  r.FormValue("agent"),
		Input:  field(r, "input"),
		Linked: query.Get("agent"),
		Filter: engine.RunFilter{
			Agent:     query.Get("by"),
			Status:    engine.Status(query.Get("status")),
			Text:      query.Get("q"),
			OlderThan: query.Get("before"),
			Limit:     runsPerPage,
			Brief:     true,
		},
		Statuses: []engine.Status{
			engine.RunRunning, engine.RunWaiting, engine.RunQueued, engine.RunInterrupted,
			engine.RunCompleted, engine.RunFailed, engine.RunCancelled,
		},
	}
	if i := slices.Index(list.Agents, list.Agent); i > 0 {
		list.Agents = slices.Delete(list.Agents, i, i+1)
		list.Agents = slices.Insert(list.Agents, 0, list.Agent)
	}
	runs, older, err := c.findRuns(r.Context(), list.Filter)
	list.Runs = runs
	if query.Has("before") {
		query.Del("before")
		list.Newest = "/runs?" + query.Encode()
	}
	if older != "" {
		query.Set("before", older)
		list.Older = "/runs?" + query.Encode()
	}
	return page{template: "runs", Section: "runs", Title: "Runs", Problem: c.problem(failure), Data: list}, err
}

// findRuns returns a page of runs, and the id at which the next page begins.
// If the text that is searched for is a run's id, it returns that run, however old it is.
func (c *Console) findRuns(ctx context.Context, filter engine.RunFilter) (runs []*engine.Run, older string, err error) {
	const shortestID = 8
	if id := strings.TrimSpace(filter.Text); len(id) >= shortestID {
		run, _, err := c.engine.Runs().Get(ctx, id)
		if err == nil {
			return []*engine.Run{run}, "", nil
		}
	}
	return c.engine.Runs().Page(ctx, filter)
}

func runLink(id string) string { return "/runs/" + url.PathEscape(id) }

func (c *Console) startRun(r *http.Request) (page, error) {
	agent := r.FormValue("agent")
	input := field(r, "input")
	id, err := c.launch(func(ctx context.Context, options engine.RunOptions) (*engine.Run, error) {
		return c.engine.Runs().Start(ctx, agent, input, options)
	})
	if err != nil {
		return c.runsPage(r, err)
	}
	return redirect(runLink(id))
}
