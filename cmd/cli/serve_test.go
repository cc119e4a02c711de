package cli

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func TestServeRoutes(t *testing.T) {
	t.Parallel()
	server := servedProject(t).serve()
	for _, c := range [][2]string{
		{`POST /agents/stuck/prompt`, `^408 .*"timeout".*stuck.lua`},
		{`POST /agents/oncall/prompt {"topic":"bomb"}`, `^500 .*out of memory`},
		{`GET /health`, `^200 {"status":"ok","version":".+"}`},
		{`GET /agents/list`, `^200 .*{"name":"oncall","description":"Finds runbooks","tools":\["search"\],"source":"lua","arguments":\[{"name":"topic".*"remote".*"reviewer".*"stuck","description":"","tools":\["get"\]`},
		{`POST /agents/reviewer/prompt`, `^200 {"system":"Review it.","tools":\["get"\],"messages":\[\]}`},
		{`POST /agents/remote/prompt {}`, `^200 {"system":"Peek."`},
		{`POST /agents/oncall/prompt {"topic":"redeploy"}`, `^200 .*previous tag.*"tools":\["search"\].*"assistant"`},
		{`POST /agents/oncall/prompt {"topic":10000000}`, `^200 .*nothing on 10000000`},
		{`POST /agents/oncall/prompt {"topic":null}`, `^400 .*needs the argument \\"topic`},
		{`POST /agents/oncall/prompt [1]`, `^400 .*must be a JSON object`},
		{`POST /agents/oncall/prompt {"topic":"fail"}`, `^500 .*oncall.lua:3: no luck`},
		{`POST /agents/oncal/prompt`, `^404 .*did you mean`},
		{`GET /agents/oncall/prompt`, `^405 {"error":`},
		{`GET /tools/list`, `^200 .*"name":"search".*"builtin":true.*"name":"shout","description":"Shouts","builtin":false`},
		{`POST /tools/search {"query":"redeploy","filters":{"source":"filesystem:project","since":null}}`, `^200 {"result":{"results":\[{.*docs/rollback.md`},
		{`POST /tools/search {"query":"redeploy","filters":{"since":"2999-01-01"}}`, `^200 {"result":{"results":\[\]}}`},
		{`POST /tools/search {"query":`, `^400 .*not JSON`},
		{`POST /tools/search {"qeury":"x"}`, `^400 .*"invalid_arguments"`},
		{`POST /tools/get {"id":"nope"}`, `^404 `},
		{`POST /tools/workspace.read {"path":"docs/rollback.md"}`, `^404 `},
		{`POST /mcp/nobody {}`, `^404 {"error":`},
		{`POST /mcp/remote {}`, `^403 .*"untrusted"`},
		{`GET /`, `^404 {"error":`},
	} {
		server.want(c[0], c[1])
	}
	server.want("POST /tools/search "+strings.Repeat(" ", 4<<20+1), `^413 `, "Expect", "100-continue")
	server.want("GET /health", `^403 `, "Host", "example.com")
	server.want("GET /agents/list", `^403 `, "Origin", "https://example.com")
	server.want("GET /health", `^200 `, "Origin", server.URL)
	server.want("GET /health", `^401 `, "Authorization", "Bearer wrong")
}

func TestServeNeedsTokenTrustAndApproval(t *testing.T) {
	t.Parallel()
	project := servedProject(t)
	server := project.serve()
	const shout = `POST /tools/shout {"text":"hi"}`
	server.want(shout, `^401 `)
	server.want(shout, `^403 .*"untrusted"`, server.auth()...)

	project.json(new(any), "trust", "--yes")
	asked := server.want(shout, `^403 .*"approval_required"`, server.auth()...)
	project.json(new(any), "approval", "approve", regexp.MustCompile(`approve (\w+)`).FindStringSubmatch(asked)[1])
	server.want(`POST /tools/shout {"text":"other"}`, `"approval_required"`, server.auth()...)
	server.want(shout, `^200 {"result":{"text":"HI"}}`, server.auth()...)
	server.want(shout, `"approval_required"`, server.auth()...)

	if err := os.WriteFile(filepath.Join(project.home, ".config", "ctx", "policy.toml"), []byte(`deny = ["external_side_effect"]`), 0o600); err != nil {
		t.Fatal(err)
	}
	server.await(shout, `^403 .*"denied"`, server.auth()...)
}

func TestServeMCPOverHTTP(t *testing.T) {
	t.Parallel()
	project := servedProject(t)
	project.json(new(any), "trust", "--yes")
	server := project.serve("--approve", "shout")

	all := connectMCP(t, &mcp.StreamableClientTransport{Endpoint: server.MCP}, nil)
	all.wantOffers("agent_list agent_prompt get search shout! sources /oncall /remote /reviewer /stuck")
	all.wantCall("shout", `{"text":"hi"}`, `^error unauthorized`)
	all.wantCall("agent_list", `{}`, `Finds runbooks`)
	all.wantCall("agent_prompt", `{"name":"oncall","arguments":{"topic":"redeploy"}}`, `previous tag`)
	prompt, err := all.GetPrompt(t.Context(), &mcp.GetPromptParams{Name: "oncall", Arguments: map[string]string{"topic": "redeploy"}})
	if err != nil || len(prompt.Messages) != 2 || prompt.Messages[0].Role != "user" || prompt.Messages[1].Role != "assistant" {
		t.Errorf("got prompt %+v, %v", prompt, err)
	}
	connectMCP(t, &mcp.StreamableClientTransport{Endpoint: server.MCP + "/stuck"}, nil).wantOffers("get /stuck")

	// The agent is read-only, so it has only the tool that is.
	remote := connectMCP(t, &mcp.StreamableClientTransport{Endpoint: server.MCP + "/remote"}, nil)
	remote.wantOffers("mcp.test.peek /remote")
	remote.wantCall("search", `{"query":"x"}`, `unknown tool`)
	remote.wantCall("mcp.test.echo", `{"text":"x"}`, `unknown tool`)
	remote.wantCall("mcp.test.peek", `{"path":"docs/rollback.md"}`, `previous tag`)
	var history struct{ Runs []struct{ Agent string } }
	if project.json(&history, "agent", "history"); len(history.Runs) != 1 || history.Runs[0].Agent != "remote" {
		t.Errorf("journalled %+v", history)
	}

	// Another edit leaves the MCP server running. Revoking trust ends it.
	started := project.read("../started.log")
	project.json(new(any), "agent", "init", "fresh")
	server.await("GET /agents/list", `"fresh"`)
	remote.wantCall("mcp.test.peek", `{"path":"docs/rollback.md"}`, `previous tag`)
	if now := project.read("../started.log"); started == "" || now != started {
		t.Errorf("the MCP server's starts went from %q to %q", started, now)
	}
	project.json(new(any), "trust", "revoke", "mcp/test")
	server.await("POST /mcp/remote {}", `^403 .*"untrusted"`)
}

func TestServeListsPlainNamesWhereDotsAreRefused(t *testing.T) {
	t.Parallel()
	project := servedProject(t)
	server := project.serve("--trust", "--agent", "remote")
	for client, want := range map[string]string{
		"claude-ai":          "mcp_test_peek",
		"cursor-vscode":      "mcp_test_peek",
		"github-copilot":     "mcp_test_peek",
		"Visual Studio Code": "mcp_test_peek",
		"my-program":         "mcp.test.peek",
	} {
		transport := &mcp.StreamableClientTransport{Endpoint: server.MCP}
		session, err := mcp.NewClient(&mcp.Implementation{Name: client}, nil).Connect(t.Context(), transport, nil)
		if err != nil {
			t.Fatal(err)
		}
		peer := mcpPeer{t, session}
		peer.wantOffers(want + " /remote")
		peer.wantCall("mcp_test_peek", `{"path":"docs/rollback.md"}`, `previous tag`)
		peer.wantCall("mcp.test.peek", `{"path":"docs/rollback.md"}`, `previous tag`)
		_ = session.Close()
	}

	server = project.serve("--trust", "--agent", "remote", "--plain-names")
	connectMCP(t, &mcp.StreamableClientTransport{Endpoint: server.MCP}, nil).wantOffers("mcp_test_peek /remote")
}

func TestServeOneAgent(t *testing.T) {
	t.Parallel()
	server := servedProject(t).serve("--agent", "reviewer")
	connectMCP(t, &mcp.StreamableClientTransport{Endpoint: server.MCP}, nil).wantOffers("get /reviewer")
	server.want(`GET /agents/list`, `^200 {"agents":\[{"name":"reviewer"[^{]*$`)
	for _, line := range []string{`POST /tools/search {"query":"x"}`, `POST /agents/remote/prompt`, `POST /mcp/oncall {}`} {
		server.want(line, `^404 `)
	}
}

func TestServeFollowsEdits(t *testing.T) {
	t.Parallel()
	project := servedProject(t)
	server := project.serve()
	project.write("docs/new.md", "Quokkas migrate the database.")
	server.await(`POST /tools/search {"query":"quokkas"}`, `docs/new.md`)

	// A broken save keeps the last good version.
	project.write(".ctx/agents/oncall.lua", "agent = {")
	project.write(".ctx/config.toml", strings.Replace(project.read(".ctx/config.toml"), "Review it.", "Review it twice.", 1))
	server.await(`POST /agents/reviewer/prompt`, `twice`)
	server.want(`POST /agents/oncall/prompt {"topic":"quokkas"}`, `^200 .*migrate`)
}

func TestServeTriesAFailedServerAgain(t *testing.T) {
	t.Parallel()
	project := servedProject(t)
	project.write(".ctx/mcps/default/test/mcp.json", `{"mcpServers":{"test":{"command":"mcptest","cwd":"${project}/later"}}}`)
	project.write(".ctx/tools/say.toml", "[tool]\nname = 'say'\nimplementation = 'mcp.test.echo'\n")
	server := project.serve("--trust")
	server.want(`POST /tools/say {}`, `^404`)
	project.write("later/file", "")
	server.await(`GET /tools/list`, `"say"`)
}

func TestServeStdio(t *testing.T) {
	t.Parallel()
	project := servedProject(t)
	changed := make(chan struct{}, 16)
	peer := connectMCP(t, &mcp.CommandTransport{Command: project.command("serve", "mcp", "--stdio", "--trust", "--approve", "shout"), TerminateDuration: time.Minute},
		&mcp.ClientOptions{PromptListChangedHandler: func(context.Context, *mcp.PromptListChangedRequest) { changed <- struct{}{} }})
	peer.wantCall("shout", `{"text":"hi"}`, `^{"text":"HI"}$`)
	peer.wantCall("search", `{"query":"redeploy"}`, `rollback.md`)

	project.json(new(any), "agent", "init", "fresh")
	select {
	case <-changed:
	case <-time.After(time.Minute):
		t.Error("the client was not told of the new prompt")
	}
	peer.wantOffers("agent_list agent_prompt get search shout! sources /fresh /oncall /remote /reviewer /stuck")
	if err := peer.Close(); err != nil {
		t.Errorf("the server ended with %v", err)
	}
}

func TestServeIncidentExample(t *testing.T) {
	posted := make(chan string, 1)
	page := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { posted <- r.Method }))
	defer page.Close()
	t.Setenv("STATUS_URL", page.URL)
	project := sandbox{t: t, dir: t.TempDir(), home: t.TempDir()}
	if err := os.CopyFS(project.dir, os.DirFS("../../examples/incident")); err != nil {
		t.Fatal(err)
	}
	project.json(new(any), "validate", "--strict")
	server := project.serve("--trust", "--agent", "incident", "--approve", "post_status")
	server.want(`POST /agents/incident/prompt {"symptom":"payments time out"}`, `^200 .*From payments.md.*pay_on_board`)
	server.want(`POST /tools/post_status {"state":"resolved","message":"Fixed."}`, `^200 {"result":{"posted":"resolved"}}`, server.auth()...)
	if len(posted) != 1 {
		t.Error("nothing was posted")
	}
}

func TestServeAnswersRequestsFromAFile(t *testing.T) {
	cmd := servedProject(t).command("serve", "mcp", "--stdio")
	cmd.Stdin = strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"file"}}}
{"jsonrpc":"2.0","method":"notifications/initialized"}
not JSON
{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"search","arguments":{"query":"redeploy"}}}`)
	if out, err := cmd.Output(); err != nil || !strings.Contains(string(out), "rollback.md") {
		t.Errorf("%v: %s", err, out)
	}
}

func TestServeSearchesWhileEmbeddingHangsOrTheIndexIsDeleted(t *testing.T) {
	hanging := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
	}))
	t.Cleanup(hanging.Close)
	project := servedProject(t)
	project.write(".ctx/config.local.toml", "[embedding]\nprovider = 'ollama'\nmodel = 'm'\nbase_url = '"+hanging.URL+"'\n")
	server := project.serve()
	for _, word := range []string{"plum", "quince"} {
		project.write("docs/"+word+".md", word)
		server.await(`POST /tools/search {"query":"`+word+`"}`, word+".md")
	}
	// The server may still be writing there, so the folder goes in one step.
	if err := os.Rename(filepath.Join(project.dir, ".ctx", "data", "index"), filepath.Join(t.TempDir(), "index")); err != nil {
		t.Fatal(err)
	}
	server.await(`POST /tools/search {"query":"plum"}`, "plum.md")
}
