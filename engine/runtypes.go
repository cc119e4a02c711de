package engine

import "github.com/agt/agt/engine/internal/journal"

// The journal's records. Their JSON forms are those of `agt agent inspect --json`.
type (
	// Run is what is known of a run.
	Run = journal.Record
	// Call is one tool call of a run.
	Call = journal.Call
	// Event is one entry of a run's log.
	Event = journal.Event
	// Status is where a run stands.
	Status = journal.Status
	// CallStatus is where a call stands.
	CallStatus = journal.CallStatus
	// EventType says which fields of an Event are set.
	EventType = journal.EventType
	// Exchange is one run of a conversation, with its log.
	Exchange = journal.Exchange
	// Attachment is a file that is given to a run with its input.
	Attachment = journal.Attachment
	// Question is what a model asks a person.
	Question = journal.Question
)

// The statuses of a run.
const (
	RunQueued      = journal.Queued
	RunRunning     = journal.Running
	RunWaiting     = journal.Waiting
	RunInterrupted = journal.Interrupted
	RunCompleted   = journal.Completed
	RunFailed      = journal.Failed
	RunCancelled   = journal.Cancelled
)

// The statuses of a call.
const (
	CallPending   = journal.CallPending
	CallRunning   = journal.CallRunning
	CallCompleted = journal.CallCompleted
	CallFailed    = journal.CallFailed
	CallDenied    = journal.CallDenied
	CallUncertain = journal.CallUncertain
)

// The types of event that tell a run's story. There are others, and later releases may add more.
const (
	EventCreated      = journal.EventCreated
	EventStarted      = journal.EventStarted
	EventPinned       = journal.EventPinned
	EventTurn         = journal.EventTurn
	EventSpent        = journal.EventSpent
	EventAsked        = journal.EventAsked
	EventAnswered     = journal.EventAnswered
	EventCallStarted  = journal.EventCallStarted
	EventCallFinished = journal.EventCallFinished
	EventResolved     = journal.EventResolved
	EventNote         = journal.EventNote
	EventQuestion     = journal.EventQuestion
	EventDelegated    = journal.EventDelegated
	EventElided       = journal.EventElided
	EventSummary      = journal.EventSummary
	EventStopped      = journal.EventStopped
)
