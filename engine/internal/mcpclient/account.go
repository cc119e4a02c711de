package mcpclient

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/agt/agt/layering/atomicfile"
)

const (
	oauthTimeout = 30 * time.Second
	loginHint    = "run `agt mcp login {ref}`"
)

// oauthClient follows no redirect, which could carry off a credential.
func oauthClient() *http.Client {
	return &http.Client{
		Timeout:       oauthTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// grant is a stored login.
type grant struct {
	AccessToken  string    `json:"access_token"`
	RefreshToken string    `json:"refresh_token,omitempty"`
	Expiry       time.Time `json:"expiry,omitzero"`
	// Scopes are those to ask for at the next login: the ones granted, and
	// any that the server has demanded since.
	Scopes []string `json:"scopes,omitempty"`

	Resource     string           `json:"resource"`
	TokenURL     string           `json:"token_url"`
	ClientID     string           `json:"client_id"`
	ClientSecret string           `json:"client_secret,omitempty"`
	AuthStyle    oauth2.AuthStyle `json:"auth_style"`
}

// account is the OAuth login for one URL. Its file is named after the URL, so
// that a definition edited to point elsewhere gets no token. A nil account has none.
type account struct {
	file    string
	secrets *secrets
	current atomic.Pointer[grant]
	// login is set only during Login, and answers the server's challenges.
	login func(context.Context, *http.Response) error
}

func newAccount(dir string, endpoint *url.URL, secrets *secrets) *account {
	name := fmt.Sprintf("%.16x.json", sha256.Sum256([]byte(endpoint.String())))
	return &account{file: filepath.Join(dir, name), secrets: secrets}
}

// token returns the access token, renewed if it is about to expire, or "".
func (a *account) token(ctx context.Context) (string, error) {
	if a == nil {
		return "", nil
	}
	g := a.current.Load()
	if g == nil {
		var err error
		if g, err = a.read(); err != nil {
			return "", err
		}
		a.use(g)
	}
	if g.RefreshToken != "" && !g.Expiry.IsZero() && time.Until(g.Expiry) < 10*time.Second {
		if err := a.renew(ctx, g.AccessToken); err != nil {
			return "", err
		}
	}
	return a.current.Load().AccessToken, nil
}

// challenged reports whether a refused request now has a better token to go with.
func (a *account) challenged(ctx context.Context, resp *http.Response, used string, attempt int) (bool, error) {
	if a == nil {
		return false, nil
	}
	scopes, short := missingScopes(resp)
	switch {
	case resp.StatusCode != http.StatusUnauthorized && !short:
		return false, nil
	case a.login != nil:
		return true, a.login(ctx, resp)
	case short:
		err := a.update(ctx, func(g *grant) error {
			g.Scopes = union(g.Scopes, scopes)
			return nil
		})
		lack := &problem{
			text: fmt.Sprintf("it answered HTTP 403: the login lacks the scope %q", strings.Join(scopes, " ")),
			hint: loginHint + " again to grant it",
		}
		return false, errors.Join(lack, err)
	case attempt > 0:
		return false, nil
	case used == "":
		// Someone may have logged in since the session began.
		g, err := a.read()
		if err == nil {
			a.use(g)
		}
		return err == nil && g.AccessToken != "", err
	}
	err := a.renew(ctx, used)
	return a.current.Load().AccessToken != used, err
}

func missingScopes(resp *http.Response) ([]string, bool) {
	challenges, _ := oauthex.ParseWWWAuthenticate(resp.Header.Values("WWW-Authenticate"))
	for _, c := range challenges {
		if resp.StatusCode == http.StatusForbidden && c.Params["error"] == "insufficient_scope" {
			return strings.Fields(c.Params["scope"]), true
		}
	}
	return nil, false
}

func union(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}

// renew replaces a stale token, unless another process already has: a refresh
// token may be good for only one use.
func (a *account) renew(ctx context.Context, stale string) error {
	return a.update(ctx, func(g *grant) error {
		if g.AccessToken != stale || g.RefreshToken == "" {
			return nil
		}
		// Once asked for, the new token must be stored, even if the caller has gone.
		ctx := context.WithValue(context.WithoutCancel(ctx), oauth2.HTTPClient, oauthClient())
		// Unlike oauth2.Config, this one can name the resource, as MCP requires.
		request := clientcredentials.Config{
			ClientID: g.ClientID, ClientSecret: g.ClientSecret, TokenURL: g.TokenURL, AuthStyle: g.AuthStyle,
			EndpointParams: url.Values{
				"grant_type":    {"refresh_token"},
				"refresh_token": {g.RefreshToken},
				"resource":      {g.Resource},
			},
		}
		token, err := request.Token(ctx)
		if err != nil {
			return &problem{text: "its login could not be renewed: " + a.secrets.line(err.Error()), hint: loginHint}
		}
		g.AccessToken, g.RefreshToken, g.Expiry = token.AccessToken, cmp.Or(token.RefreshToken, g.RefreshToken), token.Expiry
		return nil
	})
}

func (a *account) use(g *grant) {
	for _, secret := range []string{g.AccessToken, g.RefreshToken, g.ClientSecret} {
		a.secrets.credential(secret)
	}
	a.current.Store(g)
}

var errDamagedLogin = &problem{text: "its stored login is damaged", hint: loginHint}

// read returns an empty grant where there is no login.
func (a *account) read() (*grant, error) {
	g := &grant{}
	data, err := os.ReadFile(a.file)
	if errors.Is(err, fs.ErrNotExist) {
		return g, nil
	}
	if err == nil && json.Unmarshal(data, g) != nil {
		return &grant{}, errDamagedLogin
	}
	return g, err
}

// update changes the stored login while no other process can.
func (a *account) update(ctx context.Context, change func(*grant) error) error {
	unlock, err := a.lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	g, err := a.read()
	if err != nil && !errors.Is(err, errDamagedLogin) {
		return err
	}
	before := string(encode(g))
	if err := change(g); err != nil {
		return err
	}
	a.use(g)
	if string(encode(g)) == before {
		return nil
	}
	return atomicfile.Write(a.file, encode(g), 0o600)
}

func (a *account) lock(ctx context.Context) (unlock func(), err error) {
	if err := os.MkdirAll(filepath.Dir(a.file), 0o700); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, 2*oauthTimeout)
	defer cancel()
	lock := flock.New(a.file + ".lock")
	if _, err := lock.TryLockContext(ctx, 10*time.Millisecond); err != nil {
		return nil, fmt.Errorf("waiting for another process to renew the login: %w", err)
	}
	return func() { _ = lock.Unlock() }, nil
}
