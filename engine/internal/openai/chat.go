package openai

import (
	"encoding/json"

	"github.com/agt/agt/engine/model"
)

const (
	// formatChat is a message's chatReasoning.
	formatChat = "openai.chat"
	// formatChatCall is the extra_content of the call that follows it, where
	// Gemini keeps its signature.
	formatChatCall = "openai.chat.call"
)

// chatReasoning has the fields in which compatible servers keep their reasoning.
type chatReasoning struct {
	Content string            `json:"reasoning_content,omitempty"`
	Text    string            `json:"reasoning,omitempty"`
	Details []json.RawMessage `json:"reasoning_details,omitempty"`
}

type chatRequest struct {
	Model         string        `json:"model"`
	Messages      []chatMessage `json:"messages"`
	Tools         []chatTool    `json:"tools,omitempty"`
	Stream        bool          `json:"stream"`
	StreamOptions struct {
		IncludeUsage bool `json:"include_usage"`
	} `json:"stream_options"`
	Temperature         *float64 `json:"temperature,omitempty"`
	MaxCompletionTokens int      `json:"max_completion_tokens,omitempty"`
	MaxTokens           int      `json:"max_tokens,omitempty"`
	ReasoningEffort     string   `json:"reasoning_effort,omitempty"`
}

type chatTool struct {
	Type     string   `json:"type"`
	Function function `json:"function"`
}

type chatMessage struct {
	Role       model.Role `json:"role"`
	Content    any        `json:"content"` // a string or []chatContent
	ToolCalls  []chatCall `json:"tool_calls,omitempty"`
	ToolCallID string     `json:"tool_call_id,omitempty"`
	chatReasoning
}

type chatCall struct {
	ID       string `json:"id"`
	Type     string `json:"type"`
	Function struct {
		Name      string `json:"name"`
		Arguments string `json:"arguments"`
	} `json:"function"`
	ExtraContent json.RawMessage `json:"extra_content,omitempty"`
}

type chatContent struct {
	Type     string   `json:"type"`
	Text     string   `json:"text,omitempty"`
	ImageURL imageURL `json:"image_url,omitzero"`
}

type imageURL struct {
	URL string `json:"url"`
}

func (c *client) newChatRequest(req model.Request) chatRequest {
	s := c.settings
	body := chatRequest{Model: s.Model, Stream: true, Temperature: s.Temperature, ReasoningEffort: s.ReasoningEffort}
	body.StreamOptions.IncludeUsage = true
	if c.ollama {
		body.MaxTokens = s.MaxOutputTokens
	} else {
		body.MaxCompletionTokens = s.MaxOutputTokens
	}
	for _, tool := range req.Tools {
		body.Tools = append(body.Tools, chatTool{"function", function{tool.Name, tool.Description, tool.InputSchema}})
	}
	if req.System != "" {
		body.Messages = append(body.Messages, chatMessage{Role: "system", Content: req.System})
	}
	for _, message := range req.Messages {
		if message.Role == model.RoleTool {
			body.Messages = append(body.Messages, chatResults(message)...)
		} else {
			body.Messages = append(body.Messages, newChatMessage(message))
		}
	}
	return body
}

func newChatMessage(message model.Message) chatMessage {
	out := chatMessage{Role: message.Role, Content: message.Text()}
	var extra json.RawMessage
	for _, part := range message.Parts {
		switch {
		case part.Call != nil:
			call := chatCall{ID: part.Call.ID, Type: "function", ExtraContent: extra}
			call.Function.Name, call.Function.Arguments = part.Call.Tool, part.Call.Arguments
			out.ToolCalls, extra = append(out.ToolCalls, call), nil
		case part.Reasoning == nil:
		case part.Reasoning.Format == formatChat:
			_ = json.Unmarshal(part.Reasoning.Data, &out.chatReasoning) // a message can do without
		case part.Reasoning.Format == formatChatCall:
			extra = part.Reasoning.Data
		}
	}
	return out
}

// chatResults puts images in a user message after the results, which take only text.
func chatResults(message model.Message) []chatMessage {
	var out []chatMessage
	var images []chatContent
	for _, part := range message.Parts {
		result := part.Result
		if result == nil {
			continue
		}
		out = append(out, chatMessage{Role: model.RoleTool, ToolCallID: result.CallID, Content: resultText(result)})
		for _, media := range result.Media {
			images = append(images,
				chatContent{Type: "text", Text: "An image in the result of tool call " + result.CallID + ":"},
				chatContent{Type: "image_url", ImageURL: imageURL{dataURL(media)}})
		}
	}
	if images != nil {
		out = append(out, chatMessage{Role: model.RoleUser, Content: images})
	}
	return out
}
