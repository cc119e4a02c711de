package shard

import (
	"errors"
	"fmt"
	"path/filepath"
	"time"
	"unsafe"

	"github.com/blevesearch/mmap-go"
	"github.com/blevesearch/vellum"

	"github.com/agt/agt/index/internal/disk"
)

// Shard is an open shard, safe for concurrent use. Its files are mapped, not loaded, and
// not checked: methods may panic on one that is damaged.
type Shard struct {
	Docs   []DocRecord
	Chunks []Chunk

	table   mmap.MMap
	records []byte
	text    []byte
	dead    []bool // by document
	anyDead bool

	dictionary []byte
	stems      *vellum.FST // reads dictionary
}

// Open opens the shard in dir. The documents numbered in dead are treated as absent.
func Open(dir string, dead []int) (*Shard, error) {
	table, err := disk.Map(filepath.Join(dir, tableFile))
	if err != nil {
		return nil, err
	}
	s := &Shard{table: table}
	if err = s.parse(dead); err == nil {
		s.stems, err = vellum.Load(s.dictionary)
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
		s.Docs = take[DocRecord](&rest, head[0].Docs)
		s.Chunks = take[Chunk](&rest, head[0].Chunks)
		s.records = take[byte](&rest, head[0].Records)
		s.dictionary = take[byte](&rest, head[0].Dictionary)
	}
	if len(s.Docs) == 0 || len(s.Chunks) == 0 || len(s.dictionary) == 0 || s.Docs[len(s.Docs)-1].end != int64(len(rest)) {
		return errors.New("a table has the wrong size")
	}
	s.text, s.dead = rest, make([]bool, len(s.Docs))
	for _, doc := range dead {
		if doc < 0 || doc >= len(s.dead) {
			return fmt.Errorf("a table has no document %d", doc)
		}
		s.dead[doc], s.anyDead = true, true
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
	_ = s.table.Unmap()
}

// Live reports whether a document is still part of the index.
func (s *Shard) Live(doc uint32) bool { return !s.dead[doc] }

// Find returns the number of the live document with an id.
func (s *Shard) Find(id [16]byte) (uint32, bool) {
	for i := range s.Docs {
		if s.Docs[i].id == id && !s.dead[i] {
			return uint32(i), true
		}
	}
	return 0, false
}

// Doc is a stored document. Its strings point into the shard: clone what outlives Close.
type Doc = Input

// Doc returns a document by number.
func (s *Shard) Doc(doc uint32) Doc {
	r := &s.Docs[doc]
	return Doc{
		ID: r.id, Path: s.slice(r.path, r.title), Title: s.slice(r.title, r.url), URL: s.slice(r.url, r.body),
		Body: s.slice(r.body, r.end), Updated: time.Unix(r.updated, 0).UTC(), Extracted: r.extracted,
	}
}

// Text returns the text of a chunk. Like a Doc's, it points into the shard.
func (s *Shard) Text(c Chunk) string {
	body := s.Docs[c.Doc].body
	return s.slice(body+int64(c.Start), body+int64(c.End))
}

// Symbol returns the function or type that a chunk is part of, if any. It points into the shard.
func (s *Shard) Symbol(c Chunk) string {
	start := s.Docs[c.Doc].symbols + int64(c.symbol)
	return s.slice(start, start+int64(c.symbolLength))
}

func (s *Shard) slice(start, end int64) string {
	b := s.text[start:end]
	return unsafe.String(unsafe.SliceData(b), len(b))
}

// Path returns a document's path. Like a Doc's, it points into the shard.
func (s *Shard) Path(doc uint32) string { return s.slice(s.Docs[doc].path, s.Docs[doc].title) }
