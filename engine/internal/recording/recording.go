// Package recording is the file that keeps a run for a test, and the judge of
// a test's expectations. It is pure: it reads no file and runs nothing.
package recording

import (
	"encoding/json"
	"math"

	"github.com/agt/agt/engine/model"
)

// Recording is what a model was sent in one run, and what came of it. It has no ids and no times.
type Recording struct {
	Agent string
	// Model is "provider/model".
	Model  string
	System string
	Tools  []Tool
	Input  string
	Turns  []Turn

	// Status is "completed" or "failed", and Reason says why a run failed.
	Status string
	Reason string
	// Result is the structured answer, or nil.
	Result json.RawMessage
}

// Tool is a tool that the model was offered.
type Tool struct {
	Name           string `json:"name"`
	Implementation string `json:"implementation"`
	// Binding is a digest of what narrows the tool out of the model's sight. It is empty for an unbound tool.
	Binding     string          `json:"binding,omitempty"`
	InputSchema json.RawMessage `json:"input_schema"`
	Description string          `json:"-"`
}

// Turn is one message of the model.
type Turn struct {
	model.Usage
	Stop  model.Stop `json:"stop,omitempty"`
	Text  string     `json:"-"`
	Calls []Call     `json:"-"`
}

// Call is a tool call, with its result.
type Call struct {
	Tool string `json:"tool"`
	// Arguments is a JSON object with sorted keys. If the model wrote anything else, it is that text as a JSON string.
	Arguments json.RawMessage `json:"arguments"`
	// Status is "completed", "failed" or "denied", or "pending" if the run ended first.
	Status string `json:"status"`
	// AskedBy is AskedByAgent or AskedByTool if the call needed approval on any host.
	AskedBy string `json:"asked_by,omitempty"`
	// Media holds the MIME types of the result's images and other files, which are not kept.
	Media  []string `json:"media,omitempty"`
	Result string   `json:"-"`
}

// What makes a call need approval: the agent's permissions, or what the call would change.
const (
	AskedByAgent = "agent"
	AskedByTool  = "tool"
)

// Completed is the status of a run or a call that went well.
const Completed = "completed"

// Answer returns the model's last message, if the run completed.
func (r *Recording) Answer() string {
	if r.Status != Completed || len(r.Turns) == 0 {
		return ""
	}
	return r.Turns[len(r.Turns)-1].Text
}

// Structured returns Result or, where there is none, the answer, which may not be JSON.
func (r *Recording) Structured() json.RawMessage {
	if r.Result != nil {
		return r.Result
	}
	return json.RawMessage(r.Answer())
}

// Calls returns the calls of all turns, in order.
func (r *Recording) Calls() []Call {
	var calls []Call
	for _, turn := range r.Turns {
		calls = append(calls, turn.Calls...)
	}
	return calls
}

// Tool returns the offered tool that has this name.
func (r *Recording) Tool(name string) (Tool, bool) {
	for _, t := range r.Tools {
		if t.Name == name {
			return t, true
		}
	}
	return Tool{}, false
}

// Usage adds up the turns.
func (r *Recording) Usage() model.Usage {
	used := make([]model.Usage, len(r.Turns))
	for i, turn := range r.Turns {
		used[i] = turn.Usage
	}
	return Total(used...)
}

// Total adds up usages. Its cost is unknown if that of any of them is.
func Total(usages ...model.Usage) model.Usage {
	var total model.Usage
	var cost float64
	costKnown := len(usages) > 0
	for _, used := range usages {
		total.InputTokens += used.InputTokens
		total.OutputTokens += used.OutputTokens
		total.CachedTokens += used.CachedTokens
		total.CacheWriteTokens += used.CacheWriteTokens
		if used.CostUSD == nil {
			costKnown = false
		} else {
			cost += *used.CostUSD
		}
	}
	if costKnown {
		// Prices have at most nine decimals, and adding floats makes up more.
		total.CostUSD = new(math.Round(cost*1e9) / 1e9)
	}
	return total
}
