// Package openai adapts OpenAI's Responses, Chat Completions and embeddings
// APIs, and the many servers that speak them.
package openai

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"
	"sync/atomic"

	"github.com/agt/agt/engine/internal/models/provider"
	"github.com/agt/agt/engine/internal/models/wire"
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

// NewOllama is the provider "ollama" when the settings name an api. It uses Ollama's OpenAI-compatible endpoints.
func NewOllama(s model.Settings) (model.Model, error) {
	w, err := wire.NewClient(s, provider.Named("ollama"))
	if err != nil {
		return nil, err
	}
	w.BaseURL = strings.TrimSuffix(w.BaseURL, "/v1") + "/v1"
	c := &client{Client: w, settings: s}
	c.dialect.Store(uint32(oldTokenLimit)) // Ollama ignores the newer field
	return c.model(s.API)
}

type client struct {
	*wire.Client
	settings model.Settings
	dialect  atomic.Uint32
}

func newOpenAIClient(s model.Settings) (*client, error) {
	w, err := wire.NewClient(s, provider.Named("openai"))
	if err != nil {
		return nil, err
	}
	return &client{Client: w, settings: s}, nil
}

func (c *client) model(api string) (model.Model, error) {
	isOpenAI := c.BaseURL == provider.Named("openai").URL
	switch api {
	case "responses":
		return &wire.Model{Client: c.Client, Send: c.respond, List: c.list, TakesPDF: true, TakesSchemaWithTools: isOpenAI}, nil
	case "chat":
		return &wire.Model{Client: c.Client, Send: c.chat, List: c.list, TakesSchemaWithTools: isOpenAI}, nil
	}
	return nil, wire.Invalid(fmt.Sprintf("unknown api %q", api), `use "responses" or "chat"`)
}

func (c *client) list(ctx context.Context) ([]model.Info, error) { return c.ListModels(ctx, "models") }

type function struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Parameters  json.RawMessage `json:"parameters"`
}

// answerFormat is an output schema, as both APIs describe one.
type answerFormat struct {
	Name   string          `json:"name"`
	Schema json.RawMessage `json:"schema"`
	Strict bool            `json:"strict"`
}

func newAnswerFormat(schema json.RawMessage) answerFormat {
	return answerFormat{Name: "answer", Schema: schema, Strict: wire.IsStrict(schema)}
}

func dataURL(media model.Media) string {
	return "data:" + media.MIMEType + ";base64," + base64.StdEncoding.EncodeToString(media.Data)
}

// reasoningPart stores a value in a message, to be sent back in later requests to the API that format names.
func reasoningPart(format string, value any) model.Part {
	return model.Part{Reasoning: &model.Reasoning{Format: format, Data: encode(value)}}
}

func encode(value any) json.RawMessage {
	data, _ := json.Marshal(value) // every value here was decoded from JSON
	return data
}

func present(value json.RawMessage) bool { return len(value) > 0 && string(value) != "null" }
