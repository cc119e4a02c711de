package mcpclient

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/agt/agt/resources"
)

const (
	// A server floods if it sends more than this in floodWindow, with no request from
	// agt and no answer to one in between.
	floodWindow   = time.Minute
	floodLines    = 100_000
	floodRequests = 1000
	floodBytes    = 64 << 20

	// maxUnanswered is how many of a server's own requests may wait for it to take their answers.
	maxUnanswered  = 32
	answerPatience = 2 * time.Second
)

// screen stands between one connection's transport and the SDK, which queues
// without limit whatever it is given, and fails a whole answer for one bad part.
// The screen passes on only what agt has a use for, keeps the answers that agt
// reads itself, and ends the connection to a server that passes a limit.
type screen struct {
	// over ends with the connection. If the server was refused, its cause is a *problem.
	over context.Context
	end  context.CancelCauseFunc
	// spoke is set by the first message, and toolsChanged when the server says that its tools have changed.
	spoke        atomic.Bool
	toolsChanged atomic.Bool
	// unanswered holds a token for each request of the server that is not yet answered.
	unanswered chan struct{}
	tracer     *tracer

	mu      sync.Mutex
	waiting map[jsonrpc.ID]waiter
	// asked holds the parameters of the server's requests that are not yet answered.
	asked   map[jsonrpc.ID]json.RawMessage
	since   time.Time
	traffic traffic
}

// waiter is a request of agt's that has no answer yet.
type waiter struct {
	method string
	ctx    context.Context
	sent   *delivery
	// unwatch stops the watch on the request's context.
	unwatch func() bool
}

// traffic is an amount that a server has sent.
type traffic struct{ lines, requests, bytes int }

func newScreen(tracer *tracer) *screen {
	s := &screen{
		unanswered: make(chan struct{}, maxUnanswered),
		tracer:     tracer,
		waiting:    map[jsonrpc.ID]waiter{},
		asked:      map[jsonrpc.ID]json.RawMessage{},
	}
	s.over, s.end = context.WithCancelCause(context.Background())
	return s
}

// close ends the connection, through no fault of the server.
func (s *screen) close() { s.end(nil) }

func (s *screen) refuse(format string, args ...any) {
	s.end(&problem{code: resources.CodeTooLarge, text: fmt.Sprintf(format, args...), hint: "this is a fault in the server"})
}

// refusal returns why the server was refused, or nil.
func (s *screen) refusal() *problem {
	p, _ := errors.AsType[*problem](context.Cause(s.over))
	return p
}

// interrupt ends a request when its server is refused, and gives that as the reason.
func (s *screen) interrupt(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
		// The context is not cancelled on return, since that would close an HTTP connection that can be used again.
		ctx, cancel := context.WithCancel(ctx)
		defer context.AfterFunc(s.over, cancel)()
		result, err := next(ctx, method, req)
		if p := s.refusal(); err != nil && p != nil {
			return nil, p
		}
		return result, err
	}
}

// count adds to what the server has sent, and reports whether the connection goes on.
func (s *screen) count(more traffic) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if time.Since(s.since) > floodWindow {
		s.startWindow()
	}
	s.traffic.lines += more.lines
	s.traffic.requests += more.requests
	s.traffic.bytes += more.bytes
	switch {
	case s.traffic.lines > floodLines:
		s.refuse("it floods agt: more than %d lines or messages in a minute", floodLines)
	case s.traffic.requests > floodRequests:
		s.refuse("it floods agt: more than %d requests in a minute", floodRequests)
	case s.traffic.bytes > floodBytes:
		s.refuse("it floods agt: more than %d MiB in a minute", floodBytes>>20)
	}
	return s.over.Err() == nil
}

func (s *screen) startWindow() {
	s.since = time.Now()
	s.traffic = traffic{}
}

// sending is told of each message before it is sent, and returns the context to send it under.
// Call done once the message has been sent, or has failed.
func (s *screen) sending(ctx context.Context, msg jsonrpc.Message) (_ context.Context, done func()) {
	if s.tracer != nil {
		data, _ := jsonrpc.EncodeMessage(msg) // the transport reports this
		s.tracer.trace(TraceSent, data)
	}
	req, isRequest := msg.(*jsonrpc.Request)
	if !isRequest {
		return untracked(ctx), func() { s.answered(msg.(*jsonrpc.Response).ID) }
	}
	if req.Method == "notifications/cancelled" {
		return untracked(ctx), func() { noticeSent(ctx) }
	}
	if req.IsCall() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.startWindow()
		s.waiting[req.ID] = waiter{
			method:  req.Method,
			ctx:     ctx,
			sent:    deliveryOf(ctx),
			unwatch: context.AfterFunc(ctx, func() { s.take(req.ID) }),
		}
	}
	return ctx, func() {}
}

func (s *screen) answered(id jsonrpc.ID) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.asked, id)
	select {
	case <-s.unanswered:
	default:
	}
}

// take ends the wait for an answer, and returns who waited.
func (s *screen) take(id jsonrpc.ID) (waiter, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	w, ok := s.waiting[id]
	if ok {
		s.startWindow()
		w.unwatch()
		delete(s.waiting, id)
	}
	return w, ok
}

// underWay returns the contexts of the waiting requests in which a server may ask for input.
func (s *screen) underWay() []context.Context {
	s.mu.Lock()
	defer s.mu.Unlock()
	var requests []context.Context
	for _, w := range s.waiting {
		if w.method == "tools/call" || w.method == "resources/read" || w.method == "prompts/get" {
			requests = append(requests, w.ctx)
		}
	}
	return requests
}

// abandon ends the wait for every answer, and returns the requests' ids. A subscription stays.
func (s *screen) abandon() []jsonrpc.ID {
	s.mu.Lock()
	defer s.mu.Unlock()
	var ids []jsonrpc.ID
	for id, w := range s.waiting {
		if w.method != "subscriptions/listen" {
			w.unwatch()
			delete(s.waiting, id)
			ids = append(ids, id)
		}
	}
	return ids
}

// receive screens a message, or a batch of them as revision 2025-03-26 allows.
// It reports whether data was one of the two.
func (s *screen) receive(data []byte, deliver func(jsonrpc.Message)) bool {
	if !bytes.HasPrefix(data, []byte("[")) {
		m, ok := parseMessage(data)
		if ok {
			s.pass(m, deliver)
		}
		return ok
	}
	if !json.Valid(data) {
		return false
	}
	for element := range elements(data) {
		m, ok := parseMessage(element)
		if !ok || !s.count(traffic{lines: 1}) {
			return false
		}
		s.pass(m, deliver)
	}
	return true
}

func (s *screen) pass(m message, deliver func(jsonrpc.Message)) {
	s.spoke.Store(true)
	s.tracer.trace(TraceReceived, m.text)
	switch {
	case m.method == "":
		if answer := s.answer(m); answer != nil {
			deliver(answer)
		}
	case m.id.IsValid():
		// agt reads the parameters itself, as the SDK would lose the order of a form's fields.
		if s.admitRequest() {
			s.keepParams(m)
			deliver(&jsonrpc.Request{ID: m.id, Method: m.method, Params: json.RawMessage("{}")})
		}
	case m.method == "notifications/tools/list_changed":
		s.toolsChanged.Store(true)
	case m.method == "notifications/progress":
		s.progress(m.params)
	case m.method == "notifications/cancelled" && s.withdraws(m):
		deliver(&jsonrpc.Request{Method: m.method, Params: m.params})
	}
}

func (s *screen) keepParams(m message) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(m.params) <= maxInputBytes {
		s.asked[m.id] = m.params
	}
}

// paramsOf returns the parameters of a request that the server has made, or nil.
func (s *screen) paramsOf(id jsonrpc.ID) json.RawMessage {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.asked[id]
}

// withdraws reports whether a notice of cancellation is about a request that is not yet answered.
func (s *screen) withdraws(m message) bool {
	var notice struct {
		ID json.RawMessage `json:"requestId"`
	}
	if len(m.params) > maxErrorDataBytes || json.Unmarshal(m.params, &notice) != nil {
		return false
	}
	id, err := jsonrpc.MakeID(decode(notice.ID))
	return err == nil && s.paramsOf(id) != nil && s.count(traffic{requests: 1})
}

// admitRequest holds back a server that asks faster than it takes the answers.
func (s *screen) admitRequest() bool {
	if !s.count(traffic{requests: 1}) {
		return false
	}
	select {
	case s.unanswered <- struct{}{}:
		return true
	case <-s.over.Done():
	case <-time.After(answerPatience):
		s.refuse("it floods agt: it sends requests, and does not take the answers")
	}
	return false
}

// answer returns what the SDK gets of an answer, or nil if nothing waits for it.
func (s *screen) answer(m message) *jsonrpc.Response {
	w, ok := s.take(m.id)
	if !ok {
		return nil
	}
	if m.failure != nil {
		w.sent.set(receipt{reached: true, failed: true})
		return &jsonrpc.Response{ID: m.id, Error: m.failure}
	}
	if w.method != "tools/call" && shapeOf(m.result).values > maxValues {
		s.refuse("its answer to %s holds more than %d JSON values", w.method, maxValues)
		return nil
	}
	switch w.method {
	case "tools/list":
		w.sent.setResult(m.result)
		return &jsonrpc.Response{ID: m.id, Result: pageForSDK(m.result)}
	case "tools/call", "resources/list", "resources/templates/list", "resources/read", "prompts/list", "prompts/get":
		w.sent.setResult(m.result)
		return &jsonrpc.Response{ID: m.id, Result: json.RawMessage("{}")}
	}
	return &jsonrpc.Response{ID: m.id, Result: m.result}
}
