package mcpclient

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/agt/agt/engine/internal/proc"
	"github.com/agt/agt/engine/internal/sandbox"
)

var errTooLarge = fmt.Errorf("its answer is larger than the limit of %d MiB", maxMessageBytes>>20)

// child is a stdio server's process, as a transport and as its connection.
// Unlike the SDK's, it survives lines that are not messages.
type child struct {
	process *proc.Process
	// confined is the same process, if it is in a sandbox.
	confined *sandbox.Process
	stderr   *stderrLog
	// stray keeps what was on stdout and was no message.
	stray     *proc.Tail
	warnStray func(line []byte)
	screen    *screen

	incoming chan jsonrpc.Message
	writing  chan struct{}
	closed   chan struct{}
	close    func()
}

func (d *dialer) startChild(screen *screen) (*child, error) {
	c := &child{
		screen:   screen,
		stderr:   &stderrLog{tracer: d.tracer, tail: proc.NewTail(stderrBytes)},
		stray:    proc.NewTail(16 << 10),
		incoming: make(chan jsonrpc.Message),
		writing:  make(chan struct{}, 1),
		closed:   make(chan struct{}),
	}
	c.close = sync.OnceFunc(func() { close(c.closed) })
	var once sync.Once
	c.warnStray = func(line []byte) {
		once.Do(func() {
			// Far more is masked than is shown, so that the cut leaves no part of a credential in view.
			start := d.secrets.clean(string(line[:min(len(line), 64<<10)]))
			d.warnf("skipped output on stdout that is not MCP (logs belong on stderr), starting with: %.300s", start)
		})
	}
	err := c.start(d, proc.Spec{
		Path: d.command.path, Args: d.command.args, Dir: d.command.dir, Env: d.command.env,
		OpenStdin: true, Stdout: &lines{screen: screen, each: c.receive, tooLong: c.failPending}, Stderr: c.stderr,
	})
	if err != nil {
		return nil, err
	}
	context.AfterFunc(screen.over, func() {
		c.close()
		if screen.refusal() != nil {
			c.process.Stop(abortGrace)
		}
	})
	return c, nil
}

func (c *child) Connect(context.Context) (mcp.Connection, error) { return c, nil }

func (c *child) SessionID() string { return "" }

// Close stops the messages. The process is its link's to stop.
func (c *child) Close() error {
	c.close()
	return nil
}

func (c *child) Read(ctx context.Context) (jsonrpc.Message, error) {
	select {
	case msg := <-c.incoming:
		return msg, nil
	case <-c.process.Done():
		return nil, io.EOF
	case <-c.closed:
		return nil, io.EOF
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// Write returns when ctx ends even if the server does not read. The line is
// then still completed, so that later ones stay whole.
func (c *child) Write(ctx context.Context, msg jsonrpc.Message) error {
	data, err := jsonrpc.EncodeMessage(msg)
	if err = cmp.Or(err, ctx.Err()); err != nil {
		return err
	}
	select {
	case c.writing <- struct{}{}:
	case <-c.closed:
		return io.ErrClosedPipe
	case <-ctx.Done():
		return ctx.Err()
	}
	ctx, done := c.screen.sending(ctx, msg)
	defer done()
	sent := deliveryOf(ctx)
	sent.set(receipt{reached: true})
	written := make(chan error, 1)
	go func() {
		_, err := c.process.Stdin.Write(append(data, '\n'))
		<-c.writing
		written <- err
	}()
	select {
	case err = <-written:
	case <-c.closed:
		return io.ErrClosedPipe
	case <-ctx.Done():
		return ctx.Err()
	}
	if err != nil {
		sent.set(receipt{})
		select { // its exit status explains more than a broken pipe does
		case <-c.process.Done():
		case <-time.After(stopGrace):
		}
	}
	return err
}

func (c *child) exited() bool {
	select {
	case <-c.process.Done():
		return true
	default:
		return false
	}
}

func (c *child) receive(line []byte) {
	line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\uFEFF")))
	if len(line) == 0 || c.screen.receive(line, c.deliver) {
		return
	}
	// A banner without a line end sticks to the answer that follows it.
	if i := bytes.Index(line, []byte(`{"`)); i > 0 {
		if m, ok := parseMessage(line[i:]); ok && m.method == "" {
			line = line[:i]
			defer c.screen.pass(m, c.deliver)
		}
	}
	_, _ = c.stray.Write(line)
	_, _ = c.stray.Write([]byte("\n"))
	c.screen.tracer.trace(TraceStray, line)
	c.warnStray(line)
}

func (c *child) deliver(msg jsonrpc.Message) {
	select {
	case c.incoming <- msg:
	case <-c.closed:
	}
}

// failPending fails every waiting call, for any may be the one whose answer was dropped.
func (c *child) failPending() {
	for _, id := range c.screen.abandon() {
		c.deliver(&jsonrpc.Response{ID: id, Error: errTooLarge})
	}
}
