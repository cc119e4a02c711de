package cli

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/agt/agt/cmd/internal/render"
	"github.com/agt/agt/engine"
	"github.com/agt/agt/resources"
)

type watchCmd struct {
	Probe  bool `help:"Probe each server whose definition changes, once it is trusted."`
	NoSync bool `help:"Leave the index as it is."`
}

// watchReport is an event, and what --probe found.
type watchReport struct {
	engine.WatchEvent
	Probes []probeReport `json:"probes,omitempty"`
}

type probeReport struct {
	Server string `json:"server"`
	*engine.Probe
	Error string `json:"error,omitempty"`
}

func (c watchCmd) Run(a *app, e *engine.Engine) error {
	return e.Watch(a.ctx, engine.WatchOptions{NoSync: c.NoSync, Authority: true}, func(event engine.WatchEvent) {
		if !a.JSON {
			printWatchEvent(a.out, e, event)
		}
		report := watchReport{WatchEvent: event}
		for _, change := range event.Changed {
			if entry, _ := e.Snapshot().Entry(change.ID); c.Probe && change.Kind == resources.KindMCP && !change.Cosmetic && entry.Valid && !entry.Stale {
				report.Probes = append(report.Probes, reprobe(a, e, change.Name))
			}
		}
		if a.JSON {
			line, _ := render.JSON(report, "")
			fmt.Print(line)
		}
	})
}

func printWatchEvent(p *render.Printer, e *engine.Engine, event engine.WatchEvent) {
	line := func(format string, args ...any) {
		p.Line("%s %s", p.Dim(time.Now().Format(time.TimeOnly)), render.Sprintf(format, args...))
	}
	switch event.Event {
	case "synced":
		line("synced: %d added, %d updated, %d removed", event.Sync.Added, event.Sync.Updated, event.Sync.Removed)
		return
	case "ready":
		line("ready: watching %s in %s", render.Count(len(e.Snapshot().Entries), "resource"), e.Snapshot().Project.Root)
	}
	for _, change := range event.Changed {
		var remark render.Text
		switch entry, exists := e.Snapshot().Entry(change.ID); {
		case entry.Stale:
			remark = render.Sprintf(": %s, so its last good version stays", p.Red("invalid"))
		case exists && !entry.Valid:
			remark = render.Sprintf(": %s", p.Red("invalid"))
		case change.Cosmetic:
			remark = p.Dim(": cosmetic")
		}
		line("%s %s%s", changeMark(p, change.Change), p.Bold(change.ID), remark)
	}
	for _, file := range event.Files {
		line("%s %s", changeMark(p, "modified"), file)
	}
	if event.Event == "ready" || len(event.Changed)+len(event.Files) > 0 {
		printAuthority(p, "  ", event.Authority)
		p.Diagnostics(event.Diagnostics)
	}
}

func reprobe(a *app, e *engine.Engine, ref string) probeReport {
	report := probeReport{Server: ref}
	err := e.Servers().RequireTrust(a.ctx, ref)
	if err == nil {
		report.Probe, err = e.Servers().Probe(a.ctx, ref)
	}
	switch {
	case err != nil:
		report.Error = e.Redact(err.Error())
		if !a.JSON {
			a.report(err)
		}
	case !a.JSON:
		var names []string
		for _, t := range report.Tools {
			names = append(names, t.Name)
		}
		a.out.Line("  probed %s: %s %s", ref, render.Count(len(names), "tool"), a.out.Dim(render.Brief(join(names), 200)))
		for _, warning := range report.Warnings {
			a.warn(warning)
		}
	}
	return report
}

// followFiles keeps the engine current, for a command that goes on running. It
// returns once no later change can be missed. changed, if not nil, is told of each.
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
				a.err.Diagnostics(slices.DeleteFunc(event.Diagnostics, func(d resources.Diagnostic) bool { return d.Severity != resources.SeverityError }))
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
	return func() { cancel(); watching.Wait() }, <-ready
}
