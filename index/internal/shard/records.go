package shard

import (
	"bytes"
	"encoding/binary"
	"slices"
	"strings"

	"github.com/blevesearch/vellum"

	"github.com/agt/agt/index/internal/analysis"
)

// A record says where one stem occurs in one document. It is a row of unsigned varints: the
// document's number; the fields of its Summary; the length in bytes of the rest; and then for
// each chunk that has the stem, how far it is from the last such chunk, and its tally.
//
// A stem's records lie together, after their count, and a dictionary gives their position. The
// dictionary is bleve's. Its whole segments would hold the same, but are much slower to write.

// recorder builds the records of one document after another.
type recorder struct {
	records  []byte // of the finished documents, in order
	finished []finishedRecord

	open  []openRecord // of the current one
	slots []int32      // by stem id, 1 + its index in open; or 0
}

type openRecord struct {
	Summary
	stem      analysis.Stem
	lastChunk int
	places    []byte
}

type finishedRecord struct {
	stem   analysis.Stem
	length int32
}

// addLabel records a stem of the title or path. These come before the chunks'.
func (r *recorder) addLabel(stem analysis.Stem, label analysis.Tally) *openRecord {
	if len(r.open) == cap(r.open) {
		r.open = append(r.open, openRecord{})
	} else {
		r.open = r.open[:len(r.open)+1] // which keeps an earlier record's memory
	}
	for int(stem) >= len(r.slots) {
		r.slots = append(r.slots, 0)
	}
	r.slots[stem] = int32(len(r.open))
	record := &r.open[len(r.open)-1]
	*record = openRecord{Summary: Summary{Label: label}, stem: stem, places: record.places[:0]}
	return record
}

// addPlace records a stem of a chunk, given its number in the document and its length.
func (r *recorder) addPlace(stem analysis.Stem, chunk int, words uint32, tally analysis.Tally) {
	var record *openRecord
	if int(stem) < len(r.slots) && r.slots[stem] != 0 {
		record = &r.open[r.slots[stem]-1]
	} else {
		record = r.addLabel(stem, 0)
	}
	if record.Places == 0 || words < record.Best.Words {
		record.Best.Words = words
	}
	record.Best.Tally |= tally
	record.Count += uint32(tally.Text())
	record.Places++
	record.places = binary.AppendUvarint(record.places, uint64(chunk-record.lastChunk))
	record.places = binary.AppendUvarint(record.places, uint64(tally))
	record.lastChunk = chunk
}

// finish ends a document, given its number.
func (r *recorder) finish(doc int) {
	for i := range r.open {
		record, start := &r.open[i], len(r.records)
		head := [headNumbers]uint32{
			uint32(doc), uint32(record.Label), uint32(record.Best.Tally), record.Best.Words, record.Count, record.Places, uint32(len(record.places)),
		}
		for _, n := range head {
			r.records = binary.AppendUvarint(r.records, uint64(n))
		}
		r.records = append(r.records, record.places...)
		r.finished = append(r.finished, finishedRecord{record.stem, int32(len(r.records) - start)})
		r.slots[record.stem] = 0
	}
	r.open = r.open[:0]
}

// headNumbers is how many numbers of a record come before its chunks.
const headNumbers = 7

type stemPosition struct {
	stem     string
	position int
}

// arrange puts each stem's records together, and returns them with their positions.
func (r *recorder) arrange(counter *analysis.Counter) (arranged []byte, positions []stemPosition) {
	runs := make([]struct{ count, length, next int }, len(r.slots))
	for _, record := range r.finished {
		runs[record.stem].count++
		runs[record.stem].length += int(record.length)
	}
	arranged = make([]byte, 0, len(r.records)+len(runs))
	for stem := range runs {
		if run := &runs[stem]; run.count > 0 {
			positions = append(positions, stemPosition{counter.Text(analysis.Stem(stem)), len(arranged)})
			arranged = binary.AppendUvarint(arranged, uint64(run.count))
			run.next = len(arranged)
			arranged = append(arranged, make([]byte, run.length)...)
		}
	}
	records := r.records
	for _, record := range r.finished {
		run := &runs[record.stem]
		run.next += copy(arranged[run.next:], records[:record.length])
		records = records[record.length:]
	}
	return arranged, positions
}

func buildDictionary(positions []stemPosition) ([]byte, error) {
	slices.SortFunc(positions, func(a, b stemPosition) int { return strings.Compare(a.stem, b.stem) })
	var built bytes.Buffer
	// With no registry, stems share no endings, which saves more time than it costs space.
	builder, err := vellum.New(&built, &vellum.BuilderOpts{Encoder: 1, RegistryMRUSize: 1})
	if err != nil {
		return nil, err
	}
	var key []byte
	for _, p := range positions {
		key = append(key[:0], p.stem...)
		if err := builder.Insert(key, uint64(p.position)); err != nil {
			return nil, err
		}
	}
	err = builder.Close()
	return built.Bytes(), err
}

// nextNumber returns the varint at a position, and the position after it. Unlike
// binary.Uvarint it is inlined, and it panics at the end of a damaged table.
func nextNumber(records []byte, at int) (n uint32, next int) {
	for shift := 0; ; shift += 7 {
		b := records[at]
		at++
		n |= uint32(b&0x7f) << (shift & 31)
		if b < 0x80 {
			return n, at
		}
	}
}
