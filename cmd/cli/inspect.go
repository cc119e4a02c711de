package cli

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/agt/agt/cmd/internal/render"
	"github.com/agt/agt/engine"
	"github.com/agt/agt/engine/model"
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
		// TreeUsage is that of the run and those below it together.
		TreeUsage *model.Usage `json:"tree_usage,omitempty"`
	}{Run: run, Events: events}
	if len(run.Children) > 0 {
		result.TreeUsage = new(run.TreeUsage())
	}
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
		if len(run.Children) > 0 {
			p.Line("")
			printTree(p, run)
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
	// started says that the run has started once, so that another start is a resume.
	started bool
	// last is the time of the previous event.
	last time.Time
	// began holds the time at which each call started, by id.
	began map[string]time.Time
}

func (t *timeline) print(e engine.Event) {
	p := t.printer
	call := t.run.Call(e.Call)
	line := func(format string, args ...any) {
		elapsed := render.Duration(e.Time.Sub(t.run.CreatedAt))
		p.Line("%s  %s", p.Dim(fmt.Sprintf("%8s", elapsed)), render.Sprintf(format, args...))
	}
	switch e.Type {
	case engine.EventCreated:
		line("%s", inputHeading(t.run))
		t.detail(e.Request.Input)
		for _, file := range e.Attachments {
			t.detail(fmt.Sprintf("attached %s (%s, %d bytes)", file.Name, file.MIMEType, len(file.Data)))
		}
	case engine.EventStarted:
		if t.started {
			line("resumed")
		}
		if grants := strings.Trim(join(e.Grants.Allow)+", "+join(e.Grants.Approve), ", "); grants != "" {
			line("the host grants %s", grants)
		}
		t.started = true
	case engine.EventPinned:
		line("model %s%s", e.Pin.Model, provenance(e.Pin.Commit, e.Pin.Dirty))
		if len(e.Changed) > 0 {
			t.detail("changed since its parent: " + strings.Join(e.Changed, ", "))
		}
		for _, tool := range e.Pin.Tools {
			if tool.Version != "" {
				t.detail(fmt.Sprintf("binding %s = %s, version %s", tool.Name, tool.Implementation, render.Short(tool.Version)))
			}
		}
	case engine.EventTurn:
		t.turns++
		used := render.Duration(e.Time.Sub(t.last)) + ", " + render.Usage(e.Usage)
		line("%s %s", p.Bold(fmt.Sprint("turn ", t.turns)), p.Dim(used))
		t.detail(e.Text)
		// The final answer is printed below the timeline.
		if e.Message != nil && e.Message.Text() != t.run.Output {
			t.detail(e.Message.Text())
		}
	case engine.EventSpent:
		line("%s %s", p.Yellow("a request to "+e.Model+" failed"), p.Dim(render.Usage(e.Usage)))
	case engine.EventFallback:
		line("%s %s takes this turn", p.Yellow("fallback"), e.Model)
		t.detail(e.Text)
	case engine.EventAsked:
		line("%s %s %s: approval %s", p.Yellow("?"), call.Tool, p.Dim(call.ID), e.Approval)
	case engine.EventAnswered:
		line("  approval %s %s", e.Approval, p.Status(e.Text))
	case engine.EventCallStarted:
		t.began[call.ID] = e.Time
		line("→ %s %s", call.Tool, p.Dim(call.ID))
		t.decided(call, e.Decision)
	case engine.EventDelegated:
		line("  %s starts run %s", p.Dim(call.ID), e.Child)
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
	case engine.EventQuestion:
		line("%s it asks a question", p.Yellow("?"))
		t.detail(e.Question.Text)
	case engine.EventInputAsked:
		line("%s the server of %s asks a question", p.Yellow("?"), call.Tool)
		t.detail(e.Text)
	case engine.EventInputGiven:
		line("  answer: %s", e.Text)
	case engine.EventElided:
		line("old results are elided from here on, to fit the context window")
	case engine.EventSummary:
		line("%s %s", p.Bold("summary of the older messages"), p.Dim(render.Usage(e.Usage)))
		t.detail(e.Text)
	case engine.EventNote:
		line("note")
		t.detail(e.Text)
	case engine.EventStopped:
		line("%s%s", p.Status(e.Status), strings.TrimSuffix(": "+e.Reason, ": "))
	}
}

func inputHeading(run *engine.Run) string {
	switch run.Relation {
	case "follow_up":
		return "input, continuing run " + run.Parent
	case "delegated":
		return "input, from run " + run.Parent
	case "answer":
		return "the answer to the question of run " + run.Parent
	}
	return "input"
}

// decided prints a call's arguments, and why it was allowed or denied.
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
