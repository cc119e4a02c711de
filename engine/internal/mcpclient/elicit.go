package mcpclient

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// Question is what a server asks of the person: to fill in a form, or to visit a page.
// Its texts are the server's, with credentials masked and no terminal controls.
type Question struct {
	Server  string
	Message string
	// Fields are the form's, in the server's order. A form with none asks only for consent.
	Fields []Field
	// URL, if not empty, is the http or https page to visit.
	URL string
}

// The ways to meet a [Question].
const (
	Accept  = "accept"
	Decline = "decline"
	// Dismiss says that the person made no choice.
	Dismiss = "cancel"
)

// Answer is the person's reply to a [Question]. The zero value says that nobody could be asked.
type Answer struct {
	Action string
	// Values are those of an accepted form, by the fields' names. A field that is left out gets its default.
	Values map[string]any
}

// elicit puts a server's question to the person, and declines it where there is none.
func (d *dialer) elicit(ctx context.Context, l *link, params json.RawMessage) (*mcp.ElicitResult, error) {
	q, err := d.readQuestion(params)
	if err != nil {
		d.warnf("its question could not be asked: %s", d.secrets.line(err.Error()))
		return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: "the question cannot be asked: " + err.Error()}
	}
	var answer Answer
	if d.opts.Ask != nil && ctx.Err() == nil {
		resume := l.clock.pause()
		answer = d.opts.Ask(ctx, q)
		resume()
	}
	if answer.Action == "" {
		d.warnf("nobody could be asked, so its question was declined: %s", d.secrets.line(q.Message+" "+q.URL))
		answer.Action = Decline
	}
	result := &mcp.ElicitResult{Action: answer.Action}
	if answer.Action == Accept && q.URL == "" {
		result.Content = withDefaults(q.Fields, answer.Values)
	}
	return result, nil
}

func (d *dialer) readQuestion(params json.RawMessage) (Question, error) {
	var asked struct {
		Mode    string          `json:"mode"`
		Message string          `json:"message"`
		URL     string          `json:"url"`
		Schema  json.RawMessage `json:"requestedSchema"`
	}
	if json.Unmarshal(params, &asked) != nil {
		return Question{}, fmt.Errorf("it has the wrong shape, or more than %d MiB", maxInputBytes>>20)
	}
	q := Question{Server: d.server.Ref(), Message: d.secrets.clean(asked.Message)}
	switch asked.Mode {
	case "", "form":
		var err error
		q.Fields, err = readForm(asked.Schema, d.secrets)
		return q, err
	case "url":
		page, err := url.Parse(asked.URL)
		if err != nil || page.Scheme != "https" && page.Scheme != "http" || page.Host == "" || page.User != nil {
			return q, errors.New("its page is not an http or https URL without a user name")
		}
		q.URL = page.String()
		return q, nil
	}
	return q, fmt.Errorf("its mode %q is neither form nor url", asked.Mode)
}

// visitRequiredPages handles the error with which a server of revision 2025-11-25 refuses
// a request until the person has visited some pages. It reports whether they have.
func (d *dialer) visitRequiredPages(ctx context.Context, l *link, err error) bool {
	const pagesRequired = -32042
	refusal, answered := serverError(err)
	if !answered || refusal.Code != pagesRequired {
		return false
	}
	var data struct {
		Pages []json.RawMessage `json:"elicitations"`
	}
	if json.Unmarshal(refusal.Data, &data) != nil || len(data.Pages) == 0 || len(data.Pages) > maxInputRequests {
		return false
	}
	for _, params := range data.Pages {
		if result, err := d.elicit(ctx, l, params); err != nil || result.Action != Accept {
			return false
		}
	}
	return true
}
