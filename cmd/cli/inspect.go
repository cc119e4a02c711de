package cli

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/agt/agt/cmd/internal/render"
	"github.com/agt/agt/engine"
)

type agentInspectCmd struct {
	runArg
	Full bool `help:"Show messages, arguments and results whole."`
}

func (c agentInspectCmd) Run(a *app, e *engine.Engine) error {
	run, events, err := e.Runs().Get(a.ctx, c.ID)
	if err != nil {
		return err
	}
	result := struct {
		*engine.Run
		Events []engine.Event `json:"events"`
	}{run, events}
	return a.print(result, func(p *render.Printer) {
		p.Line("%s  %s", p.Bold(cmp.Or(run.Agent, string(run.Kind))), p.Dim(run.CreatedAt.Local().Format(time.DateTime)))
		t := timeline{printer: p, run: run, full: c.Full, began: map[string]time.Time{}, last: run.CreatedAt}
		for _, event := range events {
			t.print(event)
			t.last = event.Time
		}
		if run.Output != "" {
			p.Line("")
			p.Indented("", run.Output)
		}
		p.Line("")
		printEnding(p, run)
	})
}

// timeline prints a run's events in order.
type timeline struct {
	printer *render.Printer
	run     *engine.Run
	full    bool
	turns   int
	resumed bool
	last    time.Time
	began   map[string]time.Time
}

func (t *timeline) print(e engine.Event) {
	p, call := t.printer, t.run.Call(e.Call)
	line := func(format string, args ...any) {
		p.Line("%s  %s", p.Dim(fmt.Sprintf("%8s", render.Duration(e.Time.Sub(t.run.CreatedAt)))), render.Sprintf(format, args...))
	}
	switch e.Type {
	case engine.EventCreated:
		line("input")
		t.detail(e.Request.Input)
	case engine.EventStarted:
		if t.resumed {
			line("resumed")
		}
		if grants := strings.Trim(join(e.Grants.Allow)+", "+join(e.Grants.Approve), ", "); grants != "" {
			line("the host grants %s", grants)
		}
		t.resumed = true
	case engine.EventPinned:
		line("model %s%s", e.Pin.Model, provenance(e.Pin.Commit, e.Pin.Dirty))
		for _, tool := range e.Pin.Tools {
			if tool.Version != "" {
				t.detail(fmt.Sprintf("binding %s = %s, version %s", tool.Name, tool.Implementation, render.Short(tool.Version)))
			}
		}
	case engine.EventTurn:
		t.turns++
		line("%s %s", p.Bold(fmt.Sprint("turn ", t.turns)),
			p.Dim(fmt.Sprintf("%s, %d tokens in, %d out", render.Duration(e.Time.Sub(t.last)), e.Usage.InputTokens, e.Usage.OutputTokens)))
		if t.detail(e.Text); e.Message != nil && e.Message.Text() != t.run.Output {
			t.detail(e.Message.Text())
		}
	case engine.EventAsked:
		line("%s %s %s: approval %s", p.Yellow("?"), call.Tool, p.Dim(call.ID), e.Approval)
	case engine.EventAnswered:
		line("  approval %s %s", e.Approval, p.Status(e.Text))
	case engine.EventCallStarted:
		t.began[call.ID] = e.Time
		line("→ %s %s", call.Tool, p.Dim(call.ID))
		t.decided(call, e.Decision)
	case engine.EventCallFinished:
		if began, ran := t.began[call.ID]; ran {
			line("← %s %s %s", call.Tool, p.Status(e.Outcome), p.Dim("in "+render.Duration(e.Time.Sub(began))))
		} else {
			line("%s %s %s %s", p.Red("✗"), call.Tool, p.Dim(call.ID), p.Status(e.Outcome))
			t.decided(call, e.Decision)
		}
		if e.Result != nil {
			t.detail(e.Result.Text)
		}
	case engine.EventResolved:
		outcome := "done"
		if e.Outcome == engine.CallPending {
			outcome = "retry"
		}
		line("a person resolved %s %s as %s", call.Tool, p.Dim(call.ID), outcome)
	case engine.EventNote:
		line("note")
		t.detail(e.Text)
	case engine.EventStopped:
		line("%s", render.Sprintf("%s%s", p.Status(e.Status), strings.TrimSuffix(": "+e.Reason, ": ")))
	}
}

func (t *timeline) decided(call *engine.Call, d *engine.Decision) {
	t.detail(call.Arguments)
	if d == nil {
		return
	}
	why := d.Why()
	if d.ApprovedBy != "" {
		why += "; approved by " + d.ApprovedBy
	}
	t.printer.Line("%s%s: %s", detailIndent, t.printer.Status(d.Verdict), t.printer.Dim(why))
}

const detailIndent = "            "

func (t *timeline) detail(text string) {
	if !t.full {
		text = render.Brief(text, 110)
	}
	if text != "" {
		t.printer.Indented(detailIndent, text)
	}
}

func provenance(commit string, dirty bool) string {
	switch {
	case commit == "":
		return ""
	case dirty:
		return ", at commit " + render.Short(commit) + " with changed resources"
	}
	return ", at commit " + render.Short(commit)
}
