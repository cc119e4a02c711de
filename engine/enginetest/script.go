// Package enginetest provides a scripted model, for testing agents without a
// provider. It plays in process, or over HTTP as an OpenAI-compatible server.
package enginetest

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/agt/agt/engine/model"
)

// Turn is one response of a scripted model.
type Turn struct {
	text  string
	calls []model.Call
	echo  bool
	stop  model.Stop
	err   error
	delay time.Duration
}

// Say answers with text.
func Say(text string) Turn { return Turn{text: text} }

// Call calls a tool by its real name. The arguments need not be valid JSON.
func Call(tool, arguments string) Turn {
	return Turn{calls: []model.Call{{Tool: tool, Arguments: arguments}}}
}

// Calls joins the text and the calls of several turns into one turn.
func Calls(turns ...Turn) Turn {
	var joined Turn
	for _, turn := range turns {
		joined.text += turn.text
		joined.calls = append(joined.calls, turn.calls...)
	}
	return joined
}

// Echo answers with the results of the previous turn's calls, joined by newlines.
func Echo() Turn { return Turn{echo: true} }

// Fail returns err each time the turn is reached.
func Fail(err error) Turn { return Turn{err: err} }

// After returns the turn delayed by d. A cancelled request ends the wait.
func (t Turn) After(d time.Duration) Turn {
	t.delay = d
	return t
}

// Stopped returns the turn ended by a refusal or by the token limit. A
// refusal's text is its explanation.
func (t Turn) Stopped(stop model.Stop) Turn {
	t.stop = stop
	return t
}

// Model plays a script. It picks the turn by counting the request's assistant
// messages, so one Model serves resumed and concurrent runs.
type Model struct {
	turns []Turn

	mu       sync.Mutex
	requests []model.Request
}

// Script returns a model that plays the turns in order. Each turn reports 10
// input and 5 output tokens.
func Script(turns ...Turn) *Model { return &Model{turns: turns} }

// Provider is a [model.Provider] that returns m whatever the settings.
func (m *Model) Provider(model.Settings) (model.Model, error) { return m, nil }

// Requests returns the requests received so far. Those that came over HTTP
// name tools as the client did.
func (m *Model) Requests() []model.Request {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.requests)
}

// Generate plays the next turn, and fails past the end of the script.
func (m *Model) Generate(ctx context.Context, req model.Request) (model.Response, error) {
	m.record(req)
	n := 0
	for _, message := range req.Messages {
		if message.Role == model.RoleAssistant {
			n++
		}
	}
	if n >= len(m.turns) {
		return model.Response{}, fmt.Errorf("the script has no turn %d", n+1)
	}
	turn := m.turns[n]
	if turn.delay > 0 {
		select {
		case <-time.After(turn.delay):
		case <-ctx.Done():
		}
	}
	if err := ctx.Err(); err != nil {
		return model.Response{}, err
	}
	if turn.err != nil {
		return model.Response{}, turn.err
	}
	return turn.play(n+1, req), nil
}

func (m *Model) record(req model.Request) {
	req.Messages, req.OnText = slices.Clone(req.Messages), nil
	m.mu.Lock()
	defer m.mu.Unlock()
	m.requests = append(m.requests, req)
}

func (t Turn) play(number int, req model.Request) model.Response {
	message := model.Message{Role: model.RoleAssistant}
	if t.echo {
		t.text = lastResults(req.Messages)
	}
	if t.text != "" {
		message.Parts = append(message.Parts, model.Part{Text: t.text})
		if req.OnText != nil {
			req.OnText(t.text)
		}
	}
	for i, call := range t.calls {
		call.ID = fmt.Sprintf("call_%d_%d", number, i+1)
		message.Parts = append(message.Parts, model.Part{Call: &call})
	}
	resp := model.Response{Message: message, Stop: t.stop, Usage: model.Usage{InputTokens: 10, OutputTokens: 5}}
	if t.stop == model.StopRefusal {
		resp.Refusal = t.text
	}
	return resp
}

func lastResults(messages []model.Message) string {
	for _, message := range slices.Backward(messages) {
		if message.Role != model.RoleTool {
			continue
		}
		var texts []string
		for _, part := range message.Parts {
			if part.Result != nil {
				texts = append(texts, part.Result.Text)
			}
		}
		return strings.Join(texts, "\n")
	}
	return ""
}
