package generation

import (
	"bytes"
	"os"
	"sync"
	"sync/atomic"

	"github.com/agt/agt/index/internal/disk"
	"github.com/agt/agt/index/internal/shard"
	"github.com/agt/agt/index/internal/vector"
)

// View is an open generation. It stays usable after later ones replace it.
type View struct {
	Manifest Manifest
	Shards   []*shard.Shard
	Vectors  *vector.Table // nil if there are none for the current model
	Rows     [][]int32     // by shard, each chunk's row in Vectors; nil for a shard with none

	raw   []byte
	users atomic.Int32
}

// Release ends one use of the view.
func (v *View) Release() {
	if v.users.Add(-1) > 0 {
		return
	}
	for _, s := range v.Shards {
		s.Close()
	}
	if v.Vectors != nil {
		v.Vectors.Close()
	}
}

// Reader hands out views of a folder's current generation. It is safe for concurrent use.
type Reader struct {
	Dir   Dir
	Cache vector.Dir // empty without embeddings

	mu      sync.Mutex
	current *View
}

// View returns the current generation, which the caller must release. It is nil if the
// source has never been synced.
func (r *Reader) View() (*View, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	var (
		tried  []byte
		failed error
	)
	for {
		raw, err := os.ReadFile(r.Dir.Path(manifestFile))
		switch {
		case os.IsNotExist(err):
			r.replace(nil)
			return nil, nil
		case err != nil:
			return nil, err
		case r.current != nil && bytes.Equal(raw, r.current.raw):
			r.current.users.Add(1)
			return r.current, nil
		case failed != nil && bytes.Equal(raw, tried):
			return nil, failed
		}
		// A writer may sweep this generation while it is being opened. The manifest has
		// then changed, and the next round opens its successor.
		var v *View
		if v, failed = r.open(raw); failed == nil {
			r.replace(v)
			v.users.Add(1)
			return v, nil
		}
		tried = raw
	}
}

// Close lets go of the current generation.
func (r *Reader) Close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.replace(nil)
}

func (r *Reader) replace(v *View) {
	if r.current != nil {
		r.current.Release()
	}
	r.current = v
}

func (r *Reader) open(raw []byte) (*View, error) {
	m, err := parse(raw)
	if err != nil {
		return nil, err
	}
	v := &View{Manifest: m, raw: raw, Rows: make([][]int32, len(m.Shards))}
	v.users.Add(1)
	if r.Cache != "" {
		v.Vectors = r.Cache.Open()
	}
	for i, s := range m.Shards {
		opened, err := shard.Open(r.Dir.Path(s.Name), s.Dead)
		if err == nil {
			v.Shards = append(v.Shards, opened)
			if v.Vectors != nil && s.Cache == v.Vectors.Name {
				v.Rows[i], err = r.Dir.ReadRows(s)
			}
		}
		if err != nil {
			v.Release()
			return nil, err
		}
	}
	return v, nil
}

// ReadRows returns the row in the vector cache of each of a shard's chunks.
func (d Dir) ReadRows(s Shard) ([]int32, error) {
	data, err := os.ReadFile(d.Path(s.RowsFile()))
	return disk.Array[int32](data), err
}
