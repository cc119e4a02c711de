package mcpclient

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/agt/agt/engine/tool"
	"github.com/agt/agt/resources"
	"github.com/agt/agt/testdata/mcptest"
)

func TestMain(m *testing.M) {
	if os.Getenv("MCPTEST") != "" {
		mcptest.Main()
	}
	os.Exit(m.Run())
}

// local is this test binary as a stdio server.
func local(t *testing.T, args ...string) *resources.Server {
	t.Helper()
	self, err := os.Executable()
	check(t, err)
	return &resources.Server{
		Name: "s", Category: resources.DefaultCategory, Origin: resources.Origin{File: "mcp.json"},
		Transport: resources.TransportStdio,
		Command:   self, Args: args, Cwd: t.TempDir(), Env: map[string]string{"MCPTEST": "1", "GORACE": "atexit_sleep_ms=0"},
	}
}

func hosted(t *testing.T, handler http.Handler) *resources.Server {
	host := httptest.NewServer(handler)
	t.Cleanup(host.Close)
	return &resources.Server{Name: "s", Category: "team", Transport: resources.TransportHTTP, URL: host.URL + "/mcp"}
}

func connect(t *testing.T, server *resources.Server, opts Options) *Session {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel() // the session must outlive it
	s, err := Connect(ctx, server, opts)
	check(t, err)
	t.Cleanup(s.Close)
	return s
}

// refusal returns the message and hint of a connection that must fail.
func refusal(t *testing.T, server *resources.Server, opts Options) string {
	t.Helper()
	s, err := Connect(t.Context(), server, opts)
	if err == nil {
		s.Close()
	}
	return explained(t, err)
}

func explained(t *testing.T, err error) string {
	t.Helper()
	failure, ok := errors.AsType[*resources.Error](err)
	if !ok {
		t.Fatalf("got %v, want a *resources.Error", err)
	}
	return failure.Message + "\nhint: " + failure.Hint
}

func call(t *testing.T, s *Session, name, arguments string) (tool.Result, error) {
	return s.Tool(name).Run(t.Context(), tool.Call{Arguments: []byte(arguments)})
}

func echoes(t *testing.T, s *Session) {
	t.Helper()
	if result, err := call(t, s, "echo", `{"text":"hi"}`); err != nil || result.Text != "hi" {
		t.Errorf("echo gave %q, %v", result.Text, err)
	}
}

// fails checks a call's error, and whether it is uncertain.
func fails(t *testing.T, s *Session, name string, uncertain bool, want ...string) {
	t.Helper()
	_, err := call(t, s, name, `{"text":"hi"}`)
	if err == nil || errors.Is(err, tool.ErrUncertain) != uncertain {
		t.Fatalf("%s gave %v, want a failure with uncertain=%v", name, err, uncertain)
	}
	contains(t, err.Error(), want...)
}

func names(s *Session) string {
	var all []string
	for _, t := range s.Tools {
		all = append(all, t.Name)
	}
	return strings.Join(all, " ")
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

// contains checks for each part, or for its absence if it starts with "!".
func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if part, absent := strings.CutPrefix(part, "!"); strings.Contains(text, part) == absent {
			t.Errorf("want %q (absent: %v) in:\n%s", part, absent, text)
		}
	}
}
