// Package anthropic adapts Anthropic's Messages API, also as Amazon Bedrock and
// Google's Vertex AI serve it.
package anthropic

import (
	"context"
	"net/url"
	"strings"
	"sync/atomic"

	"github.com/agt/agt/engine/internal/models/provider"
	"github.com/agt/agt/engine/internal/models/wire"
	"github.com/agt/agt/engine/model"
)

const (
	apiVersion = "2026-10-21"
	// vertexPath ends an address at Vertex AI, which takes the model in the
	// path and the API's version in the body.
	vertexPath = "/publishers/anthropic/models"
)

// New is the provider "anthropic".
func New(s model.Settings) (model.Model, error) {
	w, err := wire.NewClient(s, provider.Named("anthropic"))
	if err != nil {
		return nil, err
	}
	if s.Temperature != nil && s.BaseURL == "" {
		return nil, wire.Invalid("Anthropic's API takes no temperature", "remove temperature from the model's table in config.toml")
	}
	w.BaseURL = strings.TrimSuffix(w.BaseURL, "/v1")
	c := &client{Client: w, settings: s, vertex: strings.HasSuffix(w.BaseURL, vertexPath)}
	if !c.vertex {
		w.Header.Set("Anthropic-Version", apiVersion)
	}
	return &wire.Model{Client: w, Send: c.send, List: c.list, TakesPDF: true, TakesSchemaWithTools: true}, nil
}

type client struct {
	*wire.Client
	settings model.Settings
	vertex   bool
	// otherThinking is set once the model has refused the usual way to ask for a reasoning effort.
	// Later requests then use the other way at once. See setThinking.
	otherThinking atomic.Bool
}

func (c *client) send(ctx context.Context, req model.Request) (model.Response, error) {
	body := newRequest(c.settings, req)
	conversation := newConversation(req.Messages)
	other := c.otherThinking.Load()
	body.setThinking(c.settings.ReasoningEffort, other)
	events, err := c.stream(ctx, body, conversation)
	report, rejected := wire.Rejection(err)
	if rejected && !other && body.thinkingRefused(report) {
		c.otherThinking.Store(true)
		body.setThinking(c.settings.ReasoningEffort, true)
		events, err = c.stream(ctx, body, conversation)
	}
	if err != nil {
		return model.Response{}, err
	}
	defer events.Close()
	return c.read(events, req.OnText)
}

func (c *client) stream(ctx context.Context, body request, conversation wire.Conversation) (*wire.Events, error) {
	if !c.vertex {
		return c.Stream(ctx, "v1/messages", body, conversation)
	}
	body.Model = ""
	body.Version = apiVersion
	return c.Stream(ctx, url.PathEscape(c.settings.Model)+":streamRawPredict", body, conversation)
}

func (c *client) list(ctx context.Context) ([]model.Info, error) {
	if c.vertex {
		return nil, wire.Invalid("Vertex AI does not list Anthropic's models at this address", "see its Model Garden")
	}
	return c.ListModels(ctx, "v1/models")
}
