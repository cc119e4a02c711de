// Package wire holds what the model adapters share: requests made fit for any
// API, one HTTP client, one retry layer and one wording of failures.
package wire

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"mime"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"
	"unicode"

	"github.com/agt/agt/engine/model"
	"github.com/agt/agt/resources"
)

const (
	defaultTimeout = 10 * time.Minute
	connectTimeout = 10 * time.Second
	drainTimeout   = 100 * time.Millisecond
	maxRedirects   = 5
	maxErrorBytes  = 64 << 10
	maxBodyBytes   = 256 << 20
)

// EventStream is the media type of a streamed answer.
const EventStream = "text/event-stream"

// OllamaURL is where Ollama listens unless told otherwise.
const OllamaURL = "http://127.0.0.1:11434"

// Defaults are a provider's own address and, if that needs a key, its variable.
type Defaults struct {
	BaseURL string
	KeyEnv  string
}

// Client talks to one provider.
type Client struct {
	// BaseURL has no trailing slash, and nothing that could be a credential.
	BaseURL string
	// Key is empty for a server that needs none.
	Key string

	keyEnv  string
	query   string
	timeout time.Duration
	http    *http.Client
}

// NewClient checks the settings that all providers share. It does no I/O.
func NewClient(s model.Settings, defaults Defaults) (*Client, error) {
	c := &Client{Key: strings.TrimSpace(s.APIKey), keyEnv: s.APIKeyEnv, timeout: cmp.Or(s.Timeout, defaultTimeout)}
	base, err := url.Parse(cmp.Or(s.BaseURL, defaults.BaseURL))
	switch {
	case err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https":
		return nil, Invalid("base_url is not an http or https address", "write it like "+defaults.BaseURL)
	case base.User != nil:
		return nil, Invalid("base_url holds a user name or password", "put the key in a variable, and name that in api_key_env")
	case s.Model == "" && s.BaseURL == "":
		return nil, Invalid("no model is named", `set model = "…" beside the provider in config.toml`)
	case c.Key == "" && s.BaseURL == "" && defaults.KeyEnv != "":
		return nil, Invalid(cmp.Or(s.APIKeyEnv, defaults.KeyEnv)+" is not set", "export it with your API key for "+base.Host)
	case strings.ContainsFunc(c.Key, unicode.IsControl):
		return nil, Invalid(c.keyName()+" holds a line break or another control character", "export the key alone")
	}
	c.BaseURL = base.Scheme + "://" + base.Host + strings.TrimRight(base.EscapedPath(), "/")
	c.query = base.RawQuery
	c.http = &http.Client{CheckRedirect: c.checkRedirect, Transport: &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         (&net.Dialer{Timeout: connectTimeout}).DialContext,
		TLSHandshakeTimeout: connectTimeout,
		ForceAttemptHTTP2:   true,
		MaxIdleConnsPerHost: 8,
		IdleConnTimeout:     90 * time.Second,
	}}
	return c, nil
}

// Invalid reports a setting that cannot work.
func Invalid(message, hint string) error {
	return &resources.Error{Code: "invalid", Message: message, Hint: hint}
}

func (c *Client) keyName() string {
	if c.keyEnv == "" {
		return "the API key"
	}
	return "the key in " + c.keyEnv
}

// checkRedirect keeps both the key and the conversation at the configured origin.
func (c *Client) checkRedirect(req *http.Request, via []*http.Request) error {
	if to, from := req.URL, via[0].URL; to.Scheme != from.Scheme || to.Host != from.Host {
		return c.fail(permanent, fmt.Sprintf("redirects to %s://%s, which was not followed", to.Scheme, c.short(to.Host)),
			"if you trust that address, put it in base_url")
	}
	if len(via) > maxRedirects {
		return c.fail(permanent, "redirects in a loop", hintBaseURL)
	}
	return nil
}

// Do sends a request once. Any answer but a success is an error, so that an
// SDK never sees, retries or quotes it.
func (c *Client) Do(req *http.Request) (*http.Response, error) {
	if c.query != "" {
		req.URL.RawQuery = c.query
	}
	resp, err := c.http.Do(req)
	if err != nil {
		return nil, c.transportFailure(err)
	}
	mediaType, _, _ := mime.ParseMediaType(resp.Header.Get("Content-Type"))
	wrongType := mediaType == "text/html" || mediaType == "application/json" && req.Header.Get("Accept") == EventStream
	if resp.StatusCode < http.StatusMultipleChoices && !wrongType {
		resp.Body = &reusableBody{http.MaxBytesReader(nil, resp.Body, maxBodyBytes)}
		return resp, nil
	}
	defer resp.Body.Close()
	body, _ := io.ReadAll(io.LimitReader(resp.Body, maxErrorBytes)) // the status is enough to go on
	report := readReport(body)
	if resp.StatusCode < http.StatusMultipleChoices && report.Message == "" {
		return nil, c.fail(permanent, "answered with "+mediaType+", which is not what this API sends", hintBaseURL)
	}
	f := c.classify(resp.StatusCode, report)
	f.wait = retryAfter(resp.Header)
	return nil, f
}

func (c *Client) transportFailure(err error) *failure {
	if f, ok := errors.AsType[*failure](err); ok {
		return f
	}
	if u, ok := errors.AsType[*url.Error](err); ok {
		err = u.Err // its URL may hold a query
	}
	op, isOp := errors.AsType[*net.OpError](err)
	if isOp && op.Op != "dial" && op.Op != "proxyconnect" || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return c.fail(transient, "closed the connection without answering", hintLater)
	}
	if isOp && op.Op == "dial" {
		err = op.Err
	}
	return c.fail(unreachable, "cannot be reached: "+c.short(err.Error()), "check that the server is running, and base_url in config.toml")
}

// reusableBody reads what follows a stream's last event, without which the
// connection would not be kept for the next request.
type reusableBody struct{ io.ReadCloser }

func (b *reusableBody) Close() error {
	drained := make(chan struct{})
	go func() {
		defer close(drained)
		_, _ = io.CopyN(io.Discard, b.ReadCloser, maxErrorBytes)
	}()
	select {
	case <-drained:
	case <-time.After(drainTimeout):
	}
	return b.ReadCloser.Close()
}
