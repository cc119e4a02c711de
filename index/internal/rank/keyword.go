package rank

import (
	"context"
	"math"
	"slices"
	"sync"

	"github.com/agt/agt/index/internal/analysis"
	"github.com/agt/agt/index/internal/shard"
)

// Keyword scores are BM25F over a chunk's text and its title.
const (
	saturation  = 1.5  // BM25's k1
	lengthBias  = 0.75 // BM25's b
	titleWeight = 2    // how many occurrences in the text one in the title is worth
	inexact     = 0.9  // the share of its score that a word earns in another form only
)

// Part is what one query word adds to a chunk's score.
type Part struct {
	analysis.Tally
	Word  int // its index in the query
	Score float32
}

// Keywords is the outcome of a keyword search.
type Keywords struct {
	Hits  []Hit            // best first
	IDF   []float64        // by query word
	Parts map[int32][]Part // by chunk, if asked for
}

// scratch is the working memory of a keyword search.
type scratch struct {
	scores   []float32 // by chunk
	hits     []Hit
	postings []shard.Posting
}

var scratches = sync.Pool{New: func() any { return new(scratch) }}

// Keyword returns the best of the chunks that have any of the words. Statistics count live
// chunks only, so an index that was updated ranks exactly like one built afresh.
func (c *Corpus) Keyword(ctx context.Context, words []analysis.Word, cut Cut, explain bool) (Keywords, error) {
	out := Keywords{IDF: make([]float64, len(words)), Parts: map[int32][]Part{}}
	s := scratches.Get().(*scratch)
	defer scratches.Put(s)
	s.scores, s.hits = slices.Grow(s.scores[:0], c.total)[:c.total], s.hits[:0]
	clear(s.scores)
	perWord := lengthBias / max(float32(c.live.Words)/float32(max(c.live.Chunks, 1)), 1)
	for i, word := range words {
		err := ctx.Err()
		if err == nil {
			s.postings, err = c.postings(s.postings[:0], word.Stem)
		}
		if err != nil {
			return out, err
		}
		n := float64(len(s.postings))
		out.IDF[i] = math.Log(1 + (float64(c.live.Chunks)-n+0.5)/(n+0.5))
		weight := float32(word.Weight * out.IDF[i] * (saturation + 1))
		for _, p := range s.postings {
			freq := float32(p.Tally.Text())/(1-lengthBias+perWord*float32(p.Words)) + titleWeight*float32(p.Tally.Title())
			score := weight * freq / (freq + saturation)
			if !p.Tally.Has(word) {
				score *= inexact
			}
			if s.scores[p.Chunk] == 0 {
				s.hits = append(s.hits, Hit{Chunk: p.Chunk})
			}
			s.scores[p.Chunk] += score
			if explain {
				out.Parts[p.Chunk] = append(out.Parts[p.Chunk], Part{p.Tally, i, score})
			}
		}
	}
	for i, hit := range s.hits {
		s.hits[i].Score = s.scores[hit.Chunk]
	}
	out.Hits = c.top(s.hits, cut)
	return out, nil
}

func (c *Corpus) postings(dst []shard.Posting, stem string) (_ []shard.Posting, err error) {
	for _, p := range c.parts {
		if dst, err = p.AppendPostings(dst, stem, int32(p.first)); err != nil {
			return nil, err
		}
	}
	return dst, nil
}
