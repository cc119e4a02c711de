package mcpclient

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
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
	command  command // of a stdio server
	remote   *remote // of the others
}

// link is one connection.
type link struct {
	child   *child // nil for a remote server
	session *mcp.ClientSession
	done    chan struct{}
	tools   []*mcp.Tool
	// badHeaders names the tools that the SDK dropped from the list.
	badHeaders []string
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
	if server.Disabled {
		return nil, &resources.Error{
			Code:    "invalid",
			Message: fmt.Sprintf("MCP server %q is disabled", server.Ref()),
			Hint:    fmt.Sprintf(`to use it, remove "disabled" from %s`, server.Origin.File),
		}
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
	if err == nil || l.child == nil || ctx.Err() != nil {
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
	// Its own record, so that a failure is still explained by the first attempt.
	ctx, cancel := context.WithTimeout(ctx, min(2*discoverPatience, d.startup/2))
	defer cancel()
	ctx, _ = track(ctx)
	if d.greet(ctx, l, greeting{revision: lastWithInitialize, sse: true}) != nil {
		return err
	}
	d.warnf(`it speaks only the legacy SSE transport; say "type": "sse" to skip the first attempt`)
	return nil
}

func (d *dialer) greet(ctx context.Context, l *link, g greeting) (err error) {
	var transport mcp.Transport
	if d.remote != nil {
		transport = d.remote.transport(g.sse)
	} else {
		if l.child, err = d.startChild(); err != nil {
			return err
		}
		transport = l.child
	}
	// No capabilities: agt offers a server no roots, sampling or elicitation.
	client := mcp.NewClient(&mcp.Implementation{Name: "agt", Version: cmp.Or(d.opts.Version, "dev")},
		&mcp.ClientOptions{Capabilities: &mcp.ClientCapabilities{}})
	client.AddSendingMiddleware(l.limitDiscovery(g.patience), noteListed)
	session, err := client.Connect(ctx, transport, &mcp.ClientSessionOptions{ProtocolVersion: g.revision})
	if err != nil {
		return err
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
		return false
	}
}

func (l *link) close(grace time.Duration) {
	if l.child != nil {
		_ = l.child.Close()
		l.child.process.Stop(grace)
	}
	if l.session != nil {
		_ = l.session.Close() // a server that takes no farewell is no failure of ours
	}
}
