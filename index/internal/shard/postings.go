package shard

import (
	"errors"
	"sync"

	"github.com/blevesearch/bleve/v2/index/scorch"
	index "github.com/blevesearch/bleve_index_api"
	segment "github.com/blevesearch/scorch_segment_api/v2"

	"github.com/agt/agt/index/internal/analysis"
)

// Posting is a chunk that has a stem.
type Posting struct {
	Chunk int32
	Words uint32 // the chunk's length
	Tally analysis.Tally
}

// AppendPostings appends the live chunks that have a stem, numbering chunks from first.
func (s *Shard) AppendPostings(dst []Posting, stem string, first int32) (_ []Posting, err error) {
	c, ok := s.terms.cursors.Get().(*cursor)
	if !ok {
		c = new(cursor)
		if c.dict, err = s.terms.segment.Dictionary(fieldName); err != nil {
			return nil, err
		}
	}
	list, err := c.dict.PostingsList([]byte(stem), nil, c.list)
	if err != nil {
		return nil, err
	}
	defer s.terms.cursors.Put(c)
	// Bleve shares one empty list among all readers, so that one must not be reused.
	if list.Count() == 0 {
		return dst, nil
	}
	c.list, c.iterator = list, list.Iterator(true, false, false, c.iterator)
	for {
		p, err := c.iterator.Next()
		if p == nil {
			return dst, err
		}
		if e := s.order[p.Number()]; !s.dead[e.Doc] {
			dst = append(dst, Posting{first + int32(e.Chunk), e.Words, analysis.Tally(p.Frequency())})
		}
	}
}

// cursor is what reading postings allocates, kept for reuse.
type cursor struct {
	dict     segment.TermDictionary
	list     segment.PostingsList
	iterator segment.PostingsIterator
}

// terms is a shard's bleve index. Nothing writes to it, so its file lock is only ever shared.
type terms struct {
	index   index.Index
	reader  index.IndexReader
	segment segment.Segment // its only one
	cursors sync.Pool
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
	t := &terms{index: idx, reader: reader}
	// Bleve passes over a segment that it cannot load, and would just find nothing.
	segments := reader.(*scorch.IndexSnapshot).Segments()
	if len(segments) != 1 || segments[0].Count() != uint64(chunks) {
		t.close()
		return nil, errors.New("a segment is missing or damaged")
	}
	t.segment = segments[0].Segment()
	return t, nil
}

func (t *terms) close() {
	_ = t.reader.Close()
	_ = t.index.Close()
}
