package cli

import (
	"slices"
	"time"

	"github.com/agt/agt/cmd/internal/render"
	"github.com/agt/agt/engine"
	"github.com/agt/agt/resources"
)

type scheduleCmd struct {
	List   scheduleListCmd   `cmd:"" help:"List schedules, with the next time and the last result of each." example:"agt schedule list"`
	Run    scheduleRunCmd    `cmd:"" help:"Run a schedule now, without a worker." example:"agt schedule run nightly"`
	Delete scheduleDeleteCmd `cmd:"" help:"Move a schedule to the trash." example:"agt schedule delete nightly"`
}

type scheduleListCmd struct{}

func (scheduleListCmd) Run(a *app, e *engine.Engine) error {
	schedules := e.Queue().Schedules(a.ctx)
	return a.print(map[string][]engine.ScheduleStatus{"schedules": schedules}, func(p *render.Printer) {
		if len(schedules) == 0 {
			a.err.Line("No schedules yet. Each is a file in .ctx/schedules; `agt schema schedule` describes it.")
			return
		}
		table := p.Table("SCHEDULE", "AGENT", "CRON", "NEXT", "LAST")
		for _, s := range schedules {
			last := p.Dim("never")
			if s.Last != nil {
				last = render.Sprintf("%s %s (run %s)", p.Status(s.Last.Status), render.Ago(s.Last.UpdatedAt), s.Last.ID)
			}
			table.Row(p.Bold(s.Name), s.Agent, s.Cron, nextTime(p, s), last)
		}
		table.Flush()
		if slices.ContainsFunc(schedules, func(s engine.ScheduleStatus) bool { return !s.Valid }) {
			a.err.Hint("a worker that was running when a schedule became invalid may still run its last good version")
		}
	})
}

func nextTime(p *render.Printer, s engine.ScheduleStatus) any {
	next := s.Next.Format(time.DateTime + " MST")
	switch {
	case !s.Valid:
		return describe(p, s.Entry, "")
	case !s.Enabled:
		return p.Dim("disabled")
	case !s.Trusted:
		return render.Sprintf("%s %s", next, p.Yellow("(untrusted: see `agt trust`)"))
	case s.Last != nil && !s.Last.Status.Final():
		return render.Sprintf("%s %s", next, p.Yellow("(if the last run has ended)"))
	}
	return next
}

type scheduleRunCmd struct {
	Name string `arg:"" predictor:"schedule" help:"The schedule."`
	runFlags
}

func (c scheduleRunCmd) Run(a *app, e *engine.Engine) error {
	return c.follow(a, func(options engine.RunOptions) (*engine.Run, error) {
		return e.Queue().RunSchedule(a.ctx, c.Name, options)
	})
}

type scheduleDeleteCmd struct {
	Name string `arg:"" predictor:"schedule" help:"The schedule."`
	deleteFlags
}

func (c scheduleDeleteCmd) Run(a *app, e *engine.Engine) error {
	return c.delete(a, e, resources.KindSchedule, c.Name)
}
