package shard

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"path/filepath"
	"time"
	"unsafe"

	"github.com/blevesearch/bleve/v2/index/scorch"
	index "github.com/blevesearch/bleve_index_api"
	"github.com/blevesearch/mmap-go"

	"github.com/agt/agt/index/internal/disk"
)

// Shard is an open shard, safe for concurrent use. Its files are mapped, not loaded, and
// not checked: methods may panic on one that is damaged.
type Shard struct {
	Chunks []Chunk

	table mmap.MMap
	docs  []docRecord
	order []uint32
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
		s.order = take[uint32](&rest, head[0].Chunks)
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

// Terms lists the terms of a field that start with prefix.
func (s *Shard) Terms(field, prefix string) ([]string, error) {
	dict, err := s.terms.reader.FieldDictPrefix(field, []byte(prefix))
	if err != nil {
		return nil, err
	}
	defer dict.Close()
	var found []string
	for {
		entry, err := dict.Next()
		if entry == nil {
			return found, err
		}
		found = append(found, entry.Term)
	}
}

// Postings yields the live chunks that have a term in a field, with its frequency there.
func (s *Shard) Postings(field, term string, yield func(chunk uint32, freq float32)) error {
	postings, err := s.terms.reader.TermFieldReader(context.Background(), []byte(term), field, true, false, false)
	if err != nil {
		return err
	}
	defer postings.Close()
	var reused index.TermFieldDoc
	for {
		p, err := postings.Next(&reused)
		if p == nil {
			return err
		}
		if c := s.order[binary.BigEndian.Uint64(p.ID)]; !s.dead[s.Chunks[c].Doc] {
			yield(c, float32(p.Freq))
		}
	}
}

// terms is a shard's bleve index. Nothing writes to it, so its file lock is only ever shared.
type terms struct {
	index  index.Index
	reader index.IndexReader
}

func openTerms(dir string, chunks int) (*terms, error) {
	idx, err := scorch.NewScorch(scorch.Name, map[string]any{"path": dir, "read_only": true, "bolt_timeout": "5s"}, nil)
	if err != nil {
		return nil, err
	}
	if err := idx.Open(); err != nil {
		return nil, err
	}
	reader, err := idx.Reader()
	if err != nil {
		return nil, errors.Join(err, idx.Close())
	}
	t := &terms{idx, reader}
	// Bleve passes over a segment that it cannot load, and would just find nothing.
	if n, err := reader.DocCount(); err != nil || n != uint64(chunks) {
		t.close()
		return nil, errors.New("a segment is missing or damaged")
	}
	return t, nil
}

func (t *terms) close() {
	_ = t.reader.Close()
	_ = t.index.Close()
}
