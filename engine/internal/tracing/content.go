package tracing

import (
	"encoding/json"

	"github.com/agt/agt/engine/internal/excerpt"
	"github.com/agt/agt/engine/model"
)

// maxTextBytes keeps a batch of spans within what collectors accept.
const maxTextBytes = 16 << 10

// chatMessage is a message as the GenAI conventions write it.
type chatMessage struct {
	Role         string     `json:"role"`
	Parts        []chatPart `json:"parts"`
	FinishReason string     `json:"finish_reason,omitempty"`
}

type chatPart struct {
	Type      string `json:"type"`
	Content   string `json:"content,omitempty"`
	ID        string `json:"id,omitempty"`
	Name      string `json:"name,omitempty"`
	Arguments string `json:"arguments,omitempty"`
}

// messagesOf returns a JSON list of one message, with its text and its calls.
func messagesOf(m model.Message, finishReason string) string {
	converted := chatMessage{Role: string(m.Role), Parts: []chatPart{}, FinishReason: finishReason}
	for _, part := range m.Parts {
		if part.Text != "" {
			converted.Parts = append(converted.Parts, chatPart{Type: "text", Content: shorten(part.Text)})
		}
		if call := part.Call; call != nil {
			converted.Parts = append(converted.Parts, chatPart{Type: "tool_call", ID: call.ID, Name: call.Tool, Arguments: shorten(call.Arguments)})
		}
	}
	data, _ := json.Marshal([]chatMessage{converted}) // Strings always encode.
	return string(data)
}

func shorten(text string) string { return excerpt.Start(text, maxTextBytes) }
