package console

import (
	"context"
	"net/http"
	"slices"

	"github.com/agt/agt/engine"
	"github.com/agt/agt/resources"
)

// schedule is a schedule's status, with the problems in its file.
type schedule struct {
	engine.ScheduleStatus
	Problems resources.Diagnostics
}

// queuedRuns is a group of runs that wait for the same reason. Holdup is nil if they only wait for their turn.
type queuedRuns struct {
	Holdup *problem
	Runs   []*engine.Run
	why    string
}

func (c *Console) showQueue(r *http.Request) (page, error) {
	var data struct {
		Schedules          []schedule
		Groups             []*queuedRuns
		HasWorker, HasMore bool
	}
	ctx, queue := r.Context(), c.engine.Queue()
	runs, err := queue.List(ctx, runsPerPage+1)
	data.HasWorker = queue.Working()
	data.HasMore = len(runs) > runsPerPage
	for _, run := range runs[:min(len(runs), runsPerPage)] {
		group := &queuedRuns{Holdup: c.problem(queue.Holdup(ctx, run))}
		if group.Holdup != nil {
			group.why = group.Holdup.Message
		}
		i := slices.IndexFunc(data.Groups, func(other *queuedRuns) bool { return other.why == group.why })
		if i >= 0 {
			group = data.Groups[i]
		} else {
			data.Groups = append(data.Groups, group)
		}
		group.Runs = append(group.Runs, run)
	}
	for _, status := range queue.Schedules(ctx) {
		s := schedule{ScheduleStatus: status}
		if !status.Valid || status.Stale {
			s.Problems = c.engine.Snapshot().Problems(status.ID)
		}
		data.Schedules = append(data.Schedules, s)
	}
	return page{template: "queue", Section: "queue", Title: "Queue", Data: data}, err
}

// runSchedule starts the schedule that the page showed, without waiting for its time.
func (c *Console) runSchedule(r *http.Request) (page, error) {
	schedule := resources.ID{Kind: resources.KindSchedule, Name: r.PathValue("name")}
	entry, _ := c.engine.Reload().Entry(schedule) // a deleted schedule has no version, so it counts as changed
	if entry.Version != r.FormValue("version") {
		c.notify("The schedule has changed since you saw it, so it was not run.")
		return redirect(resourceLink(schedule))
	}
	id, err := c.launch(func(ctx context.Context, options engine.RunOptions) (*engine.Run, error) {
		return c.engine.Queue().RunSchedule(ctx, schedule.Name, options)
	})
	if err != nil {
		return page{}, err
	}
	return redirect(runLink(id))
}
