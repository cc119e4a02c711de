package mcpclient

import (
	"context"
	"encoding/json"
	"sync"
)

// receipt is what a transport knows of the last request it was given.
type receipt struct {
	// reached is set if the server may have acted on the request.
	reached bool
	// failed is set if the server has answered this very request with a JSON-RPC error.
	failed bool
	// status and body describe an HTTP answer that was not a success.
	status int
	body   string
	// problem is set where agt itself found the cause, as when it held the request back.
	problem *problem
}

// delivery carries a receipt and a result from the transport, past the SDK, to the caller.
type delivery struct {
	// noticed is told when the server has been sent word that the request is cancelled.
	noticed chan struct{}
	// progressToken and onProgress are set before the request is sent, or never.
	progressToken string
	onProgress    func(progressNotice)

	mu   sync.Mutex
	last receipt
	// result is the last result, as the server wrote it.
	result json.RawMessage
}

type deliveryKey struct{}

func track(ctx context.Context) (context.Context, *delivery) {
	d := &delivery{noticed: make(chan struct{}, 1)}
	return context.WithValue(ctx, deliveryKey{}, d), d
}

// untracked returns a context whose delivery nobody reads. The SDK sends more under a request's context than
// the request, such as the notice that cancels it. What becomes of those says nothing about the request.
func untracked(ctx context.Context) context.Context {
	ctx, _ = track(ctx)
	return ctx
}

// deliveryOf returns the delivery of a request's context. If it has none, it returns one that nobody reads.
func deliveryOf(ctx context.Context) *delivery {
	if d, ok := ctx.Value(deliveryKey{}).(*delivery); ok {
		return d
	}
	return &delivery{}
}

// noticeSent records that the request of ctx has been cancelled at the server.
func noticeSent(ctx context.Context) {
	if d, ok := ctx.Value(deliveryKey{}).(*delivery); ok {
		select {
		case d.noticed <- struct{}{}:
		default:
		}
	}
}

func (d *delivery) set(r receipt) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.last = r
}

func (d *delivery) setResult(result json.RawMessage) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.result = result
}

// takeResult returns the result once, so that it is not kept alive.
func (d *delivery) takeResult() json.RawMessage {
	d.mu.Lock()
	defer d.mu.Unlock()
	result := d.result
	d.result = nil
	return result
}

func (d *delivery) state() receipt {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.last
}
