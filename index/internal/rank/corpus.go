// Package rank scores the chunks of a set of shards, and picks the best.
package rank

import (
	"cmp"
	"iter"
	"sort"
	"strings"
	"time"

	"github.com/agt/agt/index/internal/generation"
	"github.com/agt/agt/index/internal/shard"
	"github.com/agt/agt/index/internal/vector"
)

// Corpus is what one search looks at. It numbers the chunks of all its shards in one row, and
// likewise their documents.
type Corpus struct {
	parts                  []part
	totalChunks, totalDocs int        // dead ones included
	live                   shard.Size // of the live documents
	liveDocs               int
	// unembedded says that some shard has text and no vectors.
	unembedded bool
}

type part struct {
	*shard.Shard
	source               int
	firstChunk, firstDoc int
	vectors              *vector.Table
	rows                 []int32
}

// NewCorpus joins views, one for each source.
func NewCorpus(views []*generation.View) *Corpus {
	c := &Corpus{}
	for source, v := range views {
		for i, s := range v.Shards {
			listed := v.Manifest.Shards[i]
			c.parts = append(c.parts, part{s, source, c.totalChunks, c.totalDocs, v.Vectors, v.Rows[i]})
			c.totalChunks += len(s.Chunks)
			c.totalDocs += len(s.Docs)
			c.unembedded = c.unembedded || v.Rows[i] == nil && listed.Words > 0
			c.live.Add(listed.Size)
			c.liveDocs += listed.Docs - len(listed.Dead)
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

// IsCode reports whether the chunk's document is code.
func (p Place) IsCode() bool { return p.Shard.Docs[p.Doc].Code }

// Place locates a chunk by its number.
func (c *Corpus) Place(chunk int32) Place {
	p := c.partOf(chunk)
	return Place{p.Chunks[int(chunk)-p.firstChunk], p.Shard, p.source}
}

func (c *Corpus) partOf(chunk int32) *part {
	return &c.parts[sort.Search(len(c.parts), func(i int) bool { return c.parts[i].firstChunk > int(chunk) })-1]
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

func (cut Cut) allows(p Place) bool {
	isRecent := cut.Since.IsZero() || !p.Shard.Doc(p.Doc).Updated.Before(cut.Since.Truncate(time.Second))
	return isRecent && (cut.Keep == nil || cut.Keep(p))
}

// top returns the best hits, best first. It filters before it counts, so that neither old
// documents nor one long one can crowd out the rest.
func (c *Corpus) top(hits []Hit, cut Cut) []Hit {
	var top []Hit
	taken := map[DocKey]int{}
	for hit := range c.bestFirst(hits) {
		if len(top) == cut.Count {
			break
		}
		p := c.Place(hit.Chunk)
		if taken[p.Key()] < cut.PerDoc && cut.allows(p) {
			taken[p.Key()]++
			top = append(top, hit)
		}
	}
	return top
}

// bestFirst yields hits in order, sorting no more of them than are taken. It overwrites hits.
func (c *Corpus) bestFirst(hits []Hit) iter.Seq[Hit] {
	return func(yield func(Hit) bool) {
		for i := len(hits)/2 - 1; i >= 0; i-- {
			c.sink(hits, i)
		}
		for len(hits) > 0 && yield(hits[0]) {
			hits[0], hits = hits[len(hits)-1], hits[:len(hits)-1]
			c.sink(hits, 0)
		}
	}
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
