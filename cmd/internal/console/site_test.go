package console_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/agt/agt/cmd/cli"
	"github.com/agt/agt/engine"
	"github.com/agt/agt/engine/enginetest"
	"github.com/agt/agt/testdata/mcptest"
)

func TestMain(m *testing.M) {
	engine.RunChild()
	testscript.Main(closingBrowser{m}, map[string]func(){"agt": func() { cli.Main(engine.Options{}) }, "mcptest": mcptest.Main})
}

// site is a real `agt console` on a committed copy of the researcher example.
type site struct {
	t   *testing.T
	dir string
	env []string
	// entry has the token; origin is where the pages are.
	entry, origin string
	// stop ends the console.
	stop func()
}

func newSite(t *testing.T, turns ...enginetest.Turn) *site {
	s := newProject(t, enginetest.Script(turns...))
	s.start()
	return s
}

// newProject is a site whose console has not started yet.
func newProject(t *testing.T, provider http.Handler) *site {
	home := t.TempDir()
	s := &site{t: t, dir: filepath.Join(t.TempDir(), "tidewater"), env: append(os.Environ(),
		"HOME="+home, "CTX_CONFIG_DIR="+home, "CTX_CONFIG=", "GIT_CONFIG_NOSYSTEM=1", "GORACE=atexit_sleep_ms=0",
		"GIT_AUTHOR_NAME=agt", "GIT_AUTHOR_EMAIL=agt@example.com", "GIT_COMMITTER_NAME=agt", "GIT_COMMITTER_EMAIL=agt@example.com")}
	s.must(os.CopyFS(s.dir, os.DirFS("../../../examples/researcher")))
	s.must(os.RemoveAll(filepath.Join(s.dir, ".ctx", "data")))
	model := httptest.NewServer(provider)
	t.Cleanup(model.Close)
	s.replace(".ctx/config.toml", `provider = "extractive"`, fmt.Sprintf("provider = \"openai\"\nmodel = \"scripted\"\nbase_url = \"%s/v1\"", model.URL))
	s.run("git", "init", "-q")
	s.run("agt", "commit", "-m", "Add the researcher")
	return s
}

func (s *site) start(flags ...string) {
	t := s.t
	console := s.command("agt", append([]string{"console", "--no-open", "--json"}, flags...)...)
	console.Stderr = t.Output()
	stdout, err := console.StdoutPipe()
	s.must(err)
	s.must(console.Start())
	s.stop = sync.OnceFunc(func() {
		if console.Process.Signal(os.Interrupt) != nil {
			_ = console.Process.Kill()
		}
		// SIGQUIT ends a console that hangs, and makes it print where.
		stuck := time.AfterFunc(time.Minute, func() { _ = console.Process.Signal(syscall.SIGQUIT) })
		defer stuck.Stop()
		if err := console.Wait(); err != nil {
			t.Errorf("the console did not stop cleanly: %v", err)
		}
	})
	t.Cleanup(s.stop)
	var printed struct{ URL string }
	s.must(json.NewDecoder(stdout).Decode(&printed))
	s.entry = printed.URL
	s.origin, _, _ = strings.Cut(printed.URL, "/?")
}

func (s *site) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *site) command(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(name, args...)
	cmd.Dir, cmd.Env = s.dir, s.env
	return cmd
}

func (s *site) run(name string, args ...string) string {
	s.t.Helper()
	out, err := s.command(name, args...).CombinedOutput()
	if err != nil {
		s.t.Fatalf("%s %v: %v\n%s", name, args, err, out)
	}
	return string(out)
}

func (s *site) read(name string) string {
	data, _ := os.ReadFile(filepath.Join(s.dir, name))
	return string(data)
}

func (s *site) write(name, text string) {
	s.must(os.MkdirAll(filepath.Dir(filepath.Join(s.dir, name)), 0o755))
	s.must(os.WriteFile(filepath.Join(s.dir, name), []byte(text), 0o644))
}

func (s *site) replace(name, old, with string) {
	s.write(name, strings.Replace(s.read(name), old, with, 1))
}

func TestOnlyTheTokenHolderGetsIn(t *testing.T) {
	s := newSite(t)
	jar, _ := cookiejar.New(nil)
	client := &http.Client{Jar: jar}
	expect := func(status int, method, url string, headers ...string) {
		t.Helper()
		req, err := http.NewRequest(method, url, strings.NewReader("kind=agent&name=researcher"))
		s.must(err)
		req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
		if len(headers) > 0 && headers[0] == "Host" {
			req.Host = headers[1]
		} else if len(headers) > 0 {
			req.Header.Set(headers[0], headers[1])
		}
		resp, err := client.Do(req)
		s.must(err)
		defer resp.Body.Close()
		body, _ := io.ReadAll(resp.Body)
		if policy := resp.Header.Get("Content-Security-Policy"); resp.StatusCode != status || !strings.Contains(policy, "default-src 'none'") {
			t.Errorf("%s %s %v: status %d, want %d; policy %q\n%s", method, url, headers, resp.StatusCode, status, policy, body)
		}
	}
	expect(http.StatusUnauthorized, "GET", s.origin+"/resources")
	expect(http.StatusUnauthorized, "GET", s.origin+"/?token=wrong")
	expect(http.StatusUnauthorized, "POST", s.origin+"/delete/resources/agent/researcher")
	expect(http.StatusForbidden, "GET", s.entry, "Host", "rebound.example")
	expect(http.StatusOK, "GET", s.entry)
	for _, path := range []string{"/resources", "/runs", "/approvals", "/queue", "/changes", "/search?q=refund", "/trust", "/resources/new/agent", "/resources/config/config"} {
		expect(http.StatusOK, "GET", s.origin+path)
	}
	expect(http.StatusNotFound, "GET", s.origin+"/resources/agent/nobody")
	expect(http.StatusForbidden, "POST", s.origin+"/delete/resources/agent/researcher", "Origin", "http://127.0.0.1:1")
	if s.read(".ctx/agents/researcher.toml") == "" {
		t.Error("a refused request deleted the agent")
	}
	if out, err := s.command("agt", "console", "--bind", ":0").CombinedOutput(); err == nil || !strings.Contains(string(out), "only on loopback") {
		t.Errorf("binding every interface: %v\n%s", err, out)
	}
}
