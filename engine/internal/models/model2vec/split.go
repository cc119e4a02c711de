package model2vec

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// splitter cuts a text into words, which no token may cross. tokenizer.json calls it a pre-tokenizer.
type splitter func(text string) []string

func parseSplitters(data json.RawMessage) ([]splitter, error) {
	if len(data) == 0 || string(data) == "null" {
		return nil, nil
	}
	spec := struct {
		Type           string            `json:"type"`
		Steps          []json.RawMessage `json:"pretokenizers"`
		Replacement    string            `json:"replacement"`
		Prepend        string            `json:"prepend_scheme"`
		AddPrefixSpace bool              `json:"add_prefix_space"`
		Split          bool              `json:"split"`
	}{AddPrefixSpace: true, Split: true}
	if err := json.Unmarshal(data, &spec); err != nil {
		return nil, fmt.Errorf("in its pre_tokenizer: %w", err)
	}
	switch spec.Type {
	case "BertPreTokenizer":
		return []splitter{strings.Fields, splitAtPunctuation}, nil
	case "WhitespaceSplit":
		return []splitter{strings.Fields}, nil
	case "Metaspace":
		if spec.Prepend == "first" || utf8.RuneCountInString(spec.Replacement) != 1 {
			return nil, fmt.Errorf("its Metaspace has settings that agt does not support: %.200s", data)
		}
		prepend := spec.AddPrefixSpace && cmp.Or(spec.Prepend, "always") == "always"
		return []splitter{markSpaces(spec.Replacement, prepend, spec.Split)}, nil
	case "Sequence":
		var all []splitter
		for _, step := range spec.Steps {
			splitters, err := parseSplitters(step)
			if err != nil {
				return nil, err
			}
			all = append(all, splitters...)
		}
		return all, nil
	}
	return nil, fmt.Errorf("its pre_tokenizer is %.40q, which agt does not support", spec.Type)
}

// splitAtPunctuation makes each punctuation mark a word. BERT counts ASCII symbols, such as $, as punctuation.
func splitAtPunctuation(text string) (words []string) {
	start := 0
	for at, r := range text {
		if unicode.IsPunct(r) || r < utf8.RuneSelf && unicode.IsSymbol(r) {
			end := at + utf8.RuneLen(r)
			words = append(words, text[start:at], text[at:end])
			start = end
		}
	}
	return append(words, text[start:])
}

// markSpaces writes each space as mark, which then begins a word if split is set.
func markSpaces(mark string, prepend, split bool) splitter {
	return func(text string) []string {
		text = strings.ReplaceAll(text, " ", mark)
		if prepend && !strings.HasPrefix(text, mark) {
			text = mark + text
		}
		if !split {
			return []string{text}
		}
		words := strings.Split(text, mark)
		for i := 1; i < len(words); i++ {
			words[i] = mark + words[i]
		}
		return words
	}
}
