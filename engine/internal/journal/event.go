package journal

import (
	"time"

	"github.com/agt/agt/engine/internal/policy"
	"github.com/agt/agt/engine/model"
	"github.com/agt/agt/engine/tool"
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
	ReasonApproval      = "approval"
	ReasonUncertain     = "uncertain_call"
	ReasonQuestion      = "question"
	ReasonAnswered      = "answered"
	ReasonContinued     = "continued"
	ReasonResolved      = "resolved"
	ReasonMaxTurns      = "max_turns"
	ReasonMaxTokens     = "max_total_tokens"
	ReasonMaxToolCalls  = "max_tool_calls"
	ReasonMaxCost       = "max_cost_usd"
	ReasonInvalidOutput = "invalid_output"
	ReasonTimeout       = "timeout"
	ReasonCancelled     = "cancelled"
	ReasonSignal        = "signal"
	ReasonDied          = "process_died"
	ReasonUnavailable   = "model_unavailable"
	ReasonModelError    = "model_error"
	ReasonNotResumable  = "not_resumable"
	ReasonChanged       = "changed"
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
	EventCreated      EventType = "created"        // Request, Attachments; Results and Mark if it continues a run
	EventStarted      EventType = "started"        // Grants, Lent, OnApproval: a process took the run
	EventPinned       EventType = "pinned"         // Pin; Changed
	EventTurn         EventType = "turn"           // Message, Usage, Model; Offer, which holds until the next
	EventSpent        EventType = "spent"          // Usage, Model: a request that failed, and was paid for
	EventFallback     EventType = "fallback"       // Model, which now takes the turn; Text: why
	EventRequested    EventType = "call_requested" // Call, Tool, Arguments: a call from outside the loop
	EventAsked        EventType = "asked"          // Call, Decision, Approval
	EventAnswered     EventType = "answered"       // Call, Approval, Text; Tool if for the rest of the run
	EventCallStarted  EventType = "call_started"   // Call, Decision, SideEffects, Edits; Approval if it uses one up
	EventCallFinished EventType = "call_finished"  // Call, Outcome, Result; Decision if it never started; Why, DenialReason; Seen
	EventResolved     EventType = "resolved"       // Call, Outcome (completed or pending), Result
	EventNote         EventType = "note"           // Text, told to the model
	EventQuestion     EventType = "question"       // Call, Question
	EventReplied      EventType = "replied"        // Call: the question was answered at a prompt
	EventInputAsked   EventType = "input_asked"    // Call, Text: a running call's server has a question for a person
	EventInputGiven   EventType = "input_given"    // Call, Text: accept, decline, cancel, or nobody
	EventDelegated    EventType = "delegated"      // Call, Child: the run that the call has started
	EventChildren     EventType = "children"       // Question: the run waits, or no longer does, because a child does
	EventElided       EventType = "elided"         // Mark: the results before it are left out from now on
	EventSummary      EventType = "summary"        // Text, which stands for all before Mark; Usage, Model
	EventThread       EventType = "thread"         // Text: a harness's own id for the conversation
	EventFiles        EventType = "files"          // Files: what the run has changed in the project so far
	EventRecovered    EventType = "recovered"      // Files: the same, counted after the run's process was killed
	EventResult       EventType = "result"         // Text: the answer, as JSON that fits the agent's output schema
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
	// Lent says that Grants belong to the worker that took the run, and are not added to the run's own.
	Lent       bool   `json:"lent,omitempty"`
	OnApproval string `json:"on_approval,omitempty"`
	Pin        *Pin   `json:"pin,omitempty"`

	Attachments []Attachment `json:"attachments,omitempty"`
	// Results answer the calls that the parent left without a result.
	Results []model.Result `json:"results,omitempty"`
	// Changed names the run's dependencies that have changed since its parent ran.
	Changed []string `json:"changed,omitempty"`
	// Mark is the first message that is kept whole. Those before it are elided or summarized.
	Mark     Mark       `json:"mark,omitzero"`
	Question *Question  `json:"question,omitempty"`
	Files    FileCounts `json:"files,omitzero"`

	// Model is "provider/model".
	Model   string         `json:"model,omitempty"`
	Message *model.Message `json:"message,omitempty"`
	Usage   model.Usage    `json:"usage,omitzero"`
	Offer   Offer          `json:"offer,omitzero"`

	Call        string           `json:"call,omitempty"`
	Tool        string           `json:"tool,omitempty"`
	Arguments   string           `json:"arguments,omitempty"`
	Decision    *policy.Decision `json:"decision,omitempty"`
	Approval    string           `json:"approval,omitempty"`
	Child       string           `json:"child,omitempty"`
	SideEffects bool             `json:"side_effects,omitempty"`
	// Edits are as in [tool.Preview].
	Edits   []string      `json:"edits,omitempty"`
	Outcome CallStatus    `json:"outcome,omitempty"`
	Result  *model.Result `json:"result,omitempty"`
	// Why says why a call was denied, without naming its tool. DenialReason is what the person who denied it said.
	Why          string `json:"why,omitempty"`
	DenialReason string `json:"denial_reason,omitempty"`
	// Seen is as in [tool.Result].
	Seen []tool.Sight `json:"seen,omitempty"`
}

// FileCounts says how many of the project's files a run has changed.
type FileCounts struct {
	Added    int `json:"added"`
	Modified int `json:"modified"`
	Deleted  int `json:"deleted"`
}

// Attachment is a file that is given to a run with its input: text, or an image.
type Attachment struct {
	Name string `json:"name"`
	// MIMEType is set by agt, from the data.
	MIMEType string `json:"mime_type"`
	Data     []byte `json:"data"`
}

// Question is what a model asks a person, through the tool user.ask.
type Question struct {
	// Call is the id of the call that asks.
	Call string `json:"call"`
	Text string `json:"text"`
	// Choices are suggestions. The answer may be any text.
	Choices []string `json:"choices,omitempty"`
	// Agent names the agent that asks, if its run was delegated.
	Agent string `json:"agent,omitempty"`
}

// mustSync reports whether the event has to survive a power cut before agt
// goes on. Syncing one also syncs all before it.
func (e Event) mustSync() bool {
	return e.SideEffects || e.Type == EventStopped || e.Type == EventResolved
}

// IsBilled reports whether an event holds what a request to a model has used. Usage reports and budgets count the same events.
func IsBilled(e Event) bool {
	return e.Type == EventTurn || e.Type == EventSummary || e.Type == EventSpent
}
