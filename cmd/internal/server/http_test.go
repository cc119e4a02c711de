package server

import (
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/agt/agt/engine"
)

func TestOffLoopbackEveryRequestNeedsTheToken(t *testing.T) {
	e, err := engine.Open(t.TempDir(), engine.Options{Environ: []string{"CTX_CONFIG_DIR=" + t.TempDir()}})
	if err != nil {
		t.Fatal(err)
	}
	defer e.Close()
	s, err := New(t.Context(), e, Options{Token: "right"})
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	handler := s.guard(false, s.routes())
	for _, c := range []struct {
		path, authorization, origin string
		want                        int
	}{
		{"/health", "", "", http.StatusUnauthorized},
		{"/mcp", "", "", http.StatusUnauthorized},
		{"/tools/list", "Bearer ", "", http.StatusUnauthorized},
		{"/tools/list", "Basic right", "", http.StatusUnauthorized},
		{"/tools/list", "bearer right", "", http.StatusOK},
		{"/tools/list", "Bearer right", "null", http.StatusForbidden},
	} {
		request, response := httptest.NewRequest(http.MethodGet, c.path, nil), httptest.NewRecorder()
		request.Header.Set("Authorization", c.authorization)
		request.Header.Set("Origin", c.origin)
		if handler.ServeHTTP(response, request); response.Code != c.want {
			t.Errorf("%+v: got %d", c, response.Code)
		}
	}
}

func TestSandboxedCommandNeedsTheTokenEvenIfItOnlyReads(t *testing.T) {
	dir := t.TempDir()
	binding := "[tool]\nname = 'look'\nimplementation = 'builtin.shell'\n"
	if err := os.CopyFS(dir, fstest.MapFS{".ctx/tools/look.toml": {Data: []byte(binding)}}); err != nil {
		t.Fatal(err)
	}
	e, err := engine.Open(dir, engine.Options{Environ: []string{"CTX_CONFIG_DIR=" + t.TempDir()}, Trust: true})
	if err != nil {
		t.Fatal(err)
	}
	defer e.Close()
	s, err := New(t.Context(), e, Options{Token: "right"})
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	for authorization, wantRefusal := range map[string]bool{"": true, "Bearer right": false} {
		request := httptest.NewRequest(http.MethodPost, "http://localhost/tools/look", strings.NewReader(`{"command":"true"}`))
		request.Header.Set("Authorization", authorization)
		request.Header.Set("Content-Type", "application/json")
		response := httptest.NewRecorder()
		s.guard(true, s.routes()).ServeHTTP(response, request)
		if refused := response.Code == http.StatusUnauthorized; refused != wantRefusal {
			t.Errorf("with %q: got %d %s", authorization, response.Code, response.Body)
		}
	}
}
