package resources

import (
	"encoding/json"
	"strconv"
	"strings"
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

	URL               string            `json:"url,omitempty"`
	BearerTokenEnvVar string            `json:"bearer_token_env_var,omitempty"`
	HTTPHeaders       map[string]string `json:"http_headers,omitempty"`
	EnvHTTPHeaders    map[string]string `json:"env_http_headers,omitempty"`

	TrustReadOnlyHint bool `json:"trust_read_only_hint,omitempty"`
	// AllowTools and DenyTools hold globs. A nil AllowTools allows every tool.
	AllowTools []string `json:"allow_tools,omitzero"`
	DenyTools  []string `json:"deny_tools,omitempty"`
	// A zero timeout means the default.
	StartupTimeoutSeconds float64 `json:"startup_timeout_seconds,omitempty"`
	TimeoutSeconds        float64 `json:"timeout_seconds,omitempty"`
	Resumable             bool    `json:"resumable,omitempty"`

	// Lock is the tools.lock beside the file, or nil.
	Lock *Lock `json:"-"`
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

// Lock is tools.lock: a server's pinned tools, sorted by name.
type Lock struct {
	Origin Origin       `json:"-"`
	Tools  []RemoteTool `json:"tools"`
}

// RemoteTool is a tool as an MCP server describes it.
type RemoteTool struct {
	Name         string          `json:"name"`
	Description  string          `json:"description"`
	InputSchema  json.RawMessage `json:"input_schema"`
	OutputSchema json.RawMessage `json:"output_schema,omitempty"`
	Annotations  json.RawMessage `json:"annotations,omitempty"`
}

// ReadOnlyHint reports whether the server claims that the tool only reads.
func (t RemoteTool) ReadOnlyHint() bool {
	var hints struct {
		ReadOnly bool `json:"readOnlyHint"`
	}
	return json.Unmarshal(t.Annotations, &hints) == nil && hints.ReadOnly
}
