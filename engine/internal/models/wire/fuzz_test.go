package wire_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"unicode/utf8"

	"github.com/agt/agt/engine/internal/models/wire"
	"github.com/agt/agt/engine/model"
	"github.com/agt/agt/resources"
)

func FuzzResponsesStream(f *testing.F) { fuzzStream(f, responsesAPI()) }

func FuzzChatStream(f *testing.F) {
	f.Add([]byte(framed(slices.Concat(
		chatDelta(`"content":[{"type":"thinking","thinking":[{"text":"a"}]},{"text":"b"}]`),
		chatDelta(`"reasoning_details":[{"type":"reasoning.text","text":"a"},{"type":"reasoning.text","signature":"b"}]`),
		[]string{`{"choices":[{"finish_reason":"stop"}],"usage":{"cost":1,"is_byok":true,"cost_details":{}}}`},
	)...)))
	fuzzStream(f, chatAPI())
}

func FuzzMessagesStream(f *testing.F) { fuzzStream(f, messagesAPI()) }

func FuzzOllamaStream(f *testing.F) { fuzzStream(f, ollamaAPI()) }

// fuzzStream checks that any answer gives an error fit for a user, or a turn
// that can be stored and sent back.
func fuzzStream(f *testing.F, a api) {
	for _, events := range [][]string{
		slices.Concat(a.reasoning, a.text("Hi"), a.call(1, "c1", "write", `{"q":"\ud99c"}`), a.ends[model.StopDone]),
		a.ends[model.StopLength], a.ends[model.StopRefusal], a.full, {a.failure}, {a.overflow}, {a.mistyped},
	} {
		f.Add([]byte(strings.ReplaceAll(framed(events...), "\n\t", "")))
	}
	f.Add([]byte(a.whole))
	f.Fuzz(func(t *testing.T, answer []byte) {
		synctest.Test(t, func(t *testing.T) { // so that retries take no time
			m := a.open(t, model.Settings{Model: "m", BaseURL: "http://127.0.0.1"})
			m.(*wire.Model).Client.UseTransport(replay{t, answer})
			resp, err := m.Generate(t.Context(), question("write"))
			if err != nil {
				if _, ok := errors.AsType[*resources.Error](err); !ok || resp.Message.Parts != nil {
					t.Fatalf("got %v with %v", err, resp)
				}
				return
			}
			if _, err := json.Marshal(resp); err != nil || resp.Usage.InputTokens < 0 || resp.Usage.OutputTokens < 0 {
				t.Fatalf("cannot store %v: %v", resp, err)
			}
			if _, err := m.Generate(t.Context(), answered(question("write"), resp.Message, model.Result{})); err != nil {
				t.Fatalf("cannot send back %v: %v", resp.Message, err)
			}
		})
	})
}

// replay gives one answer to every request for a turn, with no network.
type replay struct {
	t      *testing.T
	answer []byte
}

func (r replay) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.Method == http.MethodGet || req.URL.Path == "/api/show" {
		return &http.Response{StatusCode: http.StatusNotFound, Body: http.NoBody}, nil
	}
	if body, _ := io.ReadAll(req.Body); !json.Valid(body) || !utf8.Valid(body) {
		r.t.Errorf("sent %q", body)
	}
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(bytes.NewReader(r.answer))}, nil
}
