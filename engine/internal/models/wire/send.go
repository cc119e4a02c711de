package wire

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"mime"
	"net"
	"net/http"
	"net/url"
	"time"

	"github.com/agt/agt/engine/internal/plainjson"
)

const (
	drainTimeout = 100 * time.Millisecond
	jsonType     = "application/json"
)

// Stream asks for a turn, once. The body is the object fields with the conversation
// and the user's extra fields. The caller closes the events.
func (c *Client) Stream(ctx context.Context, path string, fields any, conversation Conversation) (*Events, error) {
	encoded, err := c.encodeTurn(fields, conversation)
	if err != nil {
		return nil, err
	}
	resp, err := c.send(ctx, path, "text/event-stream", encoded) //nolint:bodyclose // closing the events closes it
	if err != nil {
		return nil, err
	}
	return c.newEvents(resp), nil
}

// Exchange asks for embeddings, with retries, and decodes the whole answer.
func (c *Client) Exchange(ctx context.Context, path string, body, answer any) error {
	return c.Retry(ctx, func(ctx context.Context) error {
		data, err := c.readWhole(ctx, path, body, maxVectorBytes)
		if err != nil {
			return err
		}
		return c.Decode(data, answer)
	})
}

// Fetch makes one request, a GET if body is nil, and decodes the whole answer.
func (c *Client) Fetch(ctx context.Context, path string, body, answer any) error {
	data, err := c.readWhole(ctx, path, body, maxEventBytes)
	if err != nil {
		return err
	}
	if err := c.countValues(data, new(int)); err != nil {
		return err
	}
	return c.Decode(data, answer)
}

func (c *Client) readWhole(ctx context.Context, path string, body any, limit int) ([]byte, error) {
	var encoded payload
	if body != nil {
		whole, err := plainjson.Marshal(body)
		if err != nil {
			return nil, err
		}
		encoded = payload{whole}
	}
	resp, err := c.send(ctx, path, jsonType, encoded)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	data, err := io.ReadAll(io.LimitReader(resp.Body, int64(limit)+1))
	switch {
	case err != nil:
		return nil, c.Broken()
	case len(data) > limit:
		return nil, c.tooLarge("an answer of " + mebibytes(limit))
	case len(data) <= maxErrorBytes && IsError(decode[struct{ Error json.RawMessage }](data).Error):
		return nil, c.Reported(data)
	}
	return data, nil
}

// send makes a request to a path below the base URL. If a key from a source is
// refused, it may have expired, so the request is made once more with a new one.
func (c *Client) send(ctx context.Context, path, accept string, body payload) (*http.Response, error) {
	refused := ""
	for {
		key, err := c.nextKey(ctx, refused)
		if err != nil {
			return nil, err
		}
		req, err := c.newRequest(ctx, path, body, key)
		if err != nil {
			return nil, err
		}
		req.Header.Set("Accept", accept)
		resp, err := c.do(req)
		f, _ := errors.AsType[*failure](err)
		if f == nil || !f.refusedKey() || c.keys == nil || key == "" || refused != "" {
			return resp, err
		}
		refused = key
	}
}

func (c *Client) nextKey(ctx context.Context, refused string) (string, error) {
	if c.keys == nil {
		return c.lastKey(), nil
	}
	key, err := c.keys.Key(ctx, refused)
	if err != nil {
		return "", err
	}
	return c.useKey(key)
}

func (c *Client) newRequest(ctx context.Context, path string, body payload, key string) (*http.Request, error) {
	method := http.MethodGet
	if body != nil {
		method = http.MethodPost
	}
	req, err := http.NewRequestWithContext(ctx, method, c.BaseURL+"/"+path, nil)
	if err != nil {
		return nil, err
	}
	if req.URL.RawQuery != "" && c.query != "" {
		req.URL.RawQuery += "&"
	}
	req.URL.RawQuery += c.query
	req.Header = c.Header.Clone()
	if body != nil {
		req.Header.Set("Content-Type", jsonType)
		req.ContentLength = body.size()
		req.GetBody = body.open
		req.Body, _ = body.open() // It cannot fail.
	}
	if key != "" {
		req.Header.Set("Authorization", "Bearer "+key)
	}
	for name, value := range c.headers {
		req.Header.Set(name, value)
	}
	return req, nil
}

// do turns any answer but a success into a failure.
func (c *Client) do(req *http.Request) (*http.Response, error) {
	resp, err := c.http.Do(req)
	if err != nil {
		return nil, c.transportFailure(err)
	}
	succeeded := resp.StatusCode < http.StatusMultipleChoices
	if succeeded && mediaType(resp) != "text/html" {
		resp.Body = &reusableBody{resp.Body}
		return resp, nil
	}
	defer resp.Body.Close()
	body, _ := io.ReadAll(io.LimitReader(resp.Body, maxErrorBytes)) // the status is enough to go on
	report := readReport(body)
	if succeeded && report.Message == "" {
		return nil, c.fail(permanent, "answered with text/html, which is not what this API sends", hintBaseURL)
	}
	f := c.classify(resp.StatusCode, report)
	f.wait = retryAfter(resp.Header)
	return nil, f
}

func mediaType(resp *http.Response) string {
	name, _, _ := mime.ParseMediaType(resp.Header.Get("Content-Type"))
	return name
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
	return c.fail(unreachable, "cannot be reached: "+c.short(err.Error()),
		"check that the server is running, and base_url in config.toml")
}

// reusableBody reads the rest of a body when it is closed. Otherwise
// net/http would not keep the connection for the next request.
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
