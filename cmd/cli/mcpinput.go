package cli

import (
	"context"
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/agt/agt/cmd/internal/render"
	"github.com/agt/agt/engine"
)

// progressPause is the least time between two lines about one tool's progress.
const progressPause = time.Second

// attendant shows what MCP servers say during a call, and puts their questions to the person.
type attendant struct {
	app *app
	// away is set by the commands that run unattended, such as serve and worker. They neither ask nor show progress.
	away bool
	// elsewhere, if set, takes the questions in place of the terminal.
	elsewhere func(context.Context, engine.ServerQuestion) engine.ServerAnswer
	// quiet leaves out the progress.
	quiet bool

	// mu keeps the lines of one question together.
	mu sync.Mutex
	// shown is when each tool's progress was last shown.
	shown map[string]time.Time
}

func newAttendant(a *app) *attendant { return &attendant{app: a, shown: map[string]time.Time{}} }

// progress shows how far a call has come. It drops the report if a question is on the screen.
func (t *attendant) progress(progress engine.ServerProgress) {
	if t.away || t.quiet || !t.mu.TryLock() {
		return
	}
	defer t.mu.Unlock()
	name := progress.Server + " " + progress.About
	finished := progress.Total > 0 && progress.Done == progress.Total
	if !finished && time.Since(t.shown[name]) < progressPause {
		return
	}
	t.shown[name] = time.Now()
	amount := strconv.FormatFloat(progress.Done, 'f', -1, 64)
	if progress.Total > 0 {
		amount += "/" + strconv.FormatFloat(progress.Total, 'f', -1, 64)
	}
	p := t.app.err
	p.Line("%s", p.Dim(strings.TrimRight(fmt.Sprintf("  %s: %s %s", name, amount, progress.Message), " ")))
}

func (t *attendant) ask(ctx context.Context, q engine.ServerQuestion) engine.ServerAnswer {
	a := t.app
	if t.elsewhere != nil {
		return t.elsewhere(ctx, q)
	}
	if a.person == nil || t.away {
		return engine.ServerAnswer{}
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	a.err.Line("%s", a.err.Bold("The MCP server "+q.Server+" asks:"))
	a.err.Indented("  ", q.Message)
	var answer engine.ServerAnswer
	if q.URL != "" {
		answer.Action = t.visit(ctx, q.URL)
	} else {
		answer = t.fillIn(ctx, q.Fields)
	}
	if ctx.Err() != nil {
		a.err.Line("%s", a.err.Dim("The question is no longer open."))
		return engine.ServerAnswer{Action: engine.ActionDismiss}
	}
	return answer
}

// visit opens a page only once the person has seen its whole address, and waits until they are back.
func (t *attendant) visit(ctx context.Context, page string) (action string) {
	a := t.app
	a.err.Line("  %s", a.err.Cyan(page))
	address, _ := url.Parse(page) // the engine has checked it
	if !a.person.confirm(ctx, "Open this page at "+strconv.QuoteToASCII(address.Host)+"?") {
		return engine.ActionDecline
	}
	openFlag{}.open(a, page)
	a.person.ask(ctx, "Press Enter when you are done there.")
	return engine.ActionAccept
}

// fillIn asks for each field, and sends nothing before the person has confirmed it.
func (t *attendant) fillIn(ctx context.Context, fields []engine.FormField) engine.ServerAnswer {
	person := t.app.person
	declined := engine.ServerAnswer{Action: engine.ActionDecline}
	if len(fields) == 0 && person.confirm(ctx, "Accept?") {
		return engine.ServerAnswer{Action: engine.ActionAccept}
	}
	if len(fields) == 0 || !person.confirm(ctx, "Answer it?") {
		return declined
	}
	for {
		values := map[string]any{}
		for _, field := range fields {
			value, ok := t.askField(ctx, field)
			if !ok {
				return engine.ServerAnswer{Action: engine.ActionDismiss}
			}
			if value != nil {
				values[field.Name] = value
			}
		}
		switch person.ask(ctx, "Send it? [y]es, [N]o, [e]dit:") {
		case "y", "yes":
			return engine.ServerAnswer{Action: engine.ActionAccept, Values: values}
		case "e", "edit":
		default:
			return declined
		}
	}
}

// askField asks for one field. The value is nil if the field is left empty. After a few invalid
// answers ok is false; that also ends the asking when the input is closed.
func (t *attendant) askField(ctx context.Context, field engine.FormField) (value any, ok bool) {
	const attempts = 3
	p := t.app.err
	if field.Description != "" {
		p.Line("%s", p.Dim(field.Description))
	}
	for i, choice := range field.Choices {
		p.Line("  %d. %s", i+1, choice.Title)
	}
	for range attempts {
		text := t.app.person.askText(ctx, fieldLabel(field))
		if ctx.Err() != nil {
			break
		}
		if text == "" && (!field.Required || field.Default != nil) {
			return nil, true
		}
		value, err := field.Parse(text)
		switch {
		case text == "":
			p.Line("%s", p.Yellow("This one is required."))
		case err != nil:
			p.Line("%s", p.Yellow(err.Error()))
		default:
			return value, true
		}
	}
	return nil, false
}

func fieldLabel(field engine.FormField) string {
	var notes []string
	switch {
	case field.Type == "array":
		notes = append(notes, "several, with commas")
	case field.Type == "boolean":
		notes = append(notes, "y or n")
	case field.Format != "":
		notes = append(notes, field.Format)
	case field.Type != "string":
		notes = append(notes, field.Type)
	}
	if field.Default != nil {
		shown, _ := render.JSON(field.Default, "") // it came from JSON
		notes = append(notes, "default "+strings.TrimSpace(shown))
	} else if !field.Required {
		notes = append(notes, "optional")
	}
	if len(notes) == 0 {
		return field.Title + ":"
	}
	return field.Title + " (" + strings.Join(notes, "; ") + "):"
}
