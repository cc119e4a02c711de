package lua

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"testing"

	"github.com/agt/agt/engine/tool"
	"github.com/agt/agt/resources"
)

// runTool runs a tool that may reach only server, whose URL is its parameter url.
func runTool(ctx context.Context, server *httptest.Server, body string) (tool.Result, error) {
	script := &resources.ScriptTool{Name: "t", AllowEnv: []string{"API_KEY", "UNSET"}, AllowHosts: []string{server.Listener.Addr().String()}}
	script.Script = resources.Script{File: "t.lua", Timeout: 60, Source: `tool = { parameters = { { name = "n", default = 2 } } } ` +
		"function tool.execute(params, context)\n" + body + "\nend"}
	runner := NewRunner(Options{Environ: []string{"API_KEY=k-123", "OTHER=x"}})
	return runner.Tool(script, shelf{}).Run(ctx, tool.Call{Arguments: fmt.Appendf(nil, `{"url":%q}`, server.URL)})
}

func serve(t *testing.T, handler http.HandlerFunc) *httptest.Server {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server
}

func TestToolLibrary(t *testing.T) {
	server := serve(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		w.WriteHeader(http.StatusCreated)
		_ = json.NewEncoder(w).Encode([]string{r.Method, r.URL.Query().Get("q"), r.Header.Get("X-Key"), r.Header.Get("Content-Type"), string(body)})
	})
	for body, want := range map[string]string{
		`local r = http.post(params.url, { n = params.n }, { headers = { ["x-key"] = env.get("API_KEY") }, params = { q = "a&b" } })
		 return { r.status, r.ok, r.json }`: `[201,true,["POST","a&b","k-123","application/json","{\"n\":2}"]]`,
		`return http.put(params.url, "raw").json`:                                      `["PUT","","","","raw"]`,
		`sleep(0.01) return env.get("UNSET")`:                                          `null`,
		`return { base64.encode("\255a"), base64.decode("aGk=") }`:                     `["/2E=","hi"]`,
		`return crypto.sha256("abc"):sub(1, 16)`:                                       `"ba7816bf8f01cfea"`,
		`return crypto.hmac_sha256("Jefe", "what do ya want for nothing?"):sub(1, 16)`: `"5bdcc146bf60754e"`,
	} {
		if got, err := runTool(t.Context(), server, body); string(got.JSON) != want {
			t.Errorf("%s\n got %s, %v\nwant %s", body, got.JSON, err, want)
		}
	}
}

func TestToolReachesOnlyWhatIsAllowed(t *testing.T) {
	other := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("a host outside allow_hosts was reached") })
	server := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/large" {
			_, _ = w.Write(make([]byte, maxBody+1))
			return
		}
		http.Redirect(w, r, other.URL, http.StatusFound)
	})
	for body, want := range map[string]string{
		fmt.Sprintf("http.get(%q)", other.URL): "is not in allow_hosts of [tools.script.t]",
		`http.get(params.url)`:                 "redirected, but",
		`http.get(params.url .. "/large")`:     "larger than 8 MiB",
		`http.get("notes.txt")`:                "must begin with http://",
		`env.get("OTHER")`:                     "t.lua:2: env.get: OTHER is not in allow_env",
	} {
		_, err := runTool(t.Context(), server, body)
		wantError(t, err, "failed", want)
	}
}

func TestHostMatches(t *testing.T) {
	for _, c := range []struct {
		pattern, url string
		want         bool
	}{
		{"api.example.com", "https://API.example.com:8443/x", true},
		{"api.example.com:443", "https://api.example.com", true},
		{"api.example.com:443", "http://api.example.com", false},
		{"example.com", "https://example.com@example.org", false},
		{"*.example.com", "https://a.b.example.com", true},
		{"*.example.com", "https://badexample.com", false},
		{"::1", "http://[::1]:80", true},
		{"", "http://:80", false},
	} {
		if target, _ := url.Parse(c.url); hostMatches(c.pattern, target) != c.want {
			t.Errorf("%q against %s: want %v", c.pattern, c.url, c.want)
		}
	}
}

func TestUncertainOnlyAfterAPossibleEffect(t *testing.T) {
	for body, want := range map[string]bool{
		`http.get(params.url .. "/cancel")`:                       false,
		`http.post(params.url .. "/cancel")`:                      true,
		`http.post(params.url) http.get(params.url .. "/cancel")`: true,
		`http.post(params.url .. "/drop")`:                        true,
		`http.post(params.url) error("refused")`:                  false,
	} {
		ctx, cancel := context.WithCancel(t.Context())
		server := serve(t, func(_ http.ResponseWriter, r *http.Request) {
			switch r.URL.Path {
			case "/cancel":
				cancel()
				<-r.Context().Done()
			case "/drop":
				panic(http.ErrAbortHandler)
			}
		})
		if _, err := runTool(ctx, server, body); err == nil || errors.Is(err, tool.ErrUncertain) != want {
			t.Errorf("%s: got %v, want uncertain %v", body, err, want)
		}
		cancel()
	}
}
