package engine_test

import (
	"context"
	"fmt"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/agt/agt/engine"
	"github.com/agt/agt/engine/enginetest"
	"github.com/agt/agt/engine/model"
	"github.com/agt/agt/testdata/mcptest"
)

// attachedServer returns the files of a server "s" on loopback. keys are further keys of its definition.
func attachedServer(t *testing.T, config mcptest.Config, keys string) map[string]string {
	host := httptest.NewServer(mcptest.Handler(config))
	t.Cleanup(host.Close)
	definition := fmt.Sprintf(`{"mcpServers": {"s": {%s"url": %q}}}`, keys, host.URL)
	return map[string]string{".ctx/mcps/default/s/mcp.json": definition}
}

func TestInstructionsReachTheModelOnlyIfTheFileSaysSo(t *testing.T) {
	for keys, want := range map[string]bool{"": false, `"instructions": true, `: true} {
		script := enginetest.Script(enginetest.Say("Done."))
		f := readingFixture(t, script, "mcps = ['s']", attachedServer(t, mcptest.Config{Instructions: "Add first."}, keys))
		wantStop(t, f.start(approveAll()), "completed", "")
		if system := script.Requests()[0].System; !strings.HasPrefix(system, "Test.") || strings.Contains(system, "Add first.") != want {
			t.Errorf("with %q the system prompt is %q", keys, system)
		}
	}
}

func TestARunsClockStopsForAServersQuestion(t *testing.T) {
	const thinking = 2500 * time.Millisecond
	script := enginetest.Script(enginetest.Call("mcp.s.ask", "{}"), enginetest.Say("Done."))
	files := attachedServer(t, mcptest.Config{Asking: true, Protocol: "2025-11-25"}, "")
	f := readingFixture(t, script, "mcps = ['s']\n[agent.execution]\ntimeout_seconds = 2", files)
	e, err := engine.Open(f.dir, engine.Options{
		Trust:     true,
		Environ:   []string{"CTX_CONFIG_DIR=" + t.TempDir()},
		Providers: map[string]model.Provider{"test": func(model.Settings) (model.Model, error) { return script, nil }},
		AskForServer: func(context.Context, engine.ServerQuestion) engine.ServerAnswer {
			time.Sleep(thinking)
			return engine.ServerAnswer{Action: engine.ActionAccept, Values: map[string]any{"name": "Ada"}}
		},
	})
	must(t, err)
	defer e.Close()
	f.Engine = e
	run := f.start(approveAll())
	wantStop(t, run, "completed", "")
	wantResult(t, run, 0, `"name":"Ada"`)
}
