// Package anthropic adapts Anthropic's Messages API.
//
// The SDK sends requests and splits streams. The bodies are plain structs,
// which encode much faster than its unions.
package anthropic

import (
	"context"
	"net/http"
	"strings"

	sdk "github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/anthropics/anthropic-sdk-go/v2/packages/ssestream"

	"github.com/agt/agt/engine/internal/wire"
	"github.com/agt/agt/engine/model"
)

// New is the provider "anthropic".
func New(s model.Settings) (model.Model, error) {
	w, err := wire.NewClient(s, wire.Defaults{BaseURL: "https://api.anthropic.com", KeyEnv: "ANTHROPIC_API_KEY"})
	if err != nil {
		return nil, err
	}
	if s.Temperature != nil && s.BaseURL == "" {
		return nil, wire.Invalid("Anthropic's API takes no temperature", "remove temperature from the model's table in config.toml")
	}
	w.BaseURL = strings.TrimSuffix(w.BaseURL, "/v1")
	options := []option.RequestOption{
		option.WithBaseURL(w.BaseURL + "/"), option.WithHTTPClient(w), option.WithMaxRetries(0),
		option.WithoutOpenTelemetry(), option.WithHeader("Accept", wire.EventStream),
	}
	if w.Key != "" {
		options = append(options, option.WithAPIKey(w.Key))
	}
	// sdk.NewClient would add credentials, an address and headers from the environment.
	c := &client{Client: w, sdk: &sdk.Client{Options: options}, settings: s}
	return &wire.Model{Client: w, Send: c.send, TakesPDF: true}, nil
}

type client struct {
	*wire.Client
	sdk      *sdk.Client
	settings model.Settings
}

func (c *client) send(ctx context.Context, req model.Request) (model.Response, error) {
	var resp *http.Response
	if err := c.sdk.Post(ctx, "v1/messages", newRequest(c.settings, req), &resp); err != nil {
		return model.Response{}, err
	}
	events := ssestream.NewDecoder(resp)
	defer events.Close()
	return c.read(events, req.OnText)
}
