package generation

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/agt/agt/index/internal/shard"
)

// A shard is built in memory, so these bound a sync's memory whatever the size of the source.
const (
	shardBytes = 8 << 20
	maxWorkers = 3
	// docOverhead stands for the cost of a document apart from its text.
	docOverhead = 512
)

// Builder writes documents into new shards, several at a time.
type Builder struct {
	dir                      Dir
	maxTokens, overlapTokens int

	ctx     context.Context
	cancel  context.CancelFunc
	workers *errgroup.Group
	open    *batch
	batches []*batch
}

type batch struct {
	docs   []shard.Input
	files  []int // of each document, its index in the generation's files
	weight int64
	shard  Shard
	sizes  []shard.Size
}

// NewBuilder returns a Builder, which the caller must stop.
func NewBuilder(ctx context.Context, dir Dir, maxTokens, overlapTokens int) *Builder {
	b := &Builder{dir: dir, maxTokens: maxTokens, overlapTokens: overlapTokens, open: &batch{}}
	ctx, b.cancel = context.WithCancel(ctx)
	b.workers, b.ctx = errgroup.WithContext(ctx)
	b.workers.SetLimit(min(runtime.GOMAXPROCS(0), maxWorkers))
	return b
}

// Stop abandons unfinished work, and returns once nothing more will be written.
func (b *Builder) Stop() {
	b.cancel()
	_ = b.workers.Wait()
}

// Add queues the document of the file with an index in the list that Finish will get.
func (b *Builder) Add(file int, doc shard.Input) error {
	b.open.docs, b.open.files = append(b.open.docs, doc), append(b.open.files, file)
	if b.open.weight += int64(len(doc.Body)) + docOverhead; b.open.weight >= b.capacity() {
		b.flush()
	}
	return context.Cause(b.ctx)
}

// capacity is lower for small chunks, each of which costs memory of its own.
func (b *Builder) capacity() int64 { return shardBytes * int64(min(b.maxTokens, 256)) / 256 }

func (b *Builder) flush() {
	full := b.open
	if len(full.docs) == 0 {
		return
	}
	b.open, b.batches = &batch{}, append(b.batches, full)
	full.shard = Shard{Name: NewName("shard"), Docs: len(full.docs)}
	b.workers.Go(func() (err error) {
		dir, docs := b.dir.Path(full.shard.Name), full.docs
		full.docs = nil
		if full.sizes, err = shard.Write(b.ctx, dir, docs, b.maxTokens, b.overlapTokens); err == nil {
			full.shard.Seal, err = shard.NewSeal(dir)
		}
		return err
	})
}

// Finish writes the remaining shards, notes in files where their documents went, and
// returns old followed by the new shards.
//
// On the way it rewrites old shards that are mostly dead, and those no more than twice as
// large as the last batch. Sizes thus at least double from one small shard to the next: they
// stay few, and a small change seldom rewrites much.
func (b *Builder) Finish(old []Shard, files []File) ([]Shard, error) {
	old = tally(old, files)
	slices.SortStableFunc(old, func(x, y Shard) int { return cmp.Compare(x.weight(), y.weight()) })
	for _, s := range old {
		small := s.weight() <= 2*b.open.weight && s.weight()+b.open.weight < b.capacity()
		if small || len(s.Dead) > s.Docs/2 {
			if err := b.absorb(s, files); err != nil {
				return nil, err
			}
		}
	}
	b.flush()
	if err := b.workers.Wait(); err != nil {
		return nil, err
	}
	for _, done := range b.batches {
		old = append(old, done.shard)
		for doc, i := range done.files {
			files[i].Shard, files[i].Doc, files[i].Size = done.shard.Name, doc, done.sizes[doc]
		}
	}
	return old, nil
}

func (s Shard) weight() int64 { return s.Bytes + int64(s.Docs-len(s.Dead))*docOverhead }

// absorb queues the live documents of an old shard.
func (b *Builder) absorb(s Shard, files []File) error {
	opened, err := shard.Open(b.dir.Path(s.Name), nil)
	if err != nil {
		return err
	}
	defer opened.Close()
	for i, f := range files {
		if f.Shard != s.Name {
			continue
		}
		doc := opened.Doc(uint32(f.Doc))
		doc.Path, doc.Body = f.Path, strings.Clone(doc.Body)
		doc.Title, doc.URL = strings.Clone(doc.Title), strings.Clone(doc.URL)
		if err := b.Add(i, doc); err != nil {
			return err
		}
	}
	return nil
}
