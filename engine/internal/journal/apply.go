package journal

import (
	"encoding/json"

	"github.com/agt/agt/engine/model"
)

// Fold returns the state that events lead to.
func Fold(id string, events []Event) *State {
	run := &State{Record: Record{ID: id, Calls: []*Call{}, calls: map[string]*Call{}}}
	for _, e := range events {
		run.Apply(e)
	}
	return run
}

// Stored resets a state that was built before its run was stored, giving it the run's id
// and first event. It keeps the earlier runs that [Journal.Inherit] has read.
func (r *State) Stored(id string, created Event) {
	earlier := r.earlier
	*r = *Fold(id, []Event{created})
	r.earlier = earlier
}

// Apply advances the state by one event.
func (r *State) Apply(e Event) {
	// The gap before these events is time in which no process had the run.
	if r.ClockRuns() && e.Type != EventStarted && e.Type != EventResolved && e.Type != EventRecovered && e.Reason != ReasonUncertain {
		r.Active += e.Time.Sub(r.UpdatedAt)
	}
	r.UpdatedAt = e.Time
	if e.Status != "" {
		r.Status = e.Status
		r.Reason = e.Reason
		r.Detail = ""
	}
	switch e.Type {
	case EventCreated:
		r.applyCreated(e)
	case EventStarted:
		r.applyStarted(e)
	case EventPinned:
		r.applyPinned(e)
	case EventTurn:
		r.applyTurn(e)
	case EventSpent:
		r.bill(e.Usage)
	case EventRequested:
		r.addCall(model.Call{ID: e.Call, Tool: e.Tool, Arguments: e.Arguments})
	case EventNote:
		r.tell(e.Text)
	case EventQuestion, EventChildren:
		r.Question = e.Question
	case EventInputAsked:
		r.openInputs++
	case EventInputGiven:
		r.openInputs--
	case EventElided:
		r.elidedBefore = e.Mark
	case EventSummary:
		r.bill(e.Usage)
		r.summary = e.Text
		r.KeptFrom = e.Mark
	case EventFiles, EventRecovered:
		r.Files = e.Files
	case EventThread:
		r.Thread = e.Text
	case EventResult:
		r.Result = json.RawMessage(e.Text)
	case EventStopped:
		r.Abandon()
		if e.Status == Completed {
			r.Output = e.Text
		} else {
			r.Detail = e.Text
		}
	default:
		if call := r.calls[e.Call]; call != nil {
			r.applyToCall(call, e)
		}
	}
}

func (r *State) applyCreated(e Event) {
	r.Request = *e.Request
	r.CreatedAt = e.Time
	r.Grants = e.Grants
	r.KeptFrom = e.Mark
	r.closing = e.Results
	r.messages = append(r.messages, opening(e))
	for _, file := range e.Attachments {
		r.Attached = append(r.Attached, file.Name)
	}
}

func (r *State) applyStarted(e Event) {
	r.OnApproval = e.OnApproval
	if !e.Lent {
		r.Grants = r.Grants.With(e.Grants)
	}
	r.Abandon()
	r.openInputs = 0
	// Forget a question that came from a delegated run. If it is still open, that run asks it again.
	if r.Question != nil && r.calls[r.Question.Call].Child != "" {
		r.Question = nil
	}
}

func (r *State) applyPinned(e Event) {
	r.Pin = e.Pin
	r.Commit = e.Pin.Commit
	r.Dirty = e.Pin.Dirty
	r.Edited = false
	r.Changed = append(r.Changed, e.Changed...)
}

func (r *State) applyTurn(e Event) {
	r.bill(e.Usage)
	r.Turns++
	r.seen = append(r.seen, r.unread...)
	r.unread = nil
	if e.Message == nil {
		return
	}
	r.messages = append(r.messages, *e.Message)
	for _, call := range e.Message.Calls() {
		r.addCall(call)
	}
}

func (r *State) bill(used model.Usage) {
	r.Usage.CostUSD = r.costWith(used.CostUSD)
	r.billed++
	r.Usage.InputTokens += used.InputTokens
	r.Usage.OutputTokens += used.OutputTokens
	r.Usage.CachedTokens += used.CachedTokens
	r.Usage.CacheWriteTokens += used.CacheWriteTokens
}

// costWith returns the run's cost after one more request. It returns nil if the cost of any request is unknown.
func (r *State) costWith(turn *float64) *float64 {
	if r.billed == 0 || turn == nil {
		return turn
	}
	if r.Usage.CostUSD == nil {
		return nil
	}
	return new(dollars(nanodollars(*r.Usage.CostUSD) + nanodollars(*turn)))
}

func (r *State) applyToCall(call *Call, e Event) {
	if e.Decision != nil {
		call.Decision = *e.Decision
	}
	switch e.Type {
	case EventAsked:
		call.Approval = e.Approval
	case EventDelegated:
		call.Child = e.Child
	case EventAnswered:
		if e.Tool != "" {
			r.Approved = append(r.Approved, e.Tool)
		}
	case EventCallStarted:
		call.Status = CallRunning
		call.SideEffects = e.SideEffects
		call.Retry = false
		r.Edits = append(r.Edits, e.Edits...)
		r.Edited = r.Edited || len(e.Edits) > 0
	case EventCallFinished, EventResolved:
		call.Status = e.Outcome
		call.Retry = e.Outcome == CallPending
		call.DenialReason = e.DenialReason
		// The model knows what it has written at once, but what it has read only from its next turn on.
		if call.SideEffects {
			r.seen = append(r.seen, e.Seen...)
		} else {
			r.unread = append(r.unread, e.Seen...)
		}
		if r.Question != nil && r.Question.Call == call.ID {
			r.Question = nil
		}
		if e.Outcome != CallUncertain {
			call.Result = e.Result
		}
	}
}

func (r *State) addCall(c model.Call) {
	call := &Call{ID: c.ID, Tool: c.Tool, Arguments: c.Arguments, Status: CallPending}
	r.Calls = append(r.Calls, call)
	r.calls[c.ID] = call
}

func (r *State) tell(text string) {
	r.messages = append(r.messages, model.Message{Role: model.RoleUser, Parts: []model.Part{{Text: text}}})
}

// Abandon settles the calls that were running when the run's owner went away:
// one with side effects is uncertain, and any other can simply be made again.
func (r *State) Abandon() {
	for _, call := range r.CallsWith(CallRunning) {
		call.Status = CallPending
		if call.SideEffects {
			call.Status = CallUncertain
		}
	}
}
