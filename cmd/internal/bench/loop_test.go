//go:build bench && linux

package bench

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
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

// serveLoop serves a model that answers at once: it calls a tool so many times, and repeats the last result.
func serveLoop(b *testing.B, tool string, calls int) string { return serve(b, loopModel(tool, calls)) }

func serve(b *testing.B, model http.Handler) (baseURL string) {
	server := httptest.NewServer(model)
	b.Cleanup(server.Close)
	return server.URL + "/v1"
}

func loopModel(tool string, calls int) http.Handler {
	var turns []enginetest.Turn
	for i := range calls {
		turns = append(turns, enginetest.Call(tool, fmt.Sprintf(`{"text":"call number %d"}`, i+1)))
	}
	// Codex puts ids and times in its requests, so each is known by its number of calls and echoes.
	return rememberedBy(enginetest.Script(append(turns, enginetest.Echo())...), func(body []byte) any {
		return bytes.Count(body, []byte("call number"))
	})
}

// remembered answers a request that it has seen before without any work, so
// that the model's own time is in nobody's figure.
func remembered(model http.Handler) http.Handler {
	return rememberedBy(model, func(body []byte) any { return string(body) })
}

// rememberedBy is remembered, for requests that count as the same if their keys are.
func rememberedBy(model http.Handler, key func(body []byte) any) http.HandlerFunc {
	var answers sync.Map
	return func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		known, seen := answers.LoadOrStore(key(body), httptest.NewRecorder())
		answer := known.(*httptest.ResponseRecorder)
		if !seen {
			r.Body = io.NopCloser(bytes.NewReader(body))
			model.ServeHTTP(answer, r)
		}
		replay(w, answer, strings.NewReplacer())
	}
}

// replay sends a recorded answer, with some of its text replaced.
func replay(w http.ResponseWriter, answer *httptest.ResponseRecorder, edits *strings.Replacer) {
	maps.Copy(w.Header(), answer.Header())
	w.WriteHeader(answer.Code)
	_, _ = edits.WriteString(w, answer.Body.String())
}

// agtLoop takes echo for a tool with side effects, so each call's intent is synced to disk.
func agtLoop(w workspace, calls int) []string {
	return mcpAgent(w, "agt", serveLoop(w.b, "mcp.s.echo", calls), calls)
}

// mcpAgent sets up an agent with the tools of the test server, and returns the command that runs it.
func mcpAgent(w workspace, program, modelURL string, calls int) []string {
	w.write(".ctx/config.toml", fmt.Sprintf("[models.default]\nprovider = 'openai'\nmodel = 'm'\nbase_url = %q\n", modelURL))
	w.write(".ctx/mcps/default/s/mcp.json", `{"mcpServers":{"s":{"command":"mcptest","cwd":"${project}"}}}`)
	w.write(".ctx/agents/a.toml", fmt.Sprintf(`[agent]
name = 'a'
mcps = ['s']
execution.max_turns = %d
execution.timeout_seconds = 1800
permissions.allow = ['external_side_effect']
[prompt]
system = 'Echo.'
`, calls+10))
	w.run("", program, "trust", "--yes")
	return []string{program, "agent", "run", "a", "Go.", "--allow", "external_side_effect"}
}

// aichatLoop has a shell script for a tool, since aichat does not speak MCP.
func aichatLoop(w workspace) []string {
	w.write("aichat/config.yaml", fmt.Sprintf(`model: mock:m
use_tools: echo
clients:
  - {type: openai-compatible, name: mock, api_base: %q, models: [{name: m, supports_function_calling: true}]}
`, serveLoop(w.b, "echo", loopCalls)))
	w.write("aichat/functions/functions.json", `[{"name":"echo","description":"Echoes","parameters":{"type":"object","properties":{"text":{"type":"string"}}}}]`)
	w.write("aichat/functions/bin/echo", "#!/bin/sh\nprintf %s \"$1\" >\"$LLM_OUTPUT\"\n")
	return []string{"env", "AICHAT_CONFIG_DIR=" + filepath.Join(w.dir, "aichat"), "aichat", "Go."}
}

// codexLoop has Codex call the same MCP server as agt does.
func codexLoop(w workspace) []string {
	interfaces, err := net.Interfaces()
	check(w.b, err)
	if slices.ContainsFunc(interfaces, func(i net.Interface) bool { return i.Flags&(net.FlagUp|net.FlagLoopback) == net.FlagUp }) {
		w.b.Fatal("Codex must have no network but loopback: run `just bench Loop`")
	}
	model := loopModel("echo", loopCalls)
	// Codex offers a server's tools in a namespace, which each call must name.
	inNamespace := strings.NewReplacer(`"name":"echo"`, `"name":"echo","namespace":"mcp__s"`)
	url := serve(w.b, http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		answer := httptest.NewRecorder()
		model.ServeHTTP(answer, r)
		replay(rw, answer, inNamespace)
	}))
	w.write("codex/config.toml", fmt.Sprintf(`model = "m"
model_provider = "loopback"
model_providers.loopback = { name = "loopback", base_url = %q, wire_api = "responses" }
mcp_servers.s = { command = "mcptest", required = true, default_tools_approval_mode = "approve" }
approval_policy = "never"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
otel.exporter = "none"
features = { apps = false, plugins = false, daemon_auto_start = false }
`, url))
	return []string{"env", "CODEX_HOME=" + filepath.Join(w.dir, "codex"), "codex", "exec", "--skip-git-repo-check", "-s", "read-only", "Go."}
}

// BenchmarkLoop is a run of twenty tool calls. Targets: agt/aichat 0.35,
// agt/agents 0.05, agt-MiB 40. The same run on a file system in memory shows
// what syncing to disk costs. Each program has a folder of its own.
func BenchmarkLoop(b *testing.B) {
	memory, err := os.MkdirTemp("/dev/shm", "agt")
	check(b, err)
	defer os.RemoveAll(memory)
	places := map[string]workspace{"tmpfs": workspaceIn(b, memory)}
	programs := []string{"agt", "aichat", "agents", "codex"}
	for _, name := range programs {
		places[name] = newWorkspace(b)
	}
	commands := map[string][]string{
		"agt":    agtLoop(places["agt"], loopCalls),
		"tmpfs":  agtLoop(places["tmpfs"], loopCalls),
		"aichat": aichatLoop(places["aichat"]),
		"agents": {"node", filepath.Join(os.Getenv("AGT_PEERS"), "agents.js"), serveLoop(b, "echo", loopCalls)},
		"codex":  codexLoop(places["codex"]),
	}
	timed := func(name string) contestant {
		return contestant{name, func() time.Duration { return places[name].run(lastEcho, commands[name]...) }}
	}
	race(b, timed("agt"), timed("aichat"), timed("agents"), timed("codex"), timed("tmpfs"))
	for _, name := range programs {
		b.ReportMetric(places[name].peakMiB(commands[name]...), name+"-MiB")
	}
}
