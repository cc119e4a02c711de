package lua

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strings"
	"sync/atomic"
)

// fetch makes a script's HTTP request. Any status is a response, not an error.
func (s *session) fetch(ctx context.Context, r httpRequest) (any, error) {
	if r.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, seconds(r.Timeout))
		defer cancel()
	}
	var connected atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }})
	request, err := s.newRequest(ctx, r)
	if err != nil {
		return nil, withoutURL(err)
	}
	response, err := s.send(request)
	if r.Method != http.MethodGet && connected.Load() {
		s.sent, s.unanswered = true, s.unanswered || err != nil
	}
	if err != nil {
		return nil, fmt.Errorf("%s %s: %w", r.Method, request.URL.Host, withoutURL(err))
	}
	return response, nil
}

// withoutURL drops the URL from an error: its path or query may hold a credential.
func withoutURL(err error) error {
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return failure.Err
	}
	return err
}

func (s *session) newRequest(ctx context.Context, r httpRequest) (*http.Request, error) {
	request, err := http.NewRequestWithContext(ctx, r.Method, r.URL, bytes.NewReader(r.Body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("User-Agent", "agt")
	for name, value := range r.Headers {
		request.Header.Set(name, value)
	}
	if len(r.Params) > 0 {
		query := request.URL.Query()
		for name, value := range r.Params {
			query.Set(name, value)
		}
		request.URL.RawQuery = query.Encode()
	}
	return request, s.allow(request.URL)
}

func (s *session) send(request *http.Request) (*httpResponse, error) {
	if s.client == nil {
		s.client = &http.Client{
			Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, ForceAttemptHTTP2: true},
			CheckRedirect: func(next *http.Request, via []*http.Request) error {
				if len(via) >= 10 {
					return errors.New("too many redirects")
				}
				next.Header.Del("Referer")
				if err := s.allow(next.URL); err != nil {
					return fmt.Errorf("redirected, but %w", err)
				}
				return nil
			},
		}
	}
	response, err := s.client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxBody+1))
	if err != nil {
		return nil, err
	}
	if len(body) > maxBody {
		return nil, fmt.Errorf("the response is larger than %d MiB", maxBody>>20)
	}
	headers := map[string]string{}
	for name, values := range response.Header {
		headers[strings.ToLower(name)] = strings.Join(values, ", ")
	}
	return &httpResponse{Status: response.StatusCode, Headers: headers, Body: body}, nil
}

func (s *session) closeConnections() {
	if s.client != nil {
		s.client.CloseIdleConnections()
	}
}

func (s *session) allow(target *url.URL) error {
	if target.Scheme != "http" && target.Scheme != "https" {
		return errors.New("the URL must begin with http:// or https://")
	}
	for _, pattern := range s.allowed.hosts {
		pattern, err := s.expand(pattern)
		if err != nil {
			return err
		}
		if hostMatches(pattern, target) {
			return nil
		}
	}
	return fmt.Errorf("%s is not in allow_hosts of [%s]", target.Host, s.allowed.table)
}

// hostMatches takes "host" for any port, "host:port", and "*.domain" for the
// hosts below a domain.
func hostMatches(pattern string, target *url.URL) bool {
	host, port, err := net.SplitHostPort(pattern)
	if err != nil {
		host, port = strings.Trim(pattern, "[]"), ""
	}
	targetPort := target.Port()
	if targetPort == "" {
		targetPort = map[string]string{"http": "80", "https": "443"}[target.Scheme]
	}
	if host == "" || port != "" && port != targetPort {
		return false
	}
	host, name := strings.ToLower(host), strings.ToLower(target.Hostname())
	if strings.HasPrefix(host, "*.") {
		return strings.HasSuffix(name, host[1:])
	}
	return name == host
}
