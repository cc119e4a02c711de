package mcpclient

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/agt/agt/resources"
)

// machine gets tokens by the client credentials grant, with no person and no file.
type machine struct {
	settings *resources.OAuth
	endpoint *url.URL
	secrets  *secrets
	// Either secret or key is set.
	secret string
	key    *signingKey

	mu sync.Mutex
	// issuer, resource and scopes are known from the server's first challenge on.
	issuer   *oauthex.AuthServerMeta
	resource string
	scopes   []string
	current  *oauth2.Token
}

func (d *dialer) newMachine(endpoint *url.URL) (*machine, error) {
	settings := d.server.OAuth
	m := &machine{settings: settings, endpoint: endpoint, secrets: d.secrets, scopes: settings.Scopes}
	var err error
	if settings.PrivateKeyEnvVar == "" {
		m.secret, err = d.credential("oauth.client_secret_env_var", settings.ClientSecretEnvVar)
		return m, err
	}
	text, err := d.credential("oauth.private_key_env_var", settings.PrivateKeyEnvVar)
	if err != nil {
		return nil, err
	}
	if m.key, err = parseSigningKey(text); err != nil {
		return nil, d.failure(stepStart, problem{
			text: fmt.Sprintf("%s holds no usable private key: %v", settings.PrivateKeyEnvVar, err),
			hint: "set it to an unencrypted RSA or P-256 key in PEM form",
		})
	}
	return m, nil
}

// token returns "" until the server has said where tokens come from.
func (m *machine) token(ctx context.Context) (string, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.issuer == nil {
		return "", nil
	}
	if !m.current.Valid() {
		token, err := m.request(ctx)
		if err != nil {
			return "", m.failure(err)
		}
		m.secrets.credential(token.AccessToken)
		m.current = token
	}
	return m.current.AccessToken, nil
}

// challenged drops a token that was refused, so that the next attempt gets another.
func (m *machine) challenged(ctx context.Context, resp *http.Response, used string, attempt int) (bool, error) {
	const maxAttempts = 2 // one for a token, and one for a further scope
	scopes, short := missingScopes(resp)
	if resp.StatusCode != http.StatusUnauthorized && !short || attempt >= maxAttempts {
		return false, nil
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.issuer == nil {
		if err := m.discover(ctx, resp); err != nil {
			return false, m.failure(err)
		}
	}
	m.scopes = union(m.scopes, scopes)
	if m.current != nil && m.current.AccessToken == used {
		m.current = nil
	}
	return true, nil
}

func (m *machine) failure(err error) *problem {
	variable := cmp.Or(m.settings.PrivateKeyEnvVar, m.settings.ClientSecretEnvVar)
	return &problem{
		text: "it needs a token, and the client credentials grant gave none: " + m.secrets.line(err.Error()),
		hint: "check its oauth settings, and the value of " + variable,
	}
}

// discover finds the authorization server that a challenge leads to.
func (m *machine) discover(ctx context.Context, challenge *http.Response) error {
	named := map[string]string{}
	challenges, _ := oauthex.ParseWWWAuthenticate(challenge.Header.Values("WWW-Authenticate"))
	for _, c := range challenges {
		if strings.EqualFold(c.Scheme, "bearer") {
			named = c.Params
		}
	}
	resource := m.describeResource(ctx, named["resource_metadata"])
	issuer := resource.AuthorizationServers[0]
	if wanted := m.settings.Issuer; wanted != "" {
		if !slices.Contains(resource.AuthorizationServers, wanted) {
			return fmt.Errorf("it names the authorization server %s, and oauth.issuer is %s", issuer, wanted)
		}
		issuer = wanted
	}
	meta, err := auth.GetAuthServerMetadata(ctx, issuer, oauthClient())
	if err != nil {
		return err
	}
	if meta == nil {
		return errors.New("there is no metadata of an authorization server at " + issuer)
	}
	m.issuer = meta
	m.resource = resource.Resource
	if len(m.scopes) == 0 {
		m.scopes = strings.Fields(cmp.Or(named["scope"], strings.Join(resource.ScopesSupported, " ")))
	}
	return nil
}

// describeResource reads the server's metadata, at the address that it named or the
// usual ones. A server that has none is its own authorization server.
func (m *machine) describeResource(ctx context.Context, named string) *oauthex.ProtectedResourceMetadata {
	const wellKnown = "/.well-known/oauth-protected-resource"
	root := m.endpoint.Scheme + "://" + m.endpoint.Host
	self := root + m.endpoint.EscapedPath()
	for _, place := range []struct{ address, resource string }{
		{named, self},
		{named, root},
		{root + wellKnown + m.endpoint.EscapedPath(), self},
		{root + wellKnown, root},
	} {
		if place.address == "" {
			continue
		}
		meta, err := oauthex.GetProtectedResourceMetadata(ctx, place.address, place.resource, oauthClient())
		if err == nil && meta != nil && len(meta.AuthorizationServers) > 0 {
			return meta
		}
	}
	return &oauthex.ProtectedResourceMetadata{Resource: self, AuthorizationServers: []string{root}}
}

func (m *machine) request(ctx context.Context) (*oauth2.Token, error) {
	request := clientcredentials.Config{
		ClientID:       m.settings.ClientID,
		ClientSecret:   m.secret,
		TokenURL:       m.issuer.TokenEndpoint,
		Scopes:         m.scopes,
		AuthStyle:      oauth2.AuthStyleInHeader,
		EndpointParams: url.Values{"resource": {m.resource}},
	}
	methods := m.issuer.TokenEndpointAuthMethodsSupported
	if slices.Contains(methods, "client_secret_post") && !slices.Contains(methods, "client_secret_basic") {
		request.AuthStyle = oauth2.AuthStyleInParams
	}
	if m.key != nil {
		assertion, err := m.key.assert(m.settings.ClientID, m.issuer.Issuer)
		if err != nil {
			return nil, err
		}
		m.secrets.credential(assertion)
		request.AuthStyle = oauth2.AuthStyleInParams
		request.EndpointParams.Set("client_assertion_type", "urn:ietf:params:oauth:client-assertion-type:jwt-bearer")
		request.EndpointParams.Set("client_assertion", assertion)
	}
	return request.Token(context.WithValue(ctx, oauth2.HTTPClient, oauthClient()))
}
