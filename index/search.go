package index

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/agt/agt/index/internal/analysis"
	"github.com/agt/agt/index/internal/chunk"
	"github.com/agt/agt/index/internal/generation"
	"github.com/agt/agt/index/internal/rank"
)

const (
	modeKeyword  = "keyword"
	modeSemantic = "semantic"
	modeHybrid   = "hybrid"

	maxQueryBytes = 32 << 10
)

// Query is a search.
type Query struct {
	// Text is words, identifiers or a whole question, up to 32 KiB. It has no syntax.
	Text string
	// Sources names the sources to search. Empty means all.
	Sources []string
	// Mode is "keyword", "semantic" or "hybrid". Empty means hybrid if all that is
	// searched has embeddings, and otherwise keyword.
	Mode string
	// Limit is the most results. Zero means Retrieval.FinalLimit.
	Limit int
	// Since leaves out documents last updated before it.
	Since time.Time
	// Keep, if not nil, leaves out the documents for which it is false, before any cut.
	// It is given no Body.
	Keep func(Document) bool
	// Explain fills in Result.Explain.
	Explain bool
}

// Result is a passage that matches a query.
type Result struct {
	ID string `json:"id"` // of the document
	// Score is the sum of the words' signals in keyword mode, the cosine in semantic mode, and from
	// 0 to 1 in hybrid mode, before Retrieval.DocAgg combines those of a document's chunks.
	Score    float64 `json:"score"`
	Title    string  `json:"title"`
	Source   string  `json:"source"`
	SourceID string  `json:"source_id"` // the path relative to the source's root
	// StartLine and EndLine bound the passage. They count from 1, and both are included.
	StartLine int `json:"start_line"`
	EndLine   int `json:"end_line"`
	// Location is the passage's part of a document, such as "page 3", "slide 2" or "sheet Budget".
	Location string `json:"location,omitempty"`
	// Symbol is the function or type that the passage is, or is part of, such as "Parser.parse".
	Symbol string `json:"symbol,omitempty"`
	// Snippet is the consecutive lines of the passage that match best, verbatim.
	Snippet   string       `json:"snippet"`
	UpdatedAt time.Time    `json:"updated_at"`
	SourceURL string       `json:"source_url"`
	Explain   *Explanation `json:"explain,omitempty"`

	// SnippetLine is the number of the snippet's first line.
	SnippetLine int `json:"-"`
	// Matches are the query's words in Snippet, in order and without overlap.
	Matches []Range `json:"-"`
}

// Range is the bytes from Start up to End.
type Range struct{ Start, End int }

// Search returns the best passages, best first. The slice is never nil. Sources that have
// never been synced have none.
func (x *Index) Search(ctx context.Context, q Query) ([]Result, error) {
	results := []Result{}
	sources, err := x.named(q.Sources)
	if err = cmp.Or(err, x.checkQuery(q), ctx.Err()); err != nil {
		return results, err
	}
	err = read(sources, func(synced []*source, views []*generation.View) error {
		s := search{Retrieval: x.cfg.Retrieval, index: x, query: q, corpus: rank.NewCorpus(views), words: analysis.Query(q.Text)}
		if q.Keep != nil {
			s.keep = func(p rank.Place) bool { return q.Keep(synced[p.Source].describe(views[p.Source], p.Shard.Doc(p.Doc))) }
		}
		groups, err := s.run(ctx)
		s.prose, s.code = newMarker(s.words, s.keywords.IDF, false), newMarker(s.words, s.keywords.IDF, true)
		for _, g := range groups {
			results = append(results, s.result(g, synced, views))
		}
		return err
	})
	if err != nil {
		return []Result{}, err
	}
	return results, nil
}

func (x *Index) checkQuery(q Query) error {
	switch {
	case strings.TrimSpace(q.Text) == "":
		return errors.New("the query is empty: give some words to search for")
	case len(q.Text) > maxQueryBytes:
		return fmt.Errorf("the query has %d bytes, and the most is %d: search for its key words", len(q.Text), maxQueryBytes)
	case q.Limit < 0:
		return fmt.Errorf("the limit is %d: use 1 or more", q.Limit)
	case q.Mode == "" || q.Mode == modeKeyword:
		return nil
	case q.Mode != modeSemantic && q.Mode != modeHybrid:
		return fmt.Errorf("unknown search mode %q: use keyword, semantic or hybrid", q.Mode)
	case x.cfg.Embedder == nil:
		return ErrNoEmbeddings
	}
	return nil
}

// search is the state of one query.
type search struct {
	Retrieval
	index    *Index
	query    Query
	corpus   *rank.Corpus
	words    []analysis.Word
	keywords rank.Keywords
	keep     func(rank.Place) bool

	prose, code marker
}

func (s *search) run(ctx context.Context) (groups []rank.Group, err error) {
	if s.query.Mode == "" {
		s.query.Mode = modeKeyword
		if s.corpus.AllEmbedded() {
			s.query.Mode = modeHybrid
		}
	}
	var byVector []rank.Hit
	if s.query.Mode != modeSemantic {
		if s.keywords, err = s.corpus.Keyword(ctx, s.words, s.cut(s.CandidateKeyword), s.query.Explain); err != nil {
			return nil, cmp.Or(ctx.Err(), fmt.Errorf("the index is damaged (%w): run `agt sync --full` to rebuild it", err))
		}
	}
	if s.query.Mode != modeKeyword && !s.corpus.Empty() {
		if byVector, err = s.semantic(ctx); err != nil {
			return nil, err
		}
	}
	candidates := rank.Merge(s.keywords.Hits, byVector)
	for i := range candidates {
		candidates[i].Score = s.score(candidates[i])
	}
	groups = s.corpus.Group(candidates, s.GroupBy != "chunk", s.MaxChunksPerDoc, s.DocAgg)
	return groups[:min(len(groups), cmp.Or(s.query.Limit, s.FinalLimit))], nil
}

func (s *search) semantic(ctx context.Context) ([]rank.Hit, error) {
	if !s.corpus.HasVectors() {
		return nil, errors.New("nothing has been embedded with this model yet: run `agt sync`, or search in keyword mode")
	}
	query, err := s.index.queries.embed(ctx, s.index.cfg.Embedder, s.query.Text)
	if err != nil {
		return nil, fmt.Errorf("only keyword search works, because the query's %w: %w", ErrEmbedding, err)
	}
	return s.corpus.Semantic(query, s.cut(s.CandidateVector))
}

// cut takes more candidates than configured only for a query that asks for more results.
func (s *search) cut(candidates int) rank.Cut {
	if limit := s.query.Limit; limit > s.FinalLimit {
		candidates = max(candidates, limit, limit*s.MaxChunksPerDoc)
	}
	return rank.Cut{Count: candidates, PerDoc: s.MaxChunksPerDoc, Since: s.query.Since, Keep: s.keep}
}

func (s *search) score(c rank.Candidate) float64 {
	switch s.query.Mode {
	case modeKeyword:
		return c.Keyword.Raw
	case modeSemantic:
		return c.Vector.Raw
	}
	return (1-s.HybridAlpha)*c.Keyword.Norm + s.HybridAlpha*c.Vector.Norm
}

func (s *search) result(g rank.Group, sources []*source, views []*generation.View) Result {
	p := s.corpus.Place(g.Best.Chunk)
	doc := sources[p.Source].describe(views[p.Source], p.Shard.Doc(p.Doc))
	r := Result{
		ID: doc.ID, Score: g.Score, Title: doc.Title, Source: doc.Source, SourceID: doc.SourceID,
		StartLine: int(p.StartLine), EndLine: int(p.EndLine), UpdatedAt: doc.UpdatedAt, SourceURL: doc.SourceURL,
	}
	if stored := p.Shard.Doc(p.Doc); stored.Extracted {
		r.Location = strings.Clone(chunk.Location(stored.Body, int(p.Start)))
	}
	r.Symbol = strings.Clone(p.Shard.Symbol(p.Chunk))
	text, marker := p.Shard.Text(p.Chunk), s.prose
	if p.IsCode() {
		marker = s.code
	}
	r.setSnippet(text, marker.Find(text), marker.weights)
	if s.query.Explain {
		r.Explain = s.explain(g)
	}
	return r
}
