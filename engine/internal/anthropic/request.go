package anthropic

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/agt/agt/engine/internal/wire"
	"github.com/agt/agt/engine/model"
)

const (
	// format is a whole thinking or redacted_thinking block.
	format = "anthropic.messages"
	// defaultMaxTokens stands in for a limit that the API requires.
	defaultMaxTokens = 32000
)

type request struct {
	Model        string    `json:"model"`
	MaxTokens    int       `json:"max_tokens"`
	Stream       bool      `json:"stream"`
	System       []*block  `json:"system,omitempty"`
	Tools        []tool    `json:"tools,omitempty"`
	Messages     []message `json:"messages"`
	Temperature  *float64  `json:"temperature,omitempty"`
	Thinking     typed     `json:"thinking,omitzero"`
	OutputConfig struct {
		Effort string `json:"effort"`
	} `json:"output_config,omitzero"`
}

type typed struct {
	Type string `json:"type"`
}

type tool struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	InputSchema json.RawMessage `json:"input_schema"`
}

type message struct {
	Role    model.Role `json:"role"`
	Content []any      `json:"content"` // *block, or thinking as it came
}

type block struct {
	Type         string          `json:"type"`
	Text         string          `json:"text,omitempty"`
	ID           string          `json:"id,omitempty"`
	Name         string          `json:"name,omitempty"`
	Input        json.RawMessage `json:"input,omitempty"`
	ToolUseID    string          `json:"tool_use_id,omitempty"`
	Content      []block         `json:"content,omitempty"`
	IsError      bool            `json:"is_error,omitempty"`
	Source       *source         `json:"source,omitempty"`
	CacheControl typed           `json:"cache_control,omitzero"`
}

type source struct {
	Type      string `json:"type"`
	MediaType string `json:"media_type"`
	Data      []byte `json:"data"`
}

func newRequest(s model.Settings, req model.Request) request {
	body := request{Model: s.Model, MaxTokens: cmp.Or(s.MaxOutputTokens, defaultMaxTokens), Stream: true, Temperature: s.Temperature}
	switch s.ReasoningEffort {
	case "":
	case "none":
		body.Thinking.Type = "disabled"
	case "minimal":
		body.Thinking.Type, body.OutputConfig.Effort = "adaptive", "low"
	default:
		body.Thinking.Type, body.OutputConfig.Effort = "adaptive", s.ReasoningEffort
	}
	if req.System != "" {
		body.System = []*block{{Type: "text", Text: req.System}}
	}
	for _, t := range req.Tools {
		body.Tools = append(body.Tools, tool{t.Name, t.Description, t.InputSchema})
	}
	for _, m := range req.Messages {
		if out := newMessage(m); out.Content != nil {
			body.Messages = append(body.Messages, out)
		}
	}
	body.markForCaching()
	return body
}

func newMessage(m model.Message) message {
	out := message{Role: m.Role}
	if m.Role == model.RoleTool {
		out.Role = model.RoleUser
	}
	for _, part := range m.Parts {
		switch {
		case part.Call != nil:
			out.Content = append(out.Content, &block{Type: "tool_use", ID: part.Call.ID, Name: part.Call.Tool, Input: json.RawMessage(part.Call.Arguments)})
		case part.Result != nil:
			out.Content = append(out.Content, resultBlock(part.Result))
		case part.Reasoning == nil:
			out.Content = append(out.Content, &block{Type: "text", Text: part.Text})
		case part.Reasoning.Format == format:
			out.Content = append(out.Content, part.Reasoning.Data)
		}
	}
	return out
}

func resultBlock(result *model.Result) *block {
	content := []block{{Type: "text", Text: result.Text}}
	for _, media := range result.Media {
		kind := "image"
		if media.MIMEType == wire.PDF {
			kind = "document"
		}
		content = append(content, block{Type: kind, Source: &source{"base64", media.MIMEType, media.Data}})
	}
	return &block{Type: "tool_result", ToolUseID: result.CallID, Content: content, IsError: result.IsError}
}

// markForCaching marks the system prompt, which with the tools is the same in
// every run; this request's end, for the next turn; and the last request's
// end, which after many calls is too far back for the API to find by itself.
func (r *request) markForCaching() {
	marked := slices.Clone(r.System)
	for _, m := range slices.Backward(r.Messages) {
		if last, ok := m.Content[len(m.Content)-1].(*block); ok && m.Role == model.RoleUser {
			if marked = append(marked, last); len(marked) == len(r.System)+2 {
				break
			}
		}
	}
	for _, b := range marked {
		b.CacheControl.Type = "ephemeral"
	}
}
