package mcpclient

import (
	"bytes"
	"strings"
	"sync"
	"time"

	"github.com/agt/agt/engine/internal/proc"
)

// The kinds of a [TraceLine].
const (
	TraceSent     = "sent"
	TraceReceived = "received"
	TraceStderr   = "stderr"
	// TraceStray is output that stands where a message should, but is not one.
	TraceStray = "stray"
)

// TraceLine is a JSON-RPC message, or a line of a server's other output.
type TraceLine struct {
	Time time.Time
	Kind string
	// Text is one line, with credentials masked and no terminal controls.
	Text string
}

// tracer passes lines to Options.Trace, one at a time. A nil tracer drops them.
type tracer struct {
	mu      sync.Mutex
	secrets *secrets
	hook    func(TraceLine)
}

func (t *tracer) trace(kind string, data []byte) {
	if t == nil {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	text := strings.ReplaceAll(t.secrets.clean(string(bytes.TrimRight(data, "\r\n"))), "\n", " ")
	t.hook(TraceLine{Time: time.Now(), Kind: kind, Text: text})
}

const (
	stderrBytes = 64 << 10
	// stderrLag is how long after an answer the lines that were written before it may arrive, on their own pipe.
	stderrLag = 20 * time.Millisecond
)

// stderrLog keeps the end of a server's stderr, and traces its lines.
type stderrLog struct {
	tracer *tracer

	mu      sync.Mutex
	tail    *proc.Tail
	written int
	// partial is the line that is not yet ended. Only whole lines are traced, so that no credential is split.
	partial []byte
}

func (s *stderrLog) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.written += len(p)
	if s.tracer != nil {
		s.traceLines(p)
	}
	return s.tail.Write(p)
}

func (s *stderrLog) traceLines(p []byte) {
	for piece := range bytes.Lines(p) {
		if len(s.partial) <= stderrBytes {
			s.partial = append(s.partial, piece...)
		}
		if bytes.HasSuffix(piece, []byte("\n")) {
			s.tracePartial()
		}
	}
}

func (s *stderrLog) tracePartial() {
	if len(s.partial) > stderrBytes {
		s.partial = []byte("[left out: a line of more than 64 KiB]")
	}
	if len(s.partial) > 0 {
		s.tracer.trace(TraceStderr, s.partial)
	}
	s.partial = nil
}

// flush traces a last line that has no end.
func (s *stderrLog) flush() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.tracePartial()
}

// mark returns the present position, for since.
func (s *stderrLog) mark() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.written
}

// since returns the lines that were written after a mark, and whether their start has been dropped.
func (s *stderrLog) since(mark int) (text string, cut bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	text = s.tail.String()
	start := len(text) - (s.written - mark)
	switch {
	case start < 0:
		return text, s.tail.Truncated()
	case start == len(text):
		return "", false
	}
	start = strings.LastIndex(text[:start], "\n") + 1
	return text[start:], start == 0 && s.tail.Truncated()
}
