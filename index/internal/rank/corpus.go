// Package rank scores the chunks of a set of shards, and picks the best.
package rank

import (
	"cmp"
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
	// unembedded says that some shard has text and no vectors.
	unembedded bool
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
			c.unembedded = c.unembedded || v.Rows[i] == nil && v.Manifest.Shards[i].Words > 0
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
	if x.Key() == y.Key() {
		return int(a - b)
	}
	return cmp.Or(x.Source-y.Source, strings.Compare(x.Shard.Path(x.Doc), y.Shard.Path(y.Doc)))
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
	// Keep, if not nil, says whether a hit's document may appear.
	Keep func(Place) bool
}

// top returns the best hits, best first. It filters before it counts, so that neither old
// documents nor one long one can crowd out the rest. It turns hits into a heap.
func (c *Corpus) top(hits []Hit, cut Cut) []Hit {
	for i := len(hits)/2 - 1; i >= 0; i-- {
		c.sink(hits, i)
	}
	var top []Hit
	taken := map[DocKey]int{}
	since := cut.Since.Truncate(time.Second)
	for len(hits) > 0 && len(top) < cut.Count {
		hit := hits[0]
		hits[0], hits = hits[len(hits)-1], hits[:len(hits)-1]
		c.sink(hits, 0)
		p := c.Place(hit.Chunk)
		if taken[p.Key()] < cut.PerDoc && !p.Shard.Doc(p.Doc).Updated.Before(since) && (cut.Keep == nil || cut.Keep(p)) {
			taken[p.Key()]++
			top = append(top, hit)
		}
	}
	return top
}

// sink restores a heap below i. container/heap does the same through an interface, which
// is too slow for a heap of every match.
func (c *Corpus) sink(heap []Hit, i int) {
	better := func(a, b Hit) bool { return a.Score > b.Score || a.Score == b.Score && c.Compare(a.Chunk, b.Chunk) < 0 }
	for child := 2*i + 1; child < len(heap); i, child = child, 2*child+1 {
		if child+1 < len(heap) && better(heap[child+1], heap[child]) {
			child++
		}
		if !better(heap[child], heap[i]) {
			return
		}
		heap[i], heap[child] = heap[child], heap[i]
	}
}
