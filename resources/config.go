package resources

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
	// Provider is "disabled" (the default), "openai" or "ollama".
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
}

// Connector is [connectors.filesystem.NAME] or [connectors.git.NAME].
type Connector struct {
	Origin Origin `json:"-"`
	// Type is "filesystem" or "git".
	Type             string   `json:"type"`
	Root             string   `json:"root"`
	IncludeGlobs     []string `json:"include_globs,omitempty"`
	ExcludeGlobs     []string `json:"exclude_globs,omitempty"`
	FollowSymlinks   bool     `json:"follow_symlinks"`
	RespectGitignore bool     `json:"respect_gitignore"`
	MaxFileBytes     int64    `json:"max_file_bytes,omitempty"`
	URL              string   `json:"url,omitempty"`
	Branch           string   `json:"branch,omitempty"`
}
