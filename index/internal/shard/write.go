// Package shard stores a batch of documents in a folder that never changes once written:
// a bleve index of their chunks, and a table of their text and positions.
package shard

import (
	"bufio"
	"context"
	"errors"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/blevesearch/bleve/v2/document"
	"github.com/blevesearch/bleve/v2/index/scorch"
	index "github.com/blevesearch/bleve_index_api"

	"github.com/agt/agt/index/internal/analysis"
	"github.com/agt/agt/index/internal/chunk"
	"github.com/agt/agt/index/internal/disk"
)

// The fields of a chunk.
const (
	TextField  = "text"
	TitleField = "title" // the document's title and path, and the chunk's headings
)

const tableFile = "table"

// Input is a document to store.
type Input struct {
	ID      [16]byte
	Path    string
	Body    string
	Updated time.Time
}

// Size measures one or more documents.
type Size struct {
	Chunks int   `json:"chunks"`
	Bytes  int64 `json:"bytes"`
	Words  int64 `json:"words"`
}

// Add adds o to s.
func (s *Size) Add(o Size) {
	s.Chunks += o.Chunks
	s.Bytes += o.Bytes
	s.Words += o.Words
}

// The table is a header, the docs, the chunks, each chunk's number by its number in bleve,
// and then every document's path, title and body. Numbers are in the machine's byte order.
type header struct{ Docs, Chunks uint32 }

type docRecord struct {
	ID                     [16]byte
	Updated                int64 // Unix seconds
	Path, Title, Body, End int64 // offsets in the text
}

// Chunk is the position of a chunk.
type Chunk struct {
	Doc                uint32
	Start, End         uint32 // bytes of the document's body
	StartLine, EndLine uint32
	Words              uint32
}

// Write creates a shard of one or more documents in dir, and returns their sizes.
func Write(ctx context.Context, dir string, docs []Input, maxTokens, overlapTokens int) ([]Size, error) {
	if err := os.Mkdir(dir, 0o700); err != nil {
		return nil, err
	}
	// One batch makes one segment, so bleve has nothing to merge.
	terms, err := scorch.NewBuilder(map[string]any{"path": dir, "buildPathPrefix": dir, "batchSize": math.MaxInt32})
	if err != nil {
		return nil, err
	}
	w := writer{terms: terms, counter: analysis.NewCounter(), shared: map[int]*index.TokenFreq{}}
	sizes := make([]Size, len(docs))
	for i, doc := range docs {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if sizes[i], err = w.add(doc, chunk.Split(doc.Path, doc.Body, maxTokens, overlapTokens)); err != nil {
			return nil, err
		}
	}
	w.counter = nil // frees its memory before bleve needs its own
	if err := terms.Close(); err != nil {
		return nil, err
	}
	return sizes, w.writeTable(dir)
}

type writer struct {
	terms   *scorch.Builder
	counter *analysis.Counter
	shared  map[int]*index.TokenFreq // by frequency, which is all that bleve reads of one
	docs    []docRecord
	chunks  []Chunk
	text    []string
	offset  int64
}

func (w *writer) add(doc Input, chunks []chunk.Chunk) (Size, error) {
	title := chunk.Title(doc.Path, doc.Body)
	size := Size{Chunks: len(chunks), Bytes: int64(len(doc.Body))}
	for _, c := range chunks {
		text := w.field(TextField, doc.Body[c.Start:c.End])
		d := document.NewDocument(strconv.Itoa(len(w.chunks)))
		if title == filepath.Base(doc.Path) {
			d.AddField(w.field(TitleField, doc.Path, c.Heading))
		} else {
			d.AddField(w.field(TitleField, doc.Path, c.Heading, title))
		}
		if err := w.terms.Index(d.AddField(text)); err != nil {
			return size, err
		}
		size.Words += int64(text.length)
		w.chunks = append(w.chunks, Chunk{
			uint32(len(w.docs)), uint32(c.Start), uint32(c.End), uint32(c.StartLine), uint32(c.EndLine), uint32(text.length),
		})
	}
	r := docRecord{ID: doc.ID, Updated: doc.Updated.Unix()}
	r.Path, r.Title, r.Body = w.store(doc.Path), w.store(title), w.store(doc.Body)
	r.End = w.offset
	w.docs = append(w.docs, r)
	return size, nil
}

func (w *writer) store(s string) (offset int64) {
	offset = w.offset
	w.text = append(w.text, s)
	w.offset += int64(len(s))
	return offset
}

func (w *writer) field(name string, texts ...string) *field {
	for _, text := range texts {
		w.counter.Add(text)
	}
	f := &field{name: name, terms: make(index.TokenFrequencies, w.counter.Distinct())}
	f.length = w.counter.Drain(func(term string, count int) {
		freq := w.shared[count]
		if freq == nil {
			freq = new(index.TokenFreq)
			freq.SetFrequency(count)
			w.shared[count] = freq
		}
		f.terms[term] = freq
	})
	return f
}

func (w *writer) writeTable(dir string) error {
	order, err := chunkOrder(dir, len(w.chunks))
	if err != nil {
		return err
	}
	f, err := os.OpenFile(filepath.Join(dir, tableFile), os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	out := bufio.NewWriterSize(f, 1<<18) // keeps its first error for Flush
	head := []header{{uint32(len(w.docs)), uint32(len(w.chunks))}}
	for _, part := range [][]byte{disk.Bytes(head), disk.Bytes(w.docs), disk.Bytes(w.chunks), disk.Bytes(order)} {
		_, _ = out.Write(part)
	}
	for _, s := range w.text {
		_, _ = out.WriteString(s)
	}
	defer disk.SyncDir(dir)
	return errors.Join(out.Flush(), f.Sync(), f.Close())
}

// chunkOrder reads back the numbers that bleve gave the chunks, in an order of its own.
func chunkOrder(dir string, n int) ([]uint32, error) {
	terms, err := openTerms(dir, n)
	if err != nil {
		return nil, err
	}
	defer terms.close()
	order := make([]uint32, n)
	for i := range order {
		id, err := terms.reader.ExternalID(index.NewIndexInternalID(nil, uint64(i)))
		if err != nil {
			return nil, err
		}
		number, err := strconv.ParseUint(id, 10, 32)
		if err != nil {
			return nil, err
		}
		order[i] = uint32(number)
	}
	return order, nil
}

// field is a bleve field that is already analysed, and is indexed but not stored.
type field struct {
	name   string
	length int
	terms  index.TokenFrequencies
}

func (f *field) Name() string                                     { return f.name }
func (f *field) AnalyzedLength() int                              { return max(f.length, 1) }
func (f *field) AnalyzedTokenFrequencies() index.TokenFrequencies { return f.terms }
func (*field) Options() index.FieldIndexingOptions                { return index.IndexField }
func (*field) Analyze()                                           {}
func (*field) Value() []byte                                      { return nil }
func (*field) ArrayPositions() []uint64                           { return nil }
func (*field) EncodedFieldType() byte                             { return 't' }
func (*field) NumPlainTextBytes() uint64                          { return 0 }
func (*field) Size() int                                          { return 0 }
