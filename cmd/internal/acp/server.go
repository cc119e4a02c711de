// Package acp offers an agent's conversations to an editor, over the Agent
// Client Protocol. Each prompt is a run that continues the one before, so a
// session is a conversation in the journal, and outlives this process.
package acp

import (
	"context"
	"crypto/rand"
	"io"
	"log/slog"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	protocol "github.com/coder/acp-go-sdk"

	"github.com/agt/agt/engine"
	"github.com/agt/agt/resources"
)

// Options says what is served.
type Options struct {
	Agent   string
	Version string
	// Run holds the grants, the model and the limits of every run.
	Run engine.RunOptions
	// Open opens the project for an editor's working folder, which is empty if the editor names none.
	Open func(cwd string, warn func(string)) (*engine.Engine, error)
	// Log takes problems with the connection itself.
	Log io.Writer
}

// server is the agent's end of one connection.
type server struct {
	options Options
	editor  *protocol.AgentSideConnection
	// hasForms says that the editor can show a form.
	hasForms atomic.Bool
	// toldOfServers says that the person knows that the editor's MCP servers are not used.
	toldOfServers atomic.Bool

	mu       sync.Mutex
	sessions map[protocol.SessionId]*session
}

// Serve speaks the protocol until in or ctx ends. Runs that are under way are then interrupted.
func Serve(ctx context.Context, in io.Reader, out io.Writer, options Options) error {
	s := &server{options: options, sessions: map[protocol.SessionId]*session{}}
	w := &wire{out: out}
	messages, feed := io.Pipe()
	s.editor = protocol.NewAgentSideConnection(s, w, messages)
	s.editor.SetLogger(slog.New(slog.NewTextHandler(options.Log, &slog.HandlerOptions{Level: slog.LevelWarn})))

	ended := make(chan error, 1)
	go func() { ended <- w.forward(in, feed) }()
	var err error
	select {
	case err = <-ended:
	case <-ctx.Done():
	}
	feed.Close()
	<-s.editor.Done()
	w.awaitAnswers()

	s.mu.Lock()
	open := slices.Collect(maps.Values(s.sessions))
	s.mu.Unlock()
	for _, session := range open {
		session.close()
	}
	return err
}

func (s *server) disconnected() bool {
	select {
	case <-s.editor.Done():
		return true
	default:
		return false
	}
}

func (s *server) Initialize(_ context.Context, req protocol.InitializeRequest) (protocol.InitializeResponse, error) {
	elicitation := req.ClientCapabilities.Elicitation
	s.hasForms.Store(elicitation != nil && elicitation.Form != nil)
	return protocol.InitializeResponse{
		ProtocolVersion: protocol.ProtocolVersionNumber,
		AgentInfo:       &protocol.Implementation{Name: "agt", Title: new("agt: " + s.options.Agent), Version: s.options.Version},
		AuthMethods:     []protocol.AuthMethod{},
		AgentCapabilities: protocol.AgentCapabilities{
			LoadSession:        true,
			PromptCapabilities: protocol.PromptCapabilities{Image: true, EmbeddedContext: true},
			SessionCapabilities: protocol.SessionCapabilities{
				List:   &protocol.SessionListCapabilities{},
				Resume: &protocol.SessionResumeCapabilities{},
				Close:  &protocol.SessionCloseCapabilities{},
			},
		},
	}, nil
}

func (s *server) NewSession(_ context.Context, req protocol.NewSessionRequest) (protocol.NewSessionResponse, error) {
	id := protocol.SessionId("acp-" + strings.ToLower(rand.Text()))
	session, err := s.open(id, req.Cwd)
	if err != nil {
		return protocol.NewSessionResponse{}, err
	}
	s.add(session, req.McpServers)
	return protocol.NewSessionResponse{SessionId: id}, nil
}

// open returns a session in the project that holds cwd, if the agent is to be found there.
func (s *server) open(id protocol.SessionId, cwd string) (*session, error) {
	session := &session{server: s, id: id}
	var err error
	session.engine, err = s.openProject(cwd, session.warn)
	if err != nil {
		return nil, err
	}
	session.lifetime, session.end = context.WithCancel(context.Background())
	if _, err := session.engine.Tools().List(s.options.Agent); err != nil {
		defer session.close()
		return nil, failure(session.engine, err)
	}
	return session, nil
}

func (s *server) openProject(cwd string, warn func(string)) (*engine.Engine, error) {
	if cwd != "" && !filepath.IsAbs(cwd) {
		return nil, failure(nil, resources.CodeUsage.Errorf("cwd must be an absolute path, and %q is not", cwd))
	}
	e, err := s.options.Open(cwd, warn)
	if err != nil {
		return nil, failure(nil, err)
	}
	return e, nil
}

// add lets a session take prompts. offered are the MCP servers that the editor wants it to have.
func (s *server) add(session *session, offered []protocol.McpServer) {
	session.wasOfferedServers = len(offered) > 0
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sessions[session.id] = session
}

// remove closes the session with this id, if it is open.
func (s *server) remove(id protocol.SessionId) {
	s.mu.Lock()
	session := s.sessions[id]
	delete(s.sessions, id)
	s.mu.Unlock()
	if session != nil {
		session.close()
	}
}

func (s *server) Prompt(ctx context.Context, req protocol.PromptRequest) (protocol.PromptResponse, error) {
	s.mu.Lock()
	session := s.sessions[req.SessionId]
	s.mu.Unlock()
	if session == nil {
		err := resources.CodeNotFound.Errorf("session %s is not open", req.SessionId).WithHint("load it, or start a new one")
		return protocol.PromptResponse{}, failure(nil, err)
	}
	reason, err := session.prompt(ctx, req.Prompt)
	return protocol.PromptResponse{StopReason: reason}, err
}

// Cancel has nothing left to do: the connection has ended the prompt's context.
func (s *server) Cancel(context.Context, protocol.CancelNotification) error { return nil }

func (s *server) CloseSession(_ context.Context, req protocol.CloseSessionRequest) (protocol.CloseSessionResponse, error) {
	s.remove(req.SessionId)
	return protocol.CloseSessionResponse{}, nil
}
