package engine_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/agt/agt/engine"
	"github.com/agt/agt/engine/model"
	"github.com/agt/agt/engine/tool"
	"github.com/agt/agt/resources"
	"github.com/agt/agt/testdata/mcptest"
)

// TestMain puts this binary on PATH as a test MCP server.
func TestMain(m *testing.M) {
	if os.Getenv(withoutRunChild) == "" {
		engine.RunChild()
	}
	testscript.Main(m, map[string]func(){"mcptest": mcptest.Main})
}

const apiKey = "hush-hush-0123456789"

// fixture is a project with the agent "tester", whose model and tools are the test's.
type fixture struct {
	*engine.Engine
	t   testing.TB
	dir string
}

// newFixture gives the agent every tool, and then the TOML in extra.
func newFixture(t testing.TB, m model.Model, extra string, tools ...tool.Tool) fixture {
	t.Helper()
	f := fixture{t: t, dir: t.TempDir()}
	var names []string
	for _, t := range tools {
		names = append(names, `"`+t.Name+`"`)
	}
	f.write(".ctx/config.toml", "[models.default]\nprovider = 'test'\nmodel = 'one'\n")
	f.write(".ctx/agents/tester.toml", "[agent]\nname = 'tester'\ntools = ["+strings.Join(names, ", ")+"]\n"+
		"[agent.permissions]\nallow = ['read_only', 'workspace_write']\n[prompt]\nsystem = 'Test.'\n"+extra)
	return openFixture(t, f.dir, m, tools...)
}

// openFixture opens the project in dir, with m as the provider "test".
func openFixture(t testing.TB, dir string, m model.Model, tools ...tool.Tool) fixture {
	t.Helper()
	e, err := engine.Open(dir, engine.Options{
		Tools:     tools,
		Providers: map[string]model.Provider{"test": func(model.Settings) (model.Model, error) { return m, nil }},
		Environ:   []string{"CTX_CONFIG_DIR=" + t.TempDir(), "SERVICE_API_KEY=" + apiKey, "PATH=" + os.Getenv("PATH")},
	})
	must(t, err)
	t.Cleanup(func() { e.Close() })
	return fixture{e, t, dir}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (f fixture) write(name, text string) {
	f.t.Helper()
	path := filepath.Join(f.dir, name)
	must(f.t, errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644)))
}

func (f fixture) read(name string) string {
	f.t.Helper()
	data, err := os.ReadFile(filepath.Join(f.dir, name))
	must(f.t, err)
	return string(data)
}

func (f fixture) start(options engine.RunOptions) *engine.Run {
	f.t.Helper()
	run, err := f.Runs().Start(f.t.Context(), "tester", "go", options)
	must(f.t, err)
	return run
}

func (f fixture) resume(id string) *engine.Run {
	f.t.Helper()
	run, err := f.Runs().Resume(f.t.Context(), id, engine.RunOptions{})
	must(f.t, err)
	return run
}

func allowWrites() engine.RunOptions {
	return engine.RunOptions{CallOptions: engine.CallOptions{Allow: []resources.Capability{resources.WorkspaceWrite}}}
}

func goTool(name string, need resources.Capability, run func(ctx context.Context, text string) (string, error)) tool.Tool {
	type arguments struct {
		Text string `json:"text,omitempty"`
	}
	return tool.New(tool.Tool{Name: name, Version: "1", Needs: []resources.Capability{need}},
		func(ctx context.Context, _ tool.Call, in arguments) (tool.Result, error) {
			text, err := run(ctx, in.Text)
			return tool.Result{Text: text}, err
		})
}

func echoTool() tool.Tool {
	return goTool("go.echo", resources.ReadOnly, func(_ context.Context, text string) (string, error) { return text, nil })
}

// modelFunc is a model that a script cannot play.
type modelFunc func(context.Context, model.Request) (model.Response, error)

func (f modelFunc) Generate(ctx context.Context, req model.Request) (model.Response, error) {
	return f(ctx, req)
}

func wantStop(t testing.TB, run *engine.Run, status, reason string) {
	t.Helper()
	if string(run.Status) != status || run.Reason != reason {
		t.Fatalf("the run is %s (%s: %s), want %s (%s)", run.Status, run.Reason, run.Detail, status, reason)
	}
}
