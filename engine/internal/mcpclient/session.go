// Package mcpclient connects to MCP servers over stdio, streamable HTTP and
// legacy SSE, and offers their tools, resources and prompts.
// A probe and a run use the same code.
package mcpclient

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/agt/agt/engine/internal/sandbox"
	"github.com/agt/agt/resources"
)

// The limits that docs/mcp.md states.
const (
	defaultStartupTimeout = 30 * time.Second
	defaultCallTimeout    = 120 * time.Second
	maxMessageBytes       = 16 << 20
	maxListBytes          = 32 << 20
	maxToolBytes          = 2 << 20
	maxPages              = 1000
	maxTools              = 2000
	// maxValues bounds the JSON that is decoded, which takes far more memory than its text.
	maxValues = 300_000
	maxDepth  = 100
)

// Options is what a connection needs from its host.
type Options struct {
	// Root is the project root, which ${project} stands for.
	Root string
	// TokenDir holds OAuth logins. If it is empty, none is used.
	TokenDir string
	// Version is agt's, as told to the server.
	Version string
	Environ []string
	// Secret, if not nil, is told of each credential value that is read.
	Secret func(value string)
	// Warn, if not nil, gets the warnings that arise after Connect has returned.
	Warn func(string)
	// Trace, if not nil, gets each message in both directions and each line of other output, one at a time.
	Trace func(TraceLine)
	// Progress, if not nil, gets what a server says of a request under way. It must not block.
	Progress func(Progress)
	// Ask puts a server's question to a person, until ctx ends. If it is nil, questions are declined.
	Ask func(ctx context.Context, q Question) Answer
	// Sandbox returns a stdio server's sandbox over Root, or nil. Its error keeps the server from starting.
	Sandbox func(server *resources.Server, root string) (*sandbox.Box, error)
	// MayRestart is asked before a server whose process has ended is started again. If it is nil, none is.
	MayRestart func() error
	// OnlyTool, if set, names the one tool that will be called. To save time, the others' schemas are not compiled.
	OnlyTool string
	// WithoutElicitation greets a server as the first release did, which may get it to list other tools.
	WithoutElicitation bool
}

// Session is a connection to one server. Its tools may be called concurrently.
type Session struct {
	// Protocol is the revision that was agreed on.
	Protocol string
	// Product is the name and version that the server gives itself, if any.
	Product string
	// Instructions say how to use the server, in its own words. [Session.ModelInstructions] says whether a model gets them.
	Instructions string
	// Tools are the usable tools, sorted by name: those that allow_tools and
	// deny_tools admit, and whose input schemas compile.
	Tools []resources.RemoteTool
	// Withheld are the admitted tools that cannot be used.
	Withheld []Withheld
	// Warnings arose in Connect and Enforce. Each withheld tool has one.
	Warnings []string

	dialer *dialer
	offers mcp.ServerCapabilities
	closed context.Context
	cancel context.CancelFunc

	// lock is the one that was enforced, if any.
	lock *resources.Lock

	mu   sync.Mutex
	link *link
	// outdated says that the link's tools were listed after Tools was made.
	outdated bool
	// lostState says how the link was replaced. The next call tells its caller, and clears it.
	lostState string
}

// Withheld is a tool that is kept from the model, and why.
type Withheld struct {
	Name   string `json:"name"`
	Reason string `json:"reason"`
}

// Connect starts or reaches a server and lists its tools. ctx bounds only the
// connecting. A failure is a *resources.Error that names the step.
func Connect(ctx context.Context, server *resources.Server, opts Options) (*Session, error) {
	d, l, err := open(ctx, server, opts, true)
	if err != nil {
		return nil, err
	}
	return d.newSession(ctx, l), nil
}

// List is Connect for a caller that calls no tool: its session is closed. The
// server winds down while its schemas are compiled.
func List(ctx context.Context, server *resources.Server, opts Options) (*Session, error) {
	d, l, err := open(ctx, server, opts, false)
	if err != nil {
		return nil, err
	}
	var closing sync.WaitGroup
	defer closing.Wait()
	closing.Go(func() { l.close(stopGrace) })
	s := d.newSession(ctx, l)
	s.cancel()
	return s, nil
}

func open(ctx context.Context, server *resources.Server, opts Options, listens bool) (*dialer, *link, error) {
	d, err := newDialer(server, opts)
	if err != nil {
		return nil, nil, err
	}
	d.listens = listens
	l, err := d.dial(ctx)
	return d, l, err
}

func (d *dialer) newSession(ctx context.Context, l *link) *Session {
	hello := l.session.InitializeResult()
	s := &Session{Protocol: hello.ProtocolVersion, dialer: d, link: l}
	if info := hello.ServerInfo; info != nil {
		s.Product = d.secrets.line(info.Name + " " + info.Version)
	}
	if hello.Capabilities != nil {
		s.offers = *hello.Capabilities
	}
	s.Instructions = d.instructions(l)
	s.admit(ctx, l)
	s.Warnings = d.warnings.release()
	s.closed, s.cancel = context.WithCancel(context.Background())
	return s
}

// Ended reports whether the session was closed, or its server's process is
// gone. A remote server is reached again when next called.
func (s *Session) Ended() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.closed.Err() != nil || s.link.child != nil && s.link.ended()
}

// Close abandons the calls in progress and ends the session, and with it a
// stdio server's whole process group, in bounded time. It may be called again.
func (s *Session) Close() {
	s.cancel()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.link.close(stopGrace)
}

// maxWarnings leaves room for one about each tool.
const maxWarnings = 2 * maxTools

// warnings collects while a session connects, and passes on afterwards.
type warnings struct {
	mu       sync.Mutex
	held     []string
	released bool
	later    func(string)
}

func (w *warnings) add(text string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.held) >= maxWarnings || slices.Contains(w.held, text) {
		return
	}
	w.held = append(w.held, text)
	if w.released && w.later != nil {
		w.later(text)
	}
}

func (w *warnings) release() []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.released = true
	return append([]string{}, w.held...)
}

func seconds(setting float64, fallback time.Duration) time.Duration {
	const year = 365 * 24 * 60 * 60
	return cmp.Or(time.Duration(min(setting, year)*float64(time.Second)), fallback)
}
