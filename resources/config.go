package resources

import (
	"encoding/json"
	"slices"
)

// Config is the effective config.toml of all layers, with defaults filled in.
type Config struct {
	DB        DB        `json:"db"`
	Chunking  Chunking  `json:"chunking"`
	Embedding Embedding `json:"embedding"`
	Retrieval Retrieval `json:"retrieval"`
	Server    Listener  `json:"server"`
	// Models is keyed by alias. Unless a file defines it, "default" is the
	// extractive provider, with a zero Origin.
	Models map[string]*Model `json:"models"`
	// Connectors is keyed by source name, such as "filesystem:project".
	Connectors map[string]*Connector `json:"connectors"`

	files []*ConfigFile // lowest first
}

// Fallbacks returns the aliases to try, in order, when this one fails. No alias
// is listed twice. An alias that is not defined is listed, and ends the list.
func (c *Config) Fallbacks(alias string) []string {
	chain := []string{alias}
	m := c.Models[alias]
	for m != nil && m.Fallback != "" && !slices.Contains(chain, m.Fallback) {
		chain = append(chain, m.Fallback)
		m = c.Models[m.Fallback]
	}
	return chain[1:]
}

// DB says where the journal is.
type DB struct {
	// Path is the SQLite file; ".ctx/data/ctx.sqlite" by default.
	Path string `json:"path"`
	// URLEnv names the variable holding a PostgreSQL URL.
	URLEnv  string `json:"url_env,omitempty"`
	Project string `json:"project,omitempty"`
}

// Chunking sizes the passages of the index.
type Chunking struct {
	MaxTokens     int `json:"max_tokens"`
	OverlapTokens int `json:"overlap_tokens"`
}

// Embedding names the provider for semantic search.
type Embedding struct {
	// Provider is "disabled" (the default), "local", "openai" or "ollama".
	Provider  string `json:"provider"`
	Model     string `json:"model,omitempty"`
	BaseURL   string `json:"base_url,omitempty"`
	APIKeyEnv string `json:"api_key_env,omitempty"`
	Dims      int    `json:"dims,omitempty"`
	BatchSize int    `json:"batch_size,omitempty"`
}

// Retrieval tunes search.
type Retrieval struct {
	FinalLimit        int     `json:"final_limit"`
	HybridAlpha       float64 `json:"hybrid_alpha"`
	CandidateKKeyword int     `json:"candidate_k_keyword"`
	CandidateKVector  int     `json:"candidate_k_vector"`
	// GroupBy is "document" or "chunk"; DocAgg is "max", "sum" or "avg".
	GroupBy         string `json:"group_by"`
	DocAgg          string `json:"doc_agg"`
	MaxChunksPerDoc int    `json:"max_chunks_per_doc"`
}

// Listener is the [server] table.
type Listener struct {
	Bind     string `json:"bind"`
	TokenEnv string `json:"token_env,omitempty"`
}

// Model is [models.NAME].
type Model struct {
	Origin   Origin `json:"-"`
	Provider string `json:"provider"`
	Model    string `json:"model,omitempty"`
	BaseURL  string `json:"base_url,omitempty"`
	// API is "responses" or "chat"; empty leaves the choice to the provider.
	API             string   `json:"api,omitempty"`
	APIKeyEnv       string   `json:"api_key_env,omitempty"`
	Temperature     *float64 `json:"temperature,omitempty"`
	MaxOutputTokens int      `json:"max_output_tokens,omitempty"`
	ReasoningEffort string   `json:"reasoning_effort,omitempty"`
	ContextWindow   int      `json:"context_window,omitempty"`
	TimeoutSeconds  int      `json:"timeout_seconds,omitempty"`
	// Fallback is the alias of the model to ask when this one cannot answer.
	Fallback string `json:"fallback,omitempty"`
	// Price is nil unless the file gives one.
	Price *Price `json:"price,omitempty"`
	// Gateway is never nil in a loaded config. It is a pointer so that a Model stays comparable.
	*Gateway
}

// Gateway holds the keys of [models.NAME] that add to each request, as a
// company gateway or a cloud platform demands.
type Gateway struct {
	// HTTPHeaders holds values, with variables unexpanded. EnvHTTPHeaders holds the names of variables.
	HTTPHeaders    map[string]string `json:"http_headers,omitempty"`
	EnvHTTPHeaders map[string]string `json:"env_http_headers,omitempty"`
	// APIKeyCommand is a program, with its arguments, that prints the key.
	APIKeyCommand []string `json:"api_key_command,omitempty"`
	// ExtraBody is a JSON object of further fields.
	ExtraBody json.RawMessage `json:"extra_body,omitempty"`
}

// AddsNothing reports whether none of the gateway keys is set.
func (g *Gateway) AddsNothing() bool {
	return g == nil || len(g.HTTPHeaders)+len(g.EnvHTTPHeaders)+len(g.APIKeyCommand)+len(g.ExtraBody) == 0
}

// KeyCommandLine returns APIKeyCommand for people, with credentials masked.
func (g *Gateway) KeyCommandLine() string { return commandLine(g.APIKeyCommand) }

// commandLine formats a command for people, with credentials masked.
func commandLine(argv []string) string {
	if len(argv) == 0 {
		return ""
	}
	asServer := Server{Transport: TransportStdio, Command: argv[0], Args: argv[1:]}
	return asServer.Target()
}

// Price is [models.NAME.price], in US dollars for a million tokens.
type Price struct {
	Input  float64 `json:"input"`
	Output float64 `json:"output"`
	// CacheRead and CacheWrite equal Input unless the file gives them.
	CacheRead  float64 `json:"cache_read"`
	CacheWrite float64 `json:"cache_write"`
}
