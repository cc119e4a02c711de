package wire_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/agt/agt/engine/model"
)

func TestErrorsOfEveryShapeAreShown(t *testing.T) {
	wrapped := func(raw string) string {
		return `{"error":{"message":"Provider returned error","code":400,"metadata":{"raw":` + quote(raw) + `}}}`
	}
	const gemini = `[{"error":{"code":400,"message":"The input token count (9) exceeds the maximum number of tokens allowed (8)."}}]`
	for name, test := range map[string]struct {
		body  string
		class error
		want  string
	}{
		"Gemini":           {gemini, model.ErrContextWindow, "input token count (9)"},
		"OpenRouter":       {wrapped(messagesAPI().overflow), model.ErrContextWindow, "returned error: prompt is too long"},
		"OpenRouter, text": {wrapped("no can do"), nil, "returned error: no can do"},
		"Mistral": {
			`{"object":"error","message":"too large for model with 8 maximum context length","code":"3051"}`,
			model.ErrContextWindow, "too large for model",
		},
		"Mistral's validator": {
			`{"object":"error","type":"invalid_request_error","message":{"detail":[{"loc":["body","top",0],"msg":"Bad"}]}}`,
			nil, ": body.top.0: Bad",
		},
		"Bedrock": {`{"message":"Input is too long for requested model.","error":{"code":400}}`, model.ErrContextWindow, "too long"},
		"too many tools": {
			`{"error":{"type":"invalid_request_error","message":"Invalid 'tools': array too long."}}`, nil, "at most 128",
		},
		"temperature": {`{"error":{"code":400,"message":"Unsupported value: 'temperature'"}}`, nil, "remove temperature"},
	} {
		for how, reply := range map[string]http.HandlerFunc{
			"status": refuse(400, test.body),
			"event":  stream([]string{test.body}),
			"bare":   refuse(200, "data: {}\n\n"+test.body),
		} {
			t.Run(name+"/"+how, func(t *testing.T) {
				_, err := chatAPI().open(t, serve(t, reply).settings()).Generate(t.Context(), question())
				holds(t, fails(t, err, test.class), test.want)
			})
		}
	}
}

func TestAFullWindowIsAnOverflow(t *testing.T) {
	each(t, []api{chatAPI(), messagesAPI(), ollamaAPI()}, func(t *testing.T, a api) {
		server := serve(t, stream(a.call(1, "c1", "write", "{}"), a.full))
		resp, err := a.open(t, server.settings()).Generate(t.Context(), question())
		holds(t, fails(t, err, model.ErrContextWindow), "filled its context window")
		if resp.Usage.InputTokens == 0 || resp.Message.Parts != nil {
			t.Errorf("got %+v, want the usage alone", resp)
		}
	})
}

func TestARefusalIsExplained(t *testing.T) {
	for _, test := range []struct {
		api    api
		events []string
	}{
		{responsesAPI(), responsesAPI().ends[model.StopRefusal]},
		{chatAPI(), append(chatDelta(`"refusal":"No."`), chatAPI().ends[model.StopDone]...)},
		{messagesAPI(), []string{`{"type":"message_delta","delta":{"stop_reason":"refusal","stop_details":{"explanation":"No."}}}`}},
	} {
		resp := generate(t, test.api.open(t, serve(t, stream(test.events)).settings()), question())
		if resp.Stop != model.StopRefusal || resp.Refusal != "No." {
			t.Errorf("%s: got %+v", test.api.name, resp)
		}
	}
}

func TestChatLearnsMistralsDialect(t *testing.T) {
	a := chatAPI()
	forbidden := func(path string) http.HandlerFunc {
		const fault = `{"type":"extra_forbidden","loc":["body",%s],"msg":"Extra inputs are not permitted"}`
		return refuse(422, `{"object":"error","message":{"detail":[`+fmt.Sprintf(fault, path)+`]}}`)
	}
	server := serve(t,
		forbidden(`"max_completion_tokens"`),
		forbidden(`"stream_options"`),
		refuse(400, `{"message":"Tool call id was c1 but must be a-z, A-Z, 0-9, with a length of 9."}`),
		refuse(400, `{"message":"Unexpected role 'user' after role 'tool'"}`),
		forbidden(`"messages",2,"assistant","reasoning_content"`),
		a.answer())
	s := server.settings()
	s.MaxOutputTokens = 99
	turn := called("shot", "{}")
	thought := &model.Reasoning{Format: "openai.chat", Data: []byte(`{"reasoning_content":"x"}`)}
	turn.Parts = append(turn.Parts, model.Part{Reasoning: thought})
	req := answered(question(), turn, model.Result{Media: []model.Media{{MIMEType: "image/png", Data: []byte("png")}}})
	m := a.open(t, s)
	generate(t, m, req)
	generate(t, m, req)
	sent := server.requests()
	if len(sent) != 7 {
		t.Fatalf("two turns took %d requests", len(sent))
	}
	holds(t, sent[6].body, `"max_tokens":99`, a.image, `"I have the results."},{"role":"user"`)
	lacks(t, sent[6].body, "max_completion_tokens", "stream_options", `"c1"`, "reasoning_content")
}

func TestALimitThatIsTooHighNamesTheSetting(t *testing.T) {
	server := serve(t, refuse(400, `{"error":{"message":"max_completion_tokens is too large: 99"}}`))
	_, err := chatAPI().open(t, server.settings()).Generate(t.Context(), question())
	holds(t, fails(t, err, nil), "change max_output_tokens")
	if n := len(server.requests()); n != 1 {
		t.Errorf("made %d requests", n)
	}
}

func TestAnthropicFindsTheThinkingThatAModelTakes(t *testing.T) {
	a := messagesAPI()
	for effort, test := range map[string]struct{ refusal, want string }{
		"none":   {`"thinking.type.disabled" is not supported for this model.`, `"thinking":{"type":"between_tools"}`},
		"medium": {"adaptive thinking is not supported on this model", `"thinking":{"type":"enabled","budget_tokens":8192}`},
		"high":   {"This model does not support the effort parameter.", `"budget_tokens":16000`},
	} {
		refusal := refuse(400, `{"error":{"message":`+quote(test.refusal)+`}}`)
		server := serve(t, refusal, a.answer(), refusal)
		s := server.settings()
		s.ReasoningEffort = effort
		m := a.open(t, s)
		generate(t, m, question())
		_, err := m.Generate(t.Context(), question())
		holds(t, fails(t, err, nil), "reasoning_effort")
		for _, sent := range server.requests()[1:] {
			holds(t, sent.body, test.want)
			lacks(t, sent.body, "output_config")
		}
	}
}

func TestAnthropicTakesAnotherProvidersCallIDs(t *testing.T) {
	a := messagesAPI()
	server := serve(t, a.answer())
	turn := called("search", "{}")
	turn.Parts[0].Call.ID = "functions.search:0"
	generate(t, a.open(t, server.settings()), answered(question(), turn, model.Result{}))
	sent := server.requests()[0]
	lacks(t, sent.body, "functions.search")
	holds(t, sent.header.Get("Anthropic-Version"), "2026-10-21")
}

func TestAnthropicOnVertex(t *testing.T) {
	a := messagesAPI()
	server := serve(t, a.answer())
	s := server.settings()
	const path = "/projects/p/locations/global/publishers/anthropic/models"
	s.BaseURL += path
	generate(t, a.open(t, s), question())
	sent := server.requests()[0]
	holds(t, sent.url+" "+sent.header.Get("Authorization"), "/v1"+path+"/m:streamRawPredict Bearer "+key)
	holds(t, sent.body, `"anthropic_version":"2026-10-21"`)
	lacks(t, sent.body+fmt.Sprint(sent.header), `"model"`, "Anthropic-Version")
}

func TestExtraHeadersAndFields(t *testing.T) {
	eachAPI(t, func(t *testing.T, a api) {
		server := serve(t, a.answer(), refuse(400, `{"error":"bad private-token"}`))
		s := server.settings()
		s.Temperature = new(0.5)
		s.Extra = &model.Extra{
			Headers: map[string]string{"api-key": "k", "authorization": "Token private-token"},
			Body:    []byte(`{"seed":9007199254740993,"options":{"top_k":3},"stream":null}`),
		}
		m := a.open(t, s)
		generate(t, m, question())
		sent := server.requests()[0]
		holds(t, fmt.Sprint(sent.header), "Api-Key:[k]", "Authorization:[Token private-token]")
		holds(t, sent.body, `"seed":9007199254740993`, `"top_k":3`, `"temperature":0.5`, "Hello")
		lacks(t, sent.body, `"stream":`)
		_, err := m.Generate(t.Context(), question())
		holds(t, fails(t, err, nil), "bad ***")
	})
}

// tokens gives a new key for each that is refused.
type tokens struct {
	issued int
	err    error
}

func (k *tokens) Key(_ context.Context, refused string) (string, error) {
	if refused == fmt.Sprint("private-", k.issued) {
		k.issued++
	}
	return fmt.Sprintln("private-" + fmt.Sprint(k.issued)), k.err
}

func TestAKeyIsFetchedAgainOnceItIsRefused(t *testing.T) {
	eachAPI(t, func(t *testing.T, a api) {
		server := serve(t, refuse(401, ""), a.answer(), refuse(403, `{"message":"Token expired"}`), a.answer(), refuse(401, ""))
		keys := &tokens{}
		m := a.open(t, model.Settings{BaseURL: server.URL, Keys: keys})
		generate(t, m, question())
		generate(t, m, question())
		_, err := m.Generate(t.Context(), question())
		holds(t, fails(t, err, nil), "api_key_command")
		var sent string
		for _, request := range server.requests() {
			sent += strings.TrimPrefix(request.header.Get("Authorization"), "Bearer private-")
		}
		if sent != "011223" {
			t.Errorf("sent the keys %s", sent)
		}
		keys.err = errors.New("not logged in")
		if _, err := m.Generate(t.Context(), question()); !errors.Is(err, keys.err) {
			t.Errorf("got %v", err)
		}
	})
}

func list(t *testing.T, m model.Model) []model.Info {
	t.Helper()
	models, err := m.(model.Lister).Models(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return models
}

func TestModelsAreListed(t *testing.T) {
	each(t, hostedAPIs(), func(t *testing.T, a api) {
		server := serve(t)
		server.pages["/v1/models?v=1"] = `{"has_more":true,"last_id":"c","data":[{"id":"d","shutdown_date":"2027-01-02"},
			{"id":"c","max_input_tokens":9,"retires_at":"2027-03-04T00:00:00Z"}]}`
		server.pages["/v1/models?after_id=c&v=1"] = `[{"id":"models/b","owned_by":"google","shutdown_date":null},
			{"id":"a","context_length":8,"expiration_date":"soon"},{"id":"d"}]`
		s := server.settings()
		s.BaseURL += "?v=1"
		want := []model.Info{
			{ID: "a", ContextWindow: 8}, {ID: "b"},
			{ID: "c", ContextWindow: 9, ShutdownDate: "2027-03-04"}, {ID: "d", ShutdownDate: "2027-01-02"},
		}
		if diff := cmp.Diff(want, list(t, a.open(t, s))); diff != "" {
			t.Error(diff)
		}
	})
}

func TestAnUnknownModelNamesThoseThatExist(t *testing.T) {
	listed := `{"id":"mini","name":"mini:latest"}`
	for i := range 24 {
		listed += fmt.Sprintf(`,{"id":"a%d","name":"a%[1]d"}`, i)
	}
	eachAPI(t, func(t *testing.T, a api) {
		for _, reply := range []http.HandlerFunc{
			refuse(400, `{"error":{"code":"model_not_found","message":"No."}}`),
			refuse(404, `{"error":{"type":"not_found_error","message":"model: m"}}`),
			refuse(404, `[{"error":{"message":"models/m is not found for API version v1beta"}}]`),
			refuse(404, `{"error":{"code":"DeploymentNotFound"}}`),
			refuse(400, `{"error":{"message":"m is not a valid model ID"}}`),
			refuse(400, `{"message":"Invalid model: m"}`),
		} {
			server := serve(t, reply)
			server.pages["/v1/models"] = `{"data":[` + listed + `]}`
			server.pages["/api/tags"] = `{"models":[` + listed + `]}`
			_, err := a.open(t, server.settings()).Generate(t.Context(), question())
			holds(t, fails(t, err, model.ErrUnknownModel), "the provider has mini, a0, ", "and 5 more", "agt model use")
		}
	})
}

func TestOllamasWindow(t *testing.T) {
	a := ollamaAPI()
	const trained = `"model_info":{"general.architecture":"x","x.context_length":50000}`
	for _, test := range []struct {
		shown         string
		setting, want int
	}{
		{`{` + trained + `}`, 0, 32768},
		{`{"parameters":"top_k 3\nnum_ctx    8192"}`, 0, 8192},
		{`{"parameters":"num_ctx 8192"}`, 40000, 40000},
		{`{` + trained + `}`, 90000, 50000},
	} {
		server := serve(t, refuse(400, a.overflow))
		server.pages["/api/show"] = test.shown
		s := server.settings()
		s.ContextWindow = test.setting
		_, err := a.open(t, s).Generate(t.Context(), question())
		holds(t, server.requests()[0].body, fmt.Sprintf(`"num_ctx":%d`, test.want))
		holds(t, fails(t, err, model.ErrContextWindow), fmt.Sprintf(" %d ", test.want))
	}
}

func TestOllamaDropsNothingSilently(t *testing.T) {
	a := ollamaAPI()
	server := serve(t, a.answer())
	server.pages["/api/version"] = `{"version":"0.12.6"}`
	server.pages["/api/show"] = `{"capabilities":["completion","tools"]}`
	image := model.Result{Media: []model.Media{{MIMEType: "image/png", Data: []byte("png")}}}
	generate(t, a.open(t, server.settings()), answered(question(), called("shot", "{}"), image))
	holds(t, server.requests()[0].body, "image/png, 3 bytes")

	old := serve(t, a.answer())
	old.pages["/api/version"] = `{"version":"0.9.7-rc1"}`
	_, err := a.open(t, old.settings()).Generate(t.Context(), question())
	holds(t, fails(t, err, nil), "Ollama 0.9.7", "0.12.6")
}
