package openai

import (
	"encoding/json"

	"github.com/agt/agt/engine/internal/models/wire"
	"github.com/agt/agt/engine/model"
)

// These are values of [model.Reasoning.Format]. Each says what the reasoning's Data holds.
const (
	// formatChat is a message's chatReasoning.
	formatChat = "openai.chat"
	// formatChatCall is the extra_content of the call that follows it, where
	// Gemini keeps its signature.
	formatChatCall = "openai.chat.call"
	// formatChatThinking is the text of a thinking part in a message's content, as Mistral has.
	formatChatThinking = "openai.chat.thinking"
)

// chatReasoning has the fields in which compatible servers keep their reasoning.
type chatReasoning struct {
	Content string            `json:"reasoning_content,omitempty"`
	Text    string            `json:"reasoning,omitempty"`
	Details []json.RawMessage `json:"reasoning_details,omitempty"`
}

type chatRequest struct {
	Model         string     `json:"model"`
	Tools         []chatTool `json:"tools,omitempty"`
	Stream        bool       `json:"stream"`
	StreamOptions struct {
		IncludeUsage bool `json:"include_usage"`
	} `json:"stream_options,omitzero"`
	Temperature         *float64    `json:"temperature,omitempty"`
	MaxCompletionTokens int         `json:"max_completion_tokens,omitempty"`
	MaxTokens           int         `json:"max_tokens,omitempty"`
	ReasoningEffort     string      `json:"reasoning_effort,omitempty"`
	ResponseFormat      *chatFormat `json:"response_format,omitempty"`
}

type chatFormat struct {
	Type       string       `json:"type"`
	JSONSchema answerFormat `json:"json_schema"`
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
	Type     string        `json:"type"`
	Text     string        `json:"text,omitempty"`
	ImageURL imageURL      `json:"image_url,omitzero"`
	Thinking []chatContent `json:"thinking,omitempty"`
}

type imageURL struct {
	URL string `json:"url"`
}

func newChatRequest(s model.Settings, spoken dialect, req model.Request) chatRequest {
	body := chatRequest{Model: s.Model, Stream: true, Temperature: s.Temperature, ReasoningEffort: s.ReasoningEffort}
	body.StreamOptions.IncludeUsage = true
	body.MaxCompletionTokens = s.MaxOutputTokens
	if req.OutputSchema != nil {
		body.ResponseFormat = &chatFormat{"json_schema", newAnswerFormat(req.OutputSchema)}
	}
	for _, tool := range req.Tools {
		body.Tools = append(body.Tools, chatTool{"function", function{tool.Name, tool.Description, tool.InputSchema}})
	}
	spoken.apply(&body)
	return body
}

func chatConversation(spoken dialect, req model.Request) wire.Conversation {
	conversation := wire.Conversation{Field: "messages", Messages: req.Messages, Form: func(int) any { return spoken }}
	if req.System != "" {
		conversation.Opening = []any{chatMessage{Role: "system", Content: req.System}}
	}
	conversation.Items = func(i int) []any {
		var before []chatMessage
		if i > 0 && spoken&noUserAfterTool != 0 {
			before = chatMessages(req.Messages[i-1])
		}
		return spoken.rewrite(chatMessages(req.Messages[i]), before)
	}
	return conversation
}

func chatMessages(message model.Message) []chatMessage {
	if message.Role == model.RoleTool {
		return chatResults(message)
	}
	return []chatMessage{newChatMessage(message)}
}

func newChatMessage(message model.Message) chatMessage {
	out := chatMessage{Role: message.Role, Content: message.Text()}
	var extra json.RawMessage
	for _, part := range message.Parts {
		switch {
		case part.Call != nil:
			call := chatCall{ID: part.Call.ID, Type: "function", ExtraContent: extra}
			call.Function.Name = part.Call.Tool
			call.Function.Arguments = part.Call.Arguments
			out.ToolCalls = append(out.ToolCalls, call)
			extra = nil
		case part.Media != nil:
			out.Content = withImages(message)
		case part.Reasoning == nil:
		case part.Reasoning.Format == formatChat:
			_ = json.Unmarshal(part.Reasoning.Data, &out.chatReasoning) // the message is valid without it
		case part.Reasoning.Format == formatChatCall:
			extra = part.Reasoning.Data
		case part.Reasoning.Format == formatChatThinking:
			out.Content = withThinking(part.Reasoning.Data, message.Text())
		}
	}
	return out
}

func withImages(message model.Message) (content []chatContent) {
	for _, part := range message.Parts {
		if part.Media != nil {
			content = append(content, chatContent{Type: "image_url", ImageURL: imageURL{dataURL(*part.Media)}})
		} else {
			content = append(content, chatContent{Type: "text", Text: part.Text})
		}
	}
	return content
}

func withThinking(thinking json.RawMessage, text string) []chatContent {
	thought := chatContent{Type: "text"}
	_ = json.Unmarshal(thinking, &thought.Text) // the message is valid without it
	content := []chatContent{{Type: "thinking", Thinking: []chatContent{thought}}}
	if text != "" {
		content = append(content, chatContent{Type: "text", Text: text})
	}
	return content
}

// chatResults returns a message for each result. Those can hold only text, so any images follow in a user message.
func chatResults(message model.Message) []chatMessage {
	var out []chatMessage
	var images []chatContent
	for _, part := range message.Parts {
		result := part.Result
		if result == nil {
			continue
		}
		out = append(out, chatMessage{Role: model.RoleTool, ToolCallID: result.CallID, Content: wire.ResultText(result)})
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
