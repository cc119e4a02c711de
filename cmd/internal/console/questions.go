package console

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/agt/agt/engine"
	"github.com/agt/agt/resources"
)

// question is what an MCP server asks of the person during a call.
type question struct {
	engine.ServerQuestion
	ID string
	// answers carries the person's answer to Ask. closed is closed when Ask returns, with or without an answer.
	answers chan engine.ServerAnswer
	closed  chan struct{}
}

// Ask shows a server's question on the page of the run that called the server, and waits for the answer.
// If this console is not executing that run, it returns the zero answer, which means that nobody could be asked.
func (c *Console) Ask(ctx context.Context, asked engine.ServerQuestion) engine.ServerAnswer {
	live, ok := ctx.Value(launchedKey{}).(*launched)
	if !ok {
		return engine.ServerAnswer{}
	}
	q := &question{
		ServerQuestion: asked,
		ID:             rand.Text(),
		answers:        make(chan engine.ServerAnswer),
		closed:         make(chan struct{}),
	}
	c.update(live, func() { live.questions = append(live.questions, q) })
	defer c.update(live, func() {
		live.questions = slices.DeleteFunc(live.questions, func(open *question) bool { return open == q })
		close(q.closed)
	})
	select {
	case answer := <-q.answers:
		return answer
	case <-ctx.Done():
		return engine.ServerAnswer{Action: engine.ActionDismiss}
	}
}

func (c *Console) answerServer(r *http.Request) (page, error) {
	gone := resources.CodeConflict.Errorf("the server's question is no longer open")
	_, questions := c.underWay(r.PathValue("id"))
	i := slices.IndexFunc(questions, func(q *question) bool { return q.ID == r.PathValue("question") })
	if i < 0 {
		return c.backToRun(r, gone)
	}
	q := questions[i]
	answer := engine.ServerAnswer{Action: engine.ActionDecline}
	if r.FormValue("action") == engine.ActionAccept {
		values, err := q.values(r.Form)
		if err != nil {
			return c.backToRun(r, err)
		}
		answer = engine.ServerAnswer{Action: engine.ActionAccept, Values: values}
	}
	select {
	case q.answers <- answer:
		<-q.closed
		return c.backToRun(r, nil)
	case <-q.closed:
		return c.backToRun(r, gone)
	}
}

// values reads and checks what the person filled in. A field that is left empty gets its default.
func (q *question) values(form url.Values) (map[string]any, error) {
	values := map[string]any{}
	for _, f := range q.Fields {
		text := strings.Join(typedInto(form, f.Name), ",")
		if text == "" && f.Required && f.Default == nil {
			return nil, resources.CodeInvalidArguments.Errorf("%s is required", f.Title)
		}
		if text == "" {
			continue
		}
		value, err := f.Parse(text)
		if err != nil {
			return nil, resources.CodeInvalidArguments.Errorf("%s: %v", f.Title, err)
		}
		values[f.Name] = value
	}
	return values, nil
}

// Form returns the question's fields, holding what was typed into them.
func (q *question) Form(typed url.Values) (fields []formField) {
	for _, f := range q.Fields {
		control := formField{
			Name:        f.Name,
			Label:       f.Title,
			Description: f.Description,
			Type:        f.Type,
			Hint:        f.Format,
			Required:    f.Required && f.Default == nil,
			Values:      typedInto(typed, f.Name),
		}
		for _, choice := range f.Choices {
			control.Options = append(control.Options, option{Value: fmt.Sprint(choice.Value), Label: choice.Title})
		}
		if f.Type == "boolean" {
			control.Options = []option{{"true", "Yes"}, {"false", "No"}}
		}
		if f.Default != nil {
			control.Hint = fmt.Sprint(f.Default, " by default")
		}
		fields = append(fields, control)
	}
	return fields
}
