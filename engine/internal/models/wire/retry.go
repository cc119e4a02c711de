package wire

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strconv"
	"time"
)

const (
	maxAttempts  = 4
	firstBackoff = 500 * time.Millisecond
	maxWait      = time.Minute
)

// Retry calls send, each time within the request timeout, until it succeeds or
// trying again now is of no use. It is agt's only retry layer.
func (c *Client) Retry(ctx context.Context, send func(context.Context) error) error {
	for attempt := 1; ; attempt++ {
		err := c.attempt(ctx, send)
		f, ok := errors.AsType[*failure](err)
		if !ok || f.kind != transient || attempt == maxAttempts {
			return err
		}
		wait := f.wait
		if wait <= 0 {
			wait = firstBackoff << (attempt - 1)
			wait -= rand.N(wait / 4)
		}
		deadline, hasDeadline := ctx.Deadline()
		if wait > maxWait || hasDeadline && time.Until(deadline) < wait {
			f.cause.Hint = fmt.Sprintf("try again in %s", max(wait.Round(time.Second), time.Second))
			return f
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (c *Client) attempt(ctx context.Context, send func(context.Context) error) error {
	bounded, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	err := send(bounded)
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case bounded.Err() != nil:
		return c.fail(unavailable, fmt.Sprintf("did not finish its answer within %s", c.timeout),
			"try again, or raise its timeout_seconds in config.toml")
	}
	return err
}

// retryAfter returns the wait that a response asks for, or zero.
func retryAfter(header http.Header) time.Duration {
	const year = 365 * 24 * time.Hour // bounds a number that would overflow
	duration := func(name string, unit time.Duration) time.Duration {
		if n, err := strconv.ParseFloat(header.Get(name), 64); err == nil && n >= 0 {
			return max(time.Duration(min(n*float64(unit), float64(year))), time.Millisecond)
		}
		return 0
	}
	if wait := duration("Retry-After-Ms", time.Millisecond); wait > 0 {
		return wait
	}
	if at, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		return time.Until(at)
	}
	return duration("Retry-After", time.Second)
}
