package models

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/agt/agt/engine/model"
	"github.com/agt/agt/resources"
)

// TestResult says whether a model can take an agent's turn.
type TestResult struct {
	OK bool `json:"ok"`
	// Model is the provider's name for it.
	Model    string `json:"model"`
	Provider string `json:"provider"`
	// Milliseconds is the time that the request took.
	Milliseconds int64 `json:"milliseconds"`
	// Step is the one that failed: "credentials", "connect", "request" or "tool_call".
	Step  string           `json:"step,omitempty"`
	Error *resources.Error `json:"error,omitempty"`
}

// Test sends the chain's first model one small request, which it should answer with
// a tool call. The caller must have checked that the chain is trusted.
func (h Host) Test(ctx context.Context, chain Chain) *TestResult {
	alias := chain.aliases[0]
	m := chain.snapshot.Config.Models[alias]
	result := &TestResult{Model: m.Model, Provider: m.Provider}
	adapter, err := h.open(chain.snapshot, alias)
	if err != nil {
		return h.failedAt("credentials", result, err)
	}
	if err := h.reach(ctx, m); err != nil {
		return h.failedAt("connect", result, err)
	}
	began := time.Now()
	response, err := adapter.Generate(ctx, testRequest())
	result.Milliseconds = time.Since(began).Milliseconds()
	if err != nil {
		return h.failedAt("request", result, err)
	}
	if err := checkTestResponse(m, response); err != nil {
		return h.failedAt("tool_call", result, err)
	}
	result.OK = true
	return result
}

func (h Host) failedAt(step string, result *TestResult, err error) *TestResult {
	code := cmp.Or(resources.CodeOf(err), resources.CodeFailed)
	// A key command runs only once the request needs it.
	if code == resources.CodeMissingKey {
		step = "credentials"
	}
	result.Step = step
	redact := h.Secrets().Redact
	result.Error = code.Errorf("%s", redact(err.Error())).WithHint(redact(resources.HintOf(err)))
	return result
}

const testTool = "echo"

func testRequest() model.Request {
	return model.Request{
		System: "This is a test of tool calls. Answer only by calling the tool.",
		Messages: []model.Message{
			{Role: model.RoleUser, Parts: []model.Part{{Text: `Call the tool echo with the text "hi".`}}},
		},
		Tools: []model.Tool{{
			Name:        testTool,
			Description: "Repeats a text.",
			InputSchema: json.RawMessage(`{"type":"object","properties":{"text":{"type":"string"}},"required":["text"]}`),
		}},
	}
}

func checkTestResponse(m *resources.Model, response model.Response) error {
	const hint = "choose a model that can call tools; llama-server needs --jinja for that"
	calls := response.Message.Calls()
	switch {
	case m.Provider == "extractive":
		return resources.CodeFailed.Errorf("extractive is not a language model").WithHint(chooseLanguageModel)
	case response.Stop == model.StopLength:
		return resources.CodeFailed.Errorf("the model's reply was cut off at its output limit").
			WithHint("raise max_output_tokens")
	case response.Stop == model.StopRefusal:
		return resources.CodeFailed.Errorf("the model refused to answer").WithHint(hint)
	case len(calls) == 0:
		return resources.CodeFailed.Errorf("the model called no tool, and said %s", excerpt(response.Message.Text())).
			WithHint(hint)
	case slices.ContainsFunc(calls, func(call model.Call) bool { return call.Tool != testTool }):
		return resources.CodeFailed.Errorf("the model called a tool that it was not offered").WithHint(hint)
	case !json.Valid([]byte(calls[0].Arguments)):
		return resources.CodeFailed.Errorf("the arguments of the model's call are not JSON: %s", excerpt(calls[0].Arguments)).
			WithHint(hint)
	}
	return nil
}

func excerpt(text string) string { return fmt.Sprintf("%.200q", strings.TrimSpace(text)) }
