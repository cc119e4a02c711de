package mcpclient

import (
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/agt/agt/resources"
	"github.com/agt/agt/testdata/mcptest"
)

func logIn(t *testing.T, server *resources.Server, opts Options) error {
	s, err := Login(t.Context(), server, opts, LoginOptions{Visit: func(page string) {
		resp, err := http.Get(page)
		check(t, err)
		check(t, resp.Body.Close())
	}})
	if err == nil {
		s.Close()
	}
	return err
}

func loggedIn(t *testing.T) (*mcptest.OAuth, *resources.Server, Options) {
	guard := &mcptest.OAuth{Next: mcptest.Handler(mcptest.Config{})}
	server, opts := hosted(t, guard), Options{TokenDir: filepath.Join(t.TempDir(), "tokens")}
	contains(t, refusal(t, server, opts), "401", "agt mcp login team/s")
	check(t, logIn(t, server, opts))
	return guard, server, opts
}

func TestLoginAndLogout(t *testing.T) {
	_, server, opts := loggedIn(t)
	s := connect(t, server, opts)
	echoes(t, s)
	file := s.dialer.remote.account.file
	info, err := os.Stat(file)
	check(t, err)
	if runtime.GOOS != "windows" {
		equal(t, info.Mode().Perm(), 0o600)
	}

	moved := *server
	moved.URL += "/other"
	contains(t, refusal(t, &moved, opts), "401")

	check(t, os.WriteFile(file, []byte("{"), 0o600))
	contains(t, refusal(t, server, opts), "damaged", "agt mcp login")
	check(t, logIn(t, server, opts))

	for _, want := range []bool{true, false} {
		had, err := Logout(t.Context(), server, opts)
		check(t, err)
		equal(t, had, want)
	}
	contains(t, refusal(t, server, opts), "401")
}

// Sessions share nothing but the file, as processes do.
func TestOneRefreshServesEverySession(t *testing.T) {
	guard, server, opts := loggedIn(t)
	var sessions []*Session
	for range 6 {
		sessions = append(sessions, connect(t, server, opts))
	}
	guard.Expire()
	var all sync.WaitGroup
	for _, s := range sessions {
		all.Go(func() { echoes(t, s) })
	}
	all.Wait()
	equal(t, guard.Refreshes(), 1)

	check(t, sessions[0].dialer.remote.account.update(t.Context(), func(g *grant) error {
		g.Expiry = time.Now()
		return nil
	}))
	echoes(t, connect(t, server, opts))
	equal(t, guard.Refreshes(), 2)

	guard.Revoke()
	fails(t, sessions[0], "echo", false, "could not be renewed", "agt mcp login team/s")
}

func TestNextLoginAsksForTheMissingScope(t *testing.T) {
	guard, server, opts := loggedIn(t)
	s := connect(t, server, opts)
	guard.Require("write")
	fails(t, s, "echo", false, `scope "write"`, "agt mcp login")
	guard.Require("")
	check(t, logIn(t, server, opts))
	guard.Require("write")
	echoes(t, s)
}

func TestLoginUsesTheRegisteredClient(t *testing.T) {
	free, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	check(t, err)
	_, port, _ := net.SplitHostPort(free.Addr().String())
	check(t, free.Close())
	server := hosted(t, &mcptest.OAuth{Next: mcptest.Handler(mcptest.Config{})})
	server.OAuth = &resources.OAuth{
		ClientID: "ours", Scopes: []string{"write"}, RedirectURI: "http://localhost:" + port + "/back",
	}

	s, err := Login(t.Context(), server, Options{TokenDir: t.TempDir()}, LoginOptions{Visit: func(page string) {
		// The SDK puts the scopes in no fixed order.
		sorted := strings.Replace(page, "write+read", "read+write", 1)
		contains(t, sorted, "client_id=ours", "scope=read+write", "redirect_uri="+url.QueryEscape(server.OAuth.RedirectURI))
		resp, err := http.Get(page)
		check(t, err)
		check(t, resp.Body.Close())
	}})
	check(t, err)
	defer s.Close()
	echoes(t, s)
}

func TestLoginWhereThereIsNone(t *testing.T) {
	opts := Options{TokenDir: t.TempDir()}
	contains(t, explained(t, logIn(t, local(t), opts)), "takes no login")
	mux := http.NewServeMux()
	mux.Handle("/mcp", mcptest.Handler(mcptest.Config{}))
	contains(t, explained(t, logIn(t, hosted(t, mux), opts)), "asks for no login")
}
