package cli

import (
	"context"
	"slices"
	"sync"

	"github.com/agt/agt/engine"
	"github.com/agt/agt/resources"
)

type watchCmd struct {
	Probe  bool     `help:"Probe each server whose definition or code changes, once it is trusted."`
	Follow []string `placeholder:"REF" predictor:"server" help:"Probe this server at each save without asking for trust. It records none."`
	NoSync bool     `help:"Leave the index as it is."`
	Test   bool     `help:"Run the tests that each save affects: replay an agent's, and call a tool's for real."`
	grantFlags
}

func (c watchCmd) Run(a *app, e *engine.Engine) error {
	options := engine.WatchOptions{NoSync: c.NoSync, Authority: true}
	probing := &engine.Probing{All: c.Probe, Follow: c.Follow}
	if c.Probe || len(c.Follow) > 0 {
		options.Probing = probing
	}
	testing := &engine.Testing{Allow: c.Allow, Approve: c.Approve}
	if c.Test {
		options.Testing = testing
	} else if len(c.Allow)+len(c.Approve) > 0 {
		return usage("--allow and --approve are for the tests of tools, and need --test")
	}
	if a.JSON {
		lines := &watchLines{app: a, engine: e, awaitsProbes: c.Probe}
		defer lines.flush(true)
		probing.Handle = lines.probed
		testing.Handle = lines.tested
		return e.Watch(a.ctx, options, lines.event)
	}
	text := &watchText{app: a, engine: e}
	probing.Handle = text.probed
	probing.Slow = text.slow
	testing.Handle = text.tested
	return e.Watch(a.ctx, options, text.event)
}

// warnOfLastGoodVersions names the resources whose files are broken, and that go on as they were.
func (a *app) warnOfLastGoodVersions(e *engine.Engine) {
	snapshot := e.Snapshot()
	for _, entry := range snapshot.Entries {
		if !entry.Stale {
			continue
		}
		effect := "stays in use"
		schedule := snapshot.Schedules[entry.Name]
		if entry.Kind == resources.KindSchedule && schedule != nil && schedule.Enabled {
			effect = "goes on starting runs"
		}
		a.warn(entry.String() + " is invalid, so its last good version " + effect + " until you fix the file or stop this process")
	}
}

// followFiles reloads the engine whenever resource files change, for a command that keeps running.
// It returns once the watch is in place. If changed is not nil, it is called after each event of the watch.
// The caller must call stop, even after an error.
func followFiles(a *app, e *engine.Engine, noSync bool, changed func()) (stop func(), err error) {
	ctx, cancel := context.WithCancel(a.ctx)
	ready := make(chan error, 2)
	var watching sync.WaitGroup
	watching.Go(func() {
		started := false
		err := e.Watch(ctx, engine.WatchOptions{NoSync: noSync}, func(event engine.WatchEvent) {
			if event.Event == "ready" {
				started = true
				ready <- nil
			}
			if event.Event == "invalid" {
				isMild := func(d resources.Diagnostic) bool { return d.Severity != resources.SeverityError }
				a.err.Diagnostics(slices.DeleteFunc(event.Diagnostics, isMild))
				a.warnOfLastGoodVersions(e)
			}
			if changed != nil {
				changed()
			}
		})
		if err != nil && started {
			a.warn("edits are no longer followed: " + err.Error())
		}
		ready <- err
	})
	stop = func() {
		cancel()
		watching.Wait()
	}
	return stop, <-ready
}
