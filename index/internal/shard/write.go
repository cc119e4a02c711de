// Package shard stores a batch of documents in a folder that never changes once written:
// a table of their text, their chunks, and where each stem occurs.
package shard

import (
	"bufio"
	"context"
	"errors"
	"math"
	"os"
	"path"
	"path/filepath"
	"time"

	"github.com/agt/agt/index/internal/analysis"
	"github.com/agt/agt/index/internal/chunk"
	"github.com/agt/agt/index/internal/disk"
)

const tableFile = "table"

// Input is a document to store.
type Input struct {
	ID      [16]byte
	Path    string
	Title   string // if empty, it is taken from the text or the path
	URL     string // optional
	Body    string
	Updated time.Time
	// Extracted says that Body is the text of a document such as a PDF, and not the file itself.
	Extracted bool
}

func (d Input) split(maxTokens, overlapTokens int) []chunk.Chunk {
	if d.Extracted {
		return chunk.SplitExtracted(d.Body, maxTokens, overlapTokens)
	}
	return chunk.Split(d.Path, d.Body, maxTokens, overlapTokens)
}

func (d Input) title() string {
	if d.Extracted {
		return chunk.ExtractedTitle(d.Path, d.Body)
	}
	return chunk.Title(d.Path, d.Body)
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

// The table is a header, the docs, the chunks, the records of where stems occur, their dictionary, and
// then every document's symbols, path, title, URL and body. Numbers are in the machine's
// byte order.
type header struct{ Docs, Chunks, Records, Dictionary uint32 }

// DocRecord is what the table holds of a document.
type DocRecord struct {
	id                                   [16]byte
	updated                              int64 // Unix seconds
	symbols, path, title, url, body, end int64 // offsets in the text

	FirstChunk, Chunks uint32
	Words              uint32
	NameWords          uint16     // in the file's name
	Role               chunk.Role // of its first chunk
	Code               bool
	extracted          bool
}

// Chunk is what the table holds of a chunk.
type Chunk struct {
	Doc                uint32
	Start, End         uint32 // bytes of the document's body
	StartLine, EndLine uint32
	Words              uint32
	symbol             uint32 // an offset in the document's symbols
	symbolLength       uint16
	Role               chunk.Role
}

// Write creates a shard of one or more documents in dir, and returns their sizes.
func Write(ctx context.Context, dir string, docs []Input, maxTokens, overlapTokens int) ([]Size, error) {
	if err := os.Mkdir(dir, 0o700); err != nil {
		return nil, err
	}
	w := writer{counter: analysis.NewCounter()}
	sizes := make([]Size, len(docs))
	for i, doc := range docs {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		sizes[i] = w.add(doc, doc.split(maxTokens, overlapTokens))
		w.recorder.finish(i)
	}
	defer disk.SyncDir(dir)
	return sizes, w.writeTable(filepath.Join(dir, tableFile))
}

type writer struct {
	counter  *analysis.Counter
	recorder recorder
	docs     []DocRecord
	chunks   []Chunk
	text     []string
	offset   int64
}

func (w *writer) add(doc Input, chunks []chunk.Chunk) Size {
	if doc.Title == "" {
		doc.Title = doc.title()
	}
	r := DocRecord{
		id: doc.ID, updated: doc.Updated.Unix(), symbols: w.offset, extracted: doc.Extracted,
		FirstChunk: uint32(len(w.chunks)), Chunks: uint32(len(chunks)), Role: chunks[0].Role, Code: chunk.IsCode(doc.Path),
	}
	r.NameWords = w.addLabels(doc, chunk.Name(doc.Path, chunks))
	for i, c := range chunks {
		words := uint32(w.counter.AddText(doc.Body[c.Start:c.End]))
		w.counter.AddTitle(c.Heading)
		w.counter.AddTitle(c.Symbol)
		for _, name := range c.Defines {
			w.counter.AddDefinition(name)
		}
		w.counter.Drain(func(stem analysis.Stem, tally analysis.Tally) { w.recorder.addPlace(stem, i, words, tally) })
		r.Words += words
		w.chunks = append(w.chunks, Chunk{
			Doc: uint32(len(w.docs)), Start: uint32(c.Start), End: uint32(c.End), StartLine: uint32(c.StartLine), EndLine: uint32(c.EndLine),
			Words: words, symbol: uint32(w.store(c.Symbol) - r.symbols), symbolLength: uint16(len(c.Symbol)), Role: c.Role,
		})
	}
	r.path, r.title, r.url, r.body = w.store(doc.Path), w.store(doc.Title), w.store(doc.URL), w.store(doc.Body)
	r.end = w.offset
	w.docs = append(w.docs, r)
	return Size{Chunks: len(chunks), Bytes: int64(len(doc.Body)), Words: int64(r.Words)}
}

// addLabels records the words of a document's path and title, and returns how many its name has.
func (w *writer) addLabels(doc Input, name string) uint16 {
	w.counter.AddTitle(doc.Path)
	if doc.Title != path.Base(doc.Path) {
		w.counter.AddTitle(doc.Title)
	}
	w.counter.AddFolder(path.Dir(doc.Path))
	nameWords := w.counter.AddFileName(name)
	w.counter.Drain(func(stem analysis.Stem, tally analysis.Tally) { w.recorder.addLabel(stem, tally) })
	return uint16(min(nameWords, math.MaxUint16))
}

func (w *writer) store(s string) (offset int64) {
	offset = w.offset
	w.text = append(w.text, s)
	w.offset += int64(len(s))
	return offset
}

func (w *writer) writeTable(name string) error {
	records, positions := w.recorder.arrange(w.counter)
	dictionary, err := buildDictionary(positions)
	if err != nil {
		return err
	}
	f, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	out := bufio.NewWriterSize(f, 1<<18) // keeps its first error for Flush
	head := []header{{uint32(len(w.docs)), uint32(len(w.chunks)), uint32(len(records)), uint32(len(dictionary))}}
	for _, part := range [][]byte{disk.Bytes(head), disk.Bytes(w.docs), disk.Bytes(w.chunks), records, dictionary} {
		_, _ = out.Write(part)
	}
	for _, s := range w.text {
		_, _ = out.WriteString(s)
	}
	return errors.Join(out.Flush(), f.Sync(), f.Close())
}
