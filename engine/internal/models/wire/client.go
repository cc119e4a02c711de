// Package wire holds what the model adapters share. It rewrites a request's tool
// names, schemas and media into forms that every API accepts. It also has the
// HTTP client, the stream reader, the retries and the wording of failures.
package wire

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"
	"unicode"

	"github.com/agt/agt/engine/internal/models/provider"
	"github.com/agt/agt/engine/model"
	"github.com/agt/agt/resources"
)

const (
	defaultTimeout = 10 * time.Minute
	connectTimeout = 10 * time.Second
	maxRedirects   = 5
)

// Client talks to one provider.
type Client struct {
	// BaseURL has no trailing slash, and nothing that could be a credential.
	BaseURL string
	// Header goes with every request. The user's own headers replace its entries.
	Header http.Header

	model     string
	keyEnv    string
	keys      model.KeySource
	key       atomic.Value // the string that was sent last; empty for a server that needs none
	headers   map[string]string
	extraBody object
	query     string
	timeout   time.Duration
	http      *http.Client
	encoded   memo[encodedItems]
}

// NewClient checks the settings that all providers share, and takes the address and the
// key's variable from standard where they give none. It does no I/O.
func NewClient(s model.Settings, standard provider.Provider) (*Client, error) {
	c := &Client{
		Header:  http.Header{"User-Agent": {"agt"}},
		model:   s.Model,
		keyEnv:  s.APIKeyEnv,
		keys:    s.Keys,
		timeout: cmp.Or(s.Timeout, defaultTimeout),
	}
	base, err := url.Parse(cmp.Or(s.BaseURL, standard.URL))
	hasKey := s.Keys != nil || strings.TrimSpace(s.APIKey) != ""
	switch {
	case err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https":
		return nil, Invalid("base_url is not an http or https address", "write it like "+standard.URL)
	case base.User != nil:
		return nil, Invalid("base_url holds a user name or password", "put the key in a variable, and name that in api_key_env")
	case s.Model == "" && s.BaseURL == "":
		return nil, Invalid("no model is named", `set model = "…" beside the provider in config.toml`)
	case !hasKey && s.BaseURL == "" && standard.KeyEnv != "":
		return nil, Invalid(cmp.Or(s.APIKeyEnv, standard.KeyEnv)+" is not set", "export it with your API key for "+base.Host)
	}
	if _, err := c.useKey(s.APIKey); err != nil {
		return nil, err
	}
	if err := c.useExtra(s.Extra); err != nil {
		return nil, err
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
	return resources.CodeInvalid.Errorf("%s", message).WithHint(hint)
}

// useKey returns the key as it is to be sent, and remembers it for masking.
func (c *Client) useKey(key string) (string, error) {
	key = strings.TrimSpace(key)
	if strings.ContainsFunc(key, unicode.IsControl) {
		return "", Invalid(c.keyName()+" holds a line break or another control character", "give the key alone")
	}
	c.key.Store(key)
	return key, nil
}

func (c *Client) lastKey() string {
	key, _ := c.key.Load().(string)
	return key
}

func (c *Client) keyName() string {
	switch {
	case c.keys != nil:
		return "the key from api_key_command"
	case c.keyEnv != "":
		return "the key in " + c.keyEnv
	}
	return "the API key"
}

func (c *Client) useExtra(extra *model.Extra) error {
	if extra == nil {
		return nil
	}
	c.headers = make(map[string]string, len(extra.Headers))
	for name, value := range extra.Headers {
		value = strings.TrimSpace(value)
		if strings.ContainsFunc(value, unicode.IsControl) {
			return Invalid(fmt.Sprintf("the header %q holds a line break or another control character", name), "give its value alone")
		}
		c.headers[name] = value
	}
	if len(extra.Body) > 0 && json.Unmarshal(extra.Body, &c.extraBody) != nil {
		return Invalid("extra_body is not a JSON object", "write it as a table of fields")
	}
	return nil
}

// checkRedirect refuses a redirect to another origin, which would receive the key and the conversation.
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
