package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/agt/agt/engine/enginetest"
)

// servedProject has one of each thing that a server offers. Nothing is trusted yet.
func servedProject(t testing.TB) sandbox {
	s := newSandbox(t, enginetest.Script(), map[string]string{
		"docs/rollback.md": "# Rolling back\n\nRedeploy the previous tag.\n",
		".ctx/agents/oncall.lua": `agent = { description = "Finds runbooks", tools = { "search" }, arguments = { { name = "topic", required = true } } }
function agent.resolve(args, config, context)
  if args.topic == "fail" then error("no luck") end
  if args.topic == "bomb" then local s = "x" while true do s = s .. s end end
  local hit = context.search(args.topic)[1]
  return { system = hit and context.get(hit.id).body or "nothing on " .. args.topic, messages = { { role = "assistant", content = "Ready." } } }
end`,
		".ctx/agents/stuck.lua": `agent = { tools = {}, resolve = function() while true do end end } table.insert(agent.tools, "get")`,
		".ctx/shout.lua":        `tool = { description = "Shouts", parameters = { { name = "text" } }, execute = function(p) return { text = p.text:upper() } end }`,
		".ctx/agents/remote.toml": "[agent]\nname = 'remote'\ndescription = 'Uses a server'\ntools = ['mcp.test.peek', 'mcp.test.echo']\n" +
			"[agent.permissions]\nmode = 'read-only'\n[prompt]\nsystem = 'Peek.'\n",
		".ctx/mcps/default/test/mcp.json": `{"mcpServers":{"test":{"command":"mcptest","args":["-started","../started.log"],"cwd":"${project}","trust_read_only_hint":true}}}`,
	})
	s.write(".ctx/config.toml", s.read(".ctx/config.toml")+`include_globs = ["docs/**"]
[agents.inline.reviewer]
description = "Reviews"
tools = ["get"]
system_prompt = "Review it."
[agents.script.stuck]
timeout = 0.2
[tools.script.shout]
path = "shout.lua"
`)
	return s
}

// served is a running `agt serve mcp`.
type served struct {
	serving
	t   testing.TB
	cmd *exec.Cmd
}

// serve starts a server on a free port. At the end of the test it must stop cleanly.
func (s sandbox) serve(args ...string) *served {
	s.t.Helper()
	server := &served{t: s.t, cmd: s.command(append([]string{"serve", "mcp", "--bind", "127.0.0.1:0", "--json"}, args...)...)}
	var stderr strings.Builder
	server.cmd.Stderr = &stderr
	stdout, err := server.cmd.StdoutPipe()
	if err == nil {
		err = server.cmd.Start()
	}
	if err != nil {
		s.t.Fatal(err)
	}
	s.t.Cleanup(func() {
		http.DefaultClient.CloseIdleConnections()
		if server.cmd.Process.Signal(os.Interrupt) != nil {
			_ = server.cmd.Process.Kill()
			_ = server.cmd.Wait()
		} else if err := server.cmd.Wait(); err != nil || s.t.Failed() {
			s.t.Errorf("the server ended with %v:\n%s", err, &stderr)
		}
	})
	if err := json.NewDecoder(stdout).Decode(&server.serving); err != nil || server.URL == "" {
		s.t.Fatalf("the server did not start: %v", err)
	}
	return server
}

// do sends "METHOD /path body", and returns "STATUS body". Headers are names and values in turn.
func (s *served) do(line string, headers ...string) string {
	parts := append(strings.SplitN(line, " ", 3), "")
	request, err := http.NewRequest(parts[0], s.URL+parts[1], strings.NewReader(parts[2]))
	if err != nil {
		return err.Error()
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return fmt.Sprintf("%d %s", response.StatusCode, body)
}

func (s *served) want(line, pattern string, headers ...string) string {
	s.t.Helper()
	got := s.do(line, headers...)
	if !regexp.MustCompile(pattern).MatchString(got) {
		s.t.Errorf("%.100s\n got %s\nwant %s", line, got, pattern)
	}
	return got
}

// await repeats a request until its answer matches.
func (s *served) await(line, pattern string, headers ...string) {
	s.t.Helper()
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if regexp.MustCompile(pattern).MatchString(s.do(line, headers...)) {
			return
		}
	}
	s.want(line, pattern, headers...)
}

func (s *served) auth() []string { return []string{"Authorization", "Bearer " + s.Token} }

type mcpPeer struct {
	t testing.TB
	*mcp.ClientSession
}

func connectMCP(t testing.TB, transport mcp.Transport, options *mcp.ClientOptions) mcpPeer {
	t.Helper()
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, options).Connect(t.Context(), transport, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = session.Close() })
	return mcpPeer{t, session}
}

// offers lists the tools, those that are not read-only with a "!", and then the prompts.
func (p mcpPeer) offers() string {
	var names []string
	for tool, err := range p.Tools(p.t.Context(), nil) {
		if err != nil {
			return err.Error()
		}
		names = append(names, tool.Name+map[bool]string{false: "!"}[tool.Annotations.ReadOnlyHint])
	}
	for prompt, err := range p.Prompts(p.t.Context(), nil) {
		if err != nil {
			return err.Error()
		}
		names = append(names, "/"+prompt.Name)
	}
	return strings.Join(names, " ")
}

func (p mcpPeer) wantOffers(want string) {
	p.t.Helper()
	if got := p.offers(); got != want {
		p.t.Errorf("offers %s\n  want %s", got, want)
	}
}

func (p mcpPeer) wantCall(name, arguments, pattern string) {
	p.t.Helper()
	result, err := p.CallTool(p.t.Context(), &mcp.CallToolParams{Name: name, Arguments: json.RawMessage(arguments)})
	got := fmt.Sprint(err)
	if err == nil {
		got = map[bool]string{true: "error "}[result.IsError] + result.Content[0].(*mcp.TextContent).Text
	}
	if !regexp.MustCompile(pattern).MatchString(got) {
		p.t.Errorf("%s %s\n got %s\nwant %s", name, arguments, got, pattern)
	}
}
