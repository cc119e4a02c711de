package rank

import (
	"math"

	"github.com/agt/agt/index/internal/analysis"
	"github.com/agt/agt/index/internal/chunk"
	"github.com/agt/agt/index/internal/shard"
)

// A passage, and the document around it, are each scored by BM25F over text and title.
const (
	saturation  = 2   // BM25's k1, at the top of its usual range: a subject is named often
	lengthBias  = 0.5 // BM25's b, below the usual 0.75: a three-line function is seldom the answer
	titleWeight = 2   // how many occurrences in the text one in a title, path or symbol is worth
	inexact     = 0.8 // the share of its score that a word earns in another form only
)

// A name says what its author took a thing to be. A word of a file's name earns its rarity
// among files' names, and these are relative to that.
const (
	folderWeight     = 0.5 // a folder's name is shared by files on many subjects
	definitionWeight = 2   // whoever types an identifier mostly wants its definition
)

// asideWeight scales the score of a test, an example or the like, which repeats the words of
// the code that it is about.
const asideWeight = 0.5

// Signals are the parts of a keyword score.
type Signals struct {
	Passage    float32 // the passage has the word
	Document   float32 // its document has it
	Name       float32 // the name of its file or folder has it
	Definition float32 // the passage defines it
}

// wordScorer scores the postings of one word.
type wordScorer struct {
	word *analysis.Word
	idf  float64 // among passages
	// scale is the word's weight times its rarity, which each signal measures in its own way.
	scale Signals
	// passageWord and documentWord are what one word of text adds to BM25's length factor.
	passageWord, documentWord float32
}

func (c *Corpus) newWordScorer(word *analysis.Word, postings []shard.Posting) wordScorer {
	var passages, named, defining int
	for i := range postings {
		p := &postings[i]
		passages += max(int(p.Places), 1)
		if p.Label.InFileName() {
			named++
		}
		if p.Best.Tally.Defined() {
			defining++
		}
	}
	words := max(float32(c.live.Words), 1)
	w := wordScorer{
		word: word, idf: idf(passages, c.live.Chunks),
		passageWord: lengthBias * float32(c.live.Chunks) / words, documentWord: lengthBias * float32(c.liveDocs) / words,
	}
	w.scale.Passage = float32(word.Weight * w.idf)
	w.scale.Document = float32(word.Weight * idf(len(postings), c.liveDocs))
	if w.finds() {
		w.scale.Name = float32(word.Weight * idf(named, c.liveDocs))
	}
	if word.Identifier {
		w.scale.Definition = float32(word.Weight * definitionWeight * idf(defining, c.liveDocs))
	}
	return w
}

// idf is the rarity of what some of all have.
func idf(some, all int) float64 {
	return math.Log(1 + (float64(all-some)+0.5)/(float64(some)+0.5))
}

// applies reports whether the word counts here. A shortened one counts only in code: in prose, "form" is not "format".
func (w *wordScorer) applies(p *shard.Posting) bool {
	return p.Code || w.word.Origin != analysis.Shortened
}

// finds reports whether the word alone makes a match. A related word only strengthens what has matched already.
func (w *wordScorer) finds() bool { return w.word.Origin != analysis.Related }

// ofDocument returns what the word adds to every passage of a document. The signal of the
// file's name is apart, since it is yet to be scaled by how much of the name the query has.
func (w *wordScorer) ofDocument(p *shard.Posting) (s Signals, fileName float32) {
	label := titleWeight * float32(p.Label.Title())
	text := float32(p.Count) / (1 - lengthBias + w.documentWord*float32(p.Words))
	s.Passage = w.scale.Passage * saturate(label) * w.exactness(p.Label)
	s.Document = w.scale.Document * saturate(label+text) * w.exactness(p.Label|p.Best.Tally)
	switch {
	case p.Label.InFileName():
		fileName = w.scale.Name * w.exactness(p.Label)
	case p.Label.InFolder():
		s.Name = w.scale.Name * folderWeight * w.exactness(p.Label)
	}
	return s, fileName
}

// ofPassage returns what the word adds to one passage, beyond shared, which ofDocument gave.
func (w *wordScorer) ofPassage(p *shard.Posting, place shard.Occurrence, shared float32) (passage, definition float32) {
	title := titleWeight * float32(p.Label.Title()+place.Tally.Title())
	text := float32(place.Tally.Text()) / (1 - lengthBias + w.passageWord*float32(place.Words))
	passage = w.scale.Passage*saturate(title+text)*w.exactness(p.Label|place.Tally) - shared
	if place.Tally.Defined() {
		definition = w.scale.Definition
		if !place.Tally.DefinedAs(w.word) || !place.Tally.Has(w.word) {
			definition /= 2 // it is probably another name
		}
	}
	return passage, definition
}

func saturate(frequency float32) float32 {
	return (saturation + 1) * frequency / (frequency + saturation)
}

func (w *wordScorer) exactness(t analysis.Tally) float32 {
	if t.Has(w.word) {
		return 1
	}
	return inexact
}

// roleWeights returns what scales a passage's score, by its role. A query that names a role lifts it.
func roleWeights(words []analysis.Word) (weights [chunk.Roles]float32) {
	for role := range weights {
		weights[role] = asideWeight
	}
	weights[chunk.Main] = 1
	for _, w := range words {
		if w.Origin == analysis.Typed {
			weights[roleNamedBy(w.Stem)] = 1
		}
	}
	return weights
}

func roleNamedBy(stem string) chunk.Role {
	switch stem {
	case "test", "spec", "mock", "fixtur", "benchmark":
		return chunk.Test
	case "exampl", "sampl", "demo":
		return chunk.Example
	case "vendor":
		return chunk.Vendored
	case "generat":
		return chunk.Generated
	case "changelog", "chang", "releas", "version":
		return chunk.Changelog
	}
	return chunk.Main
}
