package wire

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
)

// Post sends body as JSON, once, to a path below the base URL.
func (c *Client) Post(ctx context.Context, path, accept string, body any) (*http.Response, error) {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(body); err != nil {
		return nil, err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, c.BaseURL+"/"+path, &encoded)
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
