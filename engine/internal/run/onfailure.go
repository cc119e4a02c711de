package run

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/agt/agt/engine/internal/journal"
	"github.com/agt/agt/engine/internal/problem"
	"github.com/agt/agt/engine/internal/proc"
	"github.com/agt/agt/engine/internal/trust"
	"github.com/agt/agt/layering"
	"github.com/agt/agt/resources"
)

const (
	onFailureTimeout = time.Minute
	// keptOutputBytes is how much of a failed command's output goes into the warning.
	keptOutputBytes = 500
)

// failureReport is what an on_failure command reads. It has the shape of `agent run --json`.
type failureReport struct {
	*journal.Record
	Error *resources.Error `json:"error"`
}

// watchForTrouble notes how a run stands now. The function that it returns reports the run's trouble
// only if that has changed.
func (h *Host) watchForTrouble(ctx context.Context, run *journal.Record) (done func()) {
	status, reason := run.Status, run.Reason
	return func() {
		if run.Status != status || run.Reason != reason {
			h.reportTrouble(ctx, run)
		}
	}
}

// reportTrouble tells a schedule's on_failure command of a run that has just
// failed, or that has just stopped at a call whose outcome nobody knows.
func (h *Host) reportTrouble(ctx context.Context, run *journal.Record) {
	switch {
	case run.Status == journal.Failed:
		h.report(ctx, run, &resources.Error{Code: run.Reason, Message: run.Detail})
	case run.Reason == journal.ReasonUncertain:
		h.report(ctx, run, &resources.Error{
			Code:    run.Reason,
			Message: "a call may or may not have taken effect, and the schedule waits until you say which",
			Hint:    fmt.Sprintf("find out, then run `agt agent resolve %s --outcome done` (or retry)", run.ID),
		})
	}
}

// reportHoldup tells a schedule's on_failure command why a worker cannot take up its run.
func (h *Host) reportHoldup(ctx context.Context, run *journal.Record, why error) {
	code := cmp.Or(resources.CodeOf(why), resources.CodeFailed)
	secrets := h.Secrets()
	h.report(ctx, run, code.Errorf("%s", secrets.Redact(why.Error())).WithHint(secrets.Redact(resources.HintOf(why))))
}

// report runs the on_failure command of the run's schedule, if there is one. Its own failure is a warning.
func (h *Host) report(ctx context.Context, run *journal.Record, cause *resources.Error) {
	snapshot := h.Files.Snapshot()
	schedule := snapshot.Schedules[run.Schedule]
	if schedule == nil || len(schedule.OnFailureArgv()) == 0 {
		return
	}
	// A worker that is stopping still says what went wrong.
	err := h.runOnFailure(context.WithoutCancel(ctx), snapshot, schedule, failureReport{run, cause})
	if err != nil {
		h.Warn(fmt.Sprintf("on_failure of schedule %s did not report run %s: %s", schedule.Name, run.ID, problem.Explain(err)))
	}
}

func (h *Host) runOnFailure(ctx context.Context, snapshot *layering.Snapshot, schedule *resources.Schedule, report failureReport) error {
	// Trust is checked now, since the run may have changed the command's script.
	err := cmp.Or(
		h.Tools.CheckUnconfined(schedule.Origin.Layer, "define the schedule in your global layer"),
		h.Tools.Trust.Check(trust.Schedule(snapshot, schedule)),
	)
	if err != nil {
		return err
	}
	input, err := json.Marshal(report)
	if err != nil {
		return err
	}
	output := proc.NewTail(keptOutputBytes)
	command := proc.Spec{
		Path:   schedule.OnFailureArgv()[0],
		Args:   schedule.OnFailureArgv()[1:],
		Dir:    snapshot.Project.Root,
		Env:    h.Environ,
		Stdin:  bytes.NewReader(append(input, '\n')),
		Stdout: output,
		Stderr: output,
	}
	if schedule.Origin.Layer == resources.LayerGlobal {
		// In the project, a clone could supply the script that the user's own command names.
		command.Dir = snapshot.Project.GlobalDir
	}
	process, err := proc.Start(command)
	if err != nil {
		return err
	}
	err = process.Finish(ctx, onFailureTimeout)
	said := strings.Join(strings.Fields(output.String()), " ")
	if err != nil && said != "" {
		return fmt.Errorf("%w: %s", err, resources.Mask(said))
	}
	return err
}
