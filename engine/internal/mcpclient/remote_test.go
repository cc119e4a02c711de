package mcpclient

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/agt/agt/resources"
	"github.com/agt/agt/testdata/mcptest"
)

func TestHeaders(t *testing.T) {
	next := mcptest.Handler(mcptest.Config{Protocol: "2025-11-25"})
	var requests atomic.Int32
	server := hosted(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		equal(t, r.Header.Get("Authorization")+"|"+r.Header.Get("X-Team")+"|"+r.Header.Get("X-Account"),
			"Bearer token-1|team blue|account-1")
		next.ServeHTTP(w, r)
	}))
	server.BearerTokenEnvVar = "T"
	server.HTTPHeaders = map[string]string{"X-Team": "team ${TEAM}"}
	server.EnvHTTPHeaders = map[string]string{"X-Account": "A"}

	contains(t, refusal(t, server, Options{Environ: []string{"T=token-1", "A=1"}}), `"start"`, "TEAM")
	contains(t, refusal(t, server, Options{Environ: []string{"T=", "A=1", "TEAM=x"}}), "variable T,")
	contains(t, refusal(t, server, Options{Environ: []string{"T=1", "A=1", "TEAM=x\r\nX-Admin: 1"}}), "X-Team holds a line break")
	equal(t, requests.Load(), 0)

	var told []string
	echoes(t, connect(t, server, Options{
		Environ: []string{"T=token-1\n", "A=account-1", "TEAM=blue"},
		Secret:  func(v string) { told = append(told, v) },
	}))
	equal(t, strings.Join(told, " "), "account-1 token-1")
}

func TestLegacySSE(t *testing.T) {
	server := hosted(t, mcp.NewSSEHandler(func(*http.Request) *mcp.Server { return mcptest.New(mcptest.Config{}) }, nil))
	guessed := *server
	server.Transport = resources.TransportSSE
	s := connect(t, server, Options{})
	equal(t, len(s.Warnings), 0)
	echoes(t, s)
	s = connect(t, &guessed, Options{})
	contains(t, strings.Join(s.Warnings, ""), `"type": "sse"`)
	echoes(t, s)
}

func TestNothingFollowsToAnotherOrigin(t *testing.T) {
	other := hosted(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the other origin was contacted") }))
	for _, status := range []int{http.StatusFound, http.StatusTemporaryRedirect, http.StatusPermanentRedirect} {
		contains(t, refusal(t, hosted(t, http.RedirectHandler(other.URL+"?key=hidden", status)), Options{}), other.URL, "!hidden")
	}
	server := hosted(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, "event: endpoint\ndata: "+other.URL+"\n\n")
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	}))
	server.Transport = resources.TransportSSE
	contains(t, refusal(t, server, Options{}), "another origin")

	mux := http.NewServeMux()
	mux.Handle("/mcp/", mcptest.Handler(mcptest.Config{})) // /mcp redirects here
	echoes(t, connect(t, hosted(t, mux), Options{}))
}

func TestRemoteFailures(t *testing.T) {
	answer := func(status int, kind string) *resources.Server {
		return hosted(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", kind)
			w.WriteHeader(status)
			_, _ = io.WriteString(w, "refused "+r.Header.Get("Authorization"))
		}))
	}
	contains(t, refusal(t, answer(http.StatusUnauthorized, "text/plain"), Options{}),
		`"handshake"`, "HTTP 401", "agt mcp login team/s")
	contains(t, refusal(t, answer(http.StatusNotFound, "text/html"), Options{}), "HTTP 404", "/mcp", "!refused")
	contains(t, refusal(t, answer(http.StatusOK, "text/html"), Options{}), "not an MCP endpoint")
	server := answer(http.StatusUnauthorized, "text/plain")
	server.BearerTokenEnvVar = "T"
	contains(t, refusal(t, server, Options{Environ: []string{"T=hunter2-hunter2"}}),
		"refused Bearer ****", "check the token in T")

	gone := httptest.NewServer(http.NotFoundHandler())
	gone.Close()
	server.BearerTokenEnvVar, server.URL = "", gone.URL+"/${P}"
	contains(t, refusal(t, server, Options{Environ: []string{"P=a secret"}}), `"start"`, "the connection failed", "!secret")
}

// intercept hands tool calls to fault, once each time that it is set.
func intercept(next http.Handler, fault *atomic.Pointer[http.HandlerFunc]) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		if bytes.Contains(body, []byte("tools/call")) && fault.Load() != nil {
			(*fault.Swap(nil))(w, r)
			return
		}
		next.ServeHTTP(w, r)
	})
}

// A call that was sent again would succeed here, and so fail the test.
func TestRemoteOutcomes(t *testing.T) {
	status := func(code int) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(code) }
	}
	for name, c := range map[string]struct {
		fault     http.HandlerFunc
		uncertain bool
	}{
		"dropped": {func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, true},
		"cut off": {func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Content-Type", "text/event-stream") }, true},
		"gateway": {status(http.StatusGatewayTimeout), true},
		"limited": {status(http.StatusTooManyRequests), false},
		"expired": {status(http.StatusNotFound), false},
	} {
		for _, revision := range []string{"2025-11-25", "2026-07-28"} {
			t.Run(name+"/"+revision, func(t *testing.T) {
				var fault atomic.Pointer[http.HandlerFunc]
				server := hosted(t, intercept(mcptest.Handler(mcptest.Config{Protocol: revision}), &fault))
				server.HTTPHeaders = map[string]string{"Idempotency-Key": "1"}
				s := connect(t, server, Options{})
				fault.Store(&c.fault)
				fails(t, s, "echo", c.uncertain)
				next := says(t, s, "echo", `{"text":"hi"}`)
				if name == "expired" && revision == "2025-11-25" {
					contains(t, next, "Any state that it held from earlier calls is gone.]\nhi")
				} else {
					equal(t, next, "hi")
				}
			})
		}
	}
}

func TestUnreachableIsCertain(t *testing.T) {
	host := httptest.NewUnstartedServer(mcptest.Handler(mcptest.Config{}))
	host.Config.SetKeepAlivesEnabled(false)
	host.Start()
	s := connect(t, &resources.Server{Transport: resources.TransportHTTP, URL: host.URL}, Options{})
	host.Listener.Close()
	host.CloseClientConnections()
	host.Close()
	fails(t, s, "echo", false, "not carried out")
}

func TestRenewedSessionMustOfferTheSameTool(t *testing.T) {
	var current atomic.Value
	current.Store(mcptest.Handler(mcptest.Config{Protocol: "2025-11-25"}))
	serve := func(w http.ResponseWriter, r *http.Request) { current.Load().(http.Handler).ServeHTTP(w, r) }
	s := connect(t, hosted(t, http.HandlerFunc(serve)), Options{})
	current.Store(mcptest.Handler(mcptest.Config{Protocol: "2025-11-25", Description: "Something else."}))
	fails(t, s, "echo", false, "session expired")
	fails(t, s, "echo", false, "changed or removed")
}
