package wire_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/agt/agt/engine/model"
)

func chatDelta(fields string) []string { return []string{`{"choices":[{"delta":{` + fields + `}}]}`} }

func TestBentFramingIsRead(t *testing.T) {
	eachAPI(t, func(t *testing.T, a api) {
		events := slices.Concat(a.text("Hi"), a.ends[model.StopDone])
		layOut := func(layout string) string {
			var body strings.Builder
			for _, event := range events {
				fmt.Fprintf(&body, layout, strings.ReplaceAll(event, "\n", ""))
			}
			return body.String()
		}
		var indented bytes.Buffer
		_ = json.Indent(&indented, []byte(a.whole), "", " ")
		for name, body := range map[string]string{
			"empty data":      layOut("data:\n\ndata: %s\n\n"),
			"comments":        layOut(": wait\n\nid: 1\nretry: 5\ndata: %s\n: still here\n\n"),
			"pings":           layOut("event: ping\ndata: alive\n\ndata: %s\n\n"),
			"CRLF, no space":  layOut("data:%s\r\n\r\n"),
			"no blank lines":  layOut("data: %s\n"),
			"no last newline": strings.TrimSpace(layOut("data: %s\n\n")),
			"byte order mark": "\ufeff" + layOut("data: %s\n\n"),
			"several lines":   strings.ReplaceAll(layOut("data: %s\n\n"), `,"`, ",\ndata: \""),
			"not streamed":    indented.String(),
		} {
			t.Run(name, func(t *testing.T) {
				server := serve(t, refuse(200, body, "Content-Type", "application/json"))
				var shown string
				req := question()
				req.OnText = func(text string) { shown += text }
				if got := generate(t, a.open(t, server.settings()), req).Message.Text(); got != "Hi" || shown != "Hi" {
					t.Errorf("got %q, and showed %q", got, shown)
				}
			})
		}
	})
}

func TestAStreamCutAtAnyByteGivesNoPartialCall(t *testing.T) {
	eachAPI(t, func(t *testing.T, a api) {
		const arguments = `{"path":"a"}`
		events := slices.Concat(a.text("Hi"), a.call(1, "c1", "write", arguments), a.ends[model.StopDone])
		body := "data: " + strings.ReplaceAll(strings.Join(events, "\x00"), "\n", "")
		body = strings.ReplaceAll(body, "\x00", "\n\ndata: ")
		req := question("write")
		req.OnText = func(string) {} // so that a broken stream is not retried
		var length atomic.Int64
		server := serve(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, body[:length.Load()]) })
		m := a.open(t, server.settings())
		for n := strings.Index(body, `"i"`); n <= len(body); n++ {
			length.Store(int64(n))
			resp, err := m.Generate(t.Context(), req)
			if calls := resp.Message.Calls(); err == nil && (len(calls) != 1 || calls[0].Arguments != arguments) {
				t.Fatalf("after %d bytes: got %v", n, calls)
			}
			if err != nil && (n == len(body) || !errors.Is(err, model.ErrUnavailable)) {
				t.Fatalf("after %d bytes: %v", n, err)
			}
		}
	})
}

func TestBentChatDeltasAreRead(t *testing.T) {
	a := chatAPI()
	call := func(id, name, arguments string) model.Part {
		return model.Part{Call: &model.Call{ID: id, Tool: name, Arguments: arguments}}
	}
	for name, test := range map[string]struct {
		deltas []string
		want   []model.Part
	}{
		"parts": {
			[]string{`"content":[{"type":"text","text":"H"},"i",{"type":"reference"}]`, `"content":{"text":"!"}`, `"content":null`},
			[]model.Part{{Text: "Hi!"}},
		},
		"arguments as an object, id as a number": {
			[]string{`"tool_calls":[{"id":7,"function":{"name":"a","arguments":{"n":1}}}]`},
			[]model.Part{call("7", "a", `{"n":1}`)},
		},
		"the name in every piece": {
			[]string{
				`"tool_calls":[{"function":{"name":"a","arguments":"{\"n\":{}"}}]`,
				`"tool_calls":[{"function":{"name":"a","arguments":"}"}}]`,
			},
			[]model.Part{call("", "a", `{"n":{}}`)},
		},
		"calls with no index that take turns": {
			[]string{
				`"tool_calls":[{"id":"1","function":{"name":"a","arguments":"{"}},{"id":"2","function":{"name":"b"}}]`,
				`"tool_calls":[{"id":"1","function":{"arguments":"}"}},{"id":"2","function":{"arguments":"{}"}}]`,
			},
			[]model.Part{call("1", "a", "{}"), call("2", "b", "{}")},
		},
		"a placeholder": {[]string{`"content":"Hi","tool_calls":[{"index":0,"function":{}}]`}, []model.Part{{Text: "Hi"}}},
	} {
		var events []string
		for _, fields := range test.deltas {
			events = append(events, chatDelta(fields)...)
		}
		got := generate(t, a.open(t, serve(t, a.answer(events)).settings()), question()).Message.Parts
		if diff := cmp.Diff(test.want, got); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestResponsesTextThatComesOnlyAsDeltas(t *testing.T) {
	a := responsesAPI()
	server := serve(t, a.answer(a.text("Hi")[:2]))
	holds(t, generate(t, a.open(t, server.settings()), question()).Message.Text(), "Hi")
}

func TestHalfACharacterLeavesTheHistoryValid(t *testing.T) {
	eachAPI(t, func(t *testing.T, a api) {
		const arguments = `{"q":"\ud99c"}`
		server := serve(t, a.answer(a.call(1, "c1", "search", arguments)))
		m := a.open(t, server.settings())
		holds(t, generate(t, m, question("search")).Message.Calls()[0].Arguments, `{"q":"\ufffd"}`)
		generate(t, m, answered(question("search"), called("search", arguments), model.Result{}))
		lacks(t, server.requests()[1].body, "ud99c")
	})
}

func TestChatReasoningIsJoinedAndSentBack(t *testing.T) {
	a := chatAPI()
	detail := func(fields string) []string {
		return chatDelta(`"reasoning_details":[{"type":"reasoning.` + fields + `}]`)
	}
	server := serve(t, a.answer(
		detail(`text","index":0,"text":"Let me ","signature":null`),
		detail(`text","index":0,"text":"see."`),
		detail(`text","index":0,"signature":"c2ln"`),
		detail(`text","index":0,"text":"More."`),
		detail(`summary","index":1,"summary":"A"`),
		detail(`summary","index":1,"summary":"B"`),
		detail(`encrypted","data":"x"`),
		detail(`encrypted","data":"y"`),
		chatDelta(`"content":[{"type":"thinking","thinking":[{"type":"text","text":"Hm"}]}]`),
		a.text("Hi"), a.call(0, "c1", "search", "{}"),
	))
	m := a.open(t, server.settings())
	generate(t, m, answered(question(), generate(t, m, question()).Message, model.Result{}))
	holds(t, server.requests()[1].body,
		`"reasoning_details":[{"index":0,"signature":"c2ln","text":"Let me see.","type":"reasoning.text"},`+
			`{"index":0,"text":"More.","type":"reasoning.text"},{"index":1,"summary":"AB","type":"reasoning.summary"},`+
			`{"data":"x","type":"reasoning.encrypted"},{"data":"y","type":"reasoning.encrypted"}]`,
		`"content":[{"type":"thinking","thinking":[{"type":"text","text":"Hm"}]},{"type":"text","text":"Hi"}]`)
}

func TestChatUsage(t *testing.T) {
	for usage, want := range map[string]model.Usage{
		`"prompt_tokens":"5","completion_tokens":2.0,"cost":null`:   {InputTokens: 5, OutputTokens: 2},
		`"prompt_tokens":5,"completion_tokens":2,"total_tokens":17`: {InputTokens: 5, OutputTokens: 12},
		`"cost":0`: {CostUSD: new(0.0)},
		`"cost":0.25,"cost_details":{"upstream_inference_cost":2}`:                {CostUSD: new(0.25)},
		`"cost":0.25,"is_byok":true,"cost_details":{"upstream_inference_cost":2}`: {CostUSD: new(2.25)},
		`"cost":0.25,"is_byok":true`:                                              {},
		`"cost":-1`:                                                               {},
		`"cost":{"tokens":1}`:                                                     {},
	} {
		server := serve(t, stream([]string{`{"choices":[{"finish_reason":"STOP"}],"usage":{` + usage + `}}`}))
		if diff := cmp.Diff(want, generate(t, chatAPI().open(t, server.settings()), question()).Usage); diff != "" {
			t.Errorf("%s: %s", usage, diff)
		}
	}
}
