package index

import (
	"context"
	"errors"
	"os"
	"strings"
	"sync"

	"github.com/agt/agt/index/internal/disk"
	"github.com/agt/agt/index/internal/generation"
	"github.com/agt/agt/index/internal/shard"
	"github.com/agt/agt/index/internal/vector"
)

// unembedded returns the indexes of the shards that lack vectors from the current model.
func (x *Index) unembedded(dir generation.Dir, m generation.Manifest) []int {
	if x.cache == "" {
		return nil
	}
	var lacking []int
	cache := x.cache.Header().Name
	for i, s := range m.Shards {
		info, err := os.Stat(dir.Path(s.RowsFile()))
		if s.Words > 0 && (s.Cache != cache || err != nil || info.Size() < int64(s.Chunks)*4) {
			lacking = append(lacking, i)
		}
	}
	return lacking
}

// embed gives vectors to the shards of m, the current generation, that lack them.
func (x *Index) embed(ctx context.Context, s *source, m generation.Manifest, report func(Progress)) error {
	dir := s.store.Dir
	lacking := x.unembedded(dir, m)
	if len(lacking) == 0 {
		return nil
	}
	unlock, err := generation.Dir(x.cache).Lock(ctx, func() { report(Progress{Source: s.Name, Stage: "waiting"}) })
	if err != nil {
		return err
	}
	defer unlock()
	cache, err := x.cache.Load()
	if err != nil {
		return err
	}
	progress := Progress{Source: s.Name, Stage: "embedding"}
	for _, i := range lacking {
		progress.Total += m.Shards[i].Chunks
	}
	report(progress)
	for _, i := range lacking {
		sh := m.Shards[i]
		sh.Cache = cache.Name
		end := progress.Done + sh.Chunks
		advance := func(left int) {
			progress.Done = end - left
			report(progress)
		}
		var rows []int32
		texts, err := chunkTexts(dir, sh)
		if err == nil {
			rows, err = cache.Fill(ctx, texts, x.cfg.Embedder.Embed, x.cfg.BatchSize, advance)
		}
		if err == nil {
			err = disk.Replace(dir.Path(sh.RowsFile()), disk.Bytes(rows))
		}
		if err != nil {
			return errors.Join(err, dir.Commit(m))
		}
		m.Shards[i] = sh
		advance(0)
	}
	return dir.Commit(m)
}

// chunkTexts returns the text of each of a shard's chunks, and nothing for dead ones.
func chunkTexts(dir generation.Dir, s generation.Shard) (texts []string, err error) {
	err = guard(func() error {
		opened, err := shard.Open(dir.Path(s.Name), s.Dead)
		if err != nil {
			return err
		}
		defer opened.Close()
		texts = make([]string, len(opened.Chunks))
		for i, c := range opened.Chunks {
			if opened.Live(c.Doc) {
				texts[i] = strings.Clone(opened.Text(c))
			}
		}
		return nil
	})
	return texts, err
}

// queryCache remembers the vectors of recent queries, which agents often repeat.
type queryCache struct {
	mu      sync.Mutex
	vectors map[string][]float32
}

func (c *queryCache) embed(ctx context.Context, e Embedder, text string) ([]float32, error) {
	const capacity = 256
	c.mu.Lock()
	v, ok := c.vectors[text]
	c.mu.Unlock()
	if ok {
		return v, nil
	}
	units, err := vector.EmbedFunc(e.Embed).Units(ctx, []string{text})
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.vectors == nil || len(c.vectors) == capacity {
		c.vectors = map[string][]float32{}
	}
	c.vectors[text] = units[0]
	return units[0], nil
}
