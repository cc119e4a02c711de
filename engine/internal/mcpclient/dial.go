package mcpclient

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/agt/agt/resources"
)

const (
	// lastWithInitialize is the last revision whose sessions open with
	// "initialize". Later ones open with "server/discover".
	lastWithInitialize = "2025-11-25"
	// discoverPatience is how long a stdio server may ignore "server/discover"
	// before it is greeted the older way.
	discoverPatience = 3 * time.Second
	// farewellPatience is how long a remote server may take over the end of its session.
	farewellPatience = 2 * time.Second
	stopGrace        = time.Second
	abortGrace       = 200 * time.Millisecond
)

// dialer makes connections to one server, whose settings it holds expanded.
type dialer struct {
	server   *resources.Server
	opts     Options
	startup  time.Duration
	secrets  *secrets
	warnings *warnings
	tracer   *tracer
	command  command // of a stdio server
	remote   *remote // of the others
	// listens says that the server may speak unasked: of changes to its tools, or with a question.
	listens bool
	// progressTokens counts the requests whose progress was asked for.
	progressTokens atomic.Int64
}

// link is one connection.
type link struct {
	child   *child // nil for a remote server
	session *mcp.ClientSession
	done    chan struct{}
	screen  *screen
	clock   *clock
	tools   []resources.RemoteTool
	// unreadable are the listed tools that are not among tools.
	unreadable []Withheld
	// unanswered is set if "server/discover" was given up on.
	unanswered bool
}

// greeting is one way to open a session. Its zero value tries the newest
// revision first, and waits for the answer.
type greeting struct {
	revision string
	patience time.Duration
	sse      bool
}

func newDialer(server *resources.Server, opts Options) (*dialer, error) {
	d := &dialer{
		server:   server,
		opts:     opts,
		startup:  seconds(server.StartupTimeoutSeconds, defaultStartupTimeout),
		secrets:  &secrets{tell: opts.Secret},
		warnings: &warnings{later: opts.Warn},
	}
	if opts.Trace != nil {
		d.tracer = &tracer{secrets: d.secrets, hook: opts.Trace}
	}
	if server.Disabled {
		return nil, resources.CodeInvalid.Errorf("MCP server %q is disabled", server.Ref()).
			WithHint(fmt.Sprintf(`to use it, remove "disabled" from %s`, server.Origin.File))
	}
	if server.Transport == resources.TransportStdio {
		return d, d.resolveCommand()
	}
	return d, d.resolveRemote()
}

func (d *dialer) warnf(format string, args ...any) {
	d.warnings.add(fmt.Sprintf("MCP server %q: ", d.server.Ref()) + fmt.Sprintf(format, args...))
}

// dial opens a session and lists its tools.
func (d *dialer) dial(ctx context.Context) (*link, error) {
	ctx, cancel := context.WithTimeout(ctx, d.startup)
	defer cancel()
	ctx, sent := track(ctx)

	l := &link{}
	defer l.endStartUp()
	var err error
	if d.remote == nil {
		err = d.greetChild(ctx, l)
	} else {
		err = d.greetRemote(ctx, l, sent)
	}
	at := stepHandshake
	if err == nil {
		at, err = stepList, l.list(ctx)
	}
	if err != nil {
		defer l.close(abortGrace)
		return nil, d.explain(ctx, at, l, sent, err)
	}
	return l, nil
}

// greetChild makes a second attempt for two kinds of server: an old one that
// dies of any opening but "initialize", and a new one that was slow to start
// and knows no "initialize".
func (d *dialer) greetChild(ctx context.Context, l *link) error {
	err := d.greet(ctx, l, greeting{patience: min(discoverPatience, d.startup/3)})
	if err == nil || l.child == nil || ctx.Err() != nil || l.screen.refusal() != nil {
		return err
	}
	var again greeting
	switch {
	case l.child.exited():
		again.revision = lastWithInitialize
	case !l.unanswered:
		return err
	}
	l.close(abortGrace)
	l.endStartUp()
	*l = link{}
	return d.greet(ctx, l, again)
}

// greetRemote falls back to legacy SSE where the URL takes no POST, as the
// protocol advises.
func (d *dialer) greetRemote(ctx context.Context, l *link, sent *delivery) error {
	if d.server.Transport == resources.TransportSSE {
		return d.greet(ctx, l, greeting{revision: lastWithInitialize, sse: true})
	}
	err := d.greet(ctx, l, greeting{})
	noPost := []int{http.StatusBadRequest, http.StatusNotFound, http.StatusMethodNotAllowed}
	if err == nil || !slices.Contains(noPost, sent.state().status) {
		return err
	}
	// This attempt has its own record, so that a failure is still explained by the first attempt.
	ctx, cancel := context.WithTimeout(ctx, min(2*discoverPatience, d.startup/2))
	defer cancel()
	if d.greet(untracked(ctx), l, greeting{revision: lastWithInitialize, sse: true}) != nil {
		return err
	}
	d.warnf(`it speaks only the legacy SSE transport; say "type": "sse" to skip the first attempt`)
	return nil
}

func (d *dialer) greet(ctx context.Context, l *link, g greeting) (err error) {
	l.screen = newScreen(d.tracer)
	l.clock = &clock{}
	listen := make(chan struct{})
	var transport mcp.Transport
	if d.remote != nil {
		transport = d.remote.transport(&screenedHTTP{next: d.remote, screen: l.screen, legacy: g.sse, listen: listen})
	} else {
		if l.child, err = d.startChild(l.screen); err != nil {
			return err
		}
		transport = l.child
	}
	options := &mcp.ClientOptions{Capabilities: d.capabilities(), MultiRoundTrip: &mcp.MultiRoundTripOptions{Disabled: true}}
	if d.listens {
		// The SDK subscribes to changes only if it has a handler. The screen handles the notifications.
		options.ToolListChangedHandler = func(context.Context, *mcp.ToolListChangedRequest) {}
	}
	client := mcp.NewClient(&mcp.Implementation{Name: "agt", Version: cmp.Or(d.opts.Version, "dev")}, options)
	client.AddSendingMiddleware(l.screen.interrupt, l.limitDiscovery(g.patience))
	client.AddReceivingMiddleware(d.answerRequests(l))
	// A failed handshake closes the session, which waits for all that is being sent.
	unwatch := context.AfterFunc(ctx, l.screen.close)
	defer unwatch()
	session, err := client.Connect(ctx, transport, &mcp.ClientSessionOptions{ProtocolVersion: g.revision})
	if err != nil {
		l.screen.close()
		return err
	}
	if d.listens {
		close(listen)
	}
	done := make(chan struct{})
	l.session, l.done = session, done
	go func() {
		_ = session.Wait()
		close(done)
	}()
	return nil
}

func (l *link) limitDiscovery(patience time.Duration) mcp.Middleware {
	return func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
			if method != "server/discover" || patience == 0 {
				return next(ctx, method, req)
			}
			ctx, cancel := context.WithTimeout(ctx, patience)
			defer cancel()
			result, err := next(ctx, method, req)
			l.unanswered = ctx.Err() != nil
			return result, err
		}
	}
}

func (l *link) ended() bool {
	select {
	case <-l.done:
		return true
	default:
		return l.screen.over.Err() != nil
	}
}

func (l *link) close(grace time.Duration) {
	if l.child != nil {
		_ = l.child.Close()
		l.child.process.Stop(grace)
		l.child.stderr.flush()
	}
	defer l.screen.close()
	if l.session != nil {
		defer time.AfterFunc(farewellPatience, l.screen.close).Stop()
		_ = l.session.Close() // a server that takes no farewell is no failure of ours
	}
}
