// Package secret keeps credential values out of what agt stores and prints.
package secret

import (
	"encoding/json"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// Mask stands in for a credential. It is unlike anything in users' own text,
// because a call with side effects may not contain it.
const Mask = "[redacted by agt]"

const (
	// minLength keeps placeholder keys, such as "none" or "ollama", from masking ordinary words.
	minLength = 7
	// maxWord is the longest run of small letters that is taken for a word, such as "postgres".
	maxWord = 8
	// minHalved is the length from which each half of a random credential is masked too.
	minHalved = 24
	// minRandomRun is how many letters and digits in a row it takes to tell random text from a word.
	minRandomRun = 12
)

// Plausible reports whether a value is worth masking when only its name suggests
// a credential. Masking a word or a path would garble all text that has it.
func Plausible(value string) bool {
	if len(value) <= maxWord && strings.Trim(value, "abcdefghijklmnopqrstuvwxyz") == "" {
		return false
	}
	_, err := os.Stat(filepath.Dir(value))
	return !filepath.IsAbs(value) || filepath.Dir(value) == string(filepath.Separator) || err != nil
}

// Set holds the credential values seen so far. The zero Set is ready, and
// safe for concurrent use.
type Set struct {
	mu sync.RWMutex
	// values are masked wherever they occur.
	values []string
	// pairs come from the credentials that have several lines.
	pairs []linePair
}

// Add records a credential, also as it looks inside JSON and URLs.
//
// Output may hold only a part of it: it is cut, or shows a range of lines. So
// each half and each line is recorded too, but only if it looks random. A part
// that is made of words also occurs in ordinary text, which must stay as it is.
func (s *Set) Add(value string) {
	value = strings.TrimSpace(value)
	if len(value) < minLength || strings.Contains(Mask, value) {
		return
	}
	quoted, _ := json.Marshal(value)
	forms := []string{value, string(quoted[1 : len(quoted)-1]), url.QueryEscape(value)}
	lines := strings.Split(value, "\n")
	for i := range lines {
		lines[i] = strings.TrimSpace(lines[i])
		for _, part := range append(halves(lines[i]), lines[i]) {
			if looksRandom(part) {
				forms = append(forms, part)
			}
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.values = appendNew(s.values, forms)
	s.pairs = appendNew(s.pairs, pairsOf(lines))
}

// HasLineIn reports whether text holds any line of a credential that has several.
func (s *Set) HasLineIn(text string) bool {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return slices.ContainsFunc(s.pairs, func(p linePair) bool {
		return strings.Contains(text, p.first) || strings.Contains(text, p.second)
	})
}

func appendNew[T comparable](list, more []T) []T {
	for _, item := range more {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}

// halves splits a long token. It leaves alone a URL or a phrase, whose halves need not be secret.
func halves(token string) []string {
	runes := []rune(token)
	if len(runes) < minHalved || strings.ContainsAny(token, ": ") {
		return nil
	}
	return []string{string(runes[:len(runes)/2]), string(runes[len(runes)/2:])}
}

// looksRandom reports whether text has a long run of letters and digits that is not spelled as words are.
func looksRandom(text string) bool {
	separates := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	for run := range strings.FieldsFuncSeq(text, separates) {
		var digits, capitals, small int
		for _, r := range run {
			switch {
			case unicode.IsDigit(r):
				digits++
			case unicode.IsUpper(r):
				capitals++
			default:
				small++
			}
		}
		length := digits + capitals + small
		mixesCase := small > 0 && 3*capitals >= length
		if length >= minRandomRun && (digits > 0 || mixesCase) {
			return true
		}
	}
	return false
}

// AddEnviron records the variables whose names say that they are credentials.
func (s *Set) AddEnviron(environ []string) {
	for _, entry := range environ {
		name, value, _ := strings.Cut(entry, "=")
		credential := endsInAny(name, "_KEY", "APIKEY", "TOKEN", "SECRET", "PASSWORD")
		if credential && !NamesLookupKey(name) && Plausible(value) {
			s.Add(value)
		}
	}
}

// NamesLookupKey reports whether a name ends in "key" in the sense of what something is found or sorted by.
func NamesLookupKey(name string) bool {
	return endsInAny(strings.ReplaceAll(name, "-", "_"), "CACHE_KEY", "SORT_KEY", "PARTITION_KEY", "FOREIGN_KEY")
}

func endsInAny(name string, endings ...string) bool {
	name = strings.ToUpper(name)
	return slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(name, ending) })
}
