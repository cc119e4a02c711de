package acp

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	protocol "github.com/coder/acp-go-sdk"

	"github.com/agt/agt/engine"
	"github.com/agt/agt/engine/enginetest"
	"github.com/agt/agt/engine/model"
	"github.com/agt/agt/engine/tool"
	"github.com/agt/agt/resources"
)

const agentFile = `[agent]
name = "coder"
model = "default"
tools = ["workspace.read", "workspace.patch", "user.ask", "go.hang"]

[agent.permissions]
allow = ["read_only"]
require_approval = ["workspace_write"]

[agent.execution]
max_turns = 4

[prompt]
system = "Test."
`

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantIn(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Fatalf("there is no\n%s\nin\n%s", want, text)
		}
	}
}

// project has the agent coder, whose model plays a script.
type project struct {
	t         *testing.T
	dir, home string
	model     *enginetest.Model
	// hanging gets a value when go.hang has begun. That tool has side effects, and never ends by itself.
	hanging chan struct{}
}

func newProject(t *testing.T, turns ...enginetest.Turn) project {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	check(t, err)
	p := project{t: t, dir: dir, home: t.TempDir(), model: enginetest.Script(turns...), hanging: make(chan struct{}, 1)}
	p.write(".ctx/config.toml", "[models.default]\nprovider = 'script'\nmodel = 'scripted'\n")
	p.write(".ctx/agents/coder.toml", agentFile)
	p.write("src/a.txt", "one\ntwo\n")
	return p
}

func (p project) write(name, text string) {
	path := filepath.Join(p.dir, name)
	check(p.t, os.MkdirAll(filepath.Dir(path), 0o755))
	check(p.t, os.WriteFile(path, []byte(text), 0o644))
}

func (p project) read(name string) string {
	data, err := os.ReadFile(filepath.Join(p.dir, name))
	check(p.t, err)
	return string(data)
}

func (p project) open(cwd string, warn func(string)) (*engine.Engine, error) {
	hang := tool.Tool{
		Name:        "go.hang",
		Description: "Hangs.",
		Version:     "1",
		InputSchema: []byte(`{"type":"object"}`),
		Needs:       []resources.Capability{resources.WorkspaceWrite},
		Run: func(ctx context.Context, _ tool.Call) (tool.Result, error) {
			p.hanging <- struct{}{}
			<-ctx.Done()
			return tool.Result{}, ctx.Err()
		},
	}
	return engine.Open(cwd, engine.Options{
		Tools:     []tool.Tool{hang},
		Providers: map[string]model.Provider{"script": p.model.Provider},
		Environ:   []string{"HOME=" + p.home, "CTX_CONFIG_DIR=" + p.home},
		Warn:      warn,
	})
}

func (p project) options() Options {
	run := engine.RunOptions{CallOptions: engine.CallOptions{Allow: []resources.Capability{resources.WorkspaceWrite}}}
	return Options{Agent: "coder", Run: run, Open: p.open, Log: io.Discard}
}

// runs returns the journal's runs, newest first.
func (p project) runs() []*engine.Run {
	e, err := p.open(p.dir, nil)
	check(p.t, err)
	defer e.Close()
	runs, err := e.Runs().List(p.t.Context(), engine.RunFilter{})
	check(p.t, err)
	return runs
}

// lastRequest returns what the model was last sent, one part a line.
func (p project) lastRequest() string {
	requests := p.model.Requests()
	var lines []string
	for _, message := range requests[len(requests)-1].Messages {
		for _, part := range message.Parts {
			switch {
			case part.Result != nil:
				lines = append(lines, part.Result.Text)
			case part.Media != nil:
				lines = append(lines, part.Media.MIMEType)
			case part.Text != "":
				lines = append(lines, part.Text)
			}
		}
	}
	return strings.Join(lines, "\n")
}

// editor is the library's client, and writes down what it is shown.
type editor struct {
	protocol.Client
	project
	agent *protocol.ClientSideConnection
	// quit closes the connection, and waits for the server to end.
	quit func()

	mu    sync.Mutex
	shown strings.Builder
	// answer replies to permission requests.
	answer func(context.Context, protocol.RequestPermissionRequest) protocol.RequestPermissionOutcome
	form   func(*protocol.CreateElicitationForm) protocol.CreateElicitationResponse
}

func (p project) connect(capabilities protocol.ClientCapabilities) *editor {
	fromEditor, toAgent := io.Pipe()
	fromAgent, toEditor := io.Pipe()
	ended := make(chan error, 1)
	go func() { ended <- Serve(context.Background(), fromEditor, toEditor, p.options()) }()
	e := &editor{project: p}
	e.agent = protocol.NewClientSideConnection(e, toAgent, fromAgent)
	e.agent.SetLogger(slog.New(slog.DiscardHandler))
	e.quit = sync.OnceFunc(func() {
		toAgent.Close()
		check(p.t, <-ended)
		toEditor.Close()
	})
	p.t.Cleanup(e.quit)
	_, err := e.agent.Initialize(p.t.Context(), protocol.InitializeRequest{ProtocolVersion: 1, ClientCapabilities: capabilities})
	check(p.t, err)
	return e
}

// start connects an editor that has no forms, and opens a session.
func (p project) start() (*editor, protocol.SessionId) {
	e := p.connect(protocol.ClientCapabilities{})
	return e, e.newSession()
}

func (e *editor) newSession(servers ...protocol.McpServer) protocol.SessionId {
	servers = append([]protocol.McpServer{}, servers...)
	request := protocol.NewSessionRequest{Cwd: filepath.Join(e.dir, "src"), McpServers: servers}
	response, err := e.agent.NewSession(e.t.Context(), request)
	check(e.t, err)
	return response.SessionId
}

func (e *editor) load(id protocol.SessionId) error {
	request := protocol.LoadSessionRequest{SessionId: id, Cwd: e.dir, McpServers: []protocol.McpServer{}}
	_, err := e.agent.LoadSession(e.t.Context(), request)
	return err
}

func (e *editor) send(id protocol.SessionId, blocks ...protocol.ContentBlock) (protocol.StopReason, error) {
	response, err := e.agent.Prompt(e.t.Context(), protocol.PromptRequest{SessionId: id, Prompt: blocks})
	return response.StopReason, err
}

// say sends a message, and returns what was shown for it.
func (e *editor) say(id protocol.SessionId, text string, want protocol.StopReason) string {
	e.t.Helper()
	reason, err := e.send(id, protocol.TextBlock(text))
	shown := e.take()
	if err != nil || reason != want {
		e.t.Fatalf("%q ended with %q and %v, after\n%s", text, reason, err, shown)
	}
	return shown
}

func (e *editor) cancel(id protocol.SessionId) {
	if err := e.agent.Cancel(context.Background(), protocol.CancelNotification{SessionId: id}); err != nil {
		e.t.Error(err)
	}
}

// pick answers the next permission requests with these options, and cancels any further one.
func (e *editor) pick(ids ...protocol.PermissionOptionId) {
	e.answer = func(context.Context, protocol.RequestPermissionRequest) protocol.RequestPermissionOutcome {
		if len(ids) == 0 {
			return protocol.NewRequestPermissionOutcomeCancelled()
		}
		id := ids[0]
		ids = ids[1:]
		return protocol.NewRequestPermissionOutcomeSelected(id)
	}
}

func (e *editor) take() string {
	e.mu.Lock()
	defer e.mu.Unlock()
	defer e.shown.Reset()
	return strings.ReplaceAll(e.shown.String(), e.dir, "ROOT")
}

func (e *editor) record(format string, args ...any) {
	e.mu.Lock()
	defer e.mu.Unlock()
	fmt.Fprintf(&e.shown, format+"\n", args...)
}

func (e *editor) recordContent(patch protocol.Patch[[]protocol.ToolCallContent]) {
	content, _ := patch.Value()
	for _, item := range content {
		if item.Diff != nil {
			e.record("  diff %s %q %q", filepath.ToSlash(item.Diff.Path), valueOf(item.Diff.OldText), item.Diff.NewText)
		} else {
			e.record("  %q", item.Content.Content.Text.Text)
		}
	}
}

func (e *editor) SessionUpdate(_ context.Context, notification protocol.SessionNotification) error {
	switch update := notification.Update; {
	case update.UserMessageChunk != nil && update.UserMessageChunk.Content.Image != nil:
		e.record("user: %s", update.UserMessageChunk.Content.Image.MimeType)
	case update.UserMessageChunk != nil:
		e.record("user: %s", update.UserMessageChunk.Content.Text.Text)
	case update.AgentMessageChunk != nil:
		e.record("agent: %s", update.AgentMessageChunk.Content.Text.Text)
	case update.ToolCall != nil:
		e.record("%s (%s): %s", update.ToolCall.Status, update.ToolCall.Kind, update.ToolCall.Title)
		for _, location := range update.ToolCall.Locations {
			e.record("  at %s", filepath.ToSlash(location.Path))
		}
	case update.ToolCallUpdate != nil:
		status, _ := update.ToolCallUpdate.Status.Value()
		e.record("%s", status)
		e.recordContent(update.ToolCallUpdate.Content)
	}
	return nil
}

func (e *editor) RequestPermission(
	ctx context.Context, request protocol.RequestPermissionRequest,
) (protocol.RequestPermissionResponse, error) {
	var kinds []protocol.PermissionOptionKind
	for _, option := range request.Options {
		kinds = append(kinds, option.Kind)
	}
	e.record("permission %s", kinds)
	e.recordContent(request.ToolCall.Content)
	return protocol.RequestPermissionResponse{Outcome: e.answer(ctx, request)}, nil
}

func (e *editor) CreateElicitation(
	_ context.Context, request protocol.CreateElicitationRequest,
) (protocol.CreateElicitationResponse, error) {
	return e.form(request.Form), nil
}
