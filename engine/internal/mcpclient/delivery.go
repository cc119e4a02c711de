package mcpclient

import (
	"context"
	"sync"
)

// receipt is what a transport knows of the last request it was given.
type receipt struct {
	// reached is set if the server may have acted on the request.
	reached bool
	// status and body describe an HTTP answer that was not a success.
	status int
	body   string
	// problem is set where agt itself held the request back.
	problem *problem
}

// delivery carries a receipt from the transport, past the SDK, to the caller.
type delivery struct {
	over <-chan struct{}
	mu   sync.Mutex
	last receipt
}

type deliveryKey struct{}

func track(ctx context.Context) (context.Context, *delivery) {
	d := &delivery{over: ctx.Done()}
	return context.WithValue(ctx, deliveryKey{}, d), d
}

// deliveryOf returns a throwaway once the tracked context has ended: the
// notice of cancellation that follows says nothing about the request.
func deliveryOf(ctx context.Context) *delivery {
	d, ok := ctx.Value(deliveryKey{}).(*delivery)
	if !ok {
		return &delivery{}
	}
	select {
	case <-d.over:
		return &delivery{}
	default:
		return d
	}
}

func (d *delivery) set(r receipt) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.last = r
}

func (d *delivery) state() receipt {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.last
}
