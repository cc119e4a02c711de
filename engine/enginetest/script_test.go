package enginetest_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/agt/agt/engine/enginetest"
	"github.com/agt/agt/engine/model"
)

func Example() {
	script := enginetest.Script(enginetest.Call("search", `{"query":"deploy"}`), enginetest.Echo())

	first, _ := script.Generate(context.Background(), model.Request{})
	call := first.Message.Calls()[0]
	fmt.Println(call.Tool, call.Arguments)

	result := model.Message{Role: model.RoleTool, Parts: []model.Part{{Result: &model.Result{CallID: call.ID, Text: "2 results"}}}}
	second, _ := script.Generate(context.Background(), model.Request{Messages: []model.Message{first.Message, result}})
	fmt.Println(second.Message.Text())
	// Output:
	// search {"query":"deploy"}
	// 2 results
}

func TestDelayEndsWithTheContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := enginetest.Script(enginetest.Say("late").After(time.Hour)).Generate(ctx, model.Request{})
	if !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v", err)
	}
}

func TestHTTP(t *testing.T) {
	script := enginetest.Script(enginetest.Call("files.read", `{}`), enginetest.Echo(), enginetest.Fail(model.ErrUnavailable))
	for _, test := range []struct {
		name, path, body string
		status           int
		want             string
	}{
		{"wire name", "/v1/responses", `{"input":"hi","tools":[{"name":"files_read"}]}`, 200, `"name":"files_read"`},
		{"prefixed name", "/chat/completions", `{"tools":[{"function":{"name":"mcp__files__read"}}]}`, 200, `"name":"mcp__files__read"`},
		{"unknown name", "/chat/completions", `{"stream":true}`, 200, `"name":"files.read"`},
		{"responses echo", "/responses", `{"stream":true,"input":[{"role":"assistant","content":"So"},{"type":"function_call"},
			{"type":"function_call_output","output":[{"text":"42"}]}]}`, 200, `"delta":"42"`},
		{"chat echo", "/chat/completions", `{"messages":[{"role":"assistant","content":null,"tool_calls":[{}]},{"role":"tool","content":"42"}]}`, 200, `"content":"42"`},
		{"failure", "/responses", `{"input":[{"type":"function_call"},{"role":"tool"},{"type":"function_call"}]}`, 429, "insufficient_quota"},
	} {
		t.Run(test.name, func(t *testing.T) {
			w := httptest.NewRecorder()
			script.ServeHTTP(w, httptest.NewRequest(http.MethodPost, test.path, strings.NewReader(test.body)))
			if w.Code != test.status || !strings.Contains(w.Body.String(), test.want) {
				t.Errorf("got %d %s, want %d with %s", w.Code, w.Body, test.status, test.want)
			}
		})
	}
	if got := script.Requests()[0].Messages[0].Text(); got != "hi" {
		t.Errorf("recorded %q", got)
	}
}
