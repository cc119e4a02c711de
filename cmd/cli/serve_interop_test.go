//go:build interop

package cli

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"
)

// npmProgram runs a program from $AGT_NODE_BIN in the project, and returns its output.
func (s sandbox) npmProgram(t *testing.T, name string, args ...string) string {
	t.Helper()
	dir := os.Getenv("AGT_NODE_BIN")
	if dir == "" {
		t.Fatal("AGT_NODE_BIN is not set: run `just interop`")
	}
	cmd := exec.CommandContext(t.Context(), filepath.Join(dir, name), args...)
	cmd.Dir, cmd.Env = s.dir, append(os.Environ(), isolated(s.home)...)
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Errorf("%s %v: %v\n%s", name, args, err, out)
	}
	return string(out)
}

func TestInteropServerConformance(t *testing.T) {
	project := servedProject(t)
	server := project.serve()
	for _, scenario := range []string{
		"server-initialize", "ping", "tools-list", "prompts-list", "server-sse-multiple-streams",
		"dns-rebinding-protection", "caching", "http-header-validation",
	} {
		t.Run(scenario, func(t *testing.T) {
			out := project.npmProgram(t, "conformance", "server", "--url", server.MCP, "--scenario", scenario)
			t.Log(regexp.MustCompile(`Passed: .*`).FindString(out))
		})
	}
}

func TestInteropInspector(t *testing.T) {
	project := servedProject(t)
	config, err := json.Marshal(map[string]any{"mcpServers": map[string]any{
		"http":  map[string]any{"type": "http", "url": project.serve().MCP},
		"stdio": map[string]any{"command": "agt", "args": []string{"-C", project.dir, "serve", "mcp", "--stdio"}},
	}})
	if err != nil {
		t.Fatal(err)
	}
	project.write("inspector.json", string(config))
	for _, transport := range []string{"http", "stdio"} {
		for want, args := range map[string][]string{
			`"readOnlyHint": true`: {"tools/list"},
			`docs/rollback.md`:     {"tools/call", "--tool-name", "search", "--tool-arg", "query=redeploy", "limit=1"},
			`Finds runbooks`:       {"prompts/list"},
			`the previous tag`:     {"prompts/get", "--prompt-name", "oncall", "--prompt-args", "topic=redeploy"},
		} {
			t.Run(transport+" "+args[0], func(t *testing.T) {
				out := project.npmProgram(t, "mcp-inspector", append([]string{"--cli", "--config", "inspector.json", "--server", transport, "--method"}, args...)...)
				if !regexp.MustCompile(want).MatchString(out) {
					t.Errorf("no %s in:\n%s", want, out)
				}
			})
		}
	}
}
