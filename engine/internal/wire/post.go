package wire

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"

	"github.com/agt/agt/engine/internal/plainjson"
)

// Post sends body as JSON, once, to a path below the base URL.
func (c *Client) Post(ctx context.Context, path, accept string, body any) (*http.Response, error) {
	encoded, err := plainjson.Marshal(body)
	if err != nil {
		return nil, err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, c.BaseURL+"/"+path, bytes.NewReader(encoded))
	if err != nil {
		return nil, err
	}
	req.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {accept}, "User-Agent": {"agt"}}
	if c.Key != "" {
		req.Header.Set("Authorization", "Bearer "+c.Key)
	}
	return c.Do(req)
}

// Exchange posts body, with retries, and decodes the whole answer.
func (c *Client) Exchange(ctx context.Context, path string, body, answer any) error {
	return c.Retry(ctx, func(ctx context.Context) error {
		resp, err := c.Post(ctx, path, "application/json", body)
		if err != nil {
			return err
		}
		defer resp.Body.Close()
		data, err := io.ReadAll(resp.Body)
		if err != nil {
			return c.Broken()
		}
		if json.Unmarshal(data, answer) != nil {
			return c.Unreadable()
		}
		return nil
	})
}
