package engine

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/agt/agt/engine/internal/journal"
	"github.com/agt/agt/engine/internal/mcpclient"
	"github.com/agt/agt/engine/internal/proc"
	"github.com/agt/agt/engine/internal/trust"
	"github.com/agt/agt/resources"
)

// Check is one finding of [Engine.Doctor].
type Check struct {
	Name string `json:"name"`
	// Status is "ok", "warning" or "error".
	Status  string `json:"status"`
	Message string `json:"message"`
	Hint    string `json:"hint,omitempty"`
}

func passed(name, format string, args ...any) Check {
	return Check{Name: name, Status: "ok", Message: fmt.Sprintf(format, args...)}
}

func warned(name, hint, format string, args ...any) Check {
	return Check{Name: name, Status: "warning", Message: fmt.Sprintf(format, args...), Hint: hint}
}

// or returns the check, unless err says that it failed.
func (c Check) or(err error) Check {
	if err == nil {
		return c
	}
	c.Status, c.Message, c.Hint = "error", err.Error(), ""
	if known, ok := errors.AsType[*resources.Error](err); ok {
		c.Hint = known.Hint
	}
	return c
}

// Doctor checks that this machine has what the project needs. It starts no
// server, calls no model and leaves nothing behind. It may ask a provider for its
// list of models, to learn of a shutdown date.
func (e *Engine) Doctor(ctx context.Context) []Check {
	snapshot := e.Snapshot()
	checks := []Check{e.checkResources(), e.checkTrust(), e.checkProgram("git", "commit and the git tools need it")}
	checks = append(checks, e.checkSandbox())
	checks = append(checks, e.checkModels(ctx)...)
	for _, ref := range slices.Sorted(maps.Keys(snapshot.Servers)) {
		if server := snapshot.Servers[ref]; !server.Disabled {
			checks = append(checks, passed("server "+ref, "%s", server.Target()).or(mcpclient.Check(server, e.tools.MCP())))
		}
	}
	for _, agent := range snapshot.Agents {
		if agent.Harness != "" {
			checks = append(checks, e.checkProgram(agent.Harness, "agent "+agent.Name+" needs it"))
			break
		}
	}
	checks = append(append(checks, e.checkSources(ctx)...), e.checkJournal(ctx))
	checks = append(checks, e.checkSchedules(ctx)...)
	for i := range checks {
		checks[i].Message = e.Redact(checks[i].Message)
	}
	return checks
}

// checkModels checks them all at once, since each may wait for its provider.
func (e *Engine) checkModels(ctx context.Context) []Check {
	snapshot := e.Snapshot()
	aliases := slices.Sorted(maps.Keys(snapshot.Config.Models))
	checks := make([]Check, len(aliases))
	var group sync.WaitGroup
	for i, alias := range aliases {
		group.Go(func() {
			name := "model " + alias
			health, err := e.models.Check(ctx, snapshot, alias)
			if health.Warning != "" {
				hint := fmt.Sprintf("see `agt model list %s`, then run `agt model use MODEL --alias %[1]s`", alias)
				checks[i] = warned(name, hint, "%s", health.Warning)
				return
			}
			m := snapshot.Config.Models[alias]
			words := strings.Fields(m.Provider + " " + m.Model + " " + m.BaseURL)
			checks[i] = passed(name, "%s", resources.Mask(strings.Join(words, " "))).or(err)
			if health.Unreachable {
				// A server that is off now is no fault of the set-up.
				checks[i].Hint = fmt.Sprintf("it cannot be reached now; `agt model test %s` says why", alias)
			}
		})
	}
	group.Wait()
	return checks
}

func (e *Engine) checkResources() Check {
	const name, hint = "resources", "`agt validate` shows each"
	switch problems, count := e.Resources().Validate(), len(e.Snapshot().Entries); {
	case problems.HasErrors():
		return Check{Name: name}.or(resources.CodeInvalid.Errorf("some files have errors").WithHint(hint))
	case len(problems) > 0:
		return warned(name, hint, "some files have warnings")
	case count == 0:
		return warned(name, "`agt init` sets up a project", "there are none in %s", e.project.Root)
	default:
		return passed(name, "%d valid, in %s", count, e.project.Root)
	}
}

func (e *Engine) checkTrust() Check {
	missing, err := e.trust.Missing(trust.All(e.Snapshot())...)
	if len(missing) == 0 || err != nil {
		return passed("trust", "nothing is left to trust").or(err)
	}
	var ids []string
	for _, item := range missing {
		ids = append(ids, item.ID)
	}
	return warned("trust", "`agt trust` shows what they ask for", "not trusted: %s", strings.Join(ids, ", "))
}

func (e *Engine) checkProgram(name, why string) Check {
	path, err := proc.LookPath(name, e.project.Root, e.options.Environ)
	if err != nil {
		return warned(name, "install it: "+why, "it is not on PATH")
	}
	return passed(name, "%s", path)
}

func (e *Engine) checkSources(ctx context.Context) (checks []Check) {
	sources, err := e.Knowledge().Sources(ctx)
	if err != nil {
		return []Check{Check{Name: "index"}.or(err)}
	}
	for _, s := range sources {
		switch name := "source " + s.Name; {
		case !s.Healthy:
			cause := strings.TrimSuffix(s.Problem, ": run `agt sync`")
			checks = append(checks, warned(name, "run `agt sync`", "%s", cause))
		case s.Documents == 0:
			checks = append(checks, warned(name, "check its root and globs", "it has no documents"))
		default:
			checks = append(checks, passed(name, "documents: %d", s.Documents))
		}
	}
	return checks
}

func (e *Engine) checkJournal(ctx context.Context) Check {
	const name = "journal"
	if err := e.project.CheckDataDir(); err != nil && !errors.Is(err, os.ErrNotExist) {
		return Check{Name: name}.or(err)
	}
	if !e.trust.Covers(trust.Database(e.Snapshot())) {
		return warned(name, "run `agt trust`", "it is not opened until its place is trusted")
	}
	j, err := e.runs.Store.Existing(ctx)
	if j != nil {
		err = j.Writable(ctx)
	}
	if err != nil {
		return Check{Name: name}.or(err)
	}
	runs, err := e.runs.List(ctx, journal.Filter{Open: true})
	stalled := slices.DeleteFunc(runs, func(run *Run) bool {
		return run.Kind == journal.KindServed || run.Status != journal.Waiting && run.Status != journal.Interrupted
	})
	if len(stalled) > 0 {
		return warned(name, "`agt agent history` lists them", "runs that are waiting or interrupted: %d", len(stalled))
	}
	return passed(name, "no run is waiting or interrupted").or(err)
}

// checkSchedules reports how each enabled schedule's last run went.
func (e *Engine) checkSchedules(ctx context.Context) (checks []Check) {
	snapshot := e.Snapshot()
	if !e.trust.Covers(trust.Database(snapshot)) {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(snapshot.Schedules)) {
		schedule := snapshot.Schedules[name]
		// The journal's own check reports a failure.
		if runs, err := e.runs.List(ctx, journal.Filter{Schedule: name, Limit: 1}); err == nil && schedule.Enabled {
			checks = append(checks, checkSchedule(schedule, runs))
		}
	}
	return checks
}

func checkSchedule(schedule *resources.Schedule, newest []*Run) Check {
	// patience is far more than a worker takes to notice a schedule's time or a queued run.
	const patience = 10 * time.Minute
	name := "schedule " + schedule.Name
	if len(newest) == 0 {
		return passed(name, "it has not run yet")
	}
	last := newest[0]
	inspect := "`agt agent inspect " + last.ID + "` shows it"
	const worker = "start `agt worker`, or read its warnings"
	switch due := schedule.Next(last.UpdatedAt); {
	case last.Status == journal.Failed:
		return warned(name, inspect, "its last run failed (%s)", last.Reason)
	case last.Status == journal.Waiting || last.Status == journal.Interrupted:
		return warned(name, inspect, "it starts no run while its last is %s (%s)", last.Status, last.Reason)
	case last.Status == journal.Queued && time.Since(last.UpdatedAt) > patience:
		return warned(name, worker, "its last run is still queued")
	case last.Status.Final() && time.Since(due) > patience:
		return warned(name, worker, "it was due at %s, and has not run", due.Format(time.DateTime+" MST"))
	}
	return passed(name, "its last run is %s", last.Status)
}
