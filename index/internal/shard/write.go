// Package shard stores a batch of documents in a folder that never changes once written:
// a bleve index of their chunks, and a table of their text and positions.
package shard

import (
	"bufio"
	"context"
	"errors"
	"math"
	"os"
	"path"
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

const (
	tableFile = "table"
	fieldName = "stems"
)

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

// The table is a header, the docs, the chunks, an entry for each chunk in bleve's order,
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
}

// entry is what reading a posting needs to know of its chunk.
type entry struct{ Chunk, Doc, Words uint32 }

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
	w := writer{terms: terms, counter: analysis.NewCounter(), shared: map[analysis.Tally]*index.TokenFreq{}}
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
	shared  map[analysis.Tally]*index.TokenFreq // bleve reads nothing of one but its frequency
	docs    []docRecord
	chunks  []Chunk
	entries []entry
	queue   []*document.Document
	text    []string
	offset  int64
}

func (w *writer) add(doc Input, chunks []chunk.Chunk) (Size, error) {
	title := chunk.Title(doc.Path, doc.Body)
	size := Size{Chunks: len(chunks), Bytes: int64(len(doc.Body))}
	for _, c := range chunks {
		w.counter.AddText(doc.Body[c.Start:c.End])
		w.counter.AddTitle(doc.Path)
		w.counter.AddTitle(c.Heading)
		if title != path.Base(doc.Path) {
			w.counter.AddTitle(title)
		}
		stems := w.drain()
		analysed := document.NewDocument(strconv.Itoa(len(w.chunks))).AddField(stems)
		w.queue = append(w.queue, analysed)
		if err := w.terms.Index(&ticket{analysed, &w.queue}); err != nil {
			return size, err
		}
		size.Words += int64(stems.length)
		number := uint32(len(w.docs))
		w.entries = append(w.entries, entry{uint32(len(w.chunks)), number, uint32(stems.length)})
		w.chunks = append(w.chunks, Chunk{number, uint32(c.Start), uint32(c.End), uint32(c.StartLine), uint32(c.EndLine)})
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

func (w *writer) drain() *field {
	f := &field{terms: make(index.TokenFrequencies, w.counter.Distinct())}
	f.length = w.counter.Drain(func(term string, tally analysis.Tally) {
		freq := w.shared[tally]
		if freq == nil {
			freq = new(index.TokenFreq)
			freq.SetFrequency(int(tally))
			w.shared[tally] = freq
		}
		f.terms[term] = freq
	})
	return f
}

func (w *writer) writeTable(dir string) error {
	order, err := inBleveOrder(dir, w.entries)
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

// inBleveOrder reads back the numbers that bleve gave the chunks, in an order of its own.
func inBleveOrder(dir string, entries []entry) ([]entry, error) {
	terms, err := openTerms(dir, len(entries))
	if err != nil {
		return nil, err
	}
	defer terms.close()
	order := make([]entry, len(entries))
	for i := range order {
		id, err := terms.segment.DocID(uint64(i))
		if err != nil {
			return nil, err
		}
		number, err := strconv.ParseUint(string(id), 10, 32)
		if err != nil {
			return nil, err
		}
		order[i] = entries[number]
	}
	return order, nil
}
