package cli

import (
	"context"
	"strings"
	"time"

	"github.com/agt/agt/cmd/internal/render"
	"github.com/agt/agt/engine"
)

const (
	spinnerFrames = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"
	frameTime     = 100 * time.Millisecond
)

// activity is something that a run is busy with: a call, or else the model's turn.
type activity struct {
	call  string
	label render.Text
	since time.Time
	// below is the call that a delegated run is making, if this call has delegated to one.
	below render.Text
}

// animate keeps the status below the output current, until stop is called.
func (l *liveRun) animate() (stop func()) {
	release := func() {}
	if l.app.person != nil {
		release = l.app.person.keyboard.Hold()
	}
	// Restore the terminal's mode at the first Ctrl-C, because a second one ends the process at once.
	cancelRelease := context.AfterFunc(l.app.ctx, release)
	l.busy = []activity{{label: "starting", since: time.Now()}}
	stopped := make(chan struct{})
	go func() {
		frames := time.Tick(frameTime)
		for {
			select {
			case <-frames:
				l.mu.Lock()
				l.showStatus()
				l.mu.Unlock()
			case <-stopped:
				return
			}
		}
	}()
	return func() {
		close(stopped)
		cancelRelease()
		release()
	}
}

// showStatus shows the model's unfinished line, and what the run is busy with.
func (l *liveRun) showStatus() {
	if !l.animated {
		return
	}
	p := l.app.err
	rows := l.markdown.Pending()
	frames := []rune(spinnerFrames)
	for _, a := range l.busy {
		if l.quiet {
			break
		}
		elapsed := time.Since(a.since)
		frame := frames[int(elapsed/frameTime)%len(frames)]
		clock := p.Dim(" · " + elapsed.Truncate(time.Second).String())
		title := p.Cyan(string(frame)) + " " + a.label
		rows = append(rows, title.Cut(p.Room()-clock.Width())+clock)
		if a.below != "" {
			rows = append(rows, ("  " + a.below).Cut(p.Room()))
		}
	}
	l.app.screen.SetStatus(rows)
}

// track notes what the run is busy with after an event. For the end of a call, it returns how long that took.
func (l *liveRun) track(run *engine.Run, event engine.Event) (took time.Duration) {
	var calls []activity
	for _, a := range l.busy {
		switch a.call {
		case "":
		case event.Call:
			took = time.Since(a.since)
		default:
			calls = append(calls, a)
		}
	}
	l.busy = calls
	now := time.Now()
	switch {
	case event.Type == engine.EventStopped:
		l.busy = nil
	case event.Type == engine.EventCallStarted:
		l.busy = append(calls, activity{call: event.Call, label: callTitle(l.app.err, run.Call(event.Call)), since: now})
	case run.Status == engine.RunWaiting:
		l.busy = append(calls, activity{label: "waiting for an answer", since: now})
	case len(calls) == 0:
		l.busy = []activity{{label: "working", since: now}}
	}
	return took
}

// printFinishedCall shows a call that has ended, in one row. If it failed or was denied, the reason follows below.
func printFinishedCall(p *render.Printer, prefix render.Text, call *engine.Call, finished engine.Event, took time.Duration) {
	var result string
	if finished.Result != nil {
		result = finished.Result.Text
	}
	firstLine, _, _ := strings.Cut(result, "\n")
	mark := p.Green("✓")
	var note render.Text
	switch {
	case finished.Outcome == engine.CallUncertain:
		mark = p.Yellow("?")
		note = p.Dim(" · ") + p.Yellow("uncertain")
	case finished.Outcome != engine.CallCompleted:
		mark = p.Red("✗")
	case strings.HasPrefix(firstLine, "exit status ") && firstLine != "exit status 0":
		mark = p.Yellow("!")
		note = p.Dim(" · ") + p.Yellow("exit "+render.Brief(strings.TrimPrefix(firstLine, "exit status "), 10))
	}
	if took >= time.Second {
		note += p.Dim(" · " + render.Duration(took))
	}
	p.Line("%s%s", (prefix + mark + " " + callTitle(p, call)).Cut(p.Room()-note.Width()), note)
	if finished.Outcome == engine.CallFailed || finished.Outcome == engine.CallDenied {
		indent := render.Text(strings.Repeat(" ", prefix.Width()+2))
		p.Wrapped(indent, render.Sprintf("%s: %s", p.Status(finished.Outcome), whyNotCompleted(finished)))
	}
}

func callTitle(p *render.Printer, call *engine.Call) render.Text {
	return render.Sprintf("%s %s", render.Brief(call.Tool, 100), p.Dim(render.Brief(render.Gist(call.Arguments), 200)))
}
