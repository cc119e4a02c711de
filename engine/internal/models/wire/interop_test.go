//go:build interop

package wire_test

import (
	"os"
	"strings"
	"testing"

	"github.com/agt/agt/engine/internal/models/openai"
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

func callsATool(t *testing.T, m model.Model) {
	req := echoQuestion()
	first := generate(t, m, req)
	calls := first.Message.Calls()
	if len(calls) != 1 || calls[0].Tool != "echo" || !strings.Contains(calls[0].Arguments, `"text"`) ||
		first.Usage.InputTokens == 0 {
		t.Fatalf("got %v, %v", calls, first.Usage)
	}
	var streamed string
	req = answered(req, first.Message, model.Result{Text: "hi"})
	req.OnText = func(text string) { streamed += text }
	if last := generate(t, m, req); streamed == "" || last.Message.Text() != streamed || last.Stop != model.StopDone {
		t.Errorf("streamed %q, got %+v", streamed, last)
	}
}

func awkwardRequests() map[string]model.Request {
	image := model.Result{Media: []model.Media{{MIMEType: "image/png", Data: []byte("png")}}}
	return map[string]model.Request{
		"malformed arguments": answered(echoQuestion(), called("echo", `{"q":"a`), model.Result{Text: "not JSON", IsError: true}),
		"half a character":    answered(echoQuestion(), called("echo", `{"text":"\ud99c"}`), model.Result{}),
		"unknown tool":        answered(echoQuestion(), called("no such", "[]"), model.Result{IsError: true}),
		"image":               answered(echoQuestion(), called("echo", "{}"), image),
		"bare schemas":        echoQuestion(`{"type":"object"}`, `{"anyOf":[{"properties":{"a":{"type":"array"}}},{"required":["b"]}]}`),
		"boolean schemas":     echoQuestion(`{"properties":{"a":true,"b":{"type":"object","required":true}}}`),
		"recursion":           echoQuestion(`{"$ref":"#/$defs/n","$defs":{"n":{"type":"object","properties":{"next":{"$ref":"#/$defs/n"}}}}}`),
		"look-ahead":          echoQuestion(`{"properties":{"a":{"type":"string","pattern":"^(?!x)\\w+$"}}}`),
		"loose pattern":       echoQuestion(`{"properties":{"a":{"type":"string","pattern":"\\S"}}}`),
	}
}

func TestInteropLlamaCallsATool(t *testing.T) {
	s := llamaSettings(t)
	each(t, hostedAPIs(), func(t *testing.T, a api) { callsATool(t, a.open(t, s)) })
}

func TestInteropLlamaListsItsModel(t *testing.T) {
	s := llamaSettings(t)
	each(t, hostedAPIs(), func(t *testing.T, a api) {
		if models := list(t, a.open(t, s)); len(models) != 1 {
			t.Errorf("got %v", models)
		}
	})
}

func TestInteropLlamaTakesAwkwardRequests(t *testing.T) {
	s := llamaSettings(t)
	for name, req := range awkwardRequests() {
		t.Run(name, func(t *testing.T) {
			each(t, hostedAPIs(), func(t *testing.T, a api) {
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
	each(t, hostedAPIs(), func(t *testing.T, a api) {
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

func TestInteropLlamaKeepsToAnOutputSchema(t *testing.T) {
	s := llamaSettings(t)
	// Left to chance, a tiny model may think without end.
	s.Temperature = new(0.0)
	s.MaxOutputTokens = 200
	m := chatAPI().open(t, s)
	req := question()
	req.OutputSchema = []byte(verdictSchema)
	holds(t, generate(t, m, req).Message.Text(), `"verdict"`)

	req.Tools = echoQuestion().Tools
	if calls := generate(t, m, req).Message.Calls(); len(calls) != 1 {
		t.Errorf("with a schema, the model made the calls %v", calls)
	}
}
