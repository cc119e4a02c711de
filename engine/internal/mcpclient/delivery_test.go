package mcpclient

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/agt/agt/resources"
	"github.com/agt/agt/testdata/mcptest"
)

// When agt gives up on a call, the SDK sends a notice of cancellation under the call's context.
// If that cannot be sent, the call has reached the server none the less.
func TestANoticeThatFailsLeavesItsCallUncertain(t *testing.T) {
	notice := &jsonrpc.Request{Method: "notifications/cancelled", Params: []byte(`{"requestId":1}`)}
	callThen := func(t *testing.T, s *Session, sendNotice func(context.Context) error) {
		ctx, sent := track(t.Context())
		_, err := s.link.session.CallTool(ctx, &mcp.CallToolParams{Name: "echo", Arguments: map[string]string{"text": "hi"}})
		check(t, err)
		if sendNotice(ctx) == nil {
			t.Fatal("the notice was sent")
		}
		equal(t, sent.state().reached, true)
	}

	t.Run("stdio", func(t *testing.T) {
		s := connect(t, local(t), Options{})
		callThen(t, s, func(ctx context.Context) error {
			check(t, s.link.child.process.Stdin.Close())
			return s.link.child.Write(ctx, notice)
		})
	})
	t.Run("http", func(t *testing.T) {
		host := httptest.NewUnstartedServer(mcptest.Handler(mcptest.Config{}))
		host.Config.SetKeepAlivesEnabled(false)
		host.Start()
		s := connect(t, &resources.Server{Transport: resources.TransportHTTP, URL: host.URL}, Options{})
		callThen(t, s, func(ctx context.Context) error {
			host.CloseClientConnections()
			host.Close()
			data, err := jsonrpc.EncodeMessage(notice)
			check(t, err)
			req, err := http.NewRequestWithContext(ctx, http.MethodPost, host.URL, bytes.NewReader(data))
			check(t, err)
			resp, err := (&screenedHTTP{next: s.dialer.remote, screen: s.link.screen}).RoundTrip(req)
			if err == nil {
				resp.Body.Close()
			}
			return err
		})
	})
}

// A server that restarts during a call breaks off its answer, and then refuses the request to take that up again.
func TestARefusalToResumeAnAnswerLeavesItsCallUncertain(t *testing.T) {
	var fault atomic.Pointer[http.HandlerFunc]
	working := intercept(mcptest.Handler(mcptest.Config{}), &fault)
	s := connect(t, hosted(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Last-Event-ID") == "" {
			working.ServeHTTP(w, r)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(http.StatusNotFound)
		fmt.Fprint(w, `{"jsonrpc":"2.0","id":"server-error","error":{"code":-32600,"message":"Session not found"}}`)
	})), Options{})
	fault.Store(new(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprint(w, "id: 1\nretry: 20\ndata: \n\n")
	})))
	fails(t, s, "echo", true)
}
