package rank

import (
	"slices"

	"github.com/agt/agt/index/internal/vector"
)

// HasVectors reports whether any chunk has been embedded.
func (c *Corpus) HasVectors() bool {
	return slices.ContainsFunc(c.parts, func(p part) bool { return p.rows != nil })
}

// AllEmbedded reports whether there are vectors, and no text lacks them.
func (c *Corpus) AllEmbedded() bool {
	return c.HasVectors() && !c.unembedded
}

// Semantic returns the chunks whose cosine is highest with a unit vector.
func (c *Corpus) Semantic(query []float32, cut Cut) ([]Hit, error) {
	hits := make([]Hit, 0, c.live.Chunks)
	for _, p := range c.parts {
		if p.rows == nil {
			continue
		}
		if err := p.vectors.Check(query); err != nil {
			return nil, err
		}
		for i, row := range p.rows {
			if row != vector.None && p.Live(p.Chunks[i].Doc) {
				hits = append(hits, Hit{int32(p.firstChunk + i), p.vectors.Cosine(row, query)})
			}
		}
	}
	return c.top(hits, cut), nil
}
