// Package index syncs sources into a search index, and searches it.
package index

import (
	"context"
	"errors"
	"time"
)

type Config struct {
	Sources     []Source
	Chunking    Chunking
	Retrieval   Retrieval
	Embedder    Embedder
	EmbeddingID string
	BatchSize   int
}

type Source struct {
	Name, Root                      string
	Include, Exclude                []string
	FollowSymlinks, IgnoreGitignore bool
	MaxFileBytes                    int64
	GitURL, GitBranch               string
	Skip                            []string
	Confine                         string
}

type Chunking struct{ MaxTokens, OverlapTokens int }

type Retrieval struct {
	FinalLimit                        int
	HybridAlpha                       float64
	CandidateKeyword, CandidateVector int
	GroupBy, DocAgg                   string
	MaxChunksPerDoc                   int
}

type Embedder interface {
	Embed(ctx context.Context, texts []string) ([][]float32, error)
}

type SyncOptions struct {
	Sources      []string
	Full, DryRun bool
	Progress     func(Progress)
}

type Progress struct {
	Stage       string
	Done, Total int
}

type SyncReport struct {
	Added     int `json:"added"`
	Updated   int `json:"updated"`
	Removed   int `json:"removed"`
	Unchanged int `json:"unchanged"`
	Skipped   int `json:"skipped"`
}

type Query struct {
	Text    string
	Sources []string
	Mode    string
	Limit   int
	Since   time.Time
	Explain bool
}

type Result struct {
	ID        string    `json:"id"`
	Score     float64   `json:"score"`
	Title     string    `json:"title"`
	Source    string    `json:"source"`
	SourceID  string    `json:"source_id"`
	StartLine int       `json:"start_line"`
	EndLine   int       `json:"end_line"`
	Snippet   string    `json:"snippet"`
	UpdatedAt time.Time `json:"updated_at"`
	SourceURL string    `json:"source_url"`
}

type Document struct {
	ID        string    `json:"id"`
	Title     string    `json:"title"`
	Source    string    `json:"source"`
	SourceID  string    `json:"source_id"`
	SourceURL string    `json:"source_url"`
	UpdatedAt time.Time `json:"updated_at"`
	Body      string    `json:"body"`
}

type SourceStatus struct {
	Name      string    `json:"name"`
	Documents int       `json:"documents"`
	Chunks    int       `json:"chunks"`
	Bytes     int64     `json:"bytes"`
	SyncedAt  time.Time `json:"synced_at,omitzero"`
	Healthy   bool      `json:"healthy"`
	Problem   string    `json:"problem,omitempty"`
}

var (
	ErrNotFound     = errors.New("no such document")
	ErrNoEmbeddings = errors.New("embeddings are disabled")
)

type Index struct{}

func Open(string, Config) *Index { return &Index{} }
func (*Index) Close() error      { return nil }
func (*Index) Sync(context.Context, SyncOptions) (SyncReport, error) {
	return SyncReport{}, errors.ErrUnsupported
}
func (*Index) Search(context.Context, Query) ([]Result, error) { return nil, errors.ErrUnsupported }
func (*Index) Get(context.Context, string, []string) (Document, error) {
	return Document{}, errors.ErrUnsupported
}
func (*Index) Sources(context.Context) ([]SourceStatus, error) { return nil, errors.ErrUnsupported }
func (Source) Covers(string) bool                              { return true }
