// Package tool is the contract of a tool's implementation. Whatever
// implements it, a call is validated, decided, approved, journalled and
// bounded by agt.
package tool

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/agt/agt/engine/model"
	"github.com/agt/agt/resources"
)

// Tool is an implementation.
type Tool struct {
	// Name is what agents list. A host's tool is named "go.…".
	Name string
	// Implementation is what bindings refer to, where that differs from Name.
	Implementation string
	Description    string
	// Version changes when the behaviour does. A run is resumed only under
	// the version it began with.
	Version     string
	InputSchema json.RawMessage
	// ConfigSchema describes a binding's [config]; nil if the tool takes none.
	ConfigSchema json.RawMessage
	// Needs must not be empty. A tool that needs only read_only may be
	// retried, and run beside other calls.
	Needs []resources.Capability
	// Traits say what the tool works on.
	Traits resources.Traits
	// Enforces lists the restrictions that Run honours: "sources", "paths".
	Enforces []string
	// Run does the work, and returns when ctx ends. Its error goes to the
	// model, and the run goes on, unless it wraps ErrUncertain.
	Run func(ctx context.Context, call Call) (Result, error)
	// Preview, if not nil, says what Run would do, and changes nothing. Its
	// error refuses the call before anyone is asked.
	Preview func(ctx context.Context, call Call) (Preview, error)
}

// Call is one use of a tool.
type Call struct {
	// Arguments is a JSON object that fits the schema, fixed values included.
	Arguments json.RawMessage
	// Config and Restrictions come from the binding, if there is one.
	Config       json.RawMessage
	Restrictions resources.Restrictions
	// Trusted reports whether the host has trusted that binding.
	Trusted bool
	// Agent names the agent or profile on whose behalf the call is made, if any.
	Agent string
	// Previewed is what Preview said of this call, and so what was approved.
	Previewed Preview
	// Shown reports whether a person saw Previewed and approved this very call.
	// The tool must then do exactly that, or fail.
	Shown bool
	// ForModel reports whether the result goes to the model of a run, and not to a
	// program or a person. Its text can then be laid out for a model.
	ForModel bool
	// Seen holds what the earlier results of this conversation have shown of the project's files.
	Seen []Sight
}

// Result is a tool's output.
type Result struct {
	// Text is what a model reads; where it is empty, the model reads JSON.
	Text string
	// JSON, if not nil, is the result for programs.
	JSON  json.RawMessage
	Media []model.Media
	// Seen says what the caller now knows of the project's files. It is journalled.
	Seen []Sight
}

// Sight says that a caller knows some lines of a file, as they were at one time.
type Sight struct {
	// File is relative to the project root, and Version is the SHA-256 of all its bytes.
	File      string `json:"file"`
	Version   string `json:"version"`
	FirstLine int    `json:"first_line"`
	LastLine  int    `json:"last_line"`
	// FirstColumn, if above 1, is the character of FirstLine at which the knowledge begins.
	FirstColumn int `json:"first_column,omitempty"`
	// NextColumn, if set, says that the line after LastLine is known too, up to but not including this character.
	NextColumn int `json:"next_column,omitempty"`
}

// Preview is what a person sees, beside the arguments, before approving a call.
type Preview struct {
	// Diff is a unified diff of the files that would change.
	Diff string `json:"diff,omitempty"`
	// Notes are further consequences, a sentence each.
	Notes []string `json:"notes,omitempty"`
	// NeedsPerson asks for this very call, whatever was allowed or approved ahead.
	NeedsPerson bool `json:"needs_person,omitempty"`
	// Edits names the resources that the call changes, as KIND/NAME@VERSION with
	// the version that each will have. The run is re-pinned to these.
	Edits []string `json:"-"`
	// Files, if not empty, names all the files and folders that the call can change, from
	// the project root and with slashes. It spares agt a look at the whole project, for undo.
	Files []string `json:"-"`
}

// ErrUncertain marks a call that began and has no definite result. If the
// call has side effects, the run waits until a person says what happened.
var ErrUncertain = errors.New("the outcome is unknown")
