package journal

import (
	"time"

	"github.com/agt/agt/engine/internal/policy"
	"github.com/agt/agt/engine/model"
)

// Status is where a run stands.
type Status string

// The statuses of a run.
const (
	Queued      Status = "queued"
	Running     Status = "running"
	Waiting     Status = "waiting"
	Interrupted Status = "interrupted"
	Completed   Status = "completed"
	Failed      Status = "failed"
	Cancelled   Status = "cancelled"
)

// Final reports whether nothing more can happen to the run.
func (s Status) Final() bool { return s == Completed || s == Failed || s == Cancelled }

// Reasons that a run stops for, beside the values of [model.Stop].
const (
	ReasonApproval     = "approval"
	ReasonUncertain    = "uncertain_call"
	ReasonResolved     = "resolved"
	ReasonMaxTurns     = "max_turns"
	ReasonMaxTokens    = "max_total_tokens"
	ReasonMaxToolCalls = "max_tool_calls"
	ReasonTimeout      = "timeout"
	ReasonCancelled    = "cancelled"
	ReasonSignal       = "signal"
	ReasonDied         = "process_died"
	ReasonUnavailable  = "model_unavailable"
	ReasonModelError   = "model_error"
	ReasonNotResumable = "not_resumable"
)

// CallStatus is where a tool call stands.
type CallStatus string

// The statuses of a call.
const (
	CallPending   CallStatus = "pending"
	CallRunning   CallStatus = "running"
	CallCompleted CallStatus = "completed"
	CallFailed    CallStatus = "failed"
	CallDenied    CallStatus = "denied"
	CallUncertain CallStatus = "uncertain"
)

// EventType says which fields of an [Event] are set.
type EventType string

// The types of event. Their names and JSON forms are a stored format.
const (
	EventCreated      EventType = "created"        // Request
	EventStarted      EventType = "started"        // Grants, Lent, OnApproval: a process took the run
	EventPinned       EventType = "pinned"         // Pin
	EventTurn         EventType = "turn"           // Message, Usage
	EventRequested    EventType = "call_requested" // Call, Tool, Arguments: a call from outside the loop
	EventAsked        EventType = "asked"          // Call, Decision, Approval
	EventAnswered     EventType = "answered"       // Call, Approval, Text; Tool if for the rest of the run
	EventCallStarted  EventType = "call_started"   // Call, Decision, SideEffects, Edits; Approval if it uses one up
	EventCallFinished EventType = "call_finished"  // Call, Outcome, Result; Decision if it never started
	EventResolved     EventType = "resolved"       // Call, Outcome (completed or pending), Result
	EventNote         EventType = "note"           // Text, told to the model
	EventThread       EventType = "thread"         // Text: a harness's own id for the conversation
	EventStopped      EventType = "stopped"        // Text: the output, or what went wrong
)

// Event is one entry of a run's log.
type Event struct {
	Type EventType `json:"type"`
	Time time.Time `json:"time"`
	// Status and Reason are set by an event that changes them.
	Status Status `json:"status,omitempty"`
	Reason string `json:"reason,omitempty"`
	Text   string `json:"text,omitempty"`

	Request *Request      `json:"request,omitempty"`
	Grants  policy.Grants `json:"grants,omitzero"`
	// Lent says that Grants are a worker's, and do not stay with the run.
	Lent       bool   `json:"lent,omitempty"`
	OnApproval string `json:"on_approval,omitempty"`
	Pin        *Pin   `json:"pin,omitempty"`

	Message *model.Message `json:"message,omitempty"`
	Usage   model.Usage    `json:"usage,omitzero"`

	Call        string           `json:"call,omitempty"`
	Tool        string           `json:"tool,omitempty"`
	Arguments   string           `json:"arguments,omitempty"`
	Decision    *policy.Decision `json:"decision,omitempty"`
	Approval    string           `json:"approval,omitempty"`
	SideEffects bool             `json:"side_effects,omitempty"`
	// Edits are as in [tool.Preview].
	Edits   []string      `json:"edits,omitempty"`
	Outcome CallStatus    `json:"outcome,omitempty"`
	Result  *model.Result `json:"result,omitempty"`
}

// mustSync reports whether the event has to survive a power cut before agt
// goes on. Syncing one also syncs all before it.
func (e Event) mustSync() bool {
	return e.SideEffects || e.Type == EventStopped || e.Type == EventResolved
}

// Kind says who advances a run.
type Kind string

// The kinds of run.
const (
	// KindDirect is advanced by the command that starts or resumes it.
	KindDirect Kind = "direct"
	// KindQueued is advanced by workers.
	KindQueued Kind = "queued"
	// KindServed has no model: it records the calls of an outside client.
	KindServed Kind = "served"
)

// Request is what a run was asked to do.
type Request struct {
	Kind  Kind   `json:"kind"`
	Agent string `json:"agent"`
	Input string `json:"input"`
	// Model is an alias to use in place of the agent's.
	Model string `json:"model,omitempty"`
	// Key, if set, is unique among runs.
	Key      string `json:"key,omitempty"`
	Schedule string `json:"schedule,omitempty"`
}

// Pin is what a run depends on.
type Pin struct {
	// Versions maps each thing, named for people, to a hash of it.
	Versions map[string]string `json:"versions"`
	// Model is "provider/model", for people.
	Model string       `json:"model,omitempty"`
	Tools []PinnedTool `json:"tools,omitempty"`
	// NotResumable says why the run cannot be resumed, if so.
	NotResumable string `json:"not_resumable,omitempty"`
	// Commit is the repository's HEAD; Dirty, whether resources differed from it.
	Commit string `json:"commit,omitempty"`
	Dirty  bool   `json:"dirty,omitempty"`
}

// PinnedTool identifies a tool of a run.
type PinnedTool struct {
	Name           string `json:"name"`
	Implementation string `json:"implementation"`
	// Version is the binding's, if there is one.
	Version string `json:"version,omitempty"`
}
