// Package web is how the server and the console listen and shut down.
package web

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/agt/agt/resources"
)

const (
	// MaxTransfer bounds the time to read a request, or to write a plain response.
	MaxTransfer = 30 * time.Second
	// maxDrain is how long a shutdown waits for requests in progress.
	maxDrain = 5 * time.Second
)

// IsLoopback reports whether a host, with or without a port, is this machine alone.
func IsLoopback(address string) bool {
	host := (&url.URL{Host: address}).Hostname()
	return strings.EqualFold(host, "localhost") || net.ParseIP(host).IsLoopback()
}

// Listen listens on a TCP address.
func Listen(ctx context.Context, address string) (net.Listener, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return nil, resources.CodeFailed.Errorf("cannot listen on %s: %v", address, errors.Unwrap(err)).
			WithHint("choose another HOST:PORT with --bind; 127.0.0.1:0 picks a free port")
	}
	return listener, nil
}

// Serve answers requests until ctx ends. Those in progress then have a few
// seconds to finish; a handler that streams should watch ctx itself.
func Serve(ctx context.Context, listener net.Listener, handler http.Handler) error {
	server := &http.Server{
		Handler:           handler,
		ReadHeaderTimeout: MaxTransfer / 3,
		ReadTimeout:       MaxTransfer,
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    64 << 10,
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	patience, cancel := context.WithTimeout(context.WithoutCancel(ctx), maxDrain)
	defer cancel()
	if server.Shutdown(patience) != nil {
		return server.Close()
	}
	return nil
}
