package anthropic

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/agt/agt/engine/internal/models/wire"
	"github.com/agt/agt/engine/model"
)

const (
	// format marks a [model.Reasoning] that holds a whole thinking or redacted_thinking block.
	format = "anthropic.messages"
	// defaultMaxTokens is sent when the settings give no limit, since the API requires one.
	defaultMaxTokens = 32000
	// cached marks a block up to which the API is to cache the request.
	cached = "ephemeral"
)

type request struct {
	Model        string   `json:"model,omitempty"`
	Version      string   `json:"anthropic_version,omitempty"`
	MaxTokens    int      `json:"max_tokens"`
	Stream       bool     `json:"stream"`
	System       []block  `json:"system,omitempty"`
	Tools        []tool   `json:"tools,omitempty"`
	Temperature  *float64 `json:"temperature,omitempty"`
	Thinking     thinking `json:"thinking,omitzero"`
	OutputConfig struct {
		Effort string        `json:"effort,omitempty"`
		Format *answerFormat `json:"format,omitempty"`
	} `json:"output_config,omitzero"`
}

type answerFormat struct {
	Type   string          `json:"type"`
	Schema json.RawMessage `json:"schema"`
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
	Content []any      `json:"content"` // *block, or a thinking block's JSON as it was received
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
	if req.System != "" {
		// The system prompt, with the tools before it, is the same in every run.
		body.System = []block{{Type: "text", Text: req.System, CacheControl: typed{cached}}}
	}
	if req.OutputSchema != nil {
		body.OutputConfig.Format = &answerFormat{"json_schema", req.OutputSchema}
	}
	for _, t := range req.Tools {
		body.Tools = append(body.Tools, tool{t.Name, t.Description, t.InputSchema})
	}
	return body
}

func newConversation(messages []model.Message) wire.Conversation {
	ends := requestEnds(messages)
	items := func(i int) []any {
		out := newMessage(messages[i])
		if out.Content == nil {
			return nil
		}
		last, isBlock := out.Content[len(out.Content)-1].(*block)
		if isBlock && slices.Contains(ends, i) {
			last.CacheControl = typed{cached}
		}
		return []any{out}
	}
	isEnd := func(i int) any { return slices.Contains(ends, i) }
	return wire.Conversation{Field: "messages", Messages: messages, Items: items, Form: isEnd}
}

func newMessage(m model.Message) message {
	out := message{Role: m.Role}
	if m.Role == model.RoleTool {
		out.Role = model.RoleUser
	}
	for _, part := range m.Parts {
		switch {
		case part.Call != nil:
			call := part.Call
			use := &block{Type: "tool_use", ID: wire.PlainID(call.ID), Name: call.Tool, Input: json.RawMessage(call.Arguments)}
			out.Content = append(out.Content, use)
		case part.Result != nil:
			out.Content = append(out.Content, resultBlock(part.Result))
		case part.Media != nil:
			out.Content = append(out.Content, new(mediaBlock(*part.Media)))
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
		content = append(content, mediaBlock(media))
	}
	return &block{Type: "tool_result", ToolUseID: wire.PlainID(result.CallID), Content: content, IsError: result.IsError}
}

func mediaBlock(media model.Media) block {
	kind := "image"
	if media.MIMEType == wire.PDF {
		kind = "document"
	}
	return block{Type: kind, Source: &source{"base64", media.MIMEType, media.Data}}
}

// requestEnds returns the indexes of up to two messages to mark for caching. One ends this
// request, so that the next turn finds it cached. The other ended the previous request: after
// a turn with many calls, the API does not look back far enough to find that entry by itself.
func requestEnds(messages []model.Message) (ends []int) {
	// A request ends with the last of the user messages that follow each other: results, a note, a follow-up.
	atEnd := true
	for i, m := range slices.Backward(messages) {
		if newMessage(m).Content == nil {
			continue
		}
		if atEnd && m.Role != model.RoleAssistant {
			ends = append(ends, i)
		}
		if len(ends) == 2 {
			break
		}
		atEnd = m.Role == model.RoleAssistant
	}
	return ends
}
