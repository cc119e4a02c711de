package rank

import (
	"context"
	"slices"
	"sort"
	"sync"

	"github.com/agt/agt/index/internal/analysis"
	"github.com/agt/agt/index/internal/chunk"
	"github.com/agt/agt/index/internal/shard"
)

// Keywords is the outcome of a keyword search.
type Keywords struct {
	Hits  []Hit           // best first
	Words []analysis.Word // the query's, and then any related ones
	IDF   []float64       // by word; 0 for one that no document has
	// Parts are by chunk, if asked for. They are already scaled by the weight of its role.
	Parts       map[int32][]Part
	RoleWeights [chunk.Roles]float32
}

// keywordSearch is the state of one keyword search. It scores every document that has a word,
// but the passages only of those documents whose best passage could make the cut.
type keywordSearch struct {
	Keywords
	corpus  *Corpus
	scorers []wordScorer // by word
	*scratch
}

// scratch is the working memory of a keyword search.
type scratch struct {
	postings []shard.Posting // of all words
	matches  []match         // those that count, after an unused one
	docs     []docScore
	bounds   []Hit     // for each document that matches, its first passage and the most that any can score
	passages []Hit     // all that have been scored
	own      []float32 // what each passage of one document earns by itself
}

// match is a word in a document. A document's matches form a list, in the order of the words.
type match struct {
	word, posting, next int32
	shared              float32 // the part of its passage signal that every passage earns
}

type docScore struct {
	first, last int32   // of its matches, or 0
	shared      float32 // what every passage earns, apart from fileName
	fileName    float32
	mostOwn     float32 // the most that a passage can earn by itself
	namedWords  uint16  // how many words of the file's name the query has
	wholeName   bool    // whether one word of the query is all of it
}

// total is what every chunk of the document earns.
func (d *docScore) total(doc *shard.DocRecord) float32 { return d.shared + d.fileName*d.coverage(doc) }

// coverage is the share of the file's name that the query has. By it, "json array" prefers
// JsonArray.java to JsonArrayAdapter.java.
func (d *docScore) coverage(doc *shard.DocRecord) float32 {
	if d.wholeName || d.namedWords >= doc.NameWords {
		return 1
	}
	return float32(d.namedWords) / float32(doc.NameWords)
}

var scratches = sync.Pool{New: func() any { return new(scratch) }}

// Keyword returns the best of the chunks that have any of the words. Statistics count live
// chunks only, so an index that was updated ranks exactly like one built afresh.
func (c *Corpus) Keyword(ctx context.Context, words []analysis.Word, cut Cut, explain bool) (Keywords, error) {
	s := keywordSearch{corpus: c, scratch: scratches.Get().(*scratch)}
	defer scratches.Put(s.scratch)
	s.postings, s.matches, s.docs = s.postings[:0], zeros(s.matches, 1), zeros(s.docs, c.totalDocs)
	s.RoleWeights = roleWeights(words)
	err := s.add(ctx, words)
	if err != nil {
		return Keywords{}, err
	}
	related, err := s.relatedWords(s.scorePassages(cut))
	if err == nil && len(related) > 0 {
		err = s.add(ctx, related)
		s.scorePassages(cut)
	}
	if err != nil {
		return Keywords{}, err
	}
	s.Hits = c.top(s.passages, Cut{Count: cut.Count, PerDoc: cut.PerDoc})
	if explain {
		s.explain()
	}
	return s.Keywords, nil
}

func zeros[T any](old []T, n int) []T {
	values := slices.Grow(old[:0], n)[:n]
	clear(values)
	return values
}

// add scores the documents that have some words.
func (s *keywordSearch) add(ctx context.Context, words []analysis.Word) (err error) {
	for i := range words {
		from := len(s.postings)
		for _, p := range s.corpus.parts {
			s.postings, err = p.AppendPostings(s.postings, words[i].Stem, int32(p.firstDoc))
			if err != nil {
				return err
			}
		}
		s.scorers = append(s.scorers, s.corpus.newWordScorer(&words[i], s.postings[from:]))
		s.Words, s.IDF = append(s.Words, words[i]), append(s.IDF, 0)
		for posting := from; posting < len(s.postings); posting++ {
			s.addPosting(len(s.Words)-1, posting)
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
	}
	return nil
}

func (s *keywordSearch) addPosting(word, posting int) {
	w, p := &s.scorers[word], &s.postings[posting]
	doc := &s.docs[p.Doc]
	if !w.applies(p) || !w.finds() && doc.first == 0 {
		return
	}
	s.IDF[word] = w.idf
	shared, fileName := w.ofDocument(p)
	doc.shared += shared.Passage + shared.Document + shared.Name
	if fileName > 0 {
		doc.fileName += fileName
		doc.namedWords++
		doc.wholeName = doc.wholeName || p.Label.Defined()
	}
	passage, definition := w.ofPassage(p, p.Best, shared.Passage)
	doc.mostOwn += passage + definition

	added := int32(len(s.matches))
	s.matches = append(s.matches, match{word: int32(word), posting: int32(posting), shared: shared.Passage})
	if doc.first == 0 {
		doc.first = added
	} else {
		s.matches[doc.last].next = added
	}
	doc.last = added
}

// scorePassages scores the passages of the most promising documents, until no other document
// could make the cut. It returns the best passage of each that does, best first.
func (s *keywordSearch) scorePassages(cut Cut) (leaders []Hit) {
	s.bounds, s.passages = s.bounds[:0], s.passages[:0]
	for _, p := range s.corpus.parts {
		for i := range p.Docs {
			if doc, record := &s.docs[p.firstDoc+i], &p.Docs[i]; doc.first != 0 {
				most := (doc.total(record) + doc.mostOwn) * s.RoleWeights[record.Role]
				s.bounds = append(s.bounds, Hit{int32(p.firstChunk) + int32(record.FirstChunk), most})
			}
		}
	}
	for bound := range s.corpus.bestFirst(s.bounds) {
		if len(leaders) >= cut.Count && bound.Score <= leaders[cut.Count-1].Score {
			break
		}
		if cut.allows(s.corpus.Place(bound.Chunk)) {
			leader := s.scoreDocument(bound.Chunk)
			at := sort.Search(len(leaders), func(i int) bool { return leaders[i].Score < leader.Score })
			leaders = slices.Insert(leaders, at, leader)
		}
	}
	return leaders[:min(len(leaders), cut.Count)]
}

// scoreDocument scores the passages that match in the document that starts with a passage, and
// returns the best. If only its path or title matches, the first passage stands for it.
func (s *keywordSearch) scoreDocument(first int32) (leader Hit) {
	doc, record, chunks := s.document(first)
	p := s.corpus.partOf(first)
	s.own = zeros(s.own, len(chunks))
	for at := doc.first; at != 0; at = s.matches[at].next {
		m := s.matches[at]
		w, posting := &s.scorers[m.word], &s.postings[m.posting]
		for i, tally := range p.Places(posting) {
			if w.finds() || s.own[i] > 0 {
				passage, definition := w.ofPassage(posting, shard.Occurrence{Tally: tally, Words: chunks[i].Words}, m.shared)
				s.own[i] += passage + definition
			}
		}
	}
	shared := doc.total(record)
	for i, own := range s.own {
		if own <= 0 {
			continue
		}
		hit := Hit{first + int32(i), (shared + own) * s.RoleWeights[chunks[i].Role]}
		s.passages = append(s.passages, hit)
		if hit.Score > leader.Score {
			leader = hit
		}
	}
	if leader.Score == 0 {
		leader = Hit{first, shared * s.RoleWeights[record.Role]}
		s.passages = append(s.passages, leader)
	}
	return leader
}

// document returns the score, the record and the chunks of the document that holds a chunk.
func (s *keywordSearch) document(chunk int32) (*docScore, *shard.DocRecord, []shard.Chunk) {
	p := s.corpus.partOf(chunk)
	doc := int(p.Chunks[int(chunk)-p.firstChunk].Doc)
	record := &p.Docs[doc]
	return &s.docs[p.firstDoc+doc], record, p.Chunks[record.FirstChunk:][:record.Chunks]
}
