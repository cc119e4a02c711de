package mcpclient

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
)

// callback is the loopback page that a browser comes back to after a login.
type callback struct {
	url     string
	server  *http.Server
	waiting sync.Map // from a login's state to its chan url.Values
}

// listenForCallback listens at the address that the client was registered
// with, if there is one. A port other than 0 replaces that address's own.
func listenForCallback(ctx context.Context, registered string, port int) (*callback, error) {
	address, err := url.Parse(cmp.Or(registered, "http://127.0.0.1:0/callback"))
	if err != nil {
		return nil, err
	}
	wanted := address.Port()
	if port != 0 {
		wanted = strconv.Itoa(port)
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", net.JoinHostPort("127.0.0.1", wanted))
	if err != nil {
		return nil, fmt.Errorf("listening for the browser's return: %w", err)
	}
	address.Host = net.JoinHostPort(address.Hostname(), strconv.Itoa(listener.Addr().(*net.TCPAddr).Port))
	c := &callback{url: address.String()}
	c.server = &http.Server{Handler: c, ReadHeaderTimeout: 10 * time.Second}
	go func() { _ = c.server.Serve(listener) }()
	return c, nil
}

// ServeHTTP ignores a request without the state, so that no other page can end the login.
func (c *callback) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	answers, ok := c.waiting.LoadAndDelete(query.Get("state"))
	if !ok {
		http.Error(w, "agt is not waiting for this login.", http.StatusBadRequest)
		return
	}
	const page = "You can close this page and go back to the terminal.\n"
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	w.Header().Set("Content-Length", strconv.Itoa(len(page)))
	_, _ = io.WriteString(w, page)
	_ = http.NewResponseController(w).Flush()
	answers.(chan url.Values) <- query
}

func (c *callback) await(ctx context.Context, state string, visit func()) (*auth.AuthorizationResult, error) {
	answers := make(chan url.Values, 1)
	c.waiting.Store(state, answers)
	visit()
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case query := <-answers:
		if query.Has("error") {
			return nil, fmt.Errorf("the authorization server answered %s %s", query.Get("error"), query.Get("error_description"))
		}
		return &auth.AuthorizationResult{Code: query.Get("code"), State: state, Iss: query.Get("iss")}, nil
	}
}

func (c *callback) close() { _ = c.server.Close() }
