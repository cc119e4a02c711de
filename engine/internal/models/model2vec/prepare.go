package model2vec

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/agt/agt/resources"
)

const maxTokenizerBytes = 128 << 20

// prepared is tokenizer.json with its vocabulary sorted. To parse and sort a large
// vocabulary takes far longer than a search, so the result is kept in a file.
type prepared struct {
	Normalizer, PreTokenizer json.RawMessage
	Added                    []addedToken
	Vocabulary               vocabulary
	// Size is the number of ids, and Unknown the one for text that no token covers.
	Size    int
	Unknown int32

	// These are for WordPiece.
	Continuation string
	MaxWordRunes int

	// These are for Unigram. Scores holds the logarithm of each id's probability.
	Scores      []float64
	LowestScore float64
}

// addedToken is found in a text before the rest is cut into tokens.
type addedToken struct {
	ID         int32  `json:"id"`
	Content    string `json:"content"`
	SingleWord bool   `json:"single_word"`
	TrimLeft   bool   `json:"lstrip"`
	TrimRight  bool   `json:"rstrip"`
	Normalized bool   `json:"normalized"`
}

// loadTokenizer reads a tokenizer.json. If cache names a file that was made from
// the same version, it reads that instead; otherwise it writes that file.
func loadTokenizer(file, cache, version string) (*tokenizer, error) {
	if p, ok := readPrepared(cache, version); ok {
		return newTokenizer(p)
	}
	if info, err := os.Stat(file); err == nil && info.Size() > maxTokenizerBytes {
		return nil, fmt.Errorf("it is larger than %d MiB", maxTokenizerBytes>>20)
	}
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	p, err := prepare(data)
	if err != nil {
		return nil, err
	}
	writePrepared(cache, version, p)
	return newTokenizer(p)
}

// modelSpec is the "model" of a tokenizer.json.
type modelSpec struct {
	Type         string          `json:"type"`
	Vocabulary   json.RawMessage `json:"vocab"`
	UnknownToken string          `json:"unk_token"`
	Continuation string          `json:"continuing_subword_prefix"`
	MaxWordRunes int             `json:"max_input_chars_per_word"`
	UnknownID    *int32          `json:"unk_id"`
	ByteFallback bool            `json:"byte_fallback"`
}

func prepare(data []byte) (prepared, error) {
	var spec struct {
		Normalizer   json.RawMessage `json:"normalizer"`
		PreTokenizer json.RawMessage `json:"pre_tokenizer"`
		Added        []addedToken    `json:"added_tokens"`
		Model        modelSpec       `json:"model"`
	}
	text, err := resources.DecodeText(data)
	if err == nil {
		err = json.Unmarshal([]byte(text), &spec)
	}
	if err != nil {
		return prepared{}, fmt.Errorf("it is not a tokenizer: %w", err)
	}
	p := prepared{Normalizer: spec.Normalizer, PreTokenizer: spec.PreTokenizer, Added: spec.Added}
	switch spec.Model.Type {
	case "WordPiece":
		err = p.readWordPiece(spec.Model)
	case "Unigram":
		err = p.readUnigram(spec.Model)
	default:
		err = fmt.Errorf("its type is %.40q, and agt runs only WordPiece and Unigram tokenizers", spec.Model.Type)
	}
	for _, added := range p.Added {
		p.Size = max(p.Size, int(added.ID)+1)
	}
	return p, err
}

func (p *prepared) readWordPiece(spec modelSpec) error {
	var ids map[string]int32
	if err := json.Unmarshal(spec.Vocabulary, &ids); err != nil {
		return fmt.Errorf("in its vocabulary: %w", err)
	}
	unknown, ok := ids[spec.UnknownToken]
	if !ok {
		return errors.New("its unk_token is not in its vocabulary")
	}
	p.Vocabulary = newVocabulary(ids)
	p.Unknown = unknown
	p.Size = int(slices.Max(p.Vocabulary.IDs)) + 1
	p.Continuation = spec.Continuation
	p.MaxWordRunes = spec.MaxWordRunes
	return nil
}

func (p *prepared) readUnigram(spec modelSpec) error {
	var pieces [][2]any
	if err := json.Unmarshal(spec.Vocabulary, &pieces); err != nil {
		return fmt.Errorf("in its vocabulary: %w", err)
	}
	if spec.ByteFallback {
		return errors.New("it uses byte_fallback, which agt does not support")
	}
	if spec.UnknownID == nil || *spec.UnknownID < 0 || int(*spec.UnknownID) >= len(pieces) {
		return errors.New("its unk_id is not in its vocabulary")
	}
	ids := make(map[string]int32, len(pieces))
	for id, piece := range pieces {
		token, isText := piece[0].(string)
		score, isNumber := piece[1].(float64)
		if !isText || !isNumber {
			return fmt.Errorf("entry %d of its vocabulary is not a token and a score", id)
		}
		ids[token] = int32(id)
		p.Scores = append(p.Scores, score)
	}
	p.Vocabulary = newVocabulary(ids)
	p.Unknown = *spec.UnknownID
	p.Size = len(pieces)
	p.LowestScore = slices.Min(p.Scores)
	return nil
}
