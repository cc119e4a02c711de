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
	// It does its own retrying.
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
}

// Request is a whole conversation.
type Request struct {
	System   string
	Messages []Message
	Tools    []Tool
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
}

// Stop says why a turn ended.
type Stop string

// Only a turn that ended with StopDone is acted on.
const (
	StopDone    Stop = ""
	StopLength  Stop = "max_output_tokens"
	StopRefusal Stop = "refusal"
)

// Usage counts tokens. InputTokens includes CachedTokens.
type Usage struct {
	InputTokens  int `json:"input_tokens"`
	OutputTokens int `json:"output_tokens"`
	CachedTokens int `json:"cached_tokens,omitempty"`
}

// Generate wraps these errors to tell the loop what to do. Any other error
// fails the run.
var (
	// ErrUnavailable stops the run so that it can be resumed: a long rate
	// limit, an exhausted quota, an outage, a stream that broke off.
	ErrUnavailable = errors.New("the model is unavailable")
	// ErrContextWindow makes the loop elide old tool results and try again.
	ErrContextWindow = errors.New("the conversation is past the model's context window")
)
