package resources

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// The transports of an MCP server.
const (
	TransportStdio = "stdio"
	TransportHTTP  = "http"
	TransportSSE   = "sse"
)

// DefaultCategory is the category that a bare server name refers to.
const DefaultCategory = "default"

// Server is mcps/<category>/<name>/mcp.json, with variables unexpanded.
type Server struct {
	Origin      Origin `json:"-"`
	Name        string `json:"name"`
	Category    string `json:"category"`
	Description string `json:"description,omitempty"`
	Override    bool   `json:"override,omitempty"`
	Disabled    bool   `json:"disabled"`
	// Transport is always set: inferred where the file leaves it out.
	Transport string `json:"transport"`

	Command string            `json:"command,omitempty"`
	Args    []string          `json:"args,omitempty"`
	Cwd     string            `json:"cwd,omitempty"`
	Env     map[string]string `json:"env,omitempty"`
	// Sandbox confines the program. It is nil unless the file has the key.
	Sandbox *Sandbox `json:"sandbox,omitempty"`

	URL               string            `json:"url,omitempty"`
	BearerTokenEnvVar string            `json:"bearer_token_env_var,omitempty"`
	HTTPHeaders       map[string]string `json:"http_headers,omitempty"`
	EnvHTTPHeaders    map[string]string `json:"env_http_headers,omitempty"`
	// OAuth is nil unless the file says how to log in.
	OAuth *OAuth `json:"oauth,omitempty"`

	// Roots are the folders that the server is told to work in: absolute, or from the project's root.
	Roots []string `json:"roots,omitempty"`
	// Instructions lets the server's own instructions reach the model.
	Instructions bool `json:"instructions,omitempty"`

	TrustReadOnlyHint bool `json:"trust_read_only_hint,omitempty"`
	// AllowTools and DenyTools hold globs. A nil AllowTools allows every tool.
	AllowTools []string `json:"allow_tools,omitzero"`
	DenyTools  []string `json:"deny_tools,omitempty"`
	// A zero timeout means the default.
	StartupTimeoutSeconds float64 `json:"startup_timeout_seconds,omitempty"`
	TimeoutSeconds        float64 `json:"timeout_seconds,omitempty"`
	Resumable             bool    `json:"resumable,omitempty"`
	// Watch holds globs, from the project's root, of the server's source files.
	Watch []string `json:"watch,omitempty"`

	// Lock is the tools.lock beside the file, or nil.
	Lock *Lock `json:"-"`
}

// OAuth holds the defaults for logging in to a server, or the client credentials that stand in for a login.
type OAuth struct {
	// ClientID names a client that was registered beforehand.
	ClientID string   `json:"client_id,omitempty"`
	Scopes   []string `json:"scopes,omitempty"`
	// RedirectURI is the loopback address that the client was registered with.
	RedirectURI string `json:"redirect_uri,omitempty"`
	// With one of these two variables, agt gets tokens by the client credentials grant.
	ClientSecretEnvVar string `json:"client_secret_env_var,omitempty"`
	PrivateKeyEnvVar   string `json:"private_key_env_var,omitempty"`
	// Issuer, if set, is the only authorization server that client credentials are sent to.
	Issuer string `json:"issuer,omitempty"`
}

// IsMachine reports whether tokens come from client credentials, and not from a person's login.
func (o *OAuth) IsMachine() bool {
	return o != nil && (o.ClientSecretEnvVar != "" || o.PrivateKeyEnvVar != "")
}

// String describes the settings for people.
func (o *OAuth) String() string {
	if o == nil {
		o = &OAuth{}
	}
	text := "a client that agt registers"
	if o.ClientID != "" {
		text = "the client " + strconv.Quote(o.ClientID)
	}
	if o.ClientSecretEnvVar != "" {
		text += ", with the secret in $" + Mask(o.ClientSecretEnvVar)
	}
	if o.PrivateKeyEnvVar != "" {
		text += ", with the private key in $" + Mask(o.PrivateKeyEnvVar)
	}
	if o.Issuer != "" {
		text += ", at " + o.Issuer
	}
	if len(o.Scopes) > 0 {
		text += ", with the scopes " + strconv.Quote(strings.Join(o.Scopes, " "))
	}
	if o.RedirectURI != "" {
		text += ", returning to " + o.RedirectURI
	}
	return text
}

// Ref returns the server's shortest reference: "category/name", or the bare
// name in the default category.
func (s *Server) Ref() string {
	if s.Category == DefaultCategory {
		return s.Name
	}
	return s.Category + "/" + s.Name
}

// Target returns the server's command line or address, for people, with credentials masked.
func (s *Server) Target() string {
	masked := s.Masked()
	if s.Transport != TransportStdio {
		return masked.URL
	}
	words := append([]string{masked.Command}, masked.Args...)
	for i, word := range words {
		if word == "" || strings.ContainsAny(word, " \t\n\"'") {
			words[i] = strconv.Quote(word)
		}
	}
	return strings.Join(words, " ")
}

// Needs returns the capabilities that a call of one of the server's tools needs.
func (s *Server) Needs(t RemoteTool) []Capability {
	if s.TrustReadOnlyHint && t.ReadOnlyHint() {
		return []Capability{ReadOnly}
	}
	return []Capability{ExternalSideEffect}
}

// Offers reports whether allow_tools and deny_tools let a tool through.
func (s *Server) Offers(remoteName string) bool {
	// A tool's name is no path, so "*" must match a slash in it too.
	flat := func(s string) string { return strings.ReplaceAll(s, "/", "\x00") }
	matches := func(glob string) bool {
		ok, _ := doublestar.Match(flat(glob), flat(remoteName)) // globs are checked when parsed
		return ok
	}
	return (s.AllowTools == nil || slices.ContainsFunc(s.AllowTools, matches)) && !slices.ContainsFunc(s.DenyTools, matches)
}

// Masked returns a copy of s with its literal credentials hidden.
func (s *Server) Masked() *Server {
	return s.ReplaceCredentials(func(_, _ string) string { return masked })
}

// ReplaceCredentials returns a copy of s with each literal credential replaced.
// The label is the variable, header, flag or parameter that holds it, or "".
func (s *Server) ReplaceCredentials(replace func(label, value string) string) *Server {
	c := *s
	c.Description = Mask(s.Description)
	c.Command = Mask(s.Command)
	c.URL = replaceCredentials("", s.URL, replace)
	c.Args = slices.Clone(s.Args)
	flag := ""
	for i, arg := range s.Args {
		c.Args[i] = replaceCredentials(flag, arg, replace)
		flag = flagName(arg)
	}
	c.Env = maps.Clone(s.Env)
	c.HTTPHeaders = maps.Clone(s.HTTPHeaders)
	c.EnvHTTPHeaders = maps.Clone(s.EnvHTTPHeaders)
	for _, values := range []map[string]string{c.Env, c.HTTPHeaders} {
		for _, key := range slices.Sorted(maps.Keys(values)) {
			values[key] = replaceCredentials(key, values[key], func(label, value string) string {
				return replace(cmp.Or(label, key), value)
			})
		}
	}
	// These name variables, unless the token itself was pasted by mistake.
	c.BearerTokenEnvVar = Mask(s.BearerTokenEnvVar)
	if s.OAuth != nil {
		c.OAuth = new(*s.OAuth)
		c.OAuth.ClientSecretEnvVar = Mask(s.OAuth.ClientSecretEnvVar)
		c.OAuth.PrivateKeyEnvVar = Mask(s.OAuth.PrivateKeyEnvVar)
	}
	for header, variable := range c.EnvHTTPHeaders {
		c.EnvHTTPHeaders[header] = Mask(variable)
	}
	return &c
}

// RemoteTool is a tool as an MCP server describes it.
type RemoteTool struct {
	Name         string          `json:"name"`
	Description  string          `json:"description"`
	InputSchema  json.RawMessage `json:"input_schema"`
	OutputSchema json.RawMessage `json:"output_schema,omitempty"`
	Annotations  json.RawMessage `json:"annotations,omitempty"`
}

// ResourceReader describes the tool with which agt reads a server's resources. An agent
// has it only if it lists it by name, and the server has no tool of that name.
func ResourceReader() RemoteTool {
	return RemoteTool{
		Name: "read_resource",
		Description: "Read one of this server's resources by its URI. " +
			"Without a URI, list its resources, and its templates, whose {parts} you fill in.",
		InputSchema: json.RawMessage(`{"type":"object","properties":{"uri":{"type":"string"}},"additionalProperties":false}`),
		Annotations: json.RawMessage(`{"readOnlyHint":true}`),
	}
}

// ReadOnlyHint reports whether the server claims that the tool only reads.
func (t RemoteTool) ReadOnlyHint() bool {
	var hints struct {
		ReadOnly bool `json:"readOnlyHint"`
	}
	return json.Unmarshal(t.Annotations, &hints) == nil && hints.ReadOnly
}
