package vector

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/agt/agt/index/internal/disk"
)

const keySize = 16

type key [keySize]byte

// EmbedFunc returns one vector for each text.
type EmbedFunc func(ctx context.Context, texts []string) ([][]float32, error)

// Units embeds texts, checks the answer, and returns unit vectors.
func (embed EmbedFunc) Units(ctx context.Context, texts []string) ([][]float32, error) {
	vectors, err := embed(ctx, texts)
	if err != nil {
		return nil, err
	}
	if len(vectors) != len(texts) {
		return nil, fmt.Errorf("the embedding model gave %d vectors for %d texts: try a smaller batch_size under [embedding]", len(vectors), len(texts))
	}
	units := make([][]float32, len(vectors))
	for i, v := range vectors {
		if units[i], err = unit(v); err != nil {
			return nil, err
		}
	}
	return units, nil
}

// Cache is a cache open for writing. There may be one at a time for a folder.
type Cache struct {
	Header
	dir  Dir
	rows map[key]int32
}

// Load opens the cache for writing, and starts it anew if it is damaged.
func (d Dir) Load() (*Cache, error) {
	c := &Cache{Header: d.Header(), dir: d, rows: map[key]int32{}}
	if c.Rows == 0 {
		disk.Prune(string(d), func(string) bool { return false })
		c.Name = strings.ToLower(rand.Text()[:16])
		return c, nil
	}
	data, err := os.ReadFile(d.keysPath(c.Header))
	if err != nil {
		return nil, err
	}
	for row, k := range disk.Array[key](data)[:c.Rows] {
		c.rows[k] = int32(row)
	}
	return c, nil
}

// Fill returns the row of each text, embedding those that the cache lacks. Each batch is
// stored as it arrives, so a failure loses none of them. A blank text's row is None.
// After each batch, progress gets the number of texts that are still to embed.
func (c *Cache) Fill(ctx context.Context, texts []string, embed EmbedFunc, batchSize int, progress func(left int)) ([]int32, error) {
	rows := make([]int32, len(texts))
	var (
		keys    []key
		missing []string
	)
	for i, text := range texts {
		if strings.TrimSpace(text) == "" {
			rows[i] = None
			continue
		}
		sum := sha256.Sum256([]byte(text))
		k := key(sum[:keySize])
		if _, ok := c.rows[k]; !ok {
			c.rows[k] = int32(c.Rows + len(keys))
			keys, missing = append(keys, k), append(missing, text)
		}
		rows[i] = c.rows[k]
	}
	for len(keys) > 0 {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		n := min(batchSize, len(keys))
		vectors, err := embed.Units(ctx, missing[:n:n])
		if err == nil {
			err = c.add(keys[:n], vectors)
		}
		if err != nil {
			return nil, err
		}
		keys, missing = keys[n:], missing[n:]
		progress(len(keys))
	}
	return rows, nil
}

func (c *Cache) add(keys []key, vectors [][]float32) error {
	for _, v := range vectors {
		if err := c.Check(v); err != nil {
			return err
		}
		c.Dims = len(v)
	}
	if err := disk.WriteAt(c.dir.vectorsPath(c.Header), int64(c.Rows)*int64(c.Dims)*4, disk.Bytes(slices.Concat(vectors...))); err != nil {
		return err
	}
	if err := disk.WriteAt(c.dir.keysPath(c.Header), int64(c.Rows)*keySize, disk.Bytes(keys)); err != nil {
		return err
	}
	c.Rows += len(keys)
	header, err := json.Marshal(c.Header)
	if err != nil {
		return err
	}
	return disk.Replace(c.dir.path(headerFile), header)
}
