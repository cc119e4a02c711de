package cli

import (
	"bufio"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/agt/agt/testdata/mcptest"
)

func TestALoginLastsUntilLogout(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(&mcptest.OAuth{Next: mcptest.Handler(mcptest.Config{})})
	defer server.Close()
	s := sandbox{t: t, dir: t.TempDir(), home: t.TempDir()}
	s.write(".ctx/config.toml", "")
	s.json(new(struct{}), "mcp", "create", "tracker", "--url", server.URL+"/mcp")

	login := s.command("mcp", "login", "tracker")
	stderr, err := login.StderrPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := login.Start(); err != nil {
		t.Fatal(err)
	}
	defer func() { _ = login.Process.Kill() }()
	said := visitPrintedAddress(t, stderr, server.URL)
	if err := login.Wait(); err != nil {
		t.Fatalf("%v\n%s", err, said)
	}
	s.json(new(struct{}), "mcp", "probe", "tracker")

	s.json(new(struct{}), "mcp", "logout", "tracker")
	out, err := s.command("mcp", "probe", "tracker").CombinedOutput()
	if err == nil || !strings.Contains(string(out), "agt mcp login") {
		t.Errorf("a probe after the logout: %v\n%s", err, out)
	}
}

// visitPrintedAddress plays the browser: it follows the address at origin that a command prints. It returns all that was printed.
func visitPrintedAddress(t *testing.T, output io.Reader, origin string) string {
	var said strings.Builder
	lines := bufio.NewScanner(io.TeeReader(output, &said))
	for lines.Scan() {
		address := strings.TrimSpace(lines.Text())
		if !strings.HasPrefix(address, origin) {
			continue
		}
		request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, address, nil)
		if err != nil {
			t.Fatal(err)
		}
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		response.Body.Close()
	}
	return said.String()
}
