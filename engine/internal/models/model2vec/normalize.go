package model2vec

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// maxGrowth is how many times longer a normalizer may make a text. A model
// may be part of a cloned repository, and must not be able to use up memory.
const maxGrowth = 64

// normalizer is the steps that bring a text into the form that the vocabulary has.
type normalizer []func(string) string

func (n normalizer) apply(text string) (string, error) {
	limit := maxGrowth * (len(text) + 1)
	for _, step := range n {
		text = step(text)
		if len(text) > limit {
			return "", errors.New("its normalizer makes a text many times longer")
		}
	}
	return text, nil
}

// normalizerSpec has the keys of every type of normalizer.
type normalizerSpec struct {
	Type  string           `json:"type"`
	Steps []normalizerSpec `json:"normalizers"`

	Clean        bool  `json:"clean_text"`
	Chinese      bool  `json:"handle_chinese_chars"`
	StripAccents *bool `json:"strip_accents"`
	Lowercase    bool  `json:"lowercase"`

	Pattern struct{ String, Regex string } `json:"pattern"`
	Content string                         `json:"content"`

	StripLeft  bool `json:"strip_left"`
	StripRight bool `json:"strip_right"`

	Charsmap []byte `json:"precompiled_charsmap"`
}

func parseNormalizer(data json.RawMessage) (normalizer, error) {
	if len(data) == 0 || string(data) == "null" {
		return nil, nil
	}
	var spec normalizerSpec
	if err := json.Unmarshal(data, &spec); err != nil {
		return nil, fmt.Errorf("in its normalizer: %w", err)
	}
	return spec.build()
}

func (spec normalizerSpec) build() (normalizer, error) {
	switch spec.Type {
	case "Sequence":
		var all normalizer
		for _, step := range spec.Steps {
			built, err := step.build()
			if err != nil {
				return nil, err
			}
			all = append(all, built...)
		}
		return all, nil
	case "BertNormalizer":
		return spec.bert(), nil
	case "Replace":
		return spec.replace()
	case "Strip":
		return normalizer{spec.strip}, nil
	case "Lowercase":
		return normalizer{lowercase}, nil
	case "NFC", "NFD", "NFKC", "NFKD":
		form := map[string]norm.Form{"NFC": norm.NFC, "NFD": norm.NFD, "NFKC": norm.NFKC, "NFKD": norm.NFKD}[spec.Type]
		return normalizer{form.String}, nil
	case "Precompiled":
		table, err := parseCharsmap(spec.Charsmap)
		return normalizer{table.apply}, err
	}
	return nil, fmt.Errorf("its normalizer is %.40q, which agt does not support", spec.Type)
}

func (spec normalizerSpec) bert() (steps normalizer) {
	if spec.Clean {
		steps = append(steps, cleanText)
	}
	if spec.Chinese {
		steps = append(steps, separateIdeographs)
	}
	if spec.StripAccents == nil && spec.Lowercase || spec.StripAccents != nil && *spec.StripAccents {
		steps = append(steps, stripAccents)
	}
	if spec.Lowercase {
		steps = append(steps, lowercase)
	}
	return steps
}

// cleanText drops invisible characters, and makes every kind of space a plain one.
func cleanText(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r >= ' ' && r <= '~':
			return r
		case r == '\t' || r == '\n' || r == '\r':
			return ' '
		case r == unicode.ReplacementChar || unicode.In(r, unicode.Cc, unicode.Cf, unicode.Co):
			return -1
		case unicode.IsSpace(r):
			return ' '
		}
		return r
	}, text)
}

func separateIdeographs(text string) string {
	var out strings.Builder
	out.Grow(len(text))
	for _, r := range text {
		if isIdeograph(r) {
			out.WriteString(" " + string(r) + " ")
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// isIdeograph uses the blocks that the tokenizers library does, which are not all of Unicode's Han.
func isIdeograph(r rune) bool {
	if r < 0x3400 {
		return false
	}
	for _, block := range [...][2]rune{
		{0x3400, 0x4DBF}, {0x4E00, 0x9FFF}, {0xF900, 0xFAFF}, {0x20000, 0x2A6DF}, {0x2A700, 0x2B81F}, {0x2B920, 0x2CEAF}, {0x2F800, 0x2FA1F},
	} {
		if r >= block[0] && r <= block[1] {
			return true
		}
	}
	return false
}

func stripAccents(text string) string {
	return strings.Map(func(r rune) rune {
		if r > unicode.MaxASCII && unicode.Is(unicode.Mn, r) {
			return -1
		}
		return r
	}, norm.NFD.String(text))
}

// lowercase also knows the one letter whose lower case is two characters.
func lowercase(text string) string { return strings.ToLower(strings.ReplaceAll(text, "İ", "i\u0307")) }

func (spec normalizerSpec) strip(text string) string {
	if spec.StripLeft {
		text = strings.TrimLeftFunc(text, unicode.IsSpace)
	}
	if spec.StripRight {
		text = strings.TrimRightFunc(text, unicode.IsSpace)
	}
	return text
}

func (spec normalizerSpec) replace() (normalizer, error) {
	if len(spec.Content) > maxGrowth {
		return nil, errors.New("its normalizer has a very long replacement")
	}
	if spec.Pattern.String != "" {
		return normalizer{func(text string) string { return strings.ReplaceAll(text, spec.Pattern.String, spec.Content) }}, nil
	}
	// Character classes and anchors match differently in Go and in the tokenizers library, so they
	// are refused. The exception is \s, the only one that real models use, which is translated.
	differs := strings.ContainsAny(strings.ReplaceAll(spec.Pattern.Regex, `\s`, ""), `\[^$`)
	pattern, err := regexp.Compile(strings.ReplaceAll(spec.Pattern.Regex, `\s`, `[\s\v\x{85}\p{Z}]`))
	if err != nil || differs || spec.Pattern.Regex == "" {
		return nil, fmt.Errorf("its normalizer has the pattern %.40q, which agt does not support", spec.Pattern.Regex)
	}
	return normalizer{func(text string) string { return pattern.ReplaceAllLiteralString(text, spec.Content) }}, nil
}
