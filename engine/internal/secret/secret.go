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
)

// Mask stands in for a credential. It is unlike anything in users' own text,
// because a call with side effects may not contain it.
const Mask = "[redacted by agt]"

const (
	// minLength keeps placeholder keys, such as "none" or "ollama", from masking ordinary words.
	minLength = 7
	// maxWord is the longest run of small letters that is taken for a word, such as "postgres".
	maxWord = 8
	// minHalved is the length from which half of a credential is unlike any other text.
	minHalved = 24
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
	mu     sync.RWMutex
	values []string // longest first, so that one inside another leaves no remainder
}

// Add records a credential, also as it looks inside JSON and URLs.
func (s *Set) Add(value string) {
	value = strings.TrimSpace(value)
	if len(value) < minLength {
		return
	}
	quoted, _ := json.Marshal(value)
	forms := []string{value, string(quoted[1 : len(quoted)-1]), url.QueryEscape(value)}
	// Output that is cut in the middle of a credential then keeps less than half of it.
	if half := len(value) / 2; len(value) >= minHalved && !strings.ContainsAny(value, ": ") {
		forms = append(forms, value[:half], value[half:])
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, form := range forms {
		if !slices.Contains(s.values, form) {
			s.values = append(s.values, form)
		}
	}
	slices.SortFunc(s.values, func(a, b string) int { return len(b) - len(a) })
}

// AddEnviron records the variables whose names say that they are credentials.
func (s *Set) AddEnviron(environ []string) {
	for _, entry := range environ {
		name, value, _ := strings.Cut(entry, "=")
		endsIn := func(word string) bool { return strings.HasSuffix(strings.ToUpper(name), word) }
		if slices.ContainsFunc([]string{"_KEY", "APIKEY", "TOKEN", "SECRET", "PASSWORD"}, endsIn) && Plausible(value) {
			s.Add(value)
		}
	}
}

// Redact masks every credential in text.
func (s *Set) Redact(text string) string {
	s.mu.RLock()
	defer s.mu.RUnlock()
	for _, value := range s.values {
		text = strings.ReplaceAll(text, value, Mask)
	}
	return text
}

// RedactJSON masks every credential in data. Where that breaks the syntax, the
// result is the masked text as a JSON string.
func (s *Set) RedactJSON(data json.RawMessage) json.RawMessage {
	masked := s.Redact(string(data))
	switch {
	case masked == string(data):
		return data
	case json.Valid([]byte(masked)):
		return json.RawMessage(masked)
	}
	quoted, _ := json.Marshal(masked)
	return quoted
}

// Stream redacts text that arrives in pieces. write holds back what may be
// the start of a credential, until the next piece or flush.
func (s *Set) Stream(out func(string)) (write func(string), flush func()) {
	var held string
	emit := func(n int) {
		if n > 0 {
			out(held[:n])
			held = held[n:]
		}
	}
	write = func(piece string) {
		held = s.Redact(held + piece)
		emit(len(held) - s.unfinished(held))
	}
	return write, func() { emit(len(held)) }
}

// unfinished returns the length of the longest end of text that begins a credential.
func (s *Set) unfinished(text string) int {
	s.mu.RLock()
	defer s.mu.RUnlock()
	longest := 0
	for _, value := range s.values {
		for n := min(len(value)-1, len(text)); n > longest; n-- {
			if strings.HasSuffix(text, value[:n]) {
				longest = n
			}
		}
	}
	return longest
}
