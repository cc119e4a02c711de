package wire_test

import (
	"net/http"
	"testing"

	"github.com/agt/agt/engine/model"
)

func TestARefusedTurnKeepsItsUsage(t *testing.T) {
	eachAPI(t, func(t *testing.T, a api) {
		server := serve(t, a.answer(a.call(1, "c1", "", "{}")))
		resp, err := a.open(t, server.settings()).Generate(t.Context(), question())
		if err == nil || resp.Usage != a.usage {
			t.Errorf("got %v with %+v", err, resp.Usage)
		}
	})
}

func TestAnAttemptThatFailsKeepsItsUsage(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		api    api
		events []string
	}{
		{responsesAPI(), []string{`{"type":"response.failed","response":{"error":{"message":"Oops"},"usage":{"input_tokens":5}}}`}},
		{chatAPI(), []string{`{"error":{"message":"Oops"},"usage":{"prompt_tokens":5}}`}},
		{chatAPI(), []string{`{"choices":[{"finish_reason":"error"}],"usage":{"prompt_tokens":5}}`}},
		{messagesAPI(), []string{`{"type":"message_start","message":{"usage":{"input_tokens":5}}}`, messagesAPI().failure}},
		{messagesAPI(), []string{`{"type":"message_start","message":{"usage":{"input_tokens":5}}}`}},
	} {
		t.Run(test.api.name, func(t *testing.T) {
			t.Parallel()
			usedWith := func(retry http.HandlerFunc) model.Usage {
				server := serve(t, stream(test.events), retry)
				resp, _ := test.api.open(t, server.settings()).Generate(t.Context(), question())
				return resp.Usage
			}
			if used := usedWith(test.api.answer()); used.InputTokens != 105 || used.OutputTokens != 7 {
				t.Errorf("with a retry that succeeds: %+v", used)
			}
			if used := usedWith(refuse(401, "")); used.InputTokens != 5 {
				t.Errorf("with a retry that fails: %+v", used)
			}
		})
	}
}
