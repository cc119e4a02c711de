package server

import (
	"cmp"
	"context"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/agt/agt/cmd/internal/web"
	"github.com/agt/agt/resources"
)

// Serve answers HTTP requests until ctx ends. Those in progress then have a
// few seconds to finish.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	defer context.AfterFunc(ctx, s.drain)()
	return web.Serve(ctx, listener, s.guard(web.IsLoopback(listener.Addr().String()), s.routes()))
}

// guard keeps out web pages, and off loopback whoever lacks the token. There
// any Host will do: a page that rebinds a name still has no token.
func (s *Server) guard(loopback bool, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch origin := r.Header.Get("Origin"); {
		case loopback && !web.IsLoopback(r.Host):
			s.fail(w, resources.CodeForbidden.Errorf("this server answers to localhost, not to %q", r.Host))
		case origin != "" && origin != "http://"+r.Host && origin != "https://"+r.Host:
			s.fail(w, resources.CodeForbidden.Errorf("pages of another origin may not use this server"))
		case r.Header.Get("Authorization") != "" && !s.hasToken(r.Header):
			s.fail(w, unauthorized("the token is wrong"))
		case !loopback && !s.hasToken(r.Header):
			s.fail(w, unauthorized("this server needs a token"))
		case r.ContentLength > maxBody:
			s.fail(w, tooLarge())
		default:
			r.Body = http.MaxBytesReader(w, r.Body, maxBody)
			next.ServeHTTP(w, r)
		}
	})
}

func (s *Server) hasToken(header http.Header) bool {
	scheme, token, _ := strings.Cut(header.Get("Authorization"), " ")
	return token != "" && strings.EqualFold(scheme, "Bearer") && subtle.ConstantTimeCompare([]byte(token), []byte(s.options.Token)) == 1
}

func tooLarge() error {
	return resources.CodeTooLarge.Errorf("the request is larger than %d MiB", maxBody>>20)
}

func status(code resources.Code) int {
	return cmp.Or(map[resources.Code]int{
		resources.CodeInvalidArguments: http.StatusBadRequest,
		resources.CodeUnauthorized:     http.StatusUnauthorized,
		resources.CodeForbidden:        http.StatusForbidden,
		resources.CodeDenied:           http.StatusForbidden,
		resources.CodeUntrusted:        http.StatusForbidden,
		resources.CodeApprovalRequired: http.StatusForbidden,
		resources.CodeNotFound:         http.StatusNotFound,
		resources.CodeMethodNotAllowed: http.StatusMethodNotAllowed,
		resources.CodeTimeout:          http.StatusRequestTimeout,
		resources.CodeTooLarge:         http.StatusRequestEntityTooLarge,
		resources.CodeUnavailable:      http.StatusServiceUnavailable,
	}[code], http.StatusInternalServerError)
}

func (s *Server) fail(w http.ResponseWriter, err error) {
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		err = tooLarge()
	}
	failure := s.describe(err)
	code := resources.CodeOf(failure)
	if code == resources.CodeUnauthorized {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	respond(w, status(code), map[string]*resources.Error{"error": failure})
}

// respond ignores errors: they mean that the client has gone.
func respond(w http.ResponseWriter, status int, body any) {
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(web.MaxTransfer))
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.WriteHeader(status)
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(body)
}
