package ollama

import (
	"encoding/json"

	"github.com/agt/agt/engine/internal/models/wire"
	"github.com/agt/agt/engine/model"
)

// format marks a [model.Reasoning] that holds the text of a message's thinking.
const format = "ollama.chat"

type request struct {
	Model  string          `json:"model"`
	Tools  []tool          `json:"tools,omitempty"`
	Format json.RawMessage `json:"format,omitempty"`
	Stream bool            `json:"stream"`
	Think  any             `json:"think,omitempty"` // false, or a level
	// Truncate and Shift must be sent as false. By default Ollama drops the start
	// of a prompt that does not fit, and more of it as the answer grows.
	Truncate bool    `json:"truncate"`
	Shift    bool    `json:"shift"`
	Options  options `json:"options"`
}

type options struct {
	Window      int      `json:"num_ctx"`
	MaxOutput   int      `json:"num_predict,omitempty"`
	Temperature *float64 `json:"temperature,omitempty"`
}

type tool struct {
	Type     string   `json:"type"`
	Function function `json:"function"`
}

type function struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Parameters  json.RawMessage `json:"parameters,omitempty"`
	Arguments   json.RawMessage `json:"arguments,omitempty"`
}

type message struct {
	Role       model.Role      `json:"role"`
	Content    string          `json:"content"`
	Thinking   json.RawMessage `json:"thinking,omitempty"`
	Images     [][]byte        `json:"images,omitempty"`
	ToolCalls  []call          `json:"tool_calls,omitempty"`
	ToolName   string          `json:"tool_name,omitempty"`
	ToolCallID string          `json:"tool_call_id,omitempty"`
}

type call struct {
	ID       string   `json:"id,omitempty"`
	Function function `json:"function"`
}

func newRequest(s model.Settings, known facts, req model.Request) request {
	body := request{
		Model:   s.Model,
		Format:  req.OutputSchema,
		Stream:  true,
		Think:   think(s.ReasoningEffort),
		Options: options{Window: known.window(s), MaxOutput: s.MaxOutputTokens, Temperature: s.Temperature},
	}
	for _, t := range req.Tools {
		body.Tools = append(body.Tools, tool{"function", function{Name: t.Name, Description: t.Description, Parameters: t.InputSchema}})
	}
	return body
}

func newConversation(req model.Request, blind bool) wire.Conversation {
	conversation := wire.Conversation{Field: "messages", Messages: req.Messages, Form: func(int) any { return blind }}
	if req.System != "" {
		conversation.Opening = []any{message{Role: "system", Content: req.System}}
	}
	conversation.Items = func(i int) []any {
		if req.Messages[i].Role == model.RoleTool {
			return newResults(req.Messages[i], req.Messages[:i], blind)
		}
		return []any{newMessage(req.Messages[i], blind)}
	}
	return conversation
}

func think(effort string) any {
	switch effort {
	case "":
		return nil
	case "none":
		return false
	case "minimal":
		return "low"
	case "xhigh":
		return "high"
	}
	return effort
}

func newMessage(m model.Message, blind bool) message {
	out := message{Role: m.Role, Content: m.Text()}
	for _, part := range m.Parts {
		switch {
		case part.Call != nil:
			asked := function{Name: part.Call.Tool, Arguments: json.RawMessage(part.Call.Arguments)}
			out.ToolCalls = append(out.ToolCalls, call{ID: part.Call.ID, Function: asked})
		case part.Media != nil && blind:
			out.Content += wire.LeftOut(*part.Media)
		case part.Media != nil:
			out.Images = append(out.Images, part.Media.Data)
		case part.Reasoning != nil && part.Reasoning.Format == format:
			out.Thinking = part.Reasoning.Data
		}
	}
	return out
}

func newResults(m model.Message, earlier []model.Message, blind bool) (messages []any) {
	for _, part := range m.Parts {
		result := part.Result
		if result == nil {
			continue
		}
		out := message{
			Role:       model.RoleTool,
			Content:    wire.ResultText(result),
			ToolName:   wire.ToolOf(earlier, result.CallID),
			ToolCallID: result.CallID,
		}
		for _, media := range result.Media {
			if blind {
				out.Content += wire.LeftOut(media)
			} else {
				out.Images = append(out.Images, media.Data)
			}
		}
		messages = append(messages, out)
	}
	return messages
}
