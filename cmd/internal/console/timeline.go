package console

import (
	"time"

	"github.com/agt/agt/cmd/internal/render"
	"github.com/agt/agt/engine"
	"github.com/agt/agt/engine/model"
)

// step is one row of a run's timeline: a turn, a call, a question or a note.
type step struct {
	// Took is zero for a call that has not ended, or never began.
	Took time.Duration
	Turn int
	// Usage is a turn's.
	Usage model.Usage
	// Text is what the model said, what the call returned, or the note.
	Text     string
	Question *asked

	Call *engine.Call
	// Status is the call's, in the word that the row shows.
	Status string
	Began  time.Time
	// Child is the run that the call has delegated to, with those below it.
	Child *engine.Run
	// Why is the reason for a denial. Diff is the preview that a person saw when they decided on the call.
	Why, Diff string
}

// timeline turns a run's events into rows. All the events of one call share a row.
func timeline(run *engine.Run, events []engine.Event) (steps []step) {
	var turns, starts int
	last := run.CreatedAt
	rowOf := map[string]int{} // by the id of a call
	questions := askedRows{run, map[[2]string]int{}}
	for _, e := range events {
		if call := run.Call(e.Call); call != nil {
			row, listed := rowOf[e.Call]
			if !listed {
				row = len(steps)
				rowOf[e.Call] = row
				steps = append(steps, step{Call: call, Status: statusOf(run, call), Child: childOf(run, call)})
			}
			steps[row].follow(e)
		}
		switch e.Type {
		case engine.EventTurn:
			turns++
			turn := step{Took: e.Time.Sub(last), Turn: turns, Usage: e.Usage, Text: e.Text}
			if e.Message != nil && e.Message.Text() != run.Output {
				turn.Text = e.Message.Text()
			}
			steps = append(steps, turn)
		case engine.EventStarted:
			starts++
			if starts > 1 {
				steps = append(steps, step{Text: "Resumed."})
			}
		}
		if e.Question != nil {
			question := questions.next(e.Question)
			if question != nil {
				steps = append(steps, step{Question: question})
			}
		}
		if note := noteOf(e); note != "" {
			steps = append(steps, step{Text: note})
		}
		last = e.Time
	}
	return steps
}

// statusOf returns the word for a call's row. The journal leaves a call pending if its run ends
// first, as a run does when its question is answered by the next message.
func statusOf(run *engine.Run, call *engine.Call) string {
	switch {
	case call.Status != engine.CallPending || !run.Status.Final():
		return string(call.Status)
	case run.Reason == "answered" && run.Question != nil && run.Question.Call == call.ID:
		return "answered"
	}
	return "unfinished"
}

func childOf(run *engine.Run, call *engine.Call) *engine.Run {
	for _, child := range run.Children {
		if child.ID == call.Child {
			return child
		}
	}
	return nil
}

// follow updates a call's row with an event of that call.
func (s *step) follow(e engine.Event) {
	switch e.Type {
	case engine.EventCallStarted:
		s.Began = e.Time
	case engine.EventCallFinished, engine.EventResolved:
		if !s.Began.IsZero() && e.Type == engine.EventCallFinished {
			s.Took = e.Time.Sub(s.Began)
		}
		if e.Result != nil {
			s.Text = e.Result.Text
		}
		s.Why = e.Why
	}
}

// noteOf returns a sentence about an event that is neither a turn nor a call, or "" if the event is not shown.
func noteOf(e engine.Event) string {
	switch e.Type {
	case engine.EventSpent:
		return "A request to " + e.Model + " failed, after using " + render.Usage(e.Usage) + "."
	case engine.EventFallback:
		return "The fallback " + e.Model + " takes this turn: " + e.Text
	case engine.EventNote:
		return e.Text
	case engine.EventElided:
		return "Older results are left out from here on, to fit the model's window."
	case engine.EventSummary:
		return "A summary stands for the earlier conversation from here on."
	case engine.EventInputAsked:
		return "The server asked: " + e.Text
	case engine.EventInputGiven:
		return outcomeOfQuestion(e.Text)
	}
	return ""
}

func outcomeOfQuestion(action string) string {
	switch action {
	case engine.ActionAccept:
		return "A person answered it."
	case engine.ActionDecline:
		return "A person declined it."
	case engine.ActionDismiss:
		return "It was closed with no answer."
	}
	return "Nobody could be asked, so it was declined."
}
