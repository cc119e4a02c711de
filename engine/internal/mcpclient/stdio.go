package mcpclient

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/agt/agt/engine/internal/proc"
)

var errTooLarge = fmt.Errorf("its answer is larger than the limit of %d MiB", maxMessageBytes>>20)

// child is a stdio server's process, as a transport and as its connection.
// Unlike the SDK's, it survives lines that are not messages.
type child struct {
	process *proc.Process
	stderr  *proc.Tail
	// stray keeps what was on stdout and was no message.
	stray     *proc.Tail
	warnStray func(line string)
	spoke     atomic.Bool

	incoming chan jsonrpc.Message
	writing  chan struct{}
	closed   chan struct{}
	close    func()
	pending  sync.Map // of the jsonrpc.ID of each unanswered call
}

func (d *dialer) startChild() (*child, error) {
	c := &child{
		stderr:   proc.NewTail(64 << 10),
		stray:    proc.NewTail(16 << 10),
		incoming: make(chan jsonrpc.Message),
		writing:  make(chan struct{}, 1),
		closed:   make(chan struct{}),
	}
	c.close = sync.OnceFunc(func() { close(c.closed) })
	var once sync.Once
	c.warnStray = func(line string) {
		once.Do(func() {
			d.warnf("skipped output on stdout that is not MCP (logs belong on stderr), starting with: %s", d.secrets.line(line))
		})
	}
	var err error
	c.process, err = proc.Start(proc.Spec{
		Path: d.command.path, Args: d.command.args, Dir: d.command.dir, Env: d.command.env,
		OpenStdin: true, Stdout: &lines{each: c.receive, tooLong: c.failPending}, Stderr: c.stderr,
	})
	if err != nil {
		return nil, err
	}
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
	if req, ok := msg.(*jsonrpc.Request); ok && req.IsCall() {
		c.pending.Store(req.ID, nil)
	}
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
	if len(line) == 0 || c.decode(line) {
		return
	}
	// A banner without a line end sticks to the answer that follows it.
	if i := bytes.Index(line, []byte(`{"`)); i > 0 {
		msg, _ := jsonrpc.DecodeMessage(line[i:])
		if answer, ok := msg.(*jsonrpc.Response); ok {
			line = line[:i]
			defer c.deliver(answer)
		}
	}
	_, _ = fmt.Fprintf(c.stray, "%s\n", line)
	c.warnStray(string(line))
}

// decode delivers a message, or a batch of them as revision 2025-03-26 allows.
func (c *child) decode(line []byte) bool {
	batch := []json.RawMessage{line}
	if line[0] == '[' {
		if batch = nil; json.Unmarshal(line, &batch) != nil {
			return false
		}
	}
	for _, data := range batch {
		msg, err := jsonrpc.DecodeMessage(data)
		if err != nil {
			return false
		}
		c.deliver(msg)
	}
	return true
}

func (c *child) deliver(msg jsonrpc.Message) {
	c.spoke.Store(true)
	if answer, ok := msg.(*jsonrpc.Response); ok {
		c.pending.Delete(answer.ID)
	}
	select {
	case c.incoming <- msg:
	case <-c.closed:
	}
}

// failPending fails every waiting call, for any may be the one whose answer was dropped.
func (c *child) failPending() {
	// Collected first: a caller that is told may make its next call at once.
	for id := range maps.Collect(c.pending.Range) {
		c.deliver(&jsonrpc.Response{ID: id.(jsonrpc.ID), Error: errTooLarge})
	}
}

// lines is a writer that splits its input, and drops lines past the size limit.
type lines struct {
	each     func([]byte)
	tooLong  func()
	partial  []byte
	dropping bool
}

func (l *lines) Write(p []byte) (int, error) {
	for piece := range bytes.Lines(p) {
		if !l.dropping {
			l.partial = append(l.partial, piece...)
		}
		if len(l.partial) > maxMessageBytes {
			l.partial, l.dropping = nil, true
			l.tooLong()
		}
		if piece[len(piece)-1] == '\n' {
			l.each(l.partial)
			l.partial, l.dropping = nil, false
		}
	}
	return len(p), nil
}
