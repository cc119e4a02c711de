// Package vector caches embeddings by the content that they were made from, and compares
// a query with all of them.
//
// A cache belongs to one model and only grows. It is a file of unit vectors, a file of the
// hashes of their texts, and a header that says how many rows of both are complete.
package vector

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"

	"github.com/blevesearch/mmap-go"

	"github.com/agt/agt/index/internal/disk"
)

// None is the row of a chunk that has no vector.
const None = -1

const headerFile = "cache.json"

// Dir is the folder of a cache.
type Dir string

// Header describes a cache. Its name changes if it ever has to be started again.
type Header struct {
	Name string `json:"name"`
	Dims int    `json:"dims"`
	Rows int    `json:"rows"`
}

func (d Dir) path(name string) string     { return filepath.Join(string(d), name) }
func (d Dir) vectorsPath(h Header) string { return d.path(h.Name + ".vectors") }
func (d Dir) keysPath(h Header) string    { return d.path(h.Name + ".keys") }

// Header returns the cache's header, which is zero if the cache is missing or damaged.
func (d Dir) Header() Header {
	var h Header
	data, err := os.ReadFile(d.path(headerFile))
	if err != nil || json.Unmarshal(data, &h) != nil || h.Rows <= 0 || h.Dims <= 0 ||
		capacity(d.vectorsPath(h), 4)/int64(h.Dims) < int64(h.Rows) || capacity(d.keysPath(h), keySize) < int64(h.Rows) {
		return Header{}
	}
	return h
}

// capacity returns how many items of a size a file holds.
func capacity(path string, itemSize int64) int64 {
	info, err := os.Stat(path)
	if err != nil {
		return 0
	}
	return info.Size() / itemSize
}

// Table is a cache open for reading.
type Table struct {
	Header
	mapped mmap.MMap
	values []float32
}

// Open maps the cache. It returns nil if there is no usable one.
func (d Dir) Open() *Table {
	h := d.Header()
	if h.Rows == 0 {
		return nil
	}
	mapped, err := disk.Map(d.vectorsPath(h))
	if err != nil {
		return nil
	}
	return &Table{h, mapped, disk.Array[float32](mapped)}
}

// Close releases the table.
func (t *Table) Close() { _ = t.mapped.Unmap() }

// Cosine compares a row with a unit vector of the table's dimensions.
func (t *Table) Cosine(row int32, query []float32) float32 {
	start := int(row) * t.Dims
	return dot(t.values[start:start+t.Dims], query)
}

// Check reports whether a vector from the model fits the cache.
func (h Header) Check(v []float32) error {
	if h.Dims != 0 && len(v) != h.Dims {
		return fmt.Errorf("the embedding model gave %d dimensions, but gave %d before: set dims = %d under [embedding], and run `agt sync`",
			len(v), h.Dims, len(v))
	}
	return nil
}

// unit returns v scaled to length 1, or to all zeros.
func unit(v []float32) ([]float32, error) {
	var sum float64
	for _, x := range v {
		sum += float64(x) * float64(x)
	}
	if len(v) == 0 || math.IsNaN(sum) || math.IsInf(sum, 0) {
		return nil, errors.New("the embedding model gave a vector that is empty or not finite: check the model under [embedding]")
	}
	unit := make([]float32, len(v))
	if length := math.Sqrt(sum); length > 0 {
		for i, x := range v {
			unit[i] = float32(float64(x) / length)
		}
	}
	return unit, nil
}
