package model2vec

import (
	"iter"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// tokenizer turns a text into the ids that Hugging Face's tokenizers library would give,
// with no special tokens around them.
type tokenizer struct {
	prepared
	normalizer normalizer
	splitters  []splitter
	// raw and normalized are the added tokens that are looked for before and after normalizing.
	// Their ids are positions in Added.
	raw, normalized vocabulary
}

func newTokenizer(p prepared) (*tokenizer, error) {
	t := &tokenizer{prepared: p}
	var err error
	t.normalizer, err = parseNormalizer(p.Normalizer)
	if err != nil {
		return nil, err
	}
	t.splitters, err = parseSplitters(p.PreTokenizer)
	if err != nil {
		return nil, err
	}
	raw, normalized := map[string]int32{}, map[string]int32{}
	for i, added := range p.Added {
		if !added.Normalized {
			raw[added.Content] = int32(i)
			continue
		}
		content, err := t.normalizer.apply(added.Content)
		if err != nil {
			return nil, err
		}
		normalized[content] = int32(i)
	}
	t.raw, t.normalized = newVocabulary(raw), newVocabulary(normalized)
	return t, nil
}

func (t *tokenizer) encode(text string) ([]int32, error) {
	var ids []int32
	for part, added := range t.aroundAdded(&t.raw, text) {
		part, err := t.normalizer.apply(part)
		if err != nil {
			return nil, err
		}
		for part, added := range t.aroundAdded(&t.normalized, part) {
			ids = t.appendWords(ids, part, t.splitters)
			ids = append(ids, added...)
		}
		ids = append(ids, added...)
	}
	// Model2Vec leaves out the unknown token of WordPiece, but not that of Unigram.
	if t.Scores == nil {
		ids = slices.DeleteFunc(ids, func(id int32) bool { return id == t.Unknown })
	}
	return ids, nil
}

// aroundAdded cuts a text at added tokens. It yields each part with the id of the token after it, if any.
func (t *tokenizer) aroundAdded(tokens *vocabulary, text string) iter.Seq2[string, []int32] {
	return func(yield func(string, []int32) bool) {
		start := 0
		for at := 0; at < len(text) && len(tokens.IDs) > 0; {
			length, position := tokens.beginningWith("").longest(text[at:])
			if length == 0 {
				at++
				continue
			}
			token := t.Added[position]
			before := text[start:at]
			end := at + length
			previous, _ := utf8.DecodeLastRuneInString(text[:at])
			following, _ := utf8.DecodeRuneInString(text[end:])
			at = end
			if token.SingleWord && (isWordRune(previous) || isWordRune(following)) {
				continue
			}
			if token.TrimLeft {
				before = strings.TrimRightFunc(before, unicode.IsSpace)
			}
			if token.TrimRight {
				at = len(text) - len(strings.TrimLeftFunc(text[end:], unicode.IsSpace))
			}
			if !yield(before, []int32{token.ID}) {
				return
			}
			start = at
		}
		yield(text[start:], nil)
	}
}

func isWordRune(r rune) bool { return unicode.In(r, unicode.L, unicode.M, unicode.Nd, unicode.Pc) }

// appendWords cuts a text into words with each splitter in turn, and the words into tokens.
func (t *tokenizer) appendWords(ids []int32, text string, splitters []splitter) []int32 {
	switch {
	case text == "":
		return ids
	case len(splitters) > 0:
		for _, word := range splitters[0](text) {
			ids = t.appendWords(ids, word, splitters[1:])
		}
		return ids
	case t.Scores != nil:
		return t.appendUnigram(ids, text)
	}
	return t.appendWordPiece(ids, text)
}

// appendWordPiece cuts a word into tokens, taking the longest that matches each time.
// If some part matches none, the whole word becomes the unknown token.
func (t *tokenizer) appendWordPiece(ids []int32, word string) []int32 {
	if utf8.RuneCountInString(word) > t.MaxWordRunes {
		return append(ids, t.Unknown)
	}
	first := len(ids)
	for prefix := ""; word != ""; prefix = t.Continuation {
		length, id := t.Vocabulary.beginningWith(prefix).longest(word)
		if length == 0 {
			return append(ids[:first], t.Unknown)
		}
		ids = append(ids, id)
		word = word[length:]
	}
	return ids
}

// appendUnigram takes the most probable sequence of tokens. A run of unknown characters is one token.
func (t *tokenizer) appendUnigram(ids []int32, word string) []int32 {
	const unknownPenalty = 10 // as in SentencePiece
	// best[i] is the last step of the best way to cover word[:i].
	type step struct {
		score float64
		from  int
		id    int32
	}
	best := slices.Repeat([]step{{score: math.Inf(-1)}}, len(word)+1)
	best[0].score = 0
	offer := func(from, length int, id int32, score float64) {
		if total := best[from].score + score; total > best[from+length].score {
			best[from+length] = step{total, from, id}
		}
	}
	for at := range word {
		_, width := utf8.DecodeRuneInString(word[at:])
		known := false
		for length, id := range t.Vocabulary.beginningWith("").matches(word[at:]) {
			offer(at, length, id, t.Scores[id])
			known = known || length == width
		}
		if !known {
			offer(at, width, t.Unknown, t.LowestScore-unknownPenalty)
		}
	}
	first := len(ids)
	for at := len(word); at > 0; at = best[at].from {
		continuesUnknown := best[at].id == t.Unknown && len(ids) > first && ids[len(ids)-1] == t.Unknown
		if !continuesUnknown {
			ids = append(ids, best[at].id)
		}
	}
	slices.Reverse(ids[first:])
	return ids
}
