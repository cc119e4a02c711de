// Package ollama adapts Ollama's own chat and embeddings APIs. Unlike its
// OpenAI-compatible ones, they let a client choose the context window, and
// can refuse a prompt that does not fit instead of cutting it.
package ollama

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"

	"github.com/agt/agt/engine/internal/models/provider"
	"github.com/agt/agt/engine/internal/models/wire"
	"github.com/agt/agt/engine/model"
	"github.com/agt/agt/resources"
)

// New is the provider "ollama".
func New(s model.Settings) (model.Model, error) {
	w, err := newClient(s)
	if err != nil {
		return nil, err
	}
	c := &client{Client: w, settings: s}
	return &wire.Model{Client: w, Send: c.send, List: c.list, Install: ", or fetch this one with ollama pull"}, nil
}

func newClient(s model.Settings) (*wire.Client, error) {
	w, err := wire.NewClient(s, provider.Named("ollama"))
	if err != nil {
		return nil, err
	}
	w.BaseURL = strings.TrimSuffix(w.BaseURL, "/v1")
	return w, nil
}

type client struct {
	*wire.Client
	settings model.Settings
	// known is nil until the server has been asked about the model.
	known atomic.Pointer[facts]
}

func (c *client) send(ctx context.Context, req model.Request) (model.Response, error) {
	known, err := c.facts(ctx)
	if err != nil {
		return model.Response{}, err
	}
	var resp model.Response
	events, err := c.Stream(ctx, "api/chat", newRequest(c.settings, known, req), newConversation(req, known.blind))
	if err == nil {
		defer events.Close()
		resp, err = c.read(events, known.window(c.settings), req.OnText)
	}
	if cause, ok := errors.AsType[*resources.Error](err); ok && errors.Is(err, model.ErrContextWindow) {
		cause.Hint = overflowHint(known, c.settings)
	}
	return resp, err
}

func overflowHint(known facts, s model.Settings) string {
	window := known.window(s)
	if window == known.trained {
		return fmt.Sprintf("send less, or choose a model that takes more than this one's %d tokens", window)
	}
	return fmt.Sprintf("send less, or set context_window above %d in the model's table in config.toml", window)
}

func (c *client) list(ctx context.Context) ([]model.Info, error) {
	var answer struct {
		Models []struct {
			Name    string `json:"name"`
			Details struct {
				ContextLength int `json:"context_length"`
			} `json:"details"`
		} `json:"models"`
	}
	if err := c.Fetch(ctx, "api/tags", nil, &answer); err != nil {
		return nil, err
	}
	var models []model.Info
	for _, listed := range answer.Models {
		info := model.Info{ID: listed.Name, ContextWindow: listed.Details.ContextLength}
		// NAME means NAME:latest. Keep the tag only where the settings have it.
		if info.ID != c.settings.Model {
			info.ID = strings.TrimSuffix(info.ID, ":latest")
		}
		if info.ContextWindow == 0 { // older servers leave it out of the list
			known, _ := c.show(ctx, listed.Name) // if this fails, the window stays unknown
			info.ContextWindow = known.trained
		}
		models = append(models, info)
	}
	return models, nil
}
