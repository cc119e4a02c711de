package cli

import (
	"fmt"
	"slices"

	"github.com/agt/agt/cmd/internal/render"
	"github.com/agt/agt/engine"
	"github.com/agt/agt/resources"
)

// watchLines writes a watch as JSON, one line for each event. With --probe, the line for a changed server
// includes that server's probe, so it is held back until the probe ends. Later lines queue behind it, to keep the order.
type watchLines struct {
	app          *app
	engine       *engine.Engine
	awaitsProbes bool
	queue        []*queuedLine
}

// queuedLine is a line that has not been written yet. Either event is set, or finished is:
// the result of a probe or of tests, which is complete as it is.
type queuedLine struct {
	event    *eventLine
	finished any
	// awaited names the servers whose probes the event still lacks.
	awaited []string
}

type eventLine struct {
	engine.WatchEvent
	Probes []probeReport `json:"probes,omitempty"`
}

type probeReport struct {
	Server string `json:"server"`
	*engine.Probe
	Error string `json:"error,omitempty"`
}

type probedLine struct {
	Event string `json:"event"`
	engine.Probed
	Error *resources.Error `json:"error,omitempty"`
	// Diagnostics is empty, and is there because every line has it.
	Diagnostics [0]resources.Diagnostic `json:"diagnostics"`
}

func (w *watchLines) event(event engine.WatchEvent) {
	line := &queuedLine{event: &eventLine{WatchEvent: event}}
	for _, change := range event.Changed {
		if !w.awaitsProbes || change.Kind != resources.KindMCP || change.Cosmetic {
			continue
		}
		// This change may cancel the probe that an earlier line waits for, so stop waiting.
		w.release(change.Name)
		if entry, _ := w.engine.Snapshot().Entry(change.ID); entry.Valid && !entry.Stale {
			line.awaited = append(line.awaited, change.Name)
		}
	}
	w.queue = append(w.queue, line)
	w.flush(false)
}

func (w *watchLines) probed(probed engine.Probed) {
	line := &probedLine{Event: "probed", Probed: probed}
	report := probeReport{Server: probed.Server, Probe: probed.Probe}
	if probed.Err != nil {
		line.Error = new(w.app.describe(probed.Err).Error)
		report.Error = line.Error.Message
	}
	for _, event := range w.release(probed.Server) {
		event.Probes = append(event.Probes, report)
	}
	w.queue = append(w.queue, &queuedLine{finished: line})
	w.flush(false)
}

// release ends the wait for a server, and returns the events that waited.
func (w *watchLines) release(server string) (waited []*eventLine) {
	for _, line := range w.queue {
		if i := slices.Index(line.awaited, server); i >= 0 {
			line.awaited = slices.Delete(line.awaited, i, i+1)
			waited = append(waited, line.event)
		}
	}
	return waited
}

// flush writes the lines up to the first that waits, or all of them.
func (w *watchLines) flush(all bool) {
	for len(w.queue) > 0 && (all || len(w.queue[0].awaited) == 0) {
		var value any = w.queue[0].event
		if finished := w.queue[0].finished; finished != nil {
			value = finished
		}
		encoded, _ := render.JSON(value, "") // It is plain data.
		fmt.Fprint(w.app.out, encoded)
		w.queue = w.queue[1:]
	}
}

type testedLine struct {
	Event string `json:"event"`
	*engine.TestReport
	Error *resources.Error `json:"error,omitempty"`
	// Diagnostics is empty, and is there because every line has it.
	Diagnostics [0]resources.Diagnostic `json:"diagnostics"`
}

func (w *watchLines) tested(report *engine.TestReport, err error) {
	line := &testedLine{Event: "tested", TestReport: report}
	if err != nil {
		line.Error = new(w.app.describe(err).Error)
	}
	w.queue = append(w.queue, &queuedLine{finished: line})
	w.flush(false)
}
