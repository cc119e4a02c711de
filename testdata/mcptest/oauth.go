package mcptest

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/oauth2"
)

// Handler serves a server over streamable HTTP.
func Handler(c Config) http.Handler {
	s := New(c)
	stateless := c.Protocol == "" || c.Protocol >= "2026-07-28"
	options := &mcp.StreamableHTTPOptions{Stateless: stateless, PropagateRequestCancellation: true}
	return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return s }, options)
}

// RobotSecret is the secret of "robot", the one client that gets tokens by client credentials.
const RobotSecret = "beep-boop-1234"

// OAuth puts Next, at /mcp, behind an authorization server that consents to
// everything. Each of its refresh tokens is good for one use.
type OAuth struct {
	Next http.Handler

	mu                         sync.Mutex
	access, refresh, challenge string
	scope, needs               string
	refreshes                  int
}

// Expire invalidates the access token.
func (o *OAuth) Expire() { o.with(func() { o.access = "" }) }

// Revoke ends the login.
func (o *OAuth) Revoke() { o.with(func() { o.access, o.refresh = "", "" }) }

// Require makes the server demand a scope.
func (o *OAuth) Require(scope string) { o.with(func() { o.needs = scope }) }

// Refreshes counts the attempts to refresh.
func (o *OAuth) Refreshes() (n int) {
	o.with(func() { n = o.refreshes })
	return n
}

func (o *OAuth) with(f func()) {
	o.mu.Lock()
	defer o.mu.Unlock()
	f()
}

func (o *OAuth) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	admitted := false
	o.with(func() { admitted = o.guard(w, r) })
	if admitted {
		o.Next.ServeHTTP(w, r)
	}
}

func (o *OAuth) guard(w http.ResponseWriter, r *http.Request) bool {
	base := "http://" + r.Host
	w.Header().Set("Content-Type", "application/json")
	switch r.URL.Path {
	case "/.well-known/oauth-protected-resource/mcp":
		fmt.Fprintf(w, `{"resource":"%s/mcp","authorization_servers":["%[1]s"],"scopes_supported":["read"]}`, base)
	case "/.well-known/oauth-authorization-server":
		fmt.Fprintf(w, `{"issuer":"%s","authorization_endpoint":"%[1]s/authorize","token_endpoint":"%[1]s/token",
			"registration_endpoint":"%[1]s/register","response_types_supported":["code"],"code_challenge_methods_supported":["S256"]}`, base)
	case "/register":
		w.WriteHeader(http.StatusCreated)
		fmt.Fprint(w, `{"client_id":"client","token_endpoint_auth_method":"none"}`)
	case "/authorize":
		o.challenge, o.scope = r.FormValue("code_challenge"), r.FormValue("scope")
		http.Redirect(w, r, r.FormValue("redirect_uri")+"?code=code&state="+url.QueryEscape(r.FormValue("state")), http.StatusFound)
	case "/token":
		o.issue(w, r, base+"/mcp")
	default:
		if o.access == "" || r.Header.Get("Authorization") != "Bearer "+o.access {
			w.Header().Set("WWW-Authenticate", "Bearer")
			w.WriteHeader(http.StatusUnauthorized)
		} else if o.needs != "" && !slices.Contains(strings.Fields(o.scope), o.needs) {
			w.Header().Set("WWW-Authenticate", fmt.Sprintf(`Bearer error="insufficient_scope", scope=%q`, o.needs))
			w.WriteHeader(http.StatusForbidden)
		} else {
			return true
		}
	}
	return false
}

func (o *OAuth) issue(w http.ResponseWriter, r *http.Request, resource string) {
	valid := oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier")) == o.challenge
	if r.FormValue("grant_type") == "refresh_token" {
		o.refreshes++
		valid = o.refresh != "" && r.FormValue("refresh_token") == o.refresh
	}
	if r.FormValue("grant_type") == "client_credentials" {
		id, secret, _ := r.BasicAuth()
		valid = id == "robot" && secret == RobotSecret
		o.scope = r.FormValue("scope")
	}
	if !valid || r.FormValue("resource") != resource {
		w.WriteHeader(http.StatusBadRequest)
		fmt.Fprint(w, `{"error":"invalid_grant"}`)
		return
	}
	o.access, o.refresh = rand.Text(), rand.Text()
	_ = json.NewEncoder(w).Encode(oauth2.Token{AccessToken: o.access, RefreshToken: o.refresh, TokenType: "Bearer", ExpiresIn: 3600})
}
