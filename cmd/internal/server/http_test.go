package server

import (
	"net/http"
	"net/http/httptest"
	"testing"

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
