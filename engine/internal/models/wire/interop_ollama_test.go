//go:build interop

package wire_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/agt/agt/engine/internal/models/openai"
	"github.com/agt/agt/engine/model"
)

// ollamaSettings points at an Ollama server and a model that calls a tool named
// echo and then answers. The model must have a token for each byte, a window of
// 32,768 tokens, and no thinking.
func ollamaSettings(t *testing.T) model.Settings {
	s := model.Settings{BaseURL: os.Getenv("AGT_OLLAMA_URL"), Model: os.Getenv("AGT_OLLAMA_MODEL")}
	if s.BaseURL == "" || s.Model == "" {
		t.Skip("set AGT_OLLAMA_URL and AGT_OLLAMA_MODEL")
	}
	return s
}

func TestInteropOllamaCallsATool(t *testing.T) {
	s := ollamaSettings(t)
	callsATool(t, ollamaAPI().open(t, s))
	for _, s.API = range []string{"chat", "responses"} {
		callsATool(t, api{provider: openai.NewOllama}.open(t, s))
	}
}

func TestInteropOllamaTakesAwkwardRequests(t *testing.T) {
	m := ollamaAPI().open(t, ollamaSettings(t))
	for name, req := range awkwardRequests() {
		t.Run(name, func(t *testing.T) {
			if resp := generate(t, m, req); len(resp.Message.Parts) == 0 {
				t.Error("no answer")
			}
		})
	}
}

func TestInteropOllamaNeverCutsAPrompt(t *testing.T) {
	s := ollamaSettings(t)
	ask := func(window, tokens int) (model.Response, error) {
		s.ContextWindow = window
		// Left to itself, Ollama would drop the long message and answer the short one.
		req := answered(question(), called("echo", "{}"), model.Result{Text: "hi"})
		req.Messages[0].Parts[0].Text = strings.Repeat("word ", tokens/5)
		return ollamaAPI().open(t, s).Generate(t.Context(), req)
	}
	resp, err := ask(0, 20_000)
	if err != nil || resp.Usage.InputTokens < 20_000 {
		t.Errorf("the model read %d tokens; %v", resp.Usage.InputTokens, err)
	}
	_, err = ask(4096, 20_000)
	holds(t, fails(t, err, model.ErrContextWindow), "context_window above 4096")
	_, err = ask(100_000, 40_000)
	holds(t, fails(t, err, model.ErrContextWindow), "this one's 32768 tokens")
}

func TestInteropOllamaTellsTheWindowFromTheOutputLimit(t *testing.T) {
	s := ollamaSettings(t)
	s.ContextWindow = 4096
	s.MaxOutputTokens = 2
	req := echoQuestion()
	resp := generate(t, ollamaAPI().open(t, s), req)
	if resp.Stop != model.StopLength {
		t.Errorf("got %+v", resp)
	}
	s.MaxOutputTokens = 0
	req.System += strings.Repeat("a", s.ContextWindow-resp.Usage.InputTokens-2)
	_, err := ollamaAPI().open(t, s).Generate(t.Context(), req)
	holds(t, fails(t, err, model.ErrContextWindow), "filled its context window")
}

func TestInteropOllamaNamesWhatIsWrong(t *testing.T) {
	s := ollamaSettings(t)
	if models := list(t, ollamaAPI().open(t, s)); !slices.Contains(models, model.Info{ID: s.Model, ContextWindow: 32768}) {
		t.Errorf("got %v", models)
	}
	s.ReasoningEffort = "high"
	_, err := ollamaAPI().open(t, s).Generate(t.Context(), question())
	holds(t, fails(t, err, nil), "reasoning_effort")
	_, err = ollamaAPI().open(t, model.Settings{BaseURL: s.BaseURL, Model: "absent"}).Generate(t.Context(), question())
	holds(t, fails(t, err, model.ErrUnknownModel), strings.TrimSuffix(s.Model, ":latest"), "ollama pull")
}
