package cli

import (
	"fmt"
	"strings"

	"github.com/agt/agt/cmd/internal/render"
	"github.com/agt/agt/engine"
)

// liveRun shows a run as it goes: the model's text on stdout, tool activity on stderr.
type liveRun struct {
	app   *app
	quiet bool
	// streamed says that the latest turn's text is on stdout; midLine, that its last line is open.
	streamed, midLine, inTurn bool
}

func (l *liveRun) text(piece string) {
	l.app.out.Printf("%s", piece)
	l.inTurn, l.midLine = true, !strings.HasSuffix(piece, "\n")
}

func (l *liveRun) endLine() {
	if l.midLine {
		l.app.out.Line("")
		l.midLine = false
	}
}

func (l *liveRun) event(run *engine.Run, event engine.Event) {
	l.endLine()
	if event.Type == engine.EventTurn {
		l.streamed, l.inTurn = l.inTurn, false
	}
	if l.quiet {
		return
	}
	p := l.app.err
	switch call := run.Call(event.Call); {
	case event.Type == engine.EventNote:
		l.app.warn(event.Text)
	case event.Type == engine.EventCallStarted:
		p.Line("%s", p.Dim("→ "+call.Tool+" "+render.Brief(call.Arguments, 100)))
	case event.Type == engine.EventCallFinished && event.Outcome != engine.CallCompleted && event.Result != nil:
		why := strings.TrimPrefix(strings.TrimPrefix(event.Result.Text, call.Tool+" was denied: "), call.Tool+" is denied: ")
		p.Line("%s %s %s: %s", p.Red("✗"), call.Tool, p.Status(event.Outcome), render.Brief(why, 200))
	}
}

// printEnding says how a run stands, which calls it was denied, and what to do next.
func printEnding(p *render.Printer, run *engine.Run) {
	unasked := false
	for _, call := range run.CallsWith(engine.CallDenied) {
		p.Line("%s %s %s: %s", p.Red("denied:"), call.Tool, render.Brief(call.Arguments, 60), call.Why())
		unasked = unasked || call.Verdict == "ask" && call.Approval == ""
	}
	if unasked {
		p.Hint("nobody could be asked: use --on-approval wait or park, or --approve TOOL")
	}
	for _, call := range run.CallsWith(engine.CallUncertain) {
		p.Line("%s %s %s %s may or may not have taken effect", p.Yellow("uncertain:"), call.ID, call.Tool, render.Brief(call.Arguments, 200))
	}
	for _, call := range run.CallsWith(engine.CallPending) {
		if call.Approval != "" && run.Reason == "approval" {
			p.Line("%s %s %s", p.Yellow("needs approval:"), call.Tool, render.Brief(call.Arguments, 200))
		}
	}
	if run.Status == engine.RunCompleted && strings.TrimSpace(run.Output) == "" && run.Turns > 0 {
		p.Line("%s the model ended with an empty answer", p.Yellow("warning:"))
	}
	status := p.Status(run.Status)
	if run.Reason != "" && run.Reason != string(run.Status) {
		status = render.Sprintf("%s (%s)", status, run.Reason)
	}
	if run.Detail != "" {
		p.Line("run %s %s: %s", run.ID, status, run.Detail)
	} else {
		p.Line("run %s %s %s", run.ID, status, p.Dim("· "+totals(run)))
	}
	for _, step := range nextSteps(run) {
		p.Hint(step)
	}
}

func totals(run *engine.Run) string {
	parts := []string{render.Count(run.Turns, "turn"), render.Count(len(run.Calls), "call")}
	if usage := run.Usage; usage.InputTokens+usage.OutputTokens > 0 {
		parts = append(parts, fmt.Sprintf("%d tokens in, %d out", usage.InputTokens, usage.OutputTokens))
	}
	return strings.Join(append(parts, render.Duration(run.Active)), " · ")
}

func nextSteps(run *engine.Run) (steps []string) {
	if run.Status != engine.RunWaiting && run.Status != engine.RunInterrupted || run.Kind == "served" {
		return nil
	}
	for _, call := range run.CallsWith(engine.CallUncertain) {
		steps = append(steps, fmt.Sprintf("find out, then run `agt agent resolve %s --call %s --outcome done` (or retry)", run.ID, call.ID))
	}
	for _, call := range run.CallsWith(engine.CallPending) {
		if call.Approval != "" && run.Reason == "approval" {
			steps = append(steps, fmt.Sprintf("read it with `agt approval list`, then run `agt approval approve %s` (or deny)", call.Approval))
		}
	}
	if run.Pin != nil && run.Pin.NotResumable != "" {
		return append(steps, "it cannot go on in another process: "+run.Pin.NotResumable)
	}
	if run.Kind == "queued" {
		return append(steps, "a worker will go on with it")
	}
	return append(steps, fmt.Sprintf("go on with `agt agent resume %s`", run.ID))
}
