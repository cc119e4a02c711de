// Package rank scores the chunks of a set of shards, and picks the best.
package rank

import (
	"cmp"
	"container/heap"
	"sort"
	"strings"
	"time"

	"github.com/agt/agt/index/internal/generation"
	"github.com/agt/agt/index/internal/shard"
	"github.com/agt/agt/index/internal/vector"
)

// Corpus is what one search looks at. It numbers the chunks of all its shards in one row.
type Corpus struct {
	parts []part
	total int        // chunks, dead ones included
	live  shard.Size // of the live ones
}

type part struct {
	*shard.Shard
	source  int
	first   int // the number of its first chunk
	vectors *vector.Table
	rows    []int32
}

// NewCorpus joins views, one for each source.
func NewCorpus(views []*generation.View) *Corpus {
	c := &Corpus{}
	for source, v := range views {
		for i, s := range v.Shards {
			c.parts = append(c.parts, part{s, source, c.total, v.Vectors, v.Rows[i]})
			c.total += len(s.Chunks)
			c.live.Add(v.Manifest.Shards[i].Size)
		}
	}
	return c
}

// Empty reports whether the corpus has no text.
func (c *Corpus) Empty() bool { return c.live.Words == 0 }

// Place is where a chunk lies.
type Place struct {
	shard.Chunk
	Shard  *shard.Shard
	Source int // an index of the views
}

// DocKey identifies a document within a corpus.
type DocKey struct {
	shard *shard.Shard
	doc   uint32
}

// Key returns the identity of the chunk's document.
func (p Place) Key() DocKey { return DocKey{p.Shard, p.Doc} }

// Place locates a chunk by its number.
func (c *Corpus) Place(chunk int32) Place {
	p := &c.parts[sort.Search(len(c.parts), func(i int) bool { return c.parts[i].first > int(chunk) })-1]
	return Place{p.Chunks[int(chunk)-p.first], p.Shard, p.source}
}

// Compare orders chunks by source, path and position, so that ties do not depend on the
// history of the index.
func (c *Corpus) Compare(a, b int32) int {
	x, y := c.Place(a), c.Place(b)
	return cmp.Or(x.Source-y.Source, strings.Compare(x.Shard.Doc(x.Doc).Path, y.Shard.Doc(y.Doc).Path), int(a-b))
}

// Hit is a chunk and its score.
type Hit struct {
	Chunk int32
	Score float32
}

// Cut says which hits to keep.
type Cut struct {
	Count  int
	PerDoc int
	Since  time.Time
}

// Top returns the best hits, best first. It filters before it counts, so that neither old
// documents nor one long one can crowd out the rest. It reorders hits.
func (c *Corpus) Top(hits []Hit, cut Cut) []Hit {
	h := &hitHeap{c, hits}
	heap.Init(h)
	var top []Hit
	taken := map[DocKey]int{}
	since := cut.Since.Truncate(time.Second)
	for h.Len() > 0 && len(top) < cut.Count {
		hit := h.hits[0]
		heap.Pop(h)
		p := c.Place(hit.Chunk)
		if taken[p.Key()] < cut.PerDoc && !p.Shard.Doc(p.Doc).Updated.Before(since) {
			taken[p.Key()]++
			top = append(top, hit)
		}
	}
	return top
}

type hitHeap struct {
	corpus *Corpus
	hits   []Hit
}

func (h *hitHeap) Len() int      { return len(h.hits) }
func (h *hitHeap) Swap(i, j int) { h.hits[i], h.hits[j] = h.hits[j], h.hits[i] }
func (h *hitHeap) Push(x any)    { h.hits = append(h.hits, x.(Hit)) }

func (h *hitHeap) Less(i, j int) bool {
	a, b := h.hits[i], h.hits[j]
	return a.Score > b.Score || a.Score == b.Score && h.corpus.Compare(a.Chunk, b.Chunk) < 0
}

func (h *hitHeap) Pop() any {
	h.hits = h.hits[:len(h.hits)-1]
	return nil
}
