package engine_test

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	otlp "go.opentelemetry.io/proto/slim/otlp/trace/v1"
	"google.golang.org/protobuf/proto"

	"github.com/agt/agt/engine"
	"github.com/agt/agt/engine/enginetest"
	"github.com/agt/agt/engine/model"
	"github.com/agt/agt/engine/tool"
	"github.com/agt/agt/resources"
)

// collector receives traces, and decodes them with OpenTelemetry's own types.
type collector struct {
	*httptest.Server
	mu       sync.Mutex
	spans    []*otlp.Span
	received string
}

func newCollector(t *testing.T) *collector {
	c := &collector{}
	c.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		var traces otlp.TracesData
		if r.URL.Path != "/v1/traces" || r.Header.Get("Content-Type") != "application/x-protobuf" || proto.Unmarshal(body, &traces) != nil {
			http.Error(w, "not OTLP", http.StatusBadRequest)
			return
		}
		c.mu.Lock()
		defer c.mu.Unlock()
		c.received += r.Header.Get("Authorization") + string(body)
		c.spans = append(c.spans, traces.ResourceSpans[0].ScopeSpans[0].Spans...)
	}))
	t.Cleanup(c.Close)
	return c
}

// outline lists the spans as they ended, each below its parent's name and with its kind of error.
func (c *collector) outline() (lines []string) {
	names := map[string]string{}
	for _, span := range c.spans {
		names[string(span.SpanId)] = span.Name + " > "
	}
	for _, span := range c.spans {
		line := names[string(span.ParentSpanId)] + span.Name
		if span.Status.GetCode() == otlp.Status_STATUS_CODE_ERROR {
			line += " !" + attributeOf(span, "error.type")
		}
		lines = append(lines, line)
	}
	return lines
}

func attributeOf(span *otlp.Span, key string) string {
	for _, a := range span.Attributes {
		if a.Key == key && a.Value.GetIntValue() != 0 {
			return fmt.Sprint(a.Value.GetIntValue())
		} else if a.Key == key {
			return a.Value.GetStringValue()
		}
	}
	return ""
}

// runTraced runs the fixture's agent in an engine with these variables, closes it, and returns its warnings.
func runTraced(f fixture, m model.Model, variables ...string) (run *engine.Run, warnings string) {
	var mu sync.Mutex
	e, err := engine.Open(f.dir, engine.Options{
		Tools:     tracedTools(),
		Providers: map[string]model.Provider{"test": func(model.Settings) (model.Model, error) { return m, nil }},
		Environ:   append(variables, "CTX_CONFIG_DIR="+f.t.TempDir(), "SERVICE_API_KEY="+apiKey),
		Trust:     true,
		Warn: func(message string) {
			mu.Lock()
			defer mu.Unlock()
			warnings += message + "\n"
		},
	})
	must(f.t, err)
	approve := func(context.Context, engine.Approval) engine.Answer { return engine.AnswerYes }
	run, err = e.Runs().Start(f.t.Context(), "tester", "the private task", engine.RunOptions{CallOptions: engine.CallOptions{Prompt: approve}})
	must(f.t, errors.Join(err, e.Close()))
	mu.Lock()
	defer mu.Unlock()
	return run, warnings
}

func tracedTools() []tool.Tool {
	fail := func(context.Context, string) (string, error) { return "", errors.New("the private error") }
	return []tool.Tool{echoTool(), goTool("go.fail", resources.WorkspaceWrite, fail)}
}

func tracedScript() model.Model {
	return enginetest.Script(
		enginetest.Call("go.echo", `{"text":"the private argument `+apiKey+`"}`),
		enginetest.Call("go.fail", `{}`),
		enginetest.Say("the private answer"),
	)
}

func TestARunIsTraced(t *testing.T) {
	t.Parallel()
	c := newCollector(t)
	const traceID = "0af7651916cd43dd8448eb211c80319c"
	run, warnings := runTraced(newFixture(t, nil, "", tracedTools()...), tracedScript(),
		"OTEL_EXPORTER_OTLP_ENDPOINT="+c.URL+"/", "OTEL_EXPORTER_OTLP_TIMEOUT=60000",
		"OTEL_EXPORTER_OTLP_HEADERS=Authorization=Bearer%20abc", "TRACEPARENT=00-"+traceID+"-b7ad6b7169203331-01")
	want := []string{
		"invoke_agent tester > chat one",
		"invoke_agent tester > execute_tool go.echo",
		"invoke_agent tester > chat one",
		"invoke_agent tester > await_approval go.fail",
		"invoke_agent tester > execute_tool go.fail !failed",
		"invoke_agent tester > chat one",
		"invoke_agent tester",
	}
	if got := c.outline(); !slices.Equal(got, want) || warnings != "" {
		t.Fatalf("the spans are %q, with the warnings %q", got, warnings)
	}
	chat, root := c.spans[0], c.spans[len(c.spans)-1]
	if attributeOf(root, "agt.run.id") != run.ID || hex.EncodeToString(root.TraceId) != traceID {
		t.Errorf("the run's span is %v", root)
	}
	if attributeOf(chat, "gen_ai.provider.name") != "test" || attributeOf(chat, "gen_ai.usage.input_tokens") == "" {
		t.Errorf("the first request's span is %v", chat)
	}
	if chat.StartTimeUnixNano < root.StartTimeUnixNano || chat.EndTimeUnixNano > c.spans[1].StartTimeUnixNano {
		t.Errorf("the spans are out of order: %v", c.spans)
	}
	if !strings.HasPrefix(c.received, "Bearer abc") || strings.Contains(c.received, "private") {
		t.Errorf("the collector received %q", c.received)
	}
}

func TestTracesHoldContentIfAskedButNoCredential(t *testing.T) {
	t.Parallel()
	c := newCollector(t)
	runTraced(newFixture(t, nil, "", tracedTools()...), tracedScript(),
		"OTEL_EXPORTER_OTLP_TRACES_ENDPOINT="+c.URL+"/v1/traces", "OTEL_EXPORTER_OTLP_TIMEOUT=60000",
		"OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=true")
	for _, content := range []string{"task", "argument", "error", "answer"} {
		if !strings.Contains(c.received, "the private "+content) {
			t.Errorf("the traces lack the %s", content)
		}
	}
	if strings.Contains(c.received, apiKey) {
		t.Error("the traces hold a credential")
	}
}

func TestAFailedRequestIsTraced(t *testing.T) {
	t.Parallel()
	usingNothing := modelFunc(func(context.Context, model.Request) (model.Response, error) {
		return model.Response{}, errors.New("no")
	})
	for wantUsed, broken := range map[string]model.Model{"": usingNothing, "1000": failingAfter(errors.New("no"))} {
		c := newCollector(t)
		runTraced(newFixture(t, nil, ""), broken, "OTEL_EXPORTER_OTLP_ENDPOINT="+c.URL, "OTEL_EXPORTER_OTLP_TIMEOUT=60000")
		want := []string{"invoke_agent tester > chat one !model_error", "invoke_agent tester !model_error"}
		if got := c.outline(); !slices.Equal(got, want) {
			t.Fatalf("the spans are %q", got)
		}
		if used := attributeOf(c.spans[0], "gen_ai.usage.input_tokens"); used != wantUsed {
			t.Errorf("the failed request is said to have used %q tokens, want %q", used, wantUsed)
		}
	}
}

func TestARequestThatATimeoutCutsShortIsTraced(t *testing.T) {
	t.Parallel()
	c := newCollector(t)
	asked := false
	endless := modelFunc(func(ctx context.Context, _ model.Request) (model.Response, error) {
		asked = true
		<-ctx.Done()
		return model.Response{Usage: model.Usage{InputTokens: 1000}}, ctx.Err()
	})
	f := newFixture(t, nil, "[agent.execution]\ntimeout_seconds = 1\n")
	runTraced(f, endless, "OTEL_EXPORTER_OTLP_ENDPOINT="+c.URL, "OTEL_EXPORTER_OTLP_TIMEOUT=60000")
	if !asked {
		t.Skip("the time was up before the request began")
	}
	if got := c.outline(); len(got) != 2 || attributeOf(c.spans[0], "gen_ai.usage.input_tokens") != "1000" {
		t.Errorf("the spans are %q", got)
	}
}

func TestTracingNeverFailsARun(t *testing.T) {
	t.Parallel()
	c := newCollector(t)
	silent := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { <-t.Context().Done() }))
	t.Cleanup(silent.Close)
	const endpoint = "OTEL_EXPORTER_OTLP_ENDPOINT="
	for variables, want := range map[string]string{
		endpoint + silent.URL: "did not answer within 500ms",
		endpoint + c.URL + "/wrong OTEL_EXPORTER_OTLP_TIMEOUT=60000": "it answered 400 Bad Request",
		endpoint + "collector:4318":                                  "must be a URL",
		endpoint + c.URL + " OTEL_EXPORTER_OTLP_PROTOCOL=grpc":       "http/protobuf",
		endpoint + c.URL + " OTEL_EXPORTER_OTLP_HEADERS=key":         "name=value",
		endpoint + c.URL + " OTEL_SDK_DISABLED=true":                 "",
		endpoint + c.URL + " OTEL_TRACES_EXPORTER=none":              "",
	} {
		run, warnings := runTraced(newFixture(t, nil, ""), enginetest.Script(enginetest.Say("Done.")), strings.Fields(variables)...)
		if run.Output != "Done." || !strings.Contains(warnings, want) || want == "" && warnings != "" || len(c.spans) > 0 {
			t.Errorf("with %s, the output is %q, the warnings %q, and the spans %q", variables, run.Output, warnings, c.outline())
		}
	}
}

func TestADelegatedRunIsTracedBelowItsCall(t *testing.T) {
	t.Parallel()
	c := newCollector(t)
	f := newFixture(t, nil, "")
	f.write(".ctx/agents/helper.toml", "[agent]\nname = 'helper'\n[prompt]\nsystem = 'Help.'\n")
	f.write(".ctx/agents/tester.toml", `[agent]
		name = 'tester'
		tools = ['agent.invoke']
		delegation.allow = ['helper']
		permissions.allow = ['read_only', 'agent_delegate']
		[prompt]
		system = 'Lead.'`)
	lead := enginetest.Script(enginetest.Call("agent.invoke", `{"agent":"helper","input":"Look."}`), enginetest.Say("Done."))
	helper := enginetest.Script(enginetest.Say("Seen."))
	both := modelFunc(func(ctx context.Context, req model.Request) (model.Response, error) {
		if strings.HasPrefix(req.System, "Help.") {
			return helper.Generate(ctx, req)
		}
		return lead.Generate(ctx, req)
	})
	runTraced(f, both, "OTEL_EXPORTER_OTLP_ENDPOINT="+c.URL, "OTEL_EXPORTER_OTLP_TIMEOUT=60000")
	if got := c.outline(); !slices.Contains(got, "execute_tool agent.invoke > invoke_agent helper") {
		t.Errorf("the spans are %q", got)
	}
}
