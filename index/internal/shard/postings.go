package shard

import (
	"iter"

	"github.com/agt/agt/index/internal/analysis"
)

// Summary is what ranking a document needs to know of a stem in it.
type Summary struct {
	Label  analysis.Tally // of its title and path
	Count  uint32         // occurrences in its text
	Places uint32         // how many of its chunks have the stem
	// Best is at least as good as any of those chunks: it has every bit of their tallies, and
	// the length of the shortest.
	Best Occurrence
}

// Occurrence is what ranking a chunk needs to know of a stem in it.
type Occurrence struct {
	Tally analysis.Tally
	Words uint32 // the chunk's length
}

// Posting is a document that has a stem.
type Posting struct {
	Summary
	Doc   int32
	Words uint32 // the document's length
	Code  bool   // whether it is code

	places int32 // their position in the records
}

// AppendPostings appends the live documents that have a stem, numbering them from first.
func (s *Shard) AppendPostings(dst []Posting, stem string, first int32) ([]Posting, error) {
	count, at, err := s.lookUp(stem)
	for range count {
		var n [headNumbers]uint32
		for i := range n {
			n[i], at = nextNumber(s.records, at)
		}
		if doc := n[0]; !s.dead[doc] {
			summary := Summary{Label: analysis.Tally(n[1]), Best: Occurrence{analysis.Tally(n[2]), n[3]}, Count: n[4], Places: n[5]}
			dst = append(dst, Posting{summary, first + int32(doc), s.Docs[doc].Words, s.Docs[doc].Code, int32(at)})
		}
		at += int(n[6])
	}
	return dst, err
}

// Places yields the chunks of a posting, by their number in its document, and their tallies.
func (s *Shard) Places(p *Posting) iter.Seq2[uint32, analysis.Tally] {
	return func(yield func(uint32, analysis.Tally) bool) {
		var chunk, gap, tally uint32
		at := int(p.places)
		for range p.Places {
			gap, at = nextNumber(s.records, at)
			tally, at = nextNumber(s.records, at)
			chunk += gap
			if !yield(chunk, analysis.Tally(tally)) {
				return
			}
		}
	}
}

// CountDocs returns how many live documents have a stem.
func (s *Shard) CountDocs(stem string) (int, error) {
	if s.anyDead {
		live, err := s.AppendPostings(nil, stem, 0)
		return len(live), err
	}
	count, _, err := s.lookUp(stem)
	return int(count), err
}

// lookUp returns how many records a stem has, and the position of the first.
func (s *Shard) lookUp(stem string) (count uint32, at int, err error) {
	position, found, err := s.stems.Get([]byte(stem))
	if err != nil || !found {
		return 0, 0, err
	}
	count, at = nextNumber(s.records, int(position))
	return count, at, nil
}
