package index

import (
	"context"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"

	"github.com/google/uuid"

	"github.com/agt/agt/index/internal/connector"
	"github.com/agt/agt/index/internal/shard"
)

// Config says what an index holds and how it ranks.
type Config struct {
	Sources   []Source
	Chunking  Chunking
	Retrieval Retrieval

	// Embedder turns on semantic and hybrid search.
	Embedder Embedder
	// EmbeddingID identifies the Embedder's provider, model and dimensions. Vectors are
	// reused only under the same id.
	EmbeddingID string
	// BatchSize is the most texts given to the Embedder at once. The default is 64.
	BatchSize int
}

// Source is a folder; with GitURL, a branch of a git repository; or what a Scanner lists.
type Source struct {
	// Name is unique, such as "filesystem:project" or "git:docs".
	Name string
	// Root is an absolute folder or, for git, a folder within the repository.
	Root string
	// Include and Exclude are globs over paths relative to Root. No Include means every file.
	Include, Exclude []string
	FollowSymlinks   bool
	// IgnoreGitignore indexes files even if git ignores them.
	IgnoreGitignore bool
	// MaxFileBytes is the size above which a file is skipped. The default is 2 MiB, and
	// the most is 1 GiB.
	MaxFileBytes int64
	// GitURL is a URL or an absolute path. GitBranch defaults to the repository's own default.
	GitURL, GitBranch string
	// Skip lists absolute folders that are never indexed.
	Skip []string
	// Confine, if set, is an absolute folder that neither Root nor any symlink may lead out of.
	Confine string
	// Extractor, if set, reads documents such as PDFs. Without one they are skipped as binary.
	Extractor Extractor
	// Scanner, if set, lists the documents. Only Name, the globs and MaxFileBytes then apply.
	Scanner Scanner
	// ScannerID identifies the Scanner's settings. After it changes, the source is reported as out of date.
	ScannerID string
}

// Chunking sizes the passages that documents are cut into. A token is four bytes.
type Chunking struct {
	// MaxTokens defaults to 700.
	MaxTokens int
	// OverlapTokens is capped at half of MaxTokens. It defaults to 80 only if MaxTokens is unset too.
	OverlapTokens int
}

// Retrieval shapes search results.
type Retrieval struct {
	// FinalLimit is the number of results when a query names none. The default is 12.
	FinalLimit int
	// HybridAlpha is the weight of the vector score in hybrid search, from 0 to 1.
	HybridAlpha float64
	// CandidateKeyword and CandidateVector are the numbers of chunks that each kind of
	// search puts forward. Both default to 80.
	CandidateKeyword, CandidateVector int
	// GroupBy is "document" (the default) for one result a document, or "chunk".
	GroupBy string
	// DocAgg makes a document's score from its chunks': "max" (the default), "sum" or "avg".
	DocAgg string
	// MaxChunksPerDoc is the most chunks of one document that count. The default is 3.
	MaxChunksPerDoc int
}

// Embedder turns texts into vectors.
type Embedder interface {
	// Embed returns one vector for each text, in order, all of one length.
	Embed(ctx context.Context, texts []string) ([][]float32, error)
}

func (c Config) withDefaults() Config {
	if c.Chunking == (Chunking{}) {
		c.Chunking.OverlapTokens = 80
	}
	fill(&c.Chunking.MaxTokens, 700)
	fill(&c.Retrieval.FinalLimit, 12)
	fill(&c.Retrieval.CandidateKeyword, 80)
	fill(&c.Retrieval.CandidateVector, 80)
	fill(&c.Retrieval.MaxChunksPerDoc, 3)
	fill(&c.BatchSize, 64)
	return c
}

func fill[T int | int64](n *T, fallback T) {
	if *n <= 0 {
		*n = fallback
	}
}

// Covers reports whether a change to a file or folder, which need not exist any more,
// could change what the source holds. It is false unless the source is a folder.
func (s Source) Covers(absPath string) bool {
	return s.isFolder() && s.filter().Validate() == nil && s.folder().Covers(absPath)
}

func (s Source) isFolder() bool { return s.GitURL == "" && s.Scanner == nil }

func (s Source) filter() connector.Filter {
	return connector.Filter{Include: s.Include, Exclude: s.Exclude, MaxBytes: s.maxBytes}
}

// maxBytes returns the size above which a file is skipped.
func (s Source) maxBytes(path string) int64 {
	switch {
	case s.MaxFileBytes > 0:
		return min(s.MaxFileBytes, 1<<30)
	case s.extracts(path):
		return s.Extractor.MaxBytes(path)
	}
	return 2 << 20
}

func (s Source) folder() connector.Folder {
	return connector.Folder{
		Filter: s.filter(), Root: s.Root, FollowSymlinks: s.FollowSymlinks,
		Gitignore: !s.IgnoreGitignore, Confine: s.Confine, Skip: s.Skip,
	}
}

func (s Source) git() connector.Git {
	return connector.Git{Filter: s.filter(), URL: s.GitURL, Branch: s.GitBranch, Root: s.Root}
}

// check finds the faults in a source's settings that show without a network.
func (s Source) check() error {
	err := s.filter().Validate()
	if err == nil && s.isFolder() {
		_, err = s.folder().Resolve()
	}
	return err
}

// selection sums up the settings that choose the source's files.
func (s Source) selection() string {
	return digest(fmt.Sprintf("%#v", []any{
		s.Root, strings.Join(s.Include, "\n"), strings.Join(s.Exclude, "\n"), s.MaxFileBytes, s.Extractor != nil,
		s.FollowSymlinks, s.IgnoreGitignore, s.GitURL, s.GitBranch,
	}) + s.ScannerID)
}

func (c Chunking) key() string { return fmt.Sprintf("%d/%d", c.MaxTokens, c.OverlapTokens) }

// documentID depends on nothing but the source's name and the path, so it is the same in
// every clone and after every rebuild.
func (s Source) documentID(path string) uuid.UUID {
	return uuid.NewSHA1(uuid.NameSpaceURL, []byte("agt:"+s.Name+"\x00"+path))
}

func (s Source) link(revision string, doc shard.Doc) string {
	path := doc.Path
	if s.Scanner != nil {
		return strings.Clone(doc.URL)
	}
	if s.GitURL != "" {
		return s.git().Link(revision, path)
	}
	abs := filepath.ToSlash(filepath.Join(s.Root, path))
	return (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(abs, "/")}).String()
}
