package console

import (
	"slices"
	"sync"
	"time"

	"github.com/agt/agt/cmd/internal/render"
	"github.com/agt/agt/engine"
)

const (
	maxWireLines     = 200
	maxWireLineRunes = 4000
)

// wire holds the last lines that passed between agt and a server.
type wire struct {
	began time.Time
	mu    sync.Mutex
	lines []wireLine
}

type wireLine struct {
	At         time.Duration
	Kind, Text string
}

func newWire() *wire { return &wire{began: time.Now()} }

func (w *wire) add(line engine.TraceLine) {
	w.mu.Lock()
	defer w.mu.Unlock()
	text := line.Text
	if len(text) > maxWireLineRunes {
		text = render.Brief(text, maxWireLineRunes)
	}
	w.lines = append(w.lines, wireLine{At: line.Time.Sub(w.began), Kind: line.Kind, Text: text})
	w.lines = w.lines[max(0, len(w.lines)-maxWireLines):]
}

// all returns a copy of the lines. A nil wire has none.
func (w *wire) all() []wireLine {
	if w == nil {
		return nil
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.lines)
}
