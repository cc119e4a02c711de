package rank

import (
	"cmp"
	"slices"
)

// Signal is a chunk's score from one kind of search. It is zero if that search did not put
// the chunk forward.
type Signal struct {
	Raw  float64
	Norm float64 // min-max normalised over that search's candidates; 1 if they are all equal
}

// Candidate is a chunk that either search put forward.
type Candidate struct {
	Chunk           int32
	Keyword, Vector Signal
	Score           float64
}

// Merge joins two lists of hits, each ordered best first. It leaves Score to the caller.
func Merge(keyword, vector []Hit) []Candidate {
	var all []Candidate
	at := map[int32]int{}
	for _, hit := range keyword {
		at[hit.Chunk] = len(all)
		all = append(all, Candidate{Chunk: hit.Chunk, Keyword: signal(hit, keyword)})
	}
	for _, hit := range vector {
		if i, ok := at[hit.Chunk]; ok {
			all[i].Vector = signal(hit, vector)
		} else {
			all = append(all, Candidate{Chunk: hit.Chunk, Vector: signal(hit, vector)})
		}
	}
	return all
}

func signal(hit Hit, among []Hit) Signal {
	raw, high, low := float64(hit.Score), float64(among[0].Score), float64(among[len(among)-1].Score)
	if high == low {
		return Signal{raw, 1}
	}
	return Signal{raw, (raw - low) / (high - low)}
}

// Group is one result: a chunk, or a document's chunks.
type Group struct {
	Best   Candidate
	Scores []float64 // of its chunks, best first
	Score  float64
}

// Group makes results of the best perDoc candidates of each document, and orders them best
// first. With byDoc, a document is one result, scored by agg: "sum", "avg", or else the best.
func (c *Corpus) Group(candidates []Candidate, byDoc bool, perDoc int, agg string) []Group {
	slices.SortFunc(candidates, func(a, b Candidate) int {
		if a.Score != b.Score {
			return cmp.Compare(b.Score, a.Score)
		}
		return c.Compare(a.Chunk, b.Chunk)
	})
	var groups []Group
	taken, at := map[DocKey]int{}, map[DocKey]int{}
	for _, candidate := range candidates {
		doc := c.Place(candidate.Chunk).Key()
		if taken[doc]++; taken[doc] > perDoc {
			continue
		}
		if !byDoc || taken[doc] == 1 {
			at[doc] = len(groups)
			groups = append(groups, Group{Best: candidate})
		}
		g := &groups[at[doc]]
		g.Scores = append(g.Scores, candidate.Score)
		g.Score = aggregate(g.Scores, agg)
	}
	slices.SortStableFunc(groups, func(a, b Group) int { return cmp.Compare(b.Score, a.Score) })
	return groups
}

func aggregate(scores []float64, agg string) float64 {
	var sum float64
	for _, s := range scores {
		sum += s
	}
	switch agg {
	case "sum":
		return sum
	case "avg":
		return sum / float64(len(scores))
	}
	return scores[0]
}
