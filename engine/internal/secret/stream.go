package secret

import (
	"slices"
	"strings"
)

// Stream redacts text that arrives in pieces, with the result that Redact gives
// for the whole. write holds back what may be the start of a credential, until
// a later piece or flush.
func (s *Set) Stream(out func(string)) (write func(string), flush func()) {
	var held string
	emit := func(n int) {
		if n > 0 {
			out(s.Redact(held[:n]))
			held = held[n:]
		}
	}
	write = func(piece string) {
		held += piece
		emit(s.settled(held))
	}
	return write, func() { emit(len(held)) }
}

// settled returns the length of the start of text that is masked the same whatever follows.
func (s *Set) settled(text string) int {
	s.mu.RLock()
	defer s.mu.RUnlock()
	length := len(text)
	for _, value := range s.values {
		length = min(length, unfinished(text, value))
	}
	for _, pair := range s.pairs {
		length = min(length, pair.undecided(text))
	}
	hidden, links := s.find(text)
	for _, whole := range joined(slices.Concat(hidden, links)) {
		if whole.start < length && length < whole.end {
			return whole.start
		}
	}
	return length
}

// unfinished returns the offset of the longest end of text that begins value, or the end of text.
func unfinished(text, value string) int {
	for at := max(0, len(text)-len(value)+1); at < len(text); at++ {
		if strings.HasPrefix(value, text[at:]) {
			return at
		}
	}
	return len(text)
}
