package journal

import (
	"encoding/json"
	"time"

	"github.com/agt/agt/engine/internal/policy"
	"github.com/agt/agt/engine/model"
	"github.com/agt/agt/engine/tool"
)

// Record is what is known of a run.
type Record struct {
	ID string `json:"id"`
	Request
	Status Status `json:"status"`
	Reason string `json:"reason"`
	Output string `json:"output"`
	// Result is the answer of an agent that has an output schema.
	Result json.RawMessage `json:"result,omitempty"`
	// Detail says in a sentence why a run stopped short.
	Detail    string      `json:"detail,omitempty"`
	Turns     int         `json:"turns"`
	Usage     model.Usage `json:"usage"`
	Calls     []*Call     `json:"calls"`
	CreatedAt time.Time   `json:"created_at"`
	UpdatedAt time.Time   `json:"updated_at"`
	Commit    string      `json:"commit,omitempty"`
	Dirty     bool        `json:"dirty,omitempty"`
	// Attached names the run's attachments.
	Attached []string `json:"attached,omitempty"`
	// Changed names the run's dependencies that have changed since its parent ran.
	Changed []string `json:"changed,omitempty"`
	// Question is the one that the run has asked and had no answer to.
	Question *Question `json:"question,omitempty"`
	// Files counts what the run had changed when it last stopped.
	Files FileCounts `json:"files,omitzero"`
	// Children are the runs that this one has delegated to, where they are loaded. Usage leaves them out.
	Children []*Record `json:"children,omitempty"`

	// Live is set by [Journal.Load] if a process has the run.
	Live bool `json:"-"`
	// Active is the time spent running: not dead, and not waiting for a person.
	Active time.Duration `json:"-"`
	// Pin is nil until the run first starts.
	Pin *Pin `json:"-"`
	// OnApproval is the mode that it last ran in.
	OnApproval string `json:"-"`

	calls map[string]*Call
	// openInputs counts the questions from running calls that a person has not answered yet.
	openInputs int
}

// ClockRuns reports whether the time that passes now counts as active.
func (r *State) ClockRuns() bool { return r.Status == Running && r.openInputs == 0 }

// State is the state that a run's events fold to: its record, and what it takes to go on.
type State struct {
	Record
	// Edits collects [Event.Edits] from every call that has started.
	// Edited says that a call with edits has started since the run was last pinned.
	Edits  []string
	Edited bool
	Grants policy.Grants
	// Approved names the tools approved for the rest of the run.
	Approved []string
	Thread   string
	// KeptFrom is the first message that no summary stands for. It is zero if there is no summary.
	KeptFrom Mark

	// earlier holds the runs that this one continues, once [Journal.Inherit] has read them.
	earlier []*State
	// closing holds the results that this run gave to its parent's open calls.
	closing      []model.Result
	messages     []model.Message
	summary      string
	elidedBefore Mark
	// unread holds the sights that have come since the model's last turn, and seen all the others.
	seen, unread []tool.Sight
	// billed counts the requests to a model: turns and summaries.
	billed int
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
	// DenialReason is what the person who denied the call said.
	DenialReason string `json:"denial_reason,omitempty"`
	// Child is the run that the call has started, if it delegates.
	Child string `json:"child,omitempty"`

	// Result is nil until there is a definite one.
	Result      *model.Result `json:"-"`
	SideEffects bool          `json:"-"`
	// Retry reports that a person asked for the call to be made again.
	Retry bool `json:"-"`
}

// Call returns the call with this id, or nil.
func (r *Record) Call(id string) *Call { return r.calls[id] }

// CallsWith returns the calls that have this status, in order.
func (r *Record) CallsWith(status CallStatus) []*Call {
	calls := []*Call{}
	for _, call := range r.Calls {
		if call.Status == status {
			calls = append(calls, call)
		}
	}
	return calls
}

// Answer returns the text of the last message, and whether that is a final answer: from the model, and with no calls.
func (r *State) Answer() (string, bool) {
	last := r.messages[len(r.messages)-1]
	return last.Text(), last.Role == model.RoleAssistant && len(last.Calls()) == 0
}
