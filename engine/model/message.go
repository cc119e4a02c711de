package model

import (
	"encoding/json"
	"strings"
)

// Role says who wrote a message.
type Role string

// A RoleTool message holds the results of all calls of the message before it, in order.
const (
	RoleUser      Role = "user"
	RoleAssistant Role = "assistant"
	RoleTool      Role = "tool"
)

// Message is one step of a conversation.
type Message struct {
	Role  Role   `json:"role"`
	Parts []Part `json:"parts"`
}

// Part is a piece of a message. Exactly one field is set.
type Part struct {
	Text      string     `json:"text,omitempty"`
	Call      *Call      `json:"call,omitempty"`
	Result    *Result    `json:"result,omitempty"`
	Reasoning *Reasoning `json:"reasoning,omitempty"`
	// Media is an image that the user attached.
	Media *Media `json:"media,omitempty"`
}

// Call is the model's request to run a tool.
type Call struct {
	// ID may be empty or repeated in a response: the loop makes it unique.
	ID   string `json:"id"`
	Tool string `json:"tool"`
	// Arguments is what the model wrote, which may not be JSON.
	Arguments string `json:"arguments"`
}

// Result answers a call.
type Result struct {
	CallID  string  `json:"call_id"`
	Text    string  `json:"text"`
	Media   []Media `json:"media,omitempty"`
	IsError bool    `json:"is_error,omitempty"`
}

// Media is an image, a sound or another file.
type Media struct {
	MIMEType string `json:"mime_type"`
	Data     []byte `json:"data"`
}

// Reasoning is a provider's own state, to be sent back unchanged and in place.
type Reasoning struct {
	// Format names the API that can read Data. Others leave the part out.
	Format string          `json:"format"`
	Data   json.RawMessage `json:"data"`
}

// Text returns the message's text parts, joined.
func (m Message) Text() string {
	var text strings.Builder
	for _, part := range m.Parts {
		text.WriteString(part.Text)
	}
	return text.String()
}

// Calls returns the message's tool calls, in order.
func (m Message) Calls() []Call {
	var calls []Call
	for _, part := range m.Parts {
		if part.Call != nil {
			calls = append(calls, *part.Call)
		}
	}
	return calls
}
