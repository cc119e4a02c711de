package rank

import (
	"cmp"
	"slices"
	"strings"

	"github.com/agt/agt/index/internal/analysis"
)

// A question seldom has all the words of its answers, but the best answers share theirs. So
// those words are added to the query: this is known as pseudo-relevance feedback.
const (
	feedbackPassages = 10  // how many are read; the usual number
	feedbackWords    = 10  // how many words are added; the usual number
	feedbackWeight   = 0.3 // of those together, relative to the typed words together
	minQuestionWords = 3   // fewer are a look-up, which should find just what was typed
)

// relatedWords returns the words that set the leading passages apart. It returns none if any of
// them is code, whose shared words are the language's, or if so few documents match that to
// lead means nothing.
func (s *keywordSearch) relatedWords(leaders []Hit) ([]analysis.Word, error) {
	typed, typedWeight := 0, 0.0
	for i, w := range s.Words {
		if w.Origin == analysis.Typed && s.IDF[i] > 0 {
			typed++
			typedWeight += w.Weight
		}
	}
	isCode := func(hit Hit) bool { return s.corpus.Place(hit.Chunk).IsCode() }
	if typed < minQuestionWords || len(leaders) < 2*feedbackPassages || slices.ContainsFunc(leaders[:feedbackPassages], isCode) {
		return nil, nil
	}
	words, err := s.sharedWords(leaders[:feedbackPassages])
	slices.SortFunc(words, func(a, b analysis.Word) int {
		return cmp.Or(cmp.Compare(b.Weight, a.Weight), strings.Compare(a.Stem, b.Stem))
	})
	words = words[:min(len(words), feedbackWords)]
	total := 0.0
	for _, w := range words {
		total += w.Weight
	}
	for i := range words {
		words[i].Weight *= feedbackWeight * typedWeight / total
	}
	return words, err
}

// sharedWords returns the words of more than one of the passages, weighted by their scores there.
// A passage counts by the square of its own score, so that a clear leader has the most say.
func (s *keywordSearch) sharedWords(passages []Hit) ([]analysis.Word, error) {
	type evidence struct {
		passages int
		weight   float64
	}
	stems := map[analysis.Stem]evidence{}
	counter := analysis.NewCounter()
	perWord := lengthBias * float32(s.corpus.live.Chunks) / float32(s.corpus.live.Words)
	for _, hit := range passages {
		place := s.corpus.Place(hit.Chunk)
		words := counter.AddText(place.Shard.Text(place.Chunk))
		length := 1 - lengthBias + perWord*float32(words)
		counter.Drain(func(stem analysis.Stem, tally analysis.Tally) {
			e := stems[stem]
			stems[stem] = evidence{e.passages + 1, e.weight + float64(hit.Score*hit.Score*saturate(float32(tally.Text())/length))}
		})
	}
	var words []analysis.Word
	for stem, e := range stems {
		if e.passages == 1 || counter.IsStop(stem) {
			continue
		}
		docs, err := s.corpus.countDocs(counter.Text(stem))
		if err != nil {
			return nil, err
		}
		words = append(words, analysis.RelatedWord(counter.Text(stem), e.weight*idf(docs, s.corpus.liveDocs)))
	}
	return words, nil
}

func (c *Corpus) countDocs(stem string) (int, error) {
	total := 0
	for _, p := range c.parts {
		count, err := p.CountDocs(stem)
		if err != nil {
			return 0, err
		}
		total += count
	}
	return total, nil
}
