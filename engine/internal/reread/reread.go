// Package reread keeps a small file cheap to consult at every call. The file is
// read each time, since its size and time can hide a change, but is parsed only when it differs.
package reread

import (
	"bytes"
	"sync"
)

// Last remembers the latest text and what it parsed to. The zero value is ready, and safe for concurrent use.
type Last[T any] struct {
	mu     sync.Mutex
	text   []byte
	parsed *T
}

// Parse returns parse(text), or the earlier result if text is the same. Callers must not change the result.
func (l *Last[T]) Parse(text []byte, parse func([]byte) T) T {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.parsed == nil || !bytes.Equal(text, l.text) {
		l.parsed = new(parse(text))
		l.text = text
	}
	return *l.parsed
}
