package wire

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/agt/agt/engine/model"
)

// Model is a [model.Model] over one API.
type Model struct {
	Client *Client
	// Send makes one attempt. Its request has valid tool names, schemas and
	// arguments, no empty message or result, only media that the API takes,
	// and an OnText.
	Send func(context.Context, model.Request) (model.Response, error)
	// TakesPDF says that the API takes PDF files as well as images.
	TakesPDF bool

	schemas sync.Map // adapted schemas, by the text of the original
	dropped [extras]atomic.Bool
}

// extra is something in a conversation that a model may turn out not to take.
type extra int

const (
	media     extra = iota // not every model can see
	reasoning              // a signature may not survive the eliding of old results
	extras
)

// Generate implements [model.Model]. If a request is rejected for an extra, it
// goes on without that.
func (m *Model) Generate(ctx context.Context, req model.Request) (model.Response, error) {
	names := newNames(req.Tools)
	for {
		sent := m.prepare(req, names)
		resp, err := m.send(ctx, sent)
		if err == nil {
			restore(resp.Message, names)
			return resp, nil
		}
		if f, ok := errors.AsType[*failure](err); !ok || f.kind != rejected || !m.dropExtra(sent, f) {
			return model.Response{}, err
		}
	}
}

func (m *Model) dropExtra(sent model.Request, f *failure) bool {
	has := func(match func(model.Part) bool) bool {
		return slices.ContainsFunc(sent.Messages, func(m model.Message) bool { return slices.ContainsFunc(m.Parts, match) })
	}
	switch {
	case report{Message: f.Error()}.mentions("signature", "binding") && has(func(p model.Part) bool { return p.Reasoning != nil }):
		m.dropped[reasoning].Store(true)
	case has(func(p model.Part) bool { return p.Result != nil && len(p.Result.Media) > 0 }):
		m.dropped[media].Store(true)
	default:
		return false
	}
	return true
}

func (m *Model) send(ctx context.Context, req model.Request) (resp model.Response, err error) {
	underWay := slices.ContainsFunc(req.Messages, func(m model.Message) bool { return m.Role == model.RoleAssistant })
	onText, shown := req.OnText, false
	req.OnText = func(text string) {
		if onText != nil && text != "" {
			shown = true
			onText(text)
		}
	}
	err = m.Client.Retry(ctx, func(ctx context.Context) (err error) {
		resp, err = m.Send(ctx, req)
		switch f, _ := errors.AsType[*failure](err); {
		case f == nil:
		case f.kind == unreachable && underWay: // an outage, not a wrong address
			f.kind = transient
		case f.kind == transient && shown: // another attempt would show its text again
			f.kind = unavailable
		}
		return err
	})
	return resp, err
}

func (m *Model) prepare(req model.Request, names names) model.Request {
	out := model.Request{System: req.System, OnText: req.OnText, Messages: make([]model.Message, 0, len(req.Messages))}
	for _, tool := range req.Tools {
		schema, ok := m.schemas.Load(string(tool.InputSchema))
		if !ok {
			schema, _ = m.schemas.LoadOrStore(string(tool.InputSchema), adaptSchema(tool.InputSchema))
		}
		tool.Name, tool.InputSchema = names.toWire(tool.Name), schema.(json.RawMessage)
		out.Tools = append(out.Tools, tool)
	}
	for _, message := range req.Messages {
		parts := make([]model.Part, 0, len(message.Parts))
		for _, part := range message.Parts {
			switch {
			case part.Call != nil:
				call := model.Call{ID: part.Call.ID, Tool: names.toWire(part.Call.Tool), Arguments: asObject(part.Call.Arguments)}
				parts = append(parts, model.Part{Call: &call})
			case part.Result != nil:
				parts = append(parts, model.Part{Result: m.prepareResult(*part.Result)})
			case part.Reasoning != nil && !m.dropped[reasoning].Load(), strings.TrimSpace(part.Text) != "":
				parts = append(parts, part)
			}
		}
		if len(parts) > 0 {
			out.Messages = append(out.Messages, model.Message{Role: message.Role, Parts: parts})
		}
	}
	return out
}

func (m *Model) prepareResult(result model.Result) *model.Result {
	var passed []model.Media
	for _, item := range result.Media {
		if m.takes(item) {
			passed = append(passed, item)
		} else {
			result.Text += fmt.Sprintf("\n[%s, %d bytes: left out, as this model cannot take it]", item.MIMEType, len(item.Data))
		}
	}
	result.Media = passed
	if strings.TrimSpace(result.Text) == "" {
		result.Text = "(no text)"
	}
	return &result
}

// PDF is the media type of a PDF file.
const PDF = "application/pdf"

func (m *Model) takes(item model.Media) bool {
	switch item.MIMEType {
	case "image/png", "image/jpeg", "image/gif", "image/webp":
		return !m.dropped[media].Load()
	}
	return item.MIMEType == PDF && m.TakesPDF && !m.dropped[media].Load()
}

// asObject replaces malformed arguments, for which servers reject a whole
// conversation. The call's result tells the model what was wrong.
func asObject(arguments string) string {
	if strings.HasPrefix(strings.TrimSpace(arguments), "{") && json.Valid([]byte(arguments)) {
		return arguments
	}
	return "{}"
}

func restore(message model.Message, names names) {
	for _, part := range message.Parts {
		if call := part.Call; call != nil {
			call.Tool = names.toReal(call.Tool)
			if strings.TrimSpace(call.Arguments) == "" {
				call.Arguments = "{}"
			}
		}
	}
}
