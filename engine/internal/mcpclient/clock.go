package mcpclient

import (
	"context"
	"errors"
	"sync"
	"time"
)

var errTimeUp = errors.New("the time is up")

// clock is the time that counts against a server. It stands still while a person is asked.
type clock struct {
	mu     sync.Mutex
	pauses int
	// paused is the length of the pauses that are over, and since the start of the present one.
	paused time.Duration
	since  time.Time
}

// pause stops the clock until resume is called. Pauses may overlap.
func (c *clock) pause() (resume func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.pauses == 0 {
		c.since = time.Now()
	}
	c.pauses++
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.pauses--
		if c.pauses == 0 {
			c.paused += time.Since(c.since)
		}
	}
}

func (c *clock) now() time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.pauses > 0 {
		return c.since.Add(-c.paused)
	}
	return time.Now().Add(-c.paused)
}

// limit returns a context that ends with errTimeUp once the clock has run for so long.
func (c *clock) limit(parent context.Context, allowed time.Duration) (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(parent)
	deadline := c.now().Add(allowed)
	go func() {
		const shortestSleep = 10 * time.Millisecond
		for left := allowed; left > 0; left = deadline.Sub(c.now()) {
			if !sleep(ctx, max(left, shortestSleep)) {
				return
			}
		}
		cancel(errTimeUp)
	}()
	return ctx, func() { cancel(nil) }
}
