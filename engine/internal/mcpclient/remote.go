package mcpclient

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// remote sends a server's HTTP requests: with its credentials, to its origin only.
type remote struct {
	url    *url.URL
	header http.Header
	// account is nil unless the server takes a person's login.
	account *account
	// tokens is the account, or a machine.
	tokens tokenSource
}

// tokenSource gives requests their OAuth token.
type tokenSource interface {
	// token returns "" if there is none.
	token(ctx context.Context) (string, error)
	// challenged sees each answer, and reports whether the request should be sent again.
	challenged(ctx context.Context, resp *http.Response, used string, attempt int) (bool, error)
}

func (r *remote) transport(through *screenedHTTP) mcp.Transport {
	client := &http.Client{Transport: through, CheckRedirect: r.checkRedirect}
	if through.legacy {
		return &mcp.SSEClientTransport{Endpoint: r.url.String(), HTTPClient: client, MaxEventSize: maxMessageBytes}
	}
	// The SDK's retries resume a broken answer with GET. They repeat no request.
	return &mcp.StreamableClientTransport{
		Endpoint: r.url.String(), HTTPClient: client, MaxEventSize: maxMessageBytes,
		MaxRetries: 2,
	}
}

func origin(u *url.URL) string {
	port := cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme])
	return u.Scheme + "://" + strings.ToLower(u.Hostname()) + ":" + port
}

// checkRedirect leaves the origin to RoundTrip, which also sees where an SSE
// server says that messages should go.
func (r *remote) checkRedirect(req *http.Request, via []*http.Request) error {
	if len(via) >= 5 || req.Method != via[0].Method {
		return http.ErrUseLastResponse
	}
	return nil
}

// RoundTrip sends a request a second time only after the server refused its
// OAuth token, and so did not act on it.
func (r *remote) RoundTrip(req *http.Request) (*http.Response, error) {
	sent := deliveryOf(req.Context())
	hold := func(p *problem) (*http.Response, error) {
		if req.Body != nil {
			_ = req.Body.Close()
		}
		sent.set(receipt{problem: p})
		return nil, p
	}
	if origin(req.URL) != origin(r.url) {
		return hold(&problem{
			text: fmt.Sprintf("it sent agt on to another origin, %s://%s%s, and neither credentials nor calls follow there",
				req.URL.Scheme, req.URL.Host, req.URL.EscapedPath()),
			hint: "if you trust that address, make it the server's url",
		})
	}
	for attempt := 0; ; attempt++ {
		token, err := r.tokens.token(req.Context())
		if err != nil {
			return hold(asProblem(err))
		}
		resp, err := r.send(req, token, sent)
		if err != nil {
			return nil, err
		}
		again, err := r.tokens.challenged(req.Context(), resp, token, attempt)
		if err == nil && !again {
			return resp, nil
		}
		_ = resp.Body.Close()
		if err != nil {
			return hold(asProblem(err))
		}
	}
}

func (r *remote) send(original *http.Request, token string, sent *delivery) (*http.Response, error) {
	req := original.Clone(httptrace.WithClientTrace(original.Context(), &httptrace.ClientTrace{
		GetConn: func(string) { sent.set(receipt{}) },
		GotConn: func(httptrace.GotConnInfo) { sent.set(receipt{reached: true}) },
	}))
	if req.GetBody != nil {
		var err error
		if req.Body, err = req.GetBody(); err != nil {
			return nil, err
		}
	}
	req.Header = r.header.Clone()
	maps.Copy(req.Header, original.Header)
	if token != "" {
		req.Header.Set("Authorization", "Bearer "+token)
	}
	if req.Header.Get("Idempotency-Key")+req.Header.Get("X-Idempotency-Key") != "" {
		req.GetBody = nil // or net/http would take these headers as leave to replay a POST
	}
	resp, err := http.DefaultTransport.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	if resp.StatusCode >= http.StatusMultipleChoices {
		sent.set(readRefusal(resp))
	}
	return resp, nil
}

// readRefusal reads an answer that is no success, and leaves it readable.
func readRefusal(resp *http.Response) receipt {
	body, _ := io.ReadAll(io.LimitReader(resp.Body, 64<<10))
	_ = resp.Body.Close()
	resp.Body = io.NopCloser(bytes.NewReader(body))

	status := resp.StatusCode
	refused := status/100 == 4 && status != http.StatusRequestTimeout ||
		status == http.StatusTemporaryRedirect || status == http.StatusPermanentRedirect
	r := receipt{reached: !refused, status: status}
	if to, err := resp.Location(); err == nil {
		r.body = "redirected to " + to.Scheme + "://" + to.Host + to.EscapedPath()
	} else if mediaType(resp) != "text/html" {
		r.body = string(body)
	}
	return r
}
