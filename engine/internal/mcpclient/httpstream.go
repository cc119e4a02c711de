package mcpclient

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

const (
	eventStream = "text/event-stream"
	// listenPause is the wait before a standing stream that has ended is opened again.
	listenPause = 5 * time.Second
)

// screenedHTTP puts one connection's HTTP traffic through its screen.
type screenedHTTP struct {
	next   http.RoundTripper
	screen *screen
	legacy bool
	// listen is closed once the standing stream is wanted.
	listen <-chan struct{}
}

func (h *screenedHTTP) RoundTrip(req *http.Request) (*http.Response, error) {
	// A GET opens a new stream, unless its Last-Event-ID says that it takes up an answer that broke off.
	opensStream := req.Method == http.MethodGet && req.Header.Get("Last-Event-ID") == ""
	if opensStream && !h.legacy {
		return h.standingStream(req), nil
	}
	ctx := req.Context()
	msg := messageOf(req)
	if msg != nil {
		var done func()
		ctx, done = h.screen.sending(ctx, msg)
		defer done()
	} else if !opensStream {
		ctx = untracked(ctx)
	}
	ctx, cancel := context.WithCancel(ctx)
	unwatch := context.AfterFunc(h.screen.over, cancel)
	release := func() {
		unwatch()
		cancel()
	}
	resp, err := h.next.RoundTrip(req.WithContext(ctx))
	if err != nil {
		release()
		return nil, err
	}
	original := resp.Body
	closeOriginal := func() {
		_ = original.Close()
		release()
	}
	switch {
	case resp.StatusCode >= http.StatusMultipleChoices:
		resp.Body = body{original, closeOriginal}
		if mediaType(resp) == "application/json" {
			h.screen.tracer.trace(TraceReceived, []byte(deliveryOf(ctx).state().body))
		}
	case req.Method == http.MethodGet || mediaType(resp) == eventStream:
		resp.Body = piped(func(out io.Writer) error { return h.screen.copyEvents(out, original) }, closeOriginal)
	case mediaType(resp) == "application/json" && !h.legacy:
		resp.Body = piped(func(out io.Writer) error { return h.screen.copyAnswer(out, original) }, closeOriginal)
	default:
		// The SDK ends the connection over this, and may then report no more than that it has ended.
		if call, isRequest := msg.(*jsonrpc.Request); isRequest && call.IsCall() && !h.legacy {
			deliveryOf(ctx).set(receipt{reached: true, problem: notAnEndpoint(resp)})
		}
		resp.Body = body{io.LimitReader(original, maxMessageBytes), closeOriginal}
	}
	return resp, nil
}

func notAnEndpoint(resp *http.Response) *problem {
	return &problem{text: fmt.Sprintf("it is not an MCP endpoint: its answer has the content type %.80q", mediaType(resp)), hint: pathHint}
}

func mediaType(resp *http.Response) string {
	kind, _, _ := mime.ParseMediaType(resp.Header.Get("Content-Type"))
	return kind
}

// messageOf returns the message that a request carries, or nil.
func messageOf(req *http.Request) jsonrpc.Message {
	if req.GetBody == nil {
		return nil
	}
	content, err := req.GetBody()
	if err != nil {
		return nil
	}
	defer content.Close()
	data, _ := io.ReadAll(content) // it is in memory
	msg, _ := jsonrpc.DecodeMessage(data)
	return msg
}

// standingStream answers the SDK's request for the stream on which a server speaks
// unasked. The SDK would wait for it, and end the session when it fails. Few servers
// need it, so it is opened in the background, and its failures cost nothing.
func (h *screenedHTTP) standingStream(req *http.Request) *http.Response {
	ctx, cancel := context.WithCancel(h.screen.over)
	req = req.Clone(ctx)
	follow := func(out io.Writer) error {
		select {
		case <-h.listen:
			for h.followOnce(out, req) && sleep(ctx, listenPause) {
				h.screen.toolsChanged.Store(true) // the news may have come in between
			}
		case <-ctx.Done():
		}
		<-ctx.Done()
		return ctx.Err()
	}
	return &http.Response{
		StatusCode: http.StatusOK,
		Header:     http.Header{"Content-Type": {eventStream}},
		Body:       piped(follow, cancel),
	}
}

// followOnce copies the standing stream until it ends, and reports whether the server has one.
func (h *screenedHTTP) followOnce(out io.Writer, req *http.Request) bool {
	resp, err := h.next.RoundTrip(req)
	if err != nil {
		return false
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK || mediaType(resp) != eventStream {
		return false
	}
	_ = h.screen.copyEvents(out, resp.Body)
	return true
}

// sleep reports whether the time passed before ctx ended.
func sleep(ctx context.Context, duration time.Duration) bool {
	select {
	case <-time.After(duration):
		return true
	case <-ctx.Done():
		return false
	}
}

// body is a response's body that does more when it is closed.
type body struct {
	io.Reader
	close func()
}

func (b body) Close() error {
	b.close()
	return nil
}

// piped returns a body that holds what fill writes. stop must make fill return.
func piped(fill func(io.Writer) error, stop func()) body {
	reader, writer := io.Pipe()
	go func() { writer.CloseWithError(fill(writer)) }()
	return body{reader, func() {
		_ = reader.Close()
		stop()
	}}
}

// copyAnswer screens a body that is one answer.
func (s *screen) copyAnswer(out io.Writer, in io.Reader) error {
	data, err := io.ReadAll(io.LimitReader(in, maxMessageBytes+1))
	if err != nil {
		return err
	}
	if len(data) > maxMessageBytes {
		s.refuse("%v", errTooLarge)
		return errTooLarge
	}
	m, ok := parseMessage(data)
	if !ok || m.method != "" {
		s.tracer.trace(TraceStray, data)
		return errors.New("it is not a JSON-RPC answer")
	}
	s.tracer.trace(TraceReceived, m.text)
	answer := s.answer(m)
	if answer == nil {
		return errors.New("it is not the answer to the request")
	}
	if data, err = jsonrpc.EncodeMessage(answer); err != nil {
		return err
	}
	_, err = out.Write(data)
	return err
}

// copyEvents screens a stream of server-sent events.
func (s *screen) copyEvents(out io.Writer, in io.Reader) error {
	e := &event{screen: s, out: out}
	split := &lines{screen: s, each: e.addLine, tooLong: e.tooLarge}
	if _, err := io.Copy(split, in); err != nil {
		return err
	}
	_, err := split.Write([]byte("\n\n")) // the last event need not be ended
	return err
}

// event gathers the lines of one server-sent event at a time. A failure to write
// to out is not reported: its reader has gone, and closes the stream too.
type event struct {
	screen *screen
	out    io.Writer

	name string
	// resumption holds the id and retry lines, with which the SDK takes up a broken stream.
	resumption []byte
	data       []byte
}

func (e *event) addLine(line []byte) {
	line = bytes.TrimRight(line, "\r\n")
	if len(line) == 0 {
		e.dispatch()
		*e = event{screen: e.screen, out: e.out}
		return
	}
	field, value, _ := bytes.Cut(line, []byte(":"))
	switch string(field) {
	case "event":
		e.name = string(bytes.TrimSpace(value))
	case "id", "retry":
		e.resumption = fmt.Appendf(e.resumption, "%s\n", line)
	case "data":
		e.data = append(append(e.data, value...), '\n')
	}
	if len(e.data)+len(e.resumption) > maxMessageBytes {
		e.tooLarge()
	}
}

func (e *event) tooLarge() { e.screen.refuse("%v", errTooLarge) }

func (e *event) dispatch() {
	data := bytes.TrimSpace(e.data)
	switch {
	case e.screen.over.Err() != nil:
		return
	case e.name == "endpoint":
		address, _, _ := bytes.Cut(data, []byte("\n"))
		_, _ = fmt.Fprintf(e.out, "event: endpoint\ndata: %s\n\n", address)
	case e.name == "" || e.name == "message":
		e.screen.receive(data, func(msg jsonrpc.Message) {
			encoded, _ := jsonrpc.EncodeMessage(msg) // it was decoded from JSON
			_, _ = fmt.Fprintf(e.out, "data: %s\n\n", encoded)
		})
	}
	if len(e.resumption) > 0 {
		_, _ = fmt.Fprintf(e.out, "%s\n", e.resumption)
	}
}
