package models

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/agt/agt/engine/enginetest"
	"github.com/agt/agt/engine/internal/models/provider"
	"github.com/agt/agt/engine/internal/secret"
	"github.com/agt/agt/engine/internal/trust"
	"github.com/agt/agt/engine/model"
	"github.com/agt/agt/layering"
	"github.com/agt/agt/resources"
)

func newHost(environ ...string) Host {
	secrets := new(secret.Set)
	return Host{
		Environ:    append(environ, "PATH="+os.Getenv("PATH")),
		Secrets:    func() *secret.Set { return secrets },
		CheckTrust: func(...*trust.Item) error { return nil },
	}
}

// load makes a project whose default model has these keys.
func load(t *testing.T, keys string) Chain {
	t.Helper()
	root := t.TempDir()
	dir := filepath.Join(root, ".ctx")
	project := layering.Project{Root: root, Dir: dir, ConfigFile: filepath.Join(dir, "config.toml")}
	must(t, os.Mkdir(dir, 0o755))
	must(t, os.WriteFile(project.ConfigFile, []byte("[models.default]\n"+keys), 0o644))
	chain, err := Choose(project.Load(layering.Catalog{Providers: newHost().ProviderNames()}), "default")
	must(t, err)
	return chain
}

func (c Chain) first() *resources.Model { return c.snapshot.Config.Models[c.aliases[0]] }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// serve returns the keys of a model that handler plays.
func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return fmt.Sprintf("provider = 'openai'\nmodel = 'one'\nbase_url = '%s/v1'\n", server.URL)
}

func needShell(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs sh")
	}
}

func TestEveryProviderHasAnAdapter(t *testing.T) {
	for _, p := range provider.All() {
		if newHost().adapters()[p.Name] == nil {
			t.Errorf("%s has none", p.Name)
		}
	}
}

func TestGatewayKeysReachTheServer(t *testing.T) {
	needShell(t)
	var mu sync.Mutex
	var sent []string
	script := enginetest.Script(enginetest.Call("echo", `{"text":"hi"}`))
	keys := serve(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		mu.Lock()
		defer mu.Unlock()
		flex := strings.Contains(string(body), `"service_tier":"flex"`)
		sent = append(sent, fmt.Sprintln(r.Header.Get("Authorization"), r.Header.Get("X-Team"), r.Header.Get("X-Pass"), flex))
		if r.Header.Get("Authorization") == "Bearer short-lived-1" {
			http.Error(w, "expired", http.StatusUnauthorized)
			return
		}
		r.Body = io.NopCloser(strings.NewReader(string(body)))
		script.ServeHTTP(w, r)
	})
	chain := load(t, keys+`
api_key_command = ["sh", "-c", "echo >> count; echo short-lived-$(grep -c '' count)"]
http_headers = { X-Team = "team-${TEAM}" }
env_http_headers = { X-Pass = "PASS" }
extra_body = { service_tier = "flex" }`)
	host := newHost("TEAM=search", "PASS=open-sesame-1")
	opened, err := host.Open(t.Context(), chain, resources.Execution{})
	must(t, err)
	for range 2 {
		_, err := opened[0].Generate(t.Context(), testRequest())
		must(t, err)
	}
	const rest = " team-search open-sesame-1 true\n"
	want := "Bearer short-lived-1" + rest + "Bearer short-lived-2" + rest + "Bearer short-lived-2" + rest
	if got := strings.Join(sent, ""); got != want {
		t.Errorf("sent:\n%swant:\n%s", got, want)
	}
	got := host.Secrets().Redact("short-lived-2 open-sesame-1 team-search")
	if got != secret.Mask+" "+secret.Mask+" team-search" {
		t.Errorf("masked as %q", got)
	}
}

func TestKeyCommandFailures(t *testing.T) {
	needShell(t)
	for script, want := range map[string]string{
		"true":                             "printed no key",
		"echo Welcome; echo hush-$((1+1))": "printed more than a key",
		"echo hush-$((1+1)); echo log in first >&2; exit 3": "exit status 3: log in first",
	} {
		chain := load(t, fmt.Sprintf("provider = 'openai'\nmodel = 'one'\napi_key_command = ['sh', '-c', %q]", script))
		command, err := newHost().newKeyCommand(chain.snapshot, "default")
		must(t, err)
		_, err = command.Key(t.Context(), "")
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hush-2") {
			t.Errorf("%s: got %v, want %q and no key", script, err, want)
		}
	}
}

func TestBuiltInPriceHoldsOnlyAtTheProvidersAddress(t *testing.T) {
	openai := provider.Named("openai")
	keys := fmt.Sprintf("provider = 'openai'\nmodel = %q\n", openai.DefaultModel)
	for more, known := range map[string]bool{
		"":                                       true,
		"base_url = '" + openai.URL + "/'":       true,
		"base_url = 'https://llm.example/v1'":    false,
		"extra_body = { service_tier = 'flex' }": false,
	} {
		if tariff := newHost().tariff(load(t, keys+more).first()); (tariff != nil) != known {
			t.Errorf("with %q the tariff is %v", more, tariff)
		}
	}
}

func TestShutdownDates(t *testing.T) {
	keys := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, `{"data":[{"id":"one","shutdown_date":"2999-01-31"},{"id":"two","shutdown_date":null}]}`)
	})
	chain := load(t, keys)
	host := newHost()
	const want = "one will be shut down on 2999-01-31"
	listing, err := host.List(t.Context(), chain)
	must(t, err)
	if len(listing.Models) != 2 || listing.Warning != want {
		t.Errorf("listed %+v", listing)
	}
	if health, err := host.Check(t.Context(), chain.snapshot, "default"); health.Warning != want || err != nil {
		t.Errorf("checked: %+v, %v", health, err)
	}

	// An untrusted model's provider is not asked.
	host = newHost("OPENAI_API_KEY=unused")
	host.CheckTrust = func(...*trust.Item) error { return context.Canceled }
	if health, err := host.Check(t.Context(), chain.snapshot, "default"); health.Warning != "" || err != nil {
		t.Errorf("checked without trust: %+v, %v", health, err)
	}
	retired := load(t, "provider = 'openai'\nmodel = 'gpt-5-mini'")
	if health, _ := host.Check(t.Context(), retired.snapshot, "default"); !strings.Contains(health.Warning, "shut down on 2026-12-11") {
		t.Errorf("checked a retired model: %+v", health)
	}
}

func TestCheckNoticesAServerThatIsOff(t *testing.T) {
	server := httptest.NewServer(http.NotFoundHandler())
	chain := load(t, "provider = 'openai'\nmodel = 'one'\nbase_url = '"+server.URL+"'")
	for _, off := range []bool{false, true} {
		health, err := newHost().Check(t.Context(), chain.snapshot, "default")
		if health.Unreachable != off || err != nil {
			t.Errorf("off: %v; got %+v, %v", off, health, err)
		}
		server.Close()
	}
}

func TestTestNamesTheStepThatFailed(t *testing.T) {
	for _, test := range []struct {
		turn enginetest.Turn
		more string
		step string
	}{
		{enginetest.Call("echo", `{"text":"hi"}`), "", ""},
		{enginetest.Say("unused"), "api_key_env = 'UNSET'", "credentials"},
		{enginetest.Say("unused"), "api_key_command = ['no-such-program']", "credentials"},
		{enginetest.Fail(model.ErrUnavailable), "", "request"},
		{enginetest.Say("hi"), "", "tool_call"},
		{enginetest.Call("echo", `{"text":`), "", "tool_call"},
	} {
		chain := load(t, serve(t, enginetest.Script(test.turn).ServeHTTP)+test.more)
		result := newHost().Test(t.Context(), chain)
		if result.Step != test.step || result.OK != (test.step == "") {
			t.Errorf("got %+v (%v), want step %q", result, result.Error, test.step)
		}
	}
}

func TestOllamaUsesV1OnlyWhenAnAPIIsNamed(t *testing.T) {
	for api, want := range map[string]string{"": "/api/chat", "chat": "/v1/chat/completions", "responses": "/v1/responses"} {
		var asked string
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			asked = r.URL.Path
			enginetest.Script(enginetest.Say("Hi")).ServeHTTP(w, r)
		}))
		m, err := newHost().adapters()["ollama"](model.Settings{Model: "m", API: api, BaseURL: server.URL})
		must(t, err)
		_, err = m.Generate(t.Context(), model.Request{})
		server.Close()
		if err != nil || asked != want {
			t.Errorf("api %q: asked %s; %v", api, asked, err)
		}
	}
}

func TestWarningsAreGivenOnlyWhereALimitIsKnown(t *testing.T) {
	const openai = "provider = 'openai'\nmodel = 'one'\n"
	for _, c := range []struct {
		keys        string
		tools, want int
	}{
		{openai, 128, 0},
		{openai, 129, 1},
		{openai + "base_url = 'http://127.0.0.1:1/v1'", 129, 0},
		{"provider = 'anthropic'\nmodel = 'one'\n", 129, 0},
		{"provider = 'ollama'\nmodel = 'one'\n", 1, 0},
		{"provider = 'ollama'\nmodel = 'one'\napi = 'chat'\n", 1, 1},
	} {
		if got := load(t, c.keys).Warnings(c.tools); len(got) != c.want {
			t.Errorf("%d tools for %q: %q", c.tools, c.keys, got)
		}
	}
}
