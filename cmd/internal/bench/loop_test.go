//go:build bench && linux

package bench

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/agt/agt/engine/enginetest"
)

const (
	loopCalls = 20
	// lastEcho is in the answer only if the last call was really made.
	lastEcho = "call number 20"
)

// serveLoop serves a model that answers at once: it calls a tool twenty times, and repeats the last result.
func serveLoop(b *testing.B, tool string) string {
	var turns []enginetest.Turn
	for i := range loopCalls {
		turns = append(turns, enginetest.Call(tool, fmt.Sprintf(`{"text":"call number %d"}`, i+1)))
	}
	server := httptest.NewServer(remembered(enginetest.Script(append(turns, enginetest.Echo())...)))
	b.Cleanup(server.Close)
	return server.URL + "/v1"
}

// remembered answers a request that it has seen before without any work, so
// that the model's own time is in nobody's figure.
func remembered(model http.Handler) http.HandlerFunc {
	var answers sync.Map
	return func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		known, seen := answers.LoadOrStore(string(body), httptest.NewRecorder())
		answer := known.(*httptest.ResponseRecorder)
		if !seen {
			r.Body = io.NopCloser(bytes.NewReader(body))
			model.ServeHTTP(answer, r)
		}
		maps.Copy(w.Header(), answer.Header())
		w.WriteHeader(answer.Code)
		_, _ = w.Write(answer.Body.Bytes())
	}
}

// agtLoop takes echo for a tool with side effects, so each call's intent is synced to disk.
func agtLoop(w workspace) []string {
	w.write(".ctx/config.toml", fmt.Sprintf("[models.default]\nprovider = 'openai'\nmodel = 'm'\nbase_url = %q\n", serveLoop(w.b, "mcp.s.echo")))
	w.write(".ctx/mcps/default/s/mcp.json", `{"mcpServers":{"s":{"command":"mcptest","cwd":"${project}"}}}`)
	w.write(".ctx/agents/a.toml", "[agent]\nname = 'a'\nmcps = ['s']\nexecution.max_turns = 30\npermissions.allow = ['external_side_effect']\n[prompt]\nsystem = 'Echo.'\n")
	w.run("", "agt", "trust", "--yes")
	return []string{"agt", "agent", "run", "a", "Go.", "--allow", "external_side_effect"}
}

// aichatLoop has a shell script for a tool, since aichat does not speak MCP.
func aichatLoop(w workspace) []string {
	w.write("aichat/config.yaml", fmt.Sprintf(`model: mock:m
use_tools: echo
clients:
  - {type: openai-compatible, name: mock, api_base: %q, models: [{name: m, supports_function_calling: true}]}
`, serveLoop(w.b, "echo")))
	w.write("aichat/functions/functions.json", `[{"name":"echo","description":"Echoes","parameters":{"type":"object","properties":{"text":{"type":"string"}}}}]`)
	w.write("aichat/functions/bin/echo", "#!/bin/sh\nprintf %s \"$1\" >\"$LLM_OUTPUT\"\n")
	return []string{"env", "AICHAT_CONFIG_DIR=" + filepath.Join(w.dir, "aichat"), "aichat", "Go."}
}

// BenchmarkLoop is a run of twenty tool calls. Targets: agt/aichat below 1,
// agt/agents 0.1, agt-MiB 60. The same run on a file system in memory shows
// what syncing to disk costs.
func BenchmarkLoop(b *testing.B) {
	w := newWorkspace(b)
	memory, err := os.MkdirTemp("/dev/shm", "agt")
	check(b, err)
	defer os.RemoveAll(memory)
	inMemory := workspaceIn(b, memory)
	commands := map[string][]string{
		"agt": agtLoop(w), "aichat": aichatLoop(w), "tmpfs": agtLoop(inMemory),
		"agents": {"node", filepath.Join(os.Getenv("AGT_PEERS"), "agents.js"), serveLoop(b, "echo")},
	}
	timed := func(w workspace, name string) contestant {
		return contestant{name, func() time.Duration { return w.run(lastEcho, commands[name]...) }}
	}
	race(b, timed(w, "agt"), timed(w, "aichat"), timed(w, "agents"), timed(inMemory, "tmpfs"))
	for name := range strings.FieldsSeq("agt aichat agents") {
		b.ReportMetric(w.peakMiB(commands[name]...), name+"-MiB")
	}
}
