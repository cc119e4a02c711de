//go:build interop

package wire_test

import (
	"os"
	"strings"
	"testing"

	"github.com/agt/agt/engine/internal/openai"
	"github.com/agt/agt/engine/model"
)

// llamaSettings points at a llama.cpp server, started with --jinja and
// --embeddings, whose model calls a tool named echo and then answers.
func llamaSettings(t *testing.T) model.Settings {
	url := os.Getenv("AGT_LLAMA_URL")
	if url == "" {
		t.Skip("set AGT_LLAMA_URL to the address of a llama.cpp server")
	}
	return model.Settings{Model: "m", BaseURL: strings.TrimSuffix(url, "/v1") + "/v1"}
}

func echoQuestion(otherSchemas ...string) model.Request {
	req := question()
	req.Tools = []model.Tool{{Name: "echo", InputSchema: []byte(`{"type":"object","properties":{"text":{"type":"string"}},"required":["text"]}`)}}
	for i, schema := range otherSchemas {
		req.Tools = append(req.Tools, model.Tool{Name: "other." + string(rune('a'+i)), InputSchema: []byte(schema)})
	}
	return req
}

func TestInteropLlamaCallsATool(t *testing.T) {
	s := llamaSettings(t)
	eachAPI(t, func(t *testing.T, a api) {
		m, req := a.open(t, s), echoQuestion()
		first := generate(t, m, req)
		calls := first.Message.Calls()
		if len(calls) != 1 || calls[0].Tool != "echo" || !strings.Contains(calls[0].Arguments, `"text"`) || first.Usage.InputTokens == 0 {
			t.Fatalf("got %v, %v", calls, first.Usage)
		}
		var streamed string
		req = answered(req, first.Message, model.Result{Text: "hi"})
		req.OnText = func(text string) { streamed += text }
		if last := generate(t, m, req); streamed == "" || last.Message.Text() != streamed || last.Stop != model.StopDone {
			t.Errorf("streamed %q, got %+v", streamed, last)
		}
	})
}

func TestInteropLlamaTakesAwkwardRequests(t *testing.T) {
	s := llamaSettings(t)
	for name, req := range map[string]model.Request{
		"malformed arguments": answered(echoQuestion(), called("echo", `{"q":"a`), model.Result{Text: "not JSON", IsError: true}),
		"unknown tool":        answered(echoQuestion(), called("no such", "[]"), model.Result{IsError: true}),
		"image":               answered(echoQuestion(), called("echo", "{}"), model.Result{Media: []model.Media{{MIMEType: "image/png", Data: []byte("png")}}}),
		"bare schemas":        echoQuestion(`{"type":"object"}`, `{"anyOf":[{"properties":{"a":{"type":"array"}}},{"required":["b"]}]}`),
		"recursion":           echoQuestion(`{"$ref":"#/$defs/n","$defs":{"n":{"type":"object","properties":{"next":{"$ref":"#/$defs/n"}}}}}`),
		"look-ahead":          echoQuestion(`{"properties":{"a":{"type":"string","pattern":"^(?!x)\\w+$"}}}`),
		"loose pattern":       echoQuestion(`{"properties":{"a":{"type":"string","pattern":"\\S"}}}`),
	} {
		t.Run(name, func(t *testing.T) {
			eachAPI(t, func(t *testing.T, a api) {
				if resp := generate(t, a.open(t, s), req); len(resp.Message.Parts) == 0 {
					t.Error("no answer")
				}
			})
		})
	}
}

func TestInteropLlamaLimits(t *testing.T) {
	s := llamaSettings(t)
	s.MaxOutputTokens = 2
	eachAPI(t, func(t *testing.T, a api) {
		m, req := a.open(t, s), echoQuestion()
		if resp := generate(t, m, req); resp.Stop != model.StopLength {
			t.Errorf("got %+v", resp)
		}
		req.System = strings.Repeat("a b ", 50_000)
		_, err := m.Generate(t.Context(), req)
		fails(t, err, model.ErrContextWindow)
	})
}

func TestInteropLlamaEmbeds(t *testing.T) {
	e, err := openai.NewEmbedder(llamaSettings(t), 0)
	if err != nil {
		t.Fatal(err)
	}
	if vectors, err := e.Embed(t.Context(), []string{"one", "two"}); err != nil || len(vectors) != 2 {
		t.Fatalf("got %d vectors, %v", len(vectors), err)
	}
	_, err = e.Embed(t.Context(), []string{strings.Repeat("a b ", 2000)})
	holds(t, fails(t, err, nil), "batch size")
}
