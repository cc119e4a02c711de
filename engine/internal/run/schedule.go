package run

import (
	"cmp"
	"context"
	"fmt"

	"github.com/agt/agt/engine/internal/gate"
	"github.com/agt/agt/engine/internal/journal"
	"github.com/agt/agt/engine/internal/problem"
	"github.com/agt/agt/engine/internal/queue"
	"github.com/agt/agt/engine/internal/trust"
	"github.com/agt/agt/resources"
)

// StartScheduled starts a schedule's run ahead of its time. It is a run of the
// queue like the schedule's others, so a worker goes on with it if this process does not.
func (h *Host) StartScheduled(ctx context.Context, name string, spec Spec) (*journal.Record, error) {
	snapshot := h.Files.Snapshot()
	if _, err := problem.FindValid(snapshot, resources.KindSchedule, name); err != nil {
		return nil, err
	}
	schedule := snapshot.Schedules[name]
	if err := h.Tools.Trust.Require(ctx, trust.Schedule(snapshot, schedule)); err != nil {
		return nil, err
	}
	last, err := h.lastRunOf(ctx, schedule)
	if err != nil {
		return nil, err
	}
	spec.Request = queue.ScheduledRequest(schedule, last)
	if spec.Approvals.Prompt == nil {
		// Nobody is there, as in a worker.
		spec.Unattended = true
		spec.Approvals.Mode = cmp.Or(spec.Approvals.Mode, gate.Park)
	}
	record, err := h.Start(ctx, spec)
	if err == nil {
		h.reportTrouble(ctx, record)
	}
	return record, err
}

// lastRunOf returns the id of a schedule's newest run, or "" if it has none. It fails if that run has not ended.
func (h *Host) lastRunOf(ctx context.Context, schedule *resources.Schedule) (string, error) {
	j, err := h.Store.Existing(ctx)
	if j == nil {
		return "", err
	}
	runs, err := j.List(ctx, journal.Filter{Schedule: schedule.Name, Limit: 1})
	if len(runs) == 0 || err != nil {
		return "", err
	}
	last := runs[0]
	if !last.Status.Final() {
		return "", resources.CodeConflict.Errorf("the last run of schedule %s, %s, has not ended", schedule.Name, last.ID).
			WithHint(fmt.Sprintf("`agt agent resume %s` goes on with it, and `agt agent cancel %[1]s` ends it", last.ID))
	}
	return last.ID, nil
}
