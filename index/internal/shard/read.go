package shard

import (
	"errors"
	"fmt"
	"path/filepath"
	"time"
	"unsafe"

	"github.com/blevesearch/mmap-go"

	"github.com/agt/agt/index/internal/disk"
)

// Shard is an open shard, safe for concurrent use. Its files are mapped, not loaded, and
// not checked: methods may panic on one that is damaged.
type Shard struct {
	Chunks []Chunk

	table mmap.MMap
	docs  []docRecord
	order []entry
	text  []byte
	dead  []bool // by document
	terms *terms
}

// Open opens the shard in dir. The documents numbered in dead are treated as absent.
func Open(dir string, dead []int) (*Shard, error) {
	table, err := disk.Map(filepath.Join(dir, tableFile))
	if err != nil {
		return nil, err
	}
	s := &Shard{table: table}
	if err = s.parse(dead); err == nil {
		s.terms, err = openTerms(dir, len(s.Chunks))
	}
	if err != nil {
		return nil, errors.Join(err, table.Unmap())
	}
	return s, nil
}

func (s *Shard) parse(dead []int) error {
	rest := []byte(s.table)
	head := take[header](&rest, 1)
	if head != nil {
		s.docs = take[docRecord](&rest, head[0].Docs)
		s.Chunks = take[Chunk](&rest, head[0].Chunks)
		s.order = take[entry](&rest, head[0].Chunks)
	}
	if len(s.docs) == 0 || len(s.order) == 0 || s.docs[len(s.docs)-1].End != int64(len(rest)) {
		return errors.New("a table has the wrong size")
	}
	s.text, s.dead = rest, make([]bool, len(s.docs))
	for _, doc := range dead {
		if doc < 0 || doc >= len(s.dead) {
			return fmt.Errorf("a table has no document %d", doc)
		}
		s.dead[doc] = true
	}
	return nil
}

// take cuts n values off the front of rest. If there are fewer, it empties rest.
func take[T any](rest *[]byte, n uint32) []T {
	values := disk.Array[T](*rest)
	if uint64(len(values)) < uint64(n) {
		*rest = nil
		return nil
	}
	*rest = (*rest)[len(disk.Bytes(values[:n])):]
	return values[:n]
}

// Close releases the shard's files.
func (s *Shard) Close() {
	s.terms.close()
	_ = s.table.Unmap()
}

// Live reports whether a document is still part of the index.
func (s *Shard) Live(doc uint32) bool { return !s.dead[doc] }

// Find returns the number of the live document with an id.
func (s *Shard) Find(id [16]byte) (uint32, bool) {
	for i := range s.docs {
		if s.docs[i].ID == id && !s.dead[i] {
			return uint32(i), true
		}
	}
	return 0, false
}

// Doc is a stored document. Its strings point into the shard: clone what outlives Close.
type Doc struct {
	Input
	Title string
}

// Doc returns a document by number.
func (s *Shard) Doc(doc uint32) Doc {
	r := &s.docs[doc]
	return Doc{
		Input: Input{ID: r.ID, Path: s.slice(r.Path, r.Title), Body: s.slice(r.Body, r.End), Updated: time.Unix(r.Updated, 0).UTC()},
		Title: s.slice(r.Title, r.Body),
	}
}

// Text returns the text of a chunk. Like a Doc's, it points into the shard.
func (s *Shard) Text(c Chunk) string {
	body := s.docs[c.Doc].Body
	return s.slice(body+int64(c.Start), body+int64(c.End))
}

func (s *Shard) slice(start, end int64) string {
	b := s.text[start:end]
	return unsafe.String(unsafe.SliceData(b), len(b))
}

// Path returns a document's path. Like a Doc's, it points into the shard.
func (s *Shard) Path(doc uint32) string { return s.slice(s.docs[doc].Path, s.docs[doc].Title) }
