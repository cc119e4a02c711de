// Package openai adapts OpenAI's Responses, Chat Completions and embeddings
// APIs, and the many servers that speak them.
//
// Only the SDK's stream decoder is used. Its client would add a third to the
// binary, and plain structs encode faster and can hold other servers' fields.
package openai

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/openai/openai-go/v3/packages/ssestream"

	"github.com/agt/agt/engine/internal/wire"
	"github.com/agt/agt/engine/model"
)

// New is the provider "openai".
func New(s model.Settings) (model.Model, error) {
	c, err := newOpenAIClient(s)
	if err != nil {
		return nil, err
	}
	return c.model(cmp.Or(s.API, "responses"))
}

// NewOllama is the provider "ollama", through its OpenAI-compatible endpoints.
func NewOllama(s model.Settings) (model.Model, error) {
	w, err := wire.NewClient(s, wire.Defaults{BaseURL: wire.OllamaURL})
	if err != nil {
		return nil, err
	}
	w.BaseURL = strings.TrimSuffix(w.BaseURL, "/v1") + "/v1"
	c := &client{Client: w, settings: s, ollama: true}
	return c.model(cmp.Or(s.API, "chat"))
}

type client struct {
	*wire.Client
	settings model.Settings
	ollama   bool
}

func newOpenAIClient(s model.Settings) (*client, error) {
	w, err := wire.NewClient(s, wire.Defaults{BaseURL: "https://api.openai.com/v1", KeyEnv: "OPENAI_API_KEY"})
	if err != nil {
		return nil, err
	}
	return &client{Client: w, settings: s}, nil
}

func (c *client) model(api string) (model.Model, error) {
	switch api {
	case "responses":
		return &wire.Model{Client: c.Client, Send: c.respond, TakesPDF: true}, nil
	case "chat":
		return &wire.Model{Client: c.Client, Send: c.chat}, nil
	}
	return nil, wire.Invalid(fmt.Sprintf("unknown api %q", api), `use "responses" or "chat"`)
}

// stream posts body and returns the answer's events, which the caller closes.
func (c *client) stream(ctx context.Context, path string, body any) (ssestream.Decoder, error) {
	resp, err := c.Post(ctx, path, wire.EventStream, body)
	if err != nil {
		return nil, err
	}
	return ssestream.NewDecoder(resp), nil
}

type function struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Parameters  json.RawMessage `json:"parameters"`
}

// resultText marks a failure in words, as these APIs have no field for it.
func resultText(result *model.Result) string {
	const mark = "error"
	if result.IsError && !strings.EqualFold(result.Text[:min(len(mark), len(result.Text))], mark) {
		return "Error: " + result.Text
	}
	return result.Text
}

func dataURL(media model.Media) string {
	return "data:" + media.MIMEType + ";base64," + base64.StdEncoding.EncodeToString(media.Data)
}

// state makes a part that only the API named by format reads back.
func state(format string, value any) model.Part {
	data, _ := json.Marshal(value) // every value here was decoded from JSON
	return model.Part{Reasoning: &model.Reasoning{Format: format, Data: data}}
}

func present(value json.RawMessage) bool { return len(value) > 0 && string(value) != "null" }

func isDone(event []byte) bool { return bytes.HasPrefix(event, []byte("[DONE]")) }
