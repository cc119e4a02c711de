package cli

import (
	"cmp"
	"strings"
	"sync"
	"time"

	"github.com/agt/agt/cmd/internal/render"
	"github.com/agt/agt/engine"
)

// liveRun shows a run as it goes. On a terminal the model's text streams to
// stdout. Elsewhere stdout is kept for the answer, and what the model says on
// the way goes to stderr, with the tool activity.
type liveRun struct {
	app   *app
	quiet bool
	// stopAnimation ends the status below the output, if there is one.
	stopAnimation func()

	mu sync.Mutex
	// animated says that a status below the output shows the calls in progress. A call is then printed only when it ends.
	animated bool
	busy     []activity
	// places says where each delegated run belongs, by its id.
	places   map[string]childPlace
	markdown *render.Markdown
	// streamed says that the latest turn's text is on stdout.
	streamed bool
	// inTurn says that text has come since the last turn ended.
	inTurn bool
	// held is the model's latest text while stdout is no terminal. It waits until it is known whether it is the answer.
	held strings.Builder
}

// startLiveRun begins to show a run. The caller must call stop.
func startLiveRun(a *app, quiet bool) *liveRun {
	l := &liveRun{app: a, quiet: quiet, places: map[string]childPlace{}, markdown: a.out.Markdown(), stopAnimation: func() {}}
	// If stdout is a pipe, a pager at its other end may be using the terminal.
	if a.screen.HasFooter() && a.out.IsTerminal() {
		l.animated = true
		l.stopAnimation = l.animate()
	}
	return l
}

func (l *liveRun) stop() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.busy = nil
	l.print(l.markdown.End())
	l.animated = false
	l.stopAnimation()
}

// text takes the next piece of the model's text.
func (l *liveRun) text(piece string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.inTurn {
		l.narrate()
	}
	l.inTurn = true
	if !l.app.out.IsTerminal() {
		l.held.WriteString(piece)
		return
	}
	if rows := l.markdown.Add(piece); len(rows) > 0 {
		l.print(rows)
	}
}

// print writes finished rows of the model's text to stdout. It first redraws the status, which showed them while unfinished.
func (l *liveRun) print(rows []render.Text) {
	l.showStatus()
	l.app.out.Rows(rows)
}

// printAnswer writes the run's answer, unless it was streamed.
func (l *liveRun) printAnswer(answer string) {
	switch {
	case answer == "" || l.streamed:
	case l.app.out.IsTerminal():
		l.app.out.Rows(l.markdown.Render(answer))
	default:
		l.app.out.Indented("", answer)
	}
}

// narrate shows the held text, now that it is known not to be the answer.
func (l *liveRun) narrate() {
	if !l.quiet && strings.TrimSpace(l.held.String()) != "" {
		l.app.err.Indented("", l.held.String())
	}
	l.held.Reset()
}

func (l *liveRun) event(run *engine.Run, event engine.Event) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if call := run.Call(event.Call); call != nil && call.Child != "" {
		l.places[call.Child] = childPlace{call: call.ID, depth: 1}
	}
	if event.Type == engine.EventDelegated {
		return
	}
	took := l.track(run, event)
	l.print(l.markdown.End())
	if event.Type == engine.EventTurn {
		l.streamed = l.inTurn && l.app.out.IsTerminal()
		l.inTurn = false
	}
	if event.Call != "" || event.Type == engine.EventNote || event.Type == engine.EventStopped && run.Output == "" {
		l.narrate()
	}
	if l.quiet {
		return
	}
	switch {
	case event.Type == engine.EventNote:
		l.showNote(event.Text)
	case len(event.Changed) > 0:
		l.note("changed since the last message: " + strings.Join(event.Changed, ", "))
	case event.Type == engine.EventSummary:
		l.note("the older messages were summarised, to fit the model's context window")
	case event.Type == engine.EventFallback:
		l.app.warn("the fallback " + event.Model + " takes this turn: " + event.Text)
	case event.Call != "":
		l.printCall("", run.Call(event.Call), event, took)
	}
}

// showNote shows a note of the run. One that begins with "[agt] " is what agt told the model.
// Any other is a warning from a harness.
func (l *liveRun) showNote(text string) {
	told, isOwn := strings.CutPrefix(text, "[agt] ")
	if isOwn {
		l.note("told the model: " + told)
	} else {
		l.app.warn(text)
	}
}

func (l *liveRun) note(text string) { l.app.err.Wrapped("", l.app.err.Dim(text)) }

func (l *liveRun) printCall(prefix render.Text, call *engine.Call, event engine.Event, took time.Duration) {
	p := l.app.err
	switch {
	case l.animated && event.Type == engine.EventCallFinished:
		printFinishedCall(p, prefix, call, event, took)
	case l.animated:
	case event.Type == engine.EventCallStarted:
		p.Line("%s%s", prefix, p.Dim("→ "+call.Tool+" "+render.Brief(call.Arguments, 100)))
	case event.Type == engine.EventCallFinished && event.Outcome != engine.CallCompleted && event.Result != nil:
		p.Line("%s%s %s %s: %s", prefix, p.Red("✗"), call.Tool, p.Status(event.Outcome), whyNotCompleted(event))
	}
}

func whyNotCompleted(finished engine.Event) string {
	why := cmp.Or(finished.DenialReason, finished.Why)
	if finished.Result != nil {
		why = cmp.Or(why, finished.Result.Text)
	}
	return render.Brief(why, 200)
}
