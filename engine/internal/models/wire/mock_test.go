package wire_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/agt/agt/engine/internal/models/anthropic"
	"github.com/agt/agt/engine/internal/models/ollama"
	"github.com/agt/agt/engine/internal/models/openai"
	"github.com/agt/agt/engine/model"
)

const key = "not-a-real-key"

// api is one API: how to reach it, and how its server says things.
type api struct {
	name     string
	provider model.Provider
	path     string
	// text and call are the events of one piece of an answer.
	text func(text string) []string
	call func(index int, id, name, arguments string) []string
	// ends close an answer that read 100 tokens and wrote 7, which comes to usage.
	ends  map[model.Stop][]string
	usage model.Usage
	// full closes an answer that has filled the context window, if the API can say so.
	full []string
	// whole is the answer "Hi" from a server that does not stream.
	whole string
	// mistyped is an event that has no clear meaning, because of field.
	mistyped, field string
	// reasoning is some events, and replayed how the next request must hold them, in order.
	reasoning, replayed []string
	// failure is an error inside a stream that is worth retrying.
	failure  string
	overflow string
	image    string
	settings []string
}

func quote(text string) string {
	data, _ := json.Marshal(text)
	return string(data)
}

func cachedUsage() model.Usage {
	return model.Usage{InputTokens: 100, OutputTokens: 7, CachedTokens: 60, CacheWriteTokens: 10}
}

func responsesAPI() api {
	end := func(status, reason string) []string {
		return []string{fmt.Sprintf(`{"type":"response.%s","response":{"status":%[1]q,"error":null,"incomplete_details":%s,
			"usage":{"input_tokens":100,"output_tokens":7,
			"input_tokens_details":{"cached_tokens":60,"cache_write_tokens":10}}}}`, status, reason)}
	}
	done := func(item string) string { return `{"type":"response.output_item.done","item":` + item + `}` }
	reasoning := `{"id":"rs_1","type":"reasoning","summary":[],"encrypted_content":"c2VjcmV0"}`
	return api{
		name: "responses", provider: openai.New, path: "/v1/responses", usage: cachedUsage(),
		whole:    `{"object":"response","status":"completed","output":[{"type":"message","content":[{"text":"Hi"}]}]}`,
		mistyped: done(`{"type":"function_call","name":["private"]}`), field: "name",
		text: func(text string) []string {
			return []string{
				`{"type":"response.output_text.delta","delta":` + quote(text[:1]) + `}`,
				`{"type":"response.output_text.delta","delta":` + quote(text[1:]) + `}`,
				done(`{"type":"message","id":"msg_1","content":[{"type":"output_text","text":` + quote(text) + `}]}`),
			}
		},
		call: func(_ int, id, name, arguments string) []string {
			return []string{done(fmt.Sprintf(`{"type":"function_call","id":"fc_1","call_id":%q,"name":%q,"arguments":%q}`, id, name, arguments))}
		},
		ends: map[model.Stop][]string{
			model.StopDone:    end("completed", "null"),
			model.StopLength:  end("incomplete", `{"reason":"max_output_tokens"}`),
			model.StopRefusal: append([]string{done(`{"type":"message","content":[{"type":"refusal","refusal":"No."}]}`)}, end("completed", "null")...),
		},
		reasoning: []string{done(reasoning), done(`{"type":"message","id":"msg_0","phase":"commentary","content":[{"text":"So"}]}`)},
		replayed:  []string{reasoning, `"id":"msg_0","phase":"commentary"`, `"id":"fc_1"`},
		failure:   `{"type":"response.failed","response":{"error":{"code":"server_error","message":"Oops"}}}`,
		overflow:  `{"error":{"code":"context_length_exceeded","message":"Too much."}}`,
		image:     `{"type":"input_image","image_url":"data:image/png;base64,cG5n"}`,
		settings:  []string{`"max_output_tokens":99`, `"reasoning":{"effort":"low"}`, `"store":false`, `"strict":false`, `"reasoning.encrypted_content"`},
	}
}

func chatAPI() api {
	delta := func(fields string) string {
		return `{"choices":[{"delta":{` + fields + `},"finish_reason":null}],"error":null}`
	}
	end := func(reason string) []string {
		return []string{`{"choices":[{"delta":{},"finish_reason":"` + reason + `"}]}`,
			`{"choices":[],"usage":{"prompt_tokens":100,"completion_tokens":7,
				"prompt_tokens_details":{"cached_tokens":60,"cache_write_tokens":10}}}`, "[DONE]"}
	}
	return api{
		name: "chat", path: "/v1/chat/completions", usage: cachedUsage(), full: end("model_length"),
		whole:    `{"choices":[{"message":{"content":"Hi"},"finish_reason":"stop"}]}`,
		mistyped: delta(`"content":[{"type":"audio","data":"private"}]`), field: "choices.delta.content",
		provider: func(s model.Settings) (model.Model, error) {
			s.API = "chat"
			return openai.New(s)
		},
		text: func(text string) []string {
			return []string{delta(`"content":` + quote(text[:1])), delta(`"content":` + quote(text[1:]))}
		},
		call: func(index int, id, name, arguments string) []string {
			half := len(arguments) / 2
			return []string{
				delta(fmt.Sprintf(`"tool_calls":[{"index":%d,"id":%q,"function":{"name":%q,"arguments":%q}}]`, index, id, name, arguments[:half])),
				delta(fmt.Sprintf(`"tool_calls":[{"index":%d,"function":{"arguments":%q}}]`, index, arguments[half:])),
			}
		},
		ends: map[model.Stop][]string{model.StopDone: end("stop"), model.StopLength: end("length"), model.StopRefusal: end("content_filter")},
		reasoning: []string{delta(`"reasoning_content":"Let me "`), delta(`"reasoning_content":"see.","reasoning_details":[{"data":"c2VjcmV0"}]`),
			delta(`"tool_calls":[{"index":1,"extra_content":{"signature":"c2ln"}}]`)},
		replayed: []string{`"extra_content":{"signature":"c2ln"}`, `"reasoning_content":"Let me see."`, `"reasoning_details":[{"data":"c2VjcmV0"}]`},
		failure:  `{"error":{"code":502,"message":"Oops"}}`,
		overflow: `{"error":{"code":400,"type":"exceed_context_size_error","message":"request exceeds the available context size"}}`,
		image:    `{"type":"image_url","image_url":{"url":"data:image/png;base64,cG5n"}}`,
		settings: []string{`"max_completion_tokens":99`, `"reasoning_effort":"low"`, `"include_usage":true`},
	}
}

func messagesAPI() api {
	start := func(index int, block string) string {
		return fmt.Sprintf(`{"type":"content_block_start","index":%d,"content_block":%s}`, index, block)
	}
	delta := func(index int, field, value string) string {
		return fmt.Sprintf(`{"type":"content_block_delta","index":%d,"delta":{%q:%s}}`, index, field, quote(value))
	}
	end := func(reason string) []string {
		return []string{`{"type":"message_start","message":{"usage":{"input_tokens":30,"cache_read_input_tokens":60,"cache_creation_input_tokens":10}}}`,
			`{"type":"ping"}`, `{"type":"message_delta","delta":{"stop_reason":"` + reason + `"},"usage":{"input_tokens":null,"output_tokens":7}}`, `{"type":"message_stop"}`}
	}
	redacted := `{"type":"redacted_thinking","data":"c2VjcmV0"}`
	return api{
		name: "messages", provider: anthropic.New, path: "/v1/messages", usage: cachedUsage(),
		full:     end("model_context_window_exceeded"),
		whole:    `{"type":"message","content":[{"type":"text","text":"Hi"}],"stop_reason":"end_turn"}`,
		mistyped: `{"type":"content_block_delta","delta":{"text":["private"]}}`, field: "delta.text",
		text: func(text string) []string {
			return []string{start(0, `{"type":"text","text":""}`), delta(0, "text", text[:1]), delta(0, "text", text[1:])}
		},
		call: func(index int, id, name, arguments string) []string {
			half := len(arguments) / 2
			return []string{start(index, fmt.Sprintf(`{"type":"tool_use","id":%q,"name":%q,"input":{}}`, id, name)),
				delta(index, "partial_json", arguments[:half]), delta(index, "partial_json", arguments[half:])}
		},
		ends: map[model.Stop][]string{model.StopDone: end("end_turn"), model.StopLength: end("max_tokens"), model.StopRefusal: end("refusal")},
		reasoning: []string{start(8, `{"type":"thinking","thinking":""}`), delta(8, "thinking", "Let me "), delta(8, "thinking", "see."),
			delta(8, "signature", "c2ln"), start(9, redacted)},
		replayed: []string{`{"signature":"c2ln","thinking":"Let me see.","type":"thinking"}`, redacted, `"tool_use"`},
		failure:  `{"type":"error","error":{"type":"overloaded_error","message":"Oops"}}`,
		overflow: `{"type":"error","error":{"type":"invalid_request_error","message":"prompt is too long: 9 tokens > 8 maximum"}}`,
		image:    `{"type":"image","source":{"type":"base64","media_type":"image/png","data":"cG5n"}}`,
		settings: []string{`"max_tokens":99`, `"output_config":{"effort":"low"}`, `"thinking":{"type":"adaptive"}`},
	}
}

func ollamaAPI() api {
	chunk := func(fields string) string { return `{"message":{"role":"assistant",` + fields + `},"done":false}` }
	end := func(reason string, input int) []string {
		return []string{fmt.Sprintf(`{"done":true,"done_reason":%q,"prompt_eval_count":%d,"eval_count":7}`, reason, input)}
	}
	return api{
		name: "ollama", provider: ollama.New, path: "/api/chat", usage: model.Usage{InputTokens: 100, OutputTokens: 7},
		text: func(text string) []string {
			return []string{chunk(`"content":` + quote(text[:1])), chunk(`"content":` + quote(text[1:]))}
		},
		call: func(_ int, id, name, arguments string) []string {
			if !json.Valid([]byte(arguments)) {
				arguments = quote(arguments)
			}
			return []string{chunk(fmt.Sprintf(`"tool_calls":[{"id":%q,"function":{"name":%q,"arguments":%s}}]`, id, name, arguments))}
		},
		ends:      map[model.Stop][]string{model.StopDone: end("stop", 100), model.StopLength: end("length", 100)},
		full:      end("length", 32761),
		whole:     `{"message":{"content":"Hi"},"done":true}`,
		mistyped:  chunk(`"content":["private"]`),
		field:     "message.content",
		reasoning: []string{chunk(`"thinking":"Let me "`), chunk(`"thinking":"see c2VjcmV0."`)},
		replayed:  []string{`"thinking":"Let me see c2VjcmV0."`, `"tool_calls"`, `"tool_name":"search"`},
		failure:   `{"error":"Oops"}`,
		overflow:  `{"error":"the input length exceeds the context length"}`,
		image:     `"images":["cG5n"]`,
		settings:  []string{`"num_predict":99`, `"think":"low"`, `"truncate":false`, `"shift":false`, `"num_ctx":32768`},
	}
}

// hostedAPIs are those that need a key at their own address.
func hostedAPIs() []api { return []api{responsesAPI(), chatAPI(), messagesAPI()} }

func eachAPI(t *testing.T, test func(*testing.T, api)) {
	each(t, append(hostedAPIs(), ollamaAPI()), test)
}

func each(t *testing.T, apis []api, test func(*testing.T, api)) {
	for _, a := range apis {
		t.Run(a.name, func(t *testing.T) { test(t, a) })
	}
}

// stream sends events, and flushes each as a real server does.
func stream(groups ...[]string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		contentType, layout := "text/event-stream", "data: %s\n\n"
		if r.URL.Path == "/api/chat" {
			contentType, layout = "application/x-ndjson", "%s\n"
		}
		w.Header().Set("Content-Type", contentType)
		for _, events := range groups {
			for _, event := range events {
				_, _ = fmt.Fprintf(w, layout, strings.ReplaceAll(event, "\n", ""))
				w.(http.Flusher).Flush()
			}
		}
	}
}

// answer is a whole turn.
func (a api) answer(groups ...[]string) http.HandlerFunc {
	return stream(append(groups, a.ends[model.StopDone])...)
}

func refuse(status int, body string, header ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for i := 0; i < len(header); i += 2 {
			w.Header().Set(header[i], header[i+1])
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

// mock gives its replies in order, and repeats the last.
type mock struct {
	*httptest.Server
	// pages answer, by path and query, the requests about models. These take no reply, and are not recorded.
	pages       map[string]string
	mu          sync.Mutex
	received    []request
	connections int
}

type request struct {
	url, body string
	header    http.Header
}

func serve(t *testing.T, replies ...http.HandlerFunc) *mock {
	m := &mock{pages: map[string]string{}}
	m.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet || r.URL.Path == "/api/show" {
			if page, ok := m.pages[r.URL.String()]; ok {
				_, _ = io.WriteString(w, page)
			} else {
				http.NotFound(w, r)
			}
			return
		}
		body, _ := io.ReadAll(r.Body)
		if !json.Valid(body) {
			t.Errorf("the request is not JSON: %s", body)
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		m.mu.Lock()
		reply := replies[min(len(m.received), len(replies)-1)]
		m.received = append(m.received, request{r.URL.String(), string(body), r.Header})
		m.mu.Unlock()
		reply(w, r)
	}))
	m.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		m.mu.Lock()
		defer m.mu.Unlock()
		if state == http.StateNew {
			m.connections++
		}
	}
	m.Start()
	t.Cleanup(m.Close)
	return m
}

func (m *mock) requests() []request {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.received
}

func (m *mock) settings() model.Settings {
	return model.Settings{Model: "m", BaseURL: m.URL + "/v1", APIKey: key, APIKeyEnv: "MY_KEY"}
}

func (a api) open(t testing.TB, s model.Settings) model.Model {
	t.Helper()
	m, err := a.provider(s)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func generate(t testing.TB, m model.Model, req model.Request) model.Response {
	t.Helper()
	resp, err := m.Generate(t.Context(), req)
	if err != nil {
		t.Fatal(err)
	}
	return resp
}

func question(tools ...string) model.Request {
	req := model.Request{System: "Be brief.", Messages: []model.Message{{Role: model.RoleUser, Parts: []model.Part{{Text: "Hello"}}}}}
	for _, name := range tools {
		req.Tools = append(req.Tools, model.Tool{Name: name, InputSchema: []byte(`{"type":"object"}`)})
	}
	return req
}

// answered adds a turn to a request, with the same result for each of its calls.
func answered(req model.Request, turn model.Message, result model.Result) model.Request {
	results := model.Message{Role: model.RoleTool}
	for _, call := range turn.Calls() {
		result := result
		result.CallID = call.ID
		results.Parts = append(results.Parts, model.Part{Result: &result})
	}
	req.Messages = append(req.Messages, turn, results)
	return req
}

func called(tool, arguments string) model.Message {
	return model.Message{Role: model.RoleAssistant, Parts: []model.Part{{Call: &model.Call{ID: "c1", Tool: tool, Arguments: arguments}}}}
}

func holds(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("%s is not in\n%s", want, text)
		}
	}
}

func lacks(t *testing.T, text string, unwanted ...string) {
	t.Helper()
	for _, bad := range unwanted {
		if strings.Contains(text, bad) {
			t.Errorf("%s is in\n%s", bad, text)
		}
	}
}
