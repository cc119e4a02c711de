package journal

import (
	"slices"
	"time"

	"github.com/agt/agt/engine/internal/policy"
	"github.com/agt/agt/engine/model"
)

// Record is what is known of a run.
type Record struct {
	ID string `json:"id"`
	Request
	Status Status `json:"status"`
	Reason string `json:"reason"`
	Output string `json:"output"`
	// Detail says in a sentence why a run stopped short.
	Detail    string      `json:"detail,omitempty"`
	Turns     int         `json:"turns"`
	Usage     model.Usage `json:"usage"`
	Calls     []*Call     `json:"calls"`
	CreatedAt time.Time   `json:"created_at"`
	UpdatedAt time.Time   `json:"updated_at"`
	Commit    string      `json:"commit,omitempty"`
	Dirty     bool        `json:"dirty,omitempty"`

	// Live is set by [Journal.Load] if a process has the run.
	Live bool `json:"-"`
	// Active is the time spent running: not dead, and not waiting for a person.
	Active time.Duration `json:"-"`
	// Pin is nil until the run first starts.
	Pin *Pin `json:"-"`
	// OnApproval is the mode that it last ran in.
	OnApproval string `json:"-"`

	calls map[string]*Call
}

// Run is the state that a run's events fold to: its record, and what it takes to go on.
type Run struct {
	Record
	// Edits are those of all the calls that began; Edited, whether any began since the run was pinned.
	Edits  []string
	Edited bool
	Grants policy.Grants
	// Approved names the tools approved for the rest of the run.
	Approved []string
	Thread   string

	messages []model.Message
}

// Call is a tool call of a run.
type Call struct {
	ID     string     `json:"id"`
	Tool   string     `json:"tool"`
	Status CallStatus `json:"status"`
	// Decision's verdict is empty for a call that never reached the policy.
	policy.Decision
	Arguments string `json:"arguments"`
	// Approval is the request that a person was asked to decide, if any.
	Approval string `json:"approval,omitempty"`

	// Result is nil until there is a definite one.
	Result      *model.Result `json:"-"`
	SideEffects bool          `json:"-"`
	// Retry reports that a person asked for the call to be made again.
	Retry bool `json:"-"`
}

// Fold returns the state that events lead to.
func Fold(id string, events []Event) *Run {
	run := &Run{Record: Record{ID: id, Calls: []*Call{}, calls: map[string]*Call{}}}
	for _, e := range events {
		run.Apply(e)
	}
	return run
}

// Apply advances the state by one event.
func (r *Run) Apply(e Event) {
	// The gap before these events is time in which no process had the run.
	if r.Status == Running && e.Type != EventStarted && e.Type != EventResolved && e.Reason != ReasonUncertain {
		r.Active += e.Time.Sub(r.UpdatedAt)
	}
	r.UpdatedAt = e.Time
	if e.Status != "" {
		r.Status, r.Reason, r.Detail = e.Status, e.Reason, ""
	}
	switch e.Type {
	case EventCreated:
		r.Request, r.CreatedAt, r.Grants = *e.Request, e.Time, e.Grants
		r.tell(r.Input)
	case EventStarted:
		if r.OnApproval = e.OnApproval; !e.Lent {
			r.Grants = r.Grants.With(e.Grants)
		}
		r.Abandon()
	case EventPinned:
		r.Pin, r.Commit, r.Dirty, r.Edited = e.Pin, e.Pin.Commit, e.Pin.Dirty, false
	case EventTurn:
		r.applyTurn(e)
	case EventRequested:
		r.addCall(model.Call{ID: e.Call, Tool: e.Tool, Arguments: e.Arguments})
	case EventNote:
		r.tell(e.Text)
	case EventThread:
		r.Thread = e.Text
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

func (r *Run) applyTurn(e Event) {
	r.Turns++
	r.Usage.InputTokens += e.Usage.InputTokens
	r.Usage.OutputTokens += e.Usage.OutputTokens
	r.Usage.CachedTokens += e.Usage.CachedTokens
	if e.Message == nil {
		return
	}
	r.messages = append(r.messages, *e.Message)
	for _, call := range e.Message.Calls() {
		r.addCall(call)
	}
}

func (r *Run) applyToCall(call *Call, e Event) {
	if e.Decision != nil {
		call.Decision = *e.Decision
	}
	switch e.Type {
	case EventAsked:
		call.Approval = e.Approval
	case EventAnswered:
		if e.Tool != "" {
			r.Approved = append(r.Approved, e.Tool)
		}
	case EventCallStarted:
		call.Status, call.SideEffects, call.Retry = CallRunning, e.SideEffects, false
		r.Edits, r.Edited = append(r.Edits, e.Edits...), r.Edited || len(e.Edits) > 0
	case EventCallFinished, EventResolved:
		call.Status, call.Retry = e.Outcome, e.Outcome == CallPending
		if e.Outcome != CallUncertain {
			call.Result = e.Result
		}
	}
}

func (r *Run) addCall(c model.Call) {
	call := &Call{ID: c.ID, Tool: c.Tool, Arguments: c.Arguments, Status: CallPending}
	r.Calls = append(r.Calls, call)
	r.calls[c.ID] = call
}

func (r *Run) tell(text string) {
	r.messages = append(r.messages, model.Message{Role: model.RoleUser, Parts: []model.Part{{Text: text}}})
}

// Abandon settles the calls that were running when the run's owner went away:
// one with side effects is uncertain, and any other can simply be made again.
func (r *Run) Abandon() {
	for _, call := range r.CallsWith(CallRunning) {
		call.Status = CallPending
		if call.SideEffects {
			call.Status = CallUncertain
		}
	}
}

// Call returns the call with this id, or nil.
func (r *Record) Call(id string) *Call { return r.calls[id] }

// CallsWith returns the calls that have this status, in order.
func (r *Record) CallsWith(status CallStatus) []*Call {
	return slices.DeleteFunc(slices.Clone(r.Calls), func(c *Call) bool { return c.Status != status })
}

// Answer returns the model's last message, if it has had the last word.
func (r *Run) Answer() (string, bool) {
	last := r.messages[len(r.messages)-1]
	return last.Text(), last.Role == model.RoleAssistant && len(last.Calls()) == 0
}

// Conversation returns the messages so far, each turn's results after it in
// call order. The results are copies, for the caller to shorten.
func (r *Run) Conversation() []model.Message {
	var conversation []model.Message
	for _, message := range r.messages {
		conversation = append(conversation, message)
		var results []model.Part
		for _, call := range message.Calls() {
			if result := r.calls[call.ID].Result; result != nil {
				results = append(results, model.Part{Result: new(*result)})
			}
		}
		if len(results) > 0 {
			conversation = append(conversation, model.Message{Role: model.RoleTool, Parts: results})
		}
	}
	return conversation
}
