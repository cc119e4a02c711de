package wire

import (
	"context"
	"errors"
	"slices"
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
	// List makes one attempt to list the provider's models.
	List func(context.Context) ([]model.Info, error)
	// Install is appended to the hint for an unknown model, if the provider can install models.
	Install string
	// TakesPDF says that the API takes PDF files as well as images.
	TakesPDF bool
	// TakesSchemaWithTools says that the model can still call tools under an output schema.
	// Ollama and llama.cpp force the whole reply to fit the schema, which leaves no way to write a call.
	TakesSchemaWithTools bool
	// Warn, if set, is told when a turn was taken without its media.
	Warn func(message string)

	schemas  sync.Map // adapted schemas, by the text of the original
	prepared memo[model.Message]
	dropped  [extraCount]atomic.Bool // the extras that the model has refused
	refused  mediaSet                // the images and PDFs that it has refused
}

// extra is something in a conversation that a model may turn out not to take.
type extra int

const (
	reasoning    extra = iota // its signature may become invalid when old results are shortened
	answerSchema              // each provider enforces only a part of JSON Schema, and only for some models
	extraCount
)

// Generate implements [model.Model]. If a request is rejected because of its reasoning or output schema,
// it is sent again without that, as are all later ones. After any other rejection, it is tried without its media.
func (m *Model) Generate(ctx context.Context, req model.Request) (model.Response, error) {
	names := newNames(req.Tools)
	var used model.Usage
	var suspected *suspicion
	for {
		sent := m.prepare(req, names, suspected != nil)
		resp, err := m.send(ctx, sent)
		used = sum(used, resp.Usage)
		resp.Usage = used
		if err == nil {
			if suspected != nil {
				m.leftOut(*suspected)
			}
			restore(resp.Message, names)
			return m.checked(resp)
		}
		f, ok := errors.AsType[*failure](err)
		if ok && f.kind == unknownModel {
			m.nameOthers(ctx, f)
		}
		if !ok || f.kind != rejected {
			return model.Response{Usage: used}, err
		}
		if m.dropExtra(sent, f.report) {
			continue
		}
		media := mediaIn(sent)
		if len(media) == 0 {
			return model.Response{Usage: used}, err
		}
		suspected = &suspicion{media, f.report}
	}
}

// checked refuses a finished turn that has a call with no tool name. It also makes a refusal's text safe to show.
func (m *Model) checked(resp model.Response) (model.Response, error) {
	for _, part := range resp.Message.Parts {
		if resp.Stop == model.StopDone && part.Call != nil && part.Call.Tool == "" {
			return model.Response{Usage: resp.Usage}, m.Client.Unreadable("a tool call has no name")
		}
	}
	if resp.Refusal != "" {
		resp.Refusal = m.Client.short(resp.Refusal)
	}
	return resp, nil
}

// dropExtra turns off the extra that probably caused a rejection, and reports whether there was one.
func (m *Model) dropExtra(sent model.Request, r Report) bool {
	hasReasoning := slices.ContainsFunc(sent.Messages, func(m model.Message) bool {
		return slices.ContainsFunc(m.Parts, func(p model.Part) bool { return p.Reasoning != nil })
	})
	aboutReasoning := r.Mentions("signature", "binding", "encrypted") ||
		r.RefusesField("reasoning_content", "reasoning_details", "'reasoning'", ".reasoning", "extra_content")
	switch {
	case sent.OutputSchema != nil && r.Mentions("schema", "format", "grammar", "output_config", "structured"):
		m.dropped[answerSchema].Store(true)
	case aboutReasoning && hasReasoning:
		m.dropped[reasoning].Store(true)
	default:
		return false
	}
	return true
}

// send asks for a turn, with retries. The usage is that of all attempts.
func (m *Model) send(ctx context.Context, req model.Request) (resp model.Response, err error) {
	// The address is known to be right once the server has answered a turn, or taken a request.
	isKnownAddress := slices.ContainsFunc(req.Messages, func(m model.Message) bool { return m.Role == model.RoleAssistant })
	onText := req.OnText
	shown := false
	req.OnText = func(text string) {
		if onText != nil && text != "" {
			shown = true
			onText(text)
		}
	}
	err = m.Client.Retry(ctx, func(ctx context.Context) (err error) {
		earlier := resp.Usage
		resp, err = m.Send(ctx, req)
		resp.Usage = sum(earlier, resp.Usage)
		f, _ := errors.AsType[*failure](err)
		switch {
		case f == nil:
		case f.kind == unreachable && isKnownAddress: // an outage, not a wrong address
			f.kind = transient
		case f.kind == transient && shown: // another attempt would show its text again
			f.kind = unavailable
		}
		isKnownAddress = isKnownAddress || f != nil && f.kind != unreachable
		return err
	})
	return resp, err
}

// sum adds up the usage of two attempts. The provider's cost is kept only if it covers both.
func sum(a, b model.Usage) model.Usage {
	if a == (model.Usage{}) {
		return b
	}
	if b == (model.Usage{}) {
		return a
	}
	total := model.Usage{
		InputTokens:      a.InputTokens + b.InputTokens,
		OutputTokens:     a.OutputTokens + b.OutputTokens,
		CachedTokens:     a.CachedTokens + b.CachedTokens,
		CacheWriteTokens: a.CacheWriteTokens + b.CacheWriteTokens,
	}
	if a.CostUSD != nil && b.CostUSD != nil {
		total.CostUSD = new(*a.CostUSD + *b.CostUSD)
	}
	return total
}
