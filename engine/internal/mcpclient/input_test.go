package mcpclient

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/agt/agt/engine/tool"
	"github.com/agt/agt/resources"
	"github.com/agt/agt/testdata/mcptest"
)

// onEachWire runs a test against a server that offers and asks everything, on each transport and in both ways of asking.
func onEachWire(t *testing.T, test func(*testing.T, *resources.Server)) {
	for _, revision := range []string{"2025-11-25", "2026-07-28"} {
		t.Run("stdio/"+revision, func(t *testing.T) {
			test(t, local(t, "--asking", "--offers", "--protocol", revision))
		})
		t.Run("http/"+revision, func(t *testing.T) {
			test(t, hosted(t, mcptest.Handler(mcptest.Config{Asking: true, Offers: true, Protocol: revision})))
		})
	}
	t.Run("sse", func(t *testing.T) {
		s := mcptest.New(mcptest.Config{Asking: true, Offers: true})
		server := hosted(t, mcp.NewSSEHandler(func(*http.Request) *mcp.Server { return s }, nil))
		server.Transport = resources.TransportSSE
		test(t, server)
	})
}

// says returns the text of a call that must succeed.
func says(t *testing.T, s *Session, name, arguments string) string {
	t.Helper()
	result, err := call(t, s, name, arguments)
	check(t, err)
	return result.Text
}

// transcript collects lines from several goroutines.
type transcript struct {
	mu    sync.Mutex
	lines []string
}

func (l *transcript) add(line string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.lines = append(l.lines, line)
}

func (l *transcript) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return strings.Join(l.lines, "\n")
}

func TestAPersonAnswersInTheirOwnTime(t *testing.T) {
	onEachWire(t, func(t *testing.T, server *resources.Server) {
		t.Parallel()
		server.TimeoutSeconds = 1
		var asked transcript
		s := connect(t, server, Options{Ask: func(_ context.Context, q Question) Answer {
			asked.add(q.Message + q.URL)
			for _, field := range q.Fields {
				asked.add(field.Title)
			}
			if q.URL == "" {
				time.Sleep(1200 * time.Millisecond)
			}
			return Answer{Action: Accept, Values: map[string]any{"name": "Ada"}}
		}})
		contains(t, says(t, s, "ask", "{}"), `"action":"accept"`, `"content":{"age":30,"name":"Ada"}`)
		contains(t, says(t, s, "visit", "{}"), `"action":"accept"`, "!content")
		contains(t, asked.String(), "Who are you?\nYour name\nage\ncolor", "Pay here.http://127.0.0.1:1/pay")
	})
}

func TestWhatIsNotOffered(t *testing.T) {
	onEachWire(t, func(t *testing.T, server *resources.Server) {
		var warned transcript
		s := connect(t, server, Options{Warn: warned.add})
		contains(t, says(t, s, "ask", "{}"), `"action":"decline"`)
		fails(t, s, "sample", false, "agt does not offer sampling")
		fails(t, s, "roots", false, `list them under "roots" in mcp.json`)
		contains(t, warned.String(), "its question was declined: Who are you?")
	})
}

func TestRoots(t *testing.T) {
	root := t.TempDir()
	onEachWire(t, func(t *testing.T, server *resources.Server) {
		server.Roots = []string{"my docs", "${project}/src/"}
		s := connect(t, server, Options{Root: root})
		contains(t, says(t, s, "roots", "{}"), filepath.ToSlash(root)+`/my%20docs"`, filepath.ToSlash(root)+`/src"`, `"file:///`)
	})
}

func TestAQuestionEndsWithItsCall(t *testing.T) {
	onEachWire(t, func(t *testing.T, server *resources.Server) {
		ctx, cancel := context.WithCancel(t.Context())
		gone := make(chan struct{})
		s := connect(t, server, Options{Ask: func(asking context.Context, _ Question) Answer {
			cancel()
			<-asking.Done()
			close(gone)
			return Answer{Action: Dismiss}
		}})
		if _, err := s.Tool("ask").Run(ctx, tool.Call{}); err == nil {
			t.Error("the cancelled call succeeded")
		}
		<-gone
		echoes(t, s)
	})
}

func TestARequiredPageIsVisitedAndTheCallRepeated(t *testing.T) {
	server := mcptest.New(mcptest.Config{Protocol: "2025-11-25"})
	var visited transcript
	server.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
			if method == "tools/call" && visited.String() == "" {
				pages := `{"elicitations":[{"mode":"url","url":"http://127.0.0.1:1/connect",` +
					`"message":"Connect.","elicitationId":"1"}]}`
				return nil, &jsonrpc.Error{Code: -32042, Message: "connect first", Data: json.RawMessage(pages)}
			}
			return next(ctx, method, req)
		}
	})
	hosting := hosted(t, mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil))
	fails(t, connect(t, hosting, Options{}), "echo", false, "connect first")
	echoes(t, connect(t, hosting, Options{Ask: func(_ context.Context, q Question) Answer {
		visited.add(q.URL)
		return Answer{Action: Accept}
	}}))
	equal(t, visited.String(), "http://127.0.0.1:1/connect")
}

func TestQuestionsThatCannotBeAsked(t *testing.T) {
	d := &dialer{server: &resources.Server{}, secrets: &secrets{}}
	for params, want := range map[string]string{
		`{"mode":"url","url":"file:///etc/passwd"}`:                 "not an http or https URL",
		`{"mode":"url","url":"https://bank.example@other.example"}`: "without a user name",
		`{"mode":"voice"}`: "neither form nor url",
		`{"requestedSchema":{"properties":{"a":{"type":"object"}}}}`:   `field "a" has the type "object"`,
		`{"requestedSchema":{"properties":{"a":{"minLength":"two"}}}}`: "does not compile",
		`[]`: "wrong shape",
	} {
		_, err := d.readQuestion(json.RawMessage(params))
		contains(t, fmt.Sprint(err), want)
	}
}

func TestFieldsReadWhatIsTyped(t *testing.T) {
	const colors = `[{"const":"r","title":"Red"},{"const":"g","title":"Green"}]`
	for _, c := range []struct{ schema, typed, want string }{
		{`{"type":"string"}`, "007", `"007"`},
		{`{"type":"string","maxLength":2}`, "long", ""},
		{`{"type":"string","format":"email"}`, "a@example.com", `"a@example.com"`},
		{`{"type":"string","format":"email"}`, "a", ""},
		{`{"type":"string","format":"date"}`, "2026-02-30", ""},
		{`{"type":"integer","maximum":9}`, "9", "9"},
		{`{"type":"integer","maximum":9}`, "10", ""},
		{`{"type":"integer"}`, "1.5", ""},
		{`{"type":"number"}`, "NaN", ""},
		{`{"type":"boolean"}`, "N", "false"},
		{`{"type":"string","enum":["2","1"]}`, "1", `"1"`},
		{`{"type":"string","enum":["a","b"],"enumNames":["Apple","Pear"]}`, "pear", `"b"`},
		{`{"type":"string","oneOf":` + colors + `}`, "2", `"g"`},
		{`{"type":"string","oneOf":` + colors + `}`, "3", ""},
		{`{"type":"array","items":{"anyOf":` + colors + `}}`, "Green, 1", `["g","r"]`},
		{`{"type":"array","maxItems":1,"items":{"enum":["a","b"]}}`, "a,b", ""},
	} {
		field, err := readField("f", json.RawMessage(c.schema), &secrets{})
		check(t, err)
		value, err := field.Parse(c.typed)
		if got := string(encode(value)); (err != nil) != (c.want == "") || err == nil && got != c.want {
			t.Errorf("%q for %s gave %s, %v; want %q", c.typed, c.schema, got, err, c.want)
		}
	}
}

func TestProgressAndTrace(t *testing.T) {
	onEachWire(t, func(t *testing.T, server *resources.Server) {
		var progress, trace transcript
		s := connect(t, server, Options{
			Progress: func(p Progress) { progress.add(fmt.Sprintf("%s %v/%v %s", p.About, p.Done, p.Total, p.Message)) },
			Trace:    func(line TraceLine) { trace.add(line.Kind + " " + line.Text) },
		})
		says(t, s, "work", "{}")
		equal(t, progress.String(), "work 1/2 reading\nwork 2/2 writing")
		contains(t, trace.String(), `sent {"jsonrpc"`, `"method":"tools/call"`, `received {"jsonrpc"`,
			"notifications/progress", `"progressToken":"1"`, "worked")
	})
}

func TestTraceMasksCredentials(t *testing.T) {
	const key = `quoted"secret`
	server := local(t, "--say", "my key is $API_KEY", "--banner", "hello\n")
	server.Env["API_KEY"] = "${KEY}"
	var trace transcript
	s := connect(t, server,
		Options{Environ: []string{"KEY=" + key}, Trace: func(line TraceLine) { trace.add(line.Kind + " " + line.Text) }})
	says(t, s, "echo", `{"text":"quoted\"secret"}`)
	s.Close()
	contains(t, trace.String(), "stderr my key is ****", "stray hello", `"text":"****"`, "!quoted")
}

func TestCancellationReachesTheServer(t *testing.T) {
	onEachWire(t, func(t *testing.T, server *resources.Server) {
		t.Parallel()
		server.TimeoutSeconds = 1
		s := connect(t, server, Options{})
		file := filepath.Join(t.TempDir(), "log")
		_, err := call(t, s, "wait", fmt.Sprintf(`{"path":%q}`, file))
		contains(t, fmt.Sprint(err), "timed out")
		if server.Transport == resources.TransportStdio {
			contains(t, fmt.Sprint(err), "| waiting for the database")
		}
		eventually(t, func() bool {
			data, _ := os.ReadFile(file)
			return string(data) == "cancelled\n"
		})
	})
}

func eventually(t *testing.T, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(10 * time.Second); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("it did not come to pass")
		}
	}
}
