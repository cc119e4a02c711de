package rank

import (
	"github.com/agt/agt/index/internal/analysis"
	"github.com/agt/agt/index/internal/shard"
)

// Part is what one word adds to a chunk's score.
type Part struct {
	Signals
	Word            int // its index in Keywords.Words
	InText, InTitle int
	Exact           bool
}

// explain works out the parts of each hit's score.
func (s *keywordSearch) explain() {
	s.Parts = map[int32][]Part{}
	for _, hit := range s.Hits {
		s.Parts[hit.Chunk] = s.parts(hit.Chunk)
	}
}

func (s *keywordSearch) parts(chunk int32) (parts []Part) {
	doc, record, _ := s.document(chunk)
	place := s.corpus.Place(chunk)
	number := uint32(int(chunk)-s.corpus.partOf(chunk).firstChunk) - record.FirstChunk
	weight := s.RoleWeights[place.Role]
	found := false
	for at := doc.first; at != 0; at = s.matches[at].next {
		m := s.matches[at]
		w, p := &s.scorers[m.word], &s.postings[m.posting]
		signals, fileName := w.ofDocument(p)
		signals.Name += fileName * doc.coverage(record)
		tally, forms := tallyIn(place.Shard, p, number), p.Label|p.Best.Tally
		if tally != 0 && (found || w.finds()) {
			passage, definition := w.ofPassage(p, shard.Occurrence{Tally: tally, Words: place.Words}, m.shared)
			signals.Passage += passage
			signals.Definition = definition
			found, forms = true, p.Label|tally
		}
		parts = append(parts, Part{
			Signals: Signals{weight * signals.Passage, weight * signals.Document, weight * signals.Name, weight * signals.Definition},
			Word:    int(m.word), InText: tally.Text(), InTitle: tally.Title() + p.Label.Title(), Exact: forms.Has(w.word),
		})
	}
	return parts
}

// tallyIn returns a posting's tally in one chunk of its document, or 0.
func tallyIn(s *shard.Shard, p *shard.Posting, number uint32) analysis.Tally {
	for i, tally := range s.Places(p) {
		if i == number {
			return tally
		}
	}
	return 0
}
