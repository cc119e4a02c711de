package server

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// lastAnswers is how long requests in progress may go on once the input has ended.
const lastAnswers = 5 * time.Second

// ServeStdio speaks MCP on stdin and stdout until the client leaves or ctx ends.
func (s *Server) ServeStdio(ctx context.Context) error {
	sc, err := s.scope(ctx, s.options.Agent)
	if err != nil {
		return err
	}
	defer context.AfterFunc(ctx, s.stop)()
	transport := &mcp.IOTransport{Reader: s.jsonLines(os.Stdin), Writer: os.Stdout}
	if err := sc.mcp.Run(ctx, &patient{Transport: transport}); !errors.Is(err, context.Canceled) {
		return err
	}
	return nil
}

// jsonLines leaves out lines that are not JSON, any of which would end the SDK's session.
func (s *Server) jsonLines(in io.Reader) io.ReadCloser {
	r, w := io.Pipe()
	go func() {
		lines := bufio.NewScanner(in)
		lines.Buffer(nil, maxBody)
		for lines.Scan() {
			if line := bytes.TrimSpace(bytes.TrimPrefix(lines.Bytes(), []byte("\ufeff"))); json.Valid(line) {
				_, _ = io.WriteString(w, string(line)+"\n") // which fails only once the session is over
			} else if len(line) > 0 {
				s.options.Warn("a line of input is not JSON, and is skipped")
			}
		}
		if errors.Is(lines.Err(), bufio.ErrTooLong) {
			w.CloseWithError(tooLarge())
		}
		w.CloseWithError(lines.Err())
	}()
	return r
}

// patient holds back the end of the input until the requests before it are
// answered, so that `agt serve mcp --stdio < requests` works.
type patient struct {
	mcp.Transport
	mcp.Connection
	unanswered atomic.Int64
}

func (p *patient) Connect(ctx context.Context) (_ mcp.Connection, err error) {
	p.Connection, err = p.Transport.Connect(ctx)
	return p, err
}

func (p *patient) Read(ctx context.Context) (jsonrpc.Message, error) {
	message, err := p.Connection.Read(ctx)
	if request, ok := message.(*jsonrpc.Request); ok && request.IsCall() && request.Method != "subscriptions/listen" {
		p.unanswered.Add(1)
	}
	for deadline := time.Now().Add(lastAnswers); errors.Is(err, io.EOF) && p.unanswered.Load() > 0 && time.Now().Before(deadline); {
		time.Sleep(5 * time.Millisecond)
	}
	return message, err
}

func (p *patient) Write(ctx context.Context, message jsonrpc.Message) error {
	if _, ok := message.(*jsonrpc.Response); ok {
		defer p.unanswered.Add(-1)
	}
	return p.Connection.Write(ctx, message)
}
