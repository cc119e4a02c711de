package console

import (
	"time"

	"github.com/agt/agt/engine"
	"github.com/agt/agt/engine/model"
)

// step is one row of a run's timeline: a turn, a call, or a note.
type step struct {
	// At is the time since the run began.
	At, Took time.Duration
	Turn     int
	Usage    model.Usage
	Call     *engine.Call
	// Text is what the model said, what the call returned, or the note.
	Text string
}

func timeline(run *engine.Run, events []engine.Event) (steps []step) {
	turns, last, starts := 0, run.CreatedAt, 0
	rowOf, began := map[string]int{}, map[string]time.Time{}
	for _, e := range events {
		at := e.Time.Sub(run.CreatedAt)
		if _, listed := rowOf[e.Call]; !listed && run.Call(e.Call) != nil {
			rowOf[e.Call] = len(steps)
			steps = append(steps, step{At: at, Call: run.Call(e.Call)})
		}
		switch e.Type {
		case engine.EventTurn:
			turns++
			turn := step{At: at, Took: e.Time.Sub(last), Turn: turns, Usage: e.Usage, Text: e.Text}
			if e.Message != nil && e.Message.Text() != run.Output {
				turn.Text = e.Message.Text()
			}
			steps = append(steps, turn)
		case engine.EventCallStarted:
			began[e.Call] = e.Time
		case engine.EventCallFinished, engine.EventResolved:
			row := &steps[rowOf[e.Call]]
			if start, ran := began[e.Call]; ran && e.Type != engine.EventResolved {
				row.Took = e.Time.Sub(start)
			}
			if e.Result != nil {
				row.Text = e.Result.Text
			}
		case engine.EventStarted:
			if starts++; starts > 1 {
				steps = append(steps, step{At: at, Text: "Resumed."})
			}
		case engine.EventNote:
			steps = append(steps, step{At: at, Text: e.Text})
		}
		last = e.Time
	}
	return steps
}
