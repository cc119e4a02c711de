package rank

import (
	"context"
	"math"

	"github.com/agt/agt/index/internal/analysis"
	"github.com/agt/agt/index/internal/shard"
)

// Keyword scores are BM25F over a chunk's text and its title field.
const (
	saturation  = 1.5  // BM25's k1
	lengthBias  = 0.75 // BM25's b
	titleWeight = 2    // how many occurrences in the text one in the title is worth
	exactShare  = 0.1  // the share of a word's score that only its exact form earns
)

// Part is what one query word adds to a chunk's score.
type Part struct {
	Word        int     // its index in the query
	Text, Title float32 // occurrences, in any form
	Exact       float32 // how many of those have the exact form
	Score       float32
}

// Keywords is the outcome of a keyword search.
type Keywords struct {
	Hits  []Hit
	IDF   []float64        // by query word
	Parts map[int32][]Part // by chunk, if asked for
}

type occurrence struct {
	chunk                     int32
	words                     float32 // the chunk's length
	text, title               float32
	exactInText, exactInTitle float32
}

// Keyword scores every chunk that has any of the words. Statistics count live chunks only,
// so an index that was updated ranks exactly like one built afresh.
func (c *Corpus) Keyword(ctx context.Context, words []analysis.Word, explain bool) (Keywords, error) {
	out := Keywords{IDF: make([]float64, len(words))}
	if explain {
		out.Parts = map[int32][]Part{}
	}
	average := max(float32(c.live.Words)/float32(max(c.live.Chunks, 1)), 1)
	// Both hold, by chunk, a position in a list plus one.
	hitAt, foundAt := make([]int32, c.total), make([]int32, c.total)
	var found []occurrence
	for i, word := range words {
		err := ctx.Err()
		if err == nil {
			found, err = c.find(word, found[:0], foundAt)
		}
		if err != nil {
			return out, err
		}
		n := float64(len(found))
		out.IDF[i] = math.Log(1 + (float64(c.live.Chunks)-n+0.5)/(n+0.5))
		weight := float32(word.Weight * out.IDF[i])
		for _, o := range found {
			foundAt[o.chunk] = 0
			length := 1 - lengthBias + lengthBias*o.words/average
			score := weight * ((1-exactShare)*saturate(o.text/length+titleWeight*o.title) +
				exactShare*saturate(o.exactInText/length+titleWeight*o.exactInTitle))
			if hitAt[o.chunk] == 0 {
				out.Hits = append(out.Hits, Hit{Chunk: o.chunk})
				hitAt[o.chunk] = int32(len(out.Hits))
			}
			out.Hits[hitAt[o.chunk]-1].Score += score
			if explain {
				out.Parts[o.chunk] = append(out.Parts[o.chunk], Part{i, o.text, o.title, o.exactInText + o.exactInTitle, score})
			}
		}
	}
	return out, nil
}

func saturate(freq float32) float32 { return freq * (saturation + 1) / (freq + saturation) }

// find appends the chunks that have the word in any form.
func (c *Corpus) find(word analysis.Word, found []occurrence, foundAt []int32) ([]occurrence, error) {
	prefix, exactTerm := word.Prefix(), word.Term()
	for _, p := range c.parts {
		for _, field := range []string{shard.TextField, shard.TitleField} {
			terms, err := p.Terms(field, prefix)
			if err != nil {
				return nil, err
			}
			for _, term := range terms {
				inTitle, exact := field == shard.TitleField, term == exactTerm
				err := p.Postings(field, term, func(chunk uint32, freq float32) {
					n := p.first + int(chunk)
					if foundAt[n] == 0 {
						found = append(found, occurrence{chunk: int32(n), words: float32(p.Chunks[chunk].Words)})
						foundAt[n] = int32(len(found))
					}
					found[foundAt[n]-1].add(freq, inTitle, exact)
				})
				if err != nil {
					return nil, err
				}
			}
		}
	}
	return found, nil
}

func (o *occurrence) add(freq float32, inTitle, exact bool) {
	all, same := &o.text, &o.exactInText
	if inTitle {
		all, same = &o.title, &o.exactInTitle
	}
	*all += freq
	if exact {
		*same += freq
	}
}
