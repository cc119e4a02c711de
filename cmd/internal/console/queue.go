package console

import (
	"net/http"

	"github.com/agt/agt/engine"
)

func (c *Console) showQueue(r *http.Request) (page, error) {
	runs, err := c.engine.Queue().List(r.Context(), listedRuns)
	return page{template: "queue", Section: "queue", Title: "Queue", Data: struct {
		Schedules []engine.ScheduleStatus
		Runs      []*engine.Run
	}{c.engine.Queue().Schedules(r.Context()), runs}}, err
}
