package wire

import "net/http"

// UseTransport lets a fuzz target do without a network.
func (c *Client) UseTransport(transport http.RoundTripper) { c.http.Transport = transport }
