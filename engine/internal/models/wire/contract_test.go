package wire_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/agt/agt/engine/enginetest"
	"github.com/agt/agt/engine/internal/models/openai"
	"github.com/agt/agt/engine/model"
)

func TestTurn(t *testing.T) {
	eachAPI(t, func(t *testing.T, a api) {
		server := serve(t, a.answer(a.text("Hi"), a.call(1, "c1", "files_read", `{"path":"a"}`), a.call(2, "", "files_read", "")))
		s := server.settings()
		s.Temperature, s.MaxOutputTokens, s.ReasoningEffort = new(0.0), 99, "low"
		s.BaseURL += "/?api-version=1"
		var streamed []string
		req := question("files.read")
		req.OnText = func(text string) { streamed = append(streamed, text) }

		want := model.Response{Usage: a.usage,
			Message: model.Message{Role: model.RoleAssistant, Parts: []model.Part{
				{Text: "Hi"},
				{Call: &model.Call{ID: "c1", Tool: "files.read", Arguments: `{"path":"a"}`}},
				{Call: &model.Call{Tool: "files.read", Arguments: "{}"}},
			}}}
		if diff := cmp.Diff(want, generate(t, a.open(t, s), req)) + cmp.Diff([]string{"H", "i"}, streamed); diff != "" {
			t.Error(diff)
		}
		sent := server.requests()[0]
		if sent.url != a.path+"?api-version=1" {
			t.Errorf("posted to %s", sent.url)
		}
		holds(t, fmt.Sprint(sent.header), key)
		holds(t, sent.body, append(a.settings, "Be brief.", "Hello", `"temperature":0`, `"name":"files_read"`, `{"properties":{},"type":"object"}`)...)
	})
}

func TestTextArrivesBeforeTheAnswerEnds(t *testing.T) {
	eachAPI(t, func(t *testing.T, a api) {
		shown := make(chan string, 2)
		server := serve(t, func(w http.ResponseWriter, r *http.Request) {
			stream(a.text("Hi"))(w, r)
			<-shown
			a.answer()(w, r)
		})
		req := question()
		req.OnText = func(text string) { shown <- text }
		holds(t, generate(t, a.open(t, server.settings()), req).Message.Text(), "Hi")
	})
}

func TestStops(t *testing.T) {
	eachAPI(t, func(t *testing.T, a api) {
		for stop, end := range a.ends {
			server := serve(t, stream(a.call(1, "c1", "write", `{"pa`), end))
			if got := generate(t, a.open(t, server.settings()), question("write")).Stop; got != stop {
				t.Errorf("got %q, want %q", got, stop)
			}
		}
	})
}

func TestBadCallsLeaveLaterRequestsValid(t *testing.T) {
	eachAPI(t, func(t *testing.T, a api) {
		server := serve(t, a.answer(a.call(1, "c1", "search", `{"q":"cut`), a.call(2, "c2", "no such.tool", `["list"]`)))
		m := a.open(t, server.settings())
		turn := generate(t, m, question("search")).Message
		want := []model.Call{{ID: "c1", Tool: "search", Arguments: `{"q":"cut`}, {ID: "c2", Tool: "no such.tool", Arguments: `["list"]`}}
		if diff := cmp.Diff(want, turn.Calls()); diff != "" {
			t.Fatal(diff)
		}
		turn.Parts = append(turn.Parts, model.Part{Text: " \n"})
		generate(t, m, answered(question("search"), turn, model.Result{IsError: true}))
		body := server.requests()[1].body
		lacks(t, body, "cut", "list", "no such", `" \n"`)
		holds(t, body, `"no_such_tool"`, "(no text)")
		holds(t, strings.ToLower(body), "error")
	})
}

func TestReasoningIsSentBackAfterAResume(t *testing.T) {
	eachAPI(t, func(t *testing.T, a api) {
		server := serve(t, a.answer(a.reasoning, a.call(1, "c1", "search", "{}")))
		stored, err := json.Marshal(generate(t, a.open(t, server.settings()), question("search")).Message)
		var turn model.Message
		if err != nil || json.Unmarshal(stored, &turn) != nil {
			t.Fatalf("cannot store %s: %v", stored, err)
		}
		turn.Parts = append(turn.Parts, model.Part{Reasoning: &model.Reasoning{Format: "other", Data: []byte(`"foreign"`)}})
		generate(t, a.open(t, server.settings()), answered(question("search"), turn, model.Result{Text: "ok"}))
		rest := server.requests()[1].body
		lacks(t, rest, "foreign")
		for _, want := range a.replayed {
			holds(t, rest, want)
			_, rest, _ = strings.Cut(rest, want)
		}
	})
}

func TestReasoningThatIsRejectedIsLeftOut(t *testing.T) {
	eachAPI(t, func(t *testing.T, a api) {
		server := serve(t, a.answer(a.reasoning, a.call(1, "c1", "search", "{}")),
			refuse(400, `{"error":{"message":"Invalid signature in thinking block"}}`), a.answer())
		m := a.open(t, server.settings())
		generate(t, m, answered(question(), generate(t, m, question()).Message, model.Result{Text: "ok"}))
		lacks(t, server.requests()[2].body, "c2VjcmV0")
	})
}

func TestMediaIsPassedOnOrDescribed(t *testing.T) {
	eachAPI(t, func(t *testing.T, a api) {
		server := serve(t, refuse(500, `{"error":{"message":"image input is not supported"}}`), a.answer())
		media := []model.Media{{MIMEType: "image/png", Data: []byte("png")}, {MIMEType: "audio/wav", Data: []byte("wave")}}
		generate(t, a.open(t, server.settings()), answered(question("shot"), called("shot", "{}"), model.Result{Media: media}))
		holds(t, server.requests()[0].body, a.image, "audio/wav, 4 bytes")
		holds(t, server.requests()[1].body, "image/png, 3 bytes")
		lacks(t, server.requests()[1].body, a.image)
	})
}

func TestAnAttachedImageIsPassedOnOrDescribed(t *testing.T) {
	eachAPI(t, func(t *testing.T, a api) {
		server := serve(t, refuse(500, `{"error":{"message":"image input is not supported"}}`), a.answer())
		req := question()
		image := model.Part{Media: &model.Media{MIMEType: "image/png", Data: []byte("png")}}
		req.Messages[0].Parts = append(req.Messages[0].Parts, image)
		generate(t, a.open(t, server.settings()), req)
		holds(t, server.requests()[0].body, "Hello", strings.TrimSuffix(a.image, "}"))
		holds(t, server.requests()[1].body, "Hello", "image/png, 3 bytes")
	})
}

func TestNothingComesFromTheEnvironment(t *testing.T) {
	other := serve(t, refuse(400, ""))
	for _, vendor := range []string{"OPENAI_", "ANTHROPIC_"} {
		for _, name := range []string{"API_KEY", "ADMIN_KEY", "AUTH_TOKEN", "ORG_ID", "PROJECT_ID", "PROFILE"} {
			t.Setenv(vendor+name, "ambient")
		}
		t.Setenv(vendor+"CUSTOM_HEADERS", "X-Extra: ambient")
		t.Setenv(vendor+"BASE_URL", other.URL)
	}
	eachAPI(t, func(t *testing.T, a api) {
		server := serve(t, a.answer())
		generate(t, a.open(t, model.Settings{Model: "m", BaseURL: server.URL}), question())
		lacks(t, fmt.Sprint(server.requests()[0].header), "ambient", "Authorization", "X-Api-Key")
	})
}

func TestConnectionsAreKept(t *testing.T) {
	eachAPI(t, func(t *testing.T, a api) {
		server := serve(t, a.answer(a.text("Hi")))
		m := a.open(t, server.settings())
		for range 20 {
			generate(t, m, question())
		}
		server.mu.Lock()
		defer server.mu.Unlock()
		if server.connections > 5 { // one, unless the machine stalls
			t.Errorf("20 requests took %d connections", server.connections)
		}
	})
}

func TestAnthropicMarksPromptsForCaching(t *testing.T) {
	a := messagesAPI()
	server := serve(t, a.answer())
	req := question("search")
	for _, text := range []string{"first", "second", "third"} {
		req = answered(req, called("search", "{}"), model.Result{Text: text})
	}
	generate(t, a.open(t, server.settings()), req)
	const mark = `,"cache_control":{"type":"ephemeral"}`
	body := server.requests()[0].body
	holds(t, body, `"Be brief."`+mark, `"second"}]`+mark, `"third"}]`+mark)
	lacks(t, body, `"first"}]`+mark, `"Hello"`+mark)

	// A follow-up straight after results must not take the mark of the request before.
	server = serve(t, a.answer())
	req.Messages = append(req.Messages, model.Message{Role: model.RoleUser, Parts: []model.Part{{Text: "Go on."}}})
	generate(t, a.open(t, server.settings()), req)
	holds(t, server.requests()[0].body, `"second"}]`+mark, `"Go on."`+mark)
	lacks(t, server.requests()[0].body, `"third"}]`+mark)
}

func TestChatCallsThatShareAnIndex(t *testing.T) {
	a := chatAPI()
	server := serve(t, a.answer(a.call(0, "", "a", `{"n":1}`), a.call(0, "", "a", `{"n":2}`), a.call(0, "c3", "b", "")))
	want := []model.Call{{Tool: "a", Arguments: `{"n":1}`}, {Tool: "a", Arguments: `{"n":2}`}, {ID: "c3", Tool: "b", Arguments: "{}"}}
	if diff := cmp.Diff(want, generate(t, a.open(t, server.settings()), question()).Message.Calls()); diff != "" {
		t.Error(diff)
	}
}

func TestOllamaChatsWithOrWithoutV1(t *testing.T) {
	server := serve(t, chatAPI().answer())
	for i, base := range []string{server.URL, server.URL + "/v1/"} {
		s := model.Settings{Model: "m", API: "chat", BaseURL: base, MaxOutputTokens: 9}
		generate(t, api{provider: openai.NewOllama}.open(t, s), question())
		if sent := server.requests()[i]; sent.url != "/v1/chat/completions" || !strings.Contains(sent.body, `"max_tokens":9`) {
			t.Errorf("sent %v", sent)
		}
	}
}

func TestScriptedServerFindsToolsByRealName(t *testing.T) {
	long := strings.Repeat("x", 69)
	names := []string{"a.b", "a_b", long + "1", long + "2", "mcp.team/tracker.list"}
	var calls []enginetest.Turn
	for _, name := range names {
		calls = append(calls, enginetest.Call(name, "{}"))
	}
	server := httptest.NewServer(enginetest.Script(enginetest.Calls(calls...), enginetest.Echo()))
	defer server.Close()
	for _, a := range []api{responsesAPI(), chatAPI(), ollamaAPI()} {
		m := a.open(t, model.Settings{BaseURL: server.URL})
		turn := generate(t, m, question(names...)).Message
		var got []string
		for _, call := range turn.Calls() {
			got = append(got, call.Tool)
		}
		answer := generate(t, m, answered(question(names...), turn, model.Result{Text: "ok"})).Message.Text()
		if diff := cmp.Diff(names, got) + cmp.Diff("ok\nok\nok\nok\nok", answer); diff != "" {
			t.Errorf("%s: %s", a.name, diff)
		}
	}
}

// BenchmarkTurn is the 21st turn of a run, with a server that does no work.
func BenchmarkTurn(b *testing.B) {
	req := question("search", "get")
	for range 20 {
		req = answered(req, called("search", `{"query":"deploy"}`), model.Result{Text: strings.Repeat("result ", 30)})
	}
	for _, a := range hostedAPIs() {
		b.Run(a.name, func(b *testing.B) {
			server := httptest.NewServer(a.answer(a.call(1, "c1", "search", "{}")))
			defer server.Close()
			m := a.open(b, model.Settings{BaseURL: server.URL})
			for b.Loop() {
				generate(b, m, req)
			}
		})
	}
}
