// Package model is the contract between agt's loop and a model provider. Its
// types belong to no vendor, and the journal stores their JSON form.
package model

import (
	"context"
	"encoding/json"
	"errors"
	"time"
)

// Model produces the next message of a conversation.
type Model interface {
	// Generate returns a whole response or an error, never a part of one.
	// It does its own retrying. Beside an error it may return the Usage
	// that the provider had reported, which then counts for the run.
	Generate(ctx context.Context, req Request) (Response, error)
}

// Provider makes a model from a [models.NAME] table. It must not do I/O.
type Provider func(Settings) (Model, error)

// Settings configures a model. A zero field means the provider's default.
type Settings struct {
	Model   string
	BaseURL string
	API     string
	// APIKey is the only credential to send. APIKeyEnv names its variable, for errors.
	APIKey          string
	APIKeyEnv       string
	Temperature     *float64
	MaxOutputTokens int
	ReasoningEffort string
	// Timeout bounds one request.
	Timeout time.Duration
	// ContextWindow is the model's window in tokens, for a server that lets the client choose it.
	ContextWindow int
	// Keys, if not nil, gives the credential in place of APIKey.
	Keys KeySource
	// Extra, if not nil, is added to each request.
	Extra *Extra
}

// KeySource gives a key that is costly to get, or that expires.
type KeySource interface {
	// Key is called before each request, perhaps concurrently, so it should
	// keep the key that it has. If the provider has just refused a key, that
	// is passed as refused, and Key should get a new one.
	Key(ctx context.Context, refused string) (string, error)
}

// Extra is what a gateway or a compatible server needs beyond its API.
type Extra struct {
	// Headers replace those of the same name. Their values may be credentials.
	Headers map[string]string
	// Body is a JSON object that is merged into each request for a turn, as a
	// JSON merge patch: objects merge, null removes, and other values replace.
	Body json.RawMessage
}

// Lister is a [Model] that can ask its provider which models it has.
type Lister interface {
	// Models returns them in order of ID.
	Models(ctx context.Context) ([]Info, error)
}

// Info describes one of a provider's models. What the provider does not say is zero.
type Info struct {
	ID            string `json:"id"`
	ContextWindow int    `json:"context_window,omitempty"`
	// ShutdownDate is written as 2006-01-02.
	ShutdownDate string `json:"shutdown_date,omitempty"`
}

// Request is a whole conversation.
type Request struct {
	System   string
	Messages []Message
	Tools    []Tool
	// OutputSchema, if not nil, is the JSON Schema that the final answer must fit.
	// A model may ignore it: System has it too, and the loop checks the answer.
	OutputSchema json.RawMessage
	// OnText, if not nil, receives the answer's text as it arrives.
	OnText func(string)
}

// Tool is a tool that the model may call.
type Tool struct {
	Name        string
	Description string
	InputSchema json.RawMessage
	// Implementation says what is behind the name, as "builtin.retrieval.search".
	Implementation string
}

// Response is one turn of the model.
type Response struct {
	Message Message
	Stop    Stop
	Usage   Usage
	// Refusal is the provider's explanation of a StopRefusal, if it gave one.
	Refusal string
}

// Stop says why a turn ended.
type Stop string

// Only a turn that ended with StopDone is acted on.
const (
	StopDone    Stop = ""
	StopLength  Stop = "max_output_tokens"
	StopRefusal Stop = "refusal"
)

// Usage counts tokens. InputTokens includes CachedTokens and CacheWriteTokens.
type Usage struct {
	InputTokens  int `json:"input_tokens"`
	OutputTokens int `json:"output_tokens"`
	// CachedTokens were read from the provider's cache, and CacheWriteTokens written to it.
	CachedTokens     int `json:"cached_tokens,omitempty"`
	CacheWriteTokens int `json:"cache_write_tokens,omitempty"`
	// CostUSD is in US dollars, and nil if unknown. A model sets it only to its provider's own figure.
	CostUSD *float64 `json:"cost_usd,omitempty"`
}

// Generate wraps these errors to tell the loop what to do. Any other error
// fails the run.
var (
	// ErrUnavailable stops the run so that it can be resumed: a long rate
	// limit, an exhausted quota, an outage, a stream that broke off.
	ErrUnavailable = errors.New("the model is unavailable")
	// ErrContextWindow makes the loop shorten the conversation and try again.
	ErrContextWindow = errors.New("the conversation is past the model's context window")
)

// ErrUnknownModel is wrapped by the error of a provider that does not have the
// model. The built-in providers' errors list the models that they do have.
var ErrUnknownModel = errors.New("the provider does not know the model")
