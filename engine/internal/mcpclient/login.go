package mcpclient

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"

	"github.com/agt/agt/resources"
)

const (
	loginTimeout = 5 * time.Minute
	// maxConsents bounds how often one login sends a person to the browser.
	maxConsents = 3
)

// LoginOptions says how to log in. What it leaves out comes from the server's oauth settings.
type LoginOptions struct {
	// Visit gets a person to open the authorization page. It must not wait for them.
	Visit func(url string)
	// ClientID is a client registered beforehand, or the https URL of a client
	// metadata document. If it is empty, agt registers itself.
	ClientID     string
	ClientSecret string
	// Scopes are asked for beside those that the server names.
	Scopes []string
	// Port is where the browser is sent back to on loopback; 0 picks a free one.
	Port int
}

// Login authorizes agt with OAuth, stores the tokens, and returns a session that uses them.
func Login(ctx context.Context, server *resources.Server, opts Options, how LoginOptions) (*Session, error) {
	if server.OAuth.IsMachine() {
		return nil, resources.CodeInvalid.Errorf("MCP server %q takes no login: it gets its tokens by client credentials",
			server.Ref()).
			WithHint("`agt mcp probe " + server.Ref() + "` tries them")
	}
	d, err := newDialer(server, opts)
	if err != nil {
		return nil, err
	}
	if d.remote == nil || d.remote.account == nil {
		return nil, resources.CodeInvalid.
			Errorf("MCP server %q takes no login: it runs on stdio, or its definition supplies the Authorization header",
				server.Ref()).
			WithHint("OAuth is for a server with a url and no bearer_token_env_var")
	}
	ctx, cancel := context.WithTimeout(ctx, loginTimeout)
	defer cancel()
	if err := d.logIn(ctx, how); err != nil {
		return nil, err
	}
	return Connect(ctx, server, opts)
}

func (d *dialer) logIn(ctx context.Context, how LoginOptions) error {
	defaults := cmp.Or(d.server.OAuth, &resources.OAuth{})
	how.ClientID = cmp.Or(how.ClientID, defaults.ClientID)
	how.Scopes = union(defaults.Scopes, how.Scopes)
	back, err := listenForCallback(ctx, defaults.RedirectURI, how.Port)
	if err != nil {
		return err
	}
	defer back.close()
	account := d.remote.account
	earlier, _ := account.read() // a damaged login is about to be replaced
	f := &flow{dialer: d, how: how, back: back, scopes: union(earlier.Scopes, how.Scopes)}
	if f.handler, err = auth.NewAuthorizationCodeHandler(f.config()); err != nil {
		return err
	}
	d.secrets.credential(how.ClientSecret)
	account.use(&grant{})
	account.login, d.startup = f.authorize, loginTimeout

	l, err := d.dial(ctx)
	if err == nil {
		defer l.close(0)
		if f.consents == 0 {
			// The server lists its tools to anyone, but may still want a login for calls.
			f.unasked = true
			err = f.authorize(ctx, &http.Response{StatusCode: http.StatusUnauthorized, Body: http.NoBody})
		}
	}
	if f.failed == nil || errors.Is(ctx.Err(), context.Canceled) {
		return err
	}
	return resources.CodeFailed.Errorf("logging in to MCP server %q failed: %s", d.server.Ref(), d.secrets.line(f.failed.text)).
		WithHint(d.hint(*f.failed))
}

// flow is one login.
type flow struct {
	dialer   *dialer
	how      LoginOptions
	back     *callback
	handler  *auth.AuthorizationCodeHandler
	scopes   []string
	resource string
	consents int
	unasked  bool
	failed   *problem
}

func (f *flow) config() *auth.AuthorizationCodeHandlerConfig {
	config := &auth.AuthorizationCodeHandlerConfig{
		RedirectURL:              f.back.url,
		AuthorizationCodeFetcher: f.fetchCode,
		ScopeFilter:              func(named []string) []string { return union(named, f.scopes) },
		NewTokenSource:           f.store,
		RequestRefreshToken:      true,
		AcceptUnadvertisedIss:    true,
		Client:                   &http.Client{Timeout: oauthTimeout},
	}
	switch id := f.how.ClientID; {
	case id == "":
		metadata := &oauthex.ClientRegistrationMetadata{
			ClientName:              "agt",
			RedirectURIs:            []string{f.back.url},
			GrantTypes:              []string{"authorization_code", "refresh_token"},
			ResponseTypes:           []string{"code"},
			TokenEndpointAuthMethod: "none",
		}
		config.DynamicClientRegistrationConfig = &auth.DynamicClientRegistrationConfig{Metadata: metadata}
	case strings.HasPrefix(id, "https://") && f.how.ClientSecret == "":
		config.ClientIDMetadataDocumentConfig = &auth.ClientIDMetadataDocumentConfig{URL: id}
	default:
		config.PreregisteredClient = &oauthex.ClientCredentials{ClientID: id}
		if f.how.ClientSecret != "" {
			config.PreregisteredClient.ClientSecretAuth = &oauthex.ClientSecretAuth{ClientSecret: f.how.ClientSecret}
		}
	}
	return config
}

// authorize answers a challenge. After one failure it asks nobody again.
func (f *flow) authorize(ctx context.Context, challenge *http.Response) error {
	if f.consents++; f.failed == nil && f.consents > maxConsents {
		f.failed = &problem{
			text: "it keeps refusing the tokens that its authorization server issues",
			hint: "check that your account may use this server",
		}
	}
	if f.failed != nil {
		return f.failed
	}
	err := f.handler.Authorize(ctx, &http.Request{URL: f.dialer.remote.url}, challenge)
	switch {
	case err == nil:
		return nil
	case errors.Is(err, context.DeadlineExceeded) && ctx.Err() != nil:
		f.failed = &problem{text: fmt.Sprintf("nobody finished it within %s", loginTimeout), hint: loginHint + " again"}
	case f.unasked && f.resource == "":
		f.failed = &problem{text: "it asks for no login, and offers none", hint: "use it as it is: `agt mcp probe {ref}`"}
	case f.resource == "" && f.how.ClientID == "" && strings.Contains(err.Error(), "regist"):
		f.failed = &problem{
			text: err.Error(),
			hint: "register an OAuth client with its provider, and pass --client-id; " +
				"if it takes an API key, use bearer_token_env_var",
		}
	default:
		f.failed = &problem{text: err.Error(), hint: loginHint + " to try again"}
	}
	return f.failed
}

func (f *flow) fetchCode(ctx context.Context, args *auth.AuthorizationArgs) (*auth.AuthorizationResult, error) {
	page, err := url.Parse(args.URL)
	if err != nil || page.Scheme != "https" && page.Scheme != "http" {
		return nil, errors.New("its authorization page is not an http or https URL")
	}
	f.resource = page.Query().Get("resource")
	return f.back.await(ctx, page.Query().Get("state"), func() { f.how.Visit(args.URL) })
}

func (f *flow) store(ctx context.Context, client *oauth2.Config, token *oauth2.Token) (oauth2.TokenSource, error) {
	return oauth2.StaticTokenSource(token), f.dialer.remote.account.update(ctx, func(g *grant) error {
		*g = grant{
			AccessToken: token.AccessToken, RefreshToken: token.RefreshToken, Expiry: token.Expiry, Scopes: client.Scopes,
			Resource: f.resource, TokenURL: client.Endpoint.TokenURL,
			ClientID: client.ClientID, ClientSecret: client.ClientSecret, AuthStyle: client.Endpoint.AuthStyle,
		}
		return nil
	})
}

// Logout deletes a server's stored login, and reports whether there was one. It contacts nobody.
func Logout(ctx context.Context, server *resources.Server, opts Options) (bool, error) {
	if server.Transport == resources.TransportStdio || opts.TokenDir == "" {
		return false, nil
	}
	d := &dialer{server: server, opts: opts, secrets: &secrets{}}
	endpoint, err := d.resolveURL()
	if err != nil {
		return false, err
	}
	account := newAccount(opts.TokenDir, endpoint, d.secrets)
	if _, err := os.Stat(account.file); errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	unlock, err := account.lock(ctx)
	if err != nil {
		return false, err
	}
	defer unlock()
	return true, os.Remove(account.file)
}
