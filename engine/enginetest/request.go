package enginetest

import (
	"cmp"
	"encoding/json"

	"github.com/agt/agt/engine/model"
)

// httpRequest is a request to any of the APIs.
type httpRequest struct {
	Model        string `json:"model"`
	Stream       bool   `json:"stream"`
	Instructions string `json:"instructions"`
	Input        items  `json:"input"`
	Messages     items  `json:"messages"`
	Tools        []struct {
		function
		Function *function `json:"function"`
	} `json:"tools"`
}

type function struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Parameters  json.RawMessage `json:"parameters"`
	Arguments   arguments       `json:"arguments"`
}

// arguments is a call's JSON, which OpenAI's APIs put in a string and Ollama's does not.
type arguments string

func (a *arguments) UnmarshalJSON(data []byte) error {
	if data[0] != '{' {
		return json.Unmarshal(data, (*string)(a))
	}
	*a = arguments(data)
	return nil
}

type item struct {
	function
	Type       string  `json:"type"`
	Role       string  `json:"role"`
	Content    content `json:"content"`
	Output     content `json:"output"`
	CallID     string  `json:"call_id"`
	ToolCallID string  `json:"tool_call_id"`
	ToolCalls  []struct {
		ID       string   `json:"id"`
		Function function `json:"function"`
	} `json:"tool_calls"`
}

// items is a conversation; a bare string is one user message.
type items []item

func (s *items) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		*s = items{{Role: "user"}}
		return json.Unmarshal(data, &(*s)[0].Content)
	}
	return json.Unmarshal(data, (*[]item)(s))
}

// content is a string, or the text of a list of parts.
type content string

func (c *content) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		return json.Unmarshal(data, (*string)(c))
	}
	var parts []struct{ Text content }
	err := json.Unmarshal(data, &parts)
	for _, part := range parts {
		*c += part.Text
	}
	return err
}

func (r httpRequest) neutral() model.Request {
	req := model.Request{System: r.Instructions}
	for _, tool := range r.Tools {
		f := cmp.Or(tool.Function, &tool.function)
		req.Tools = append(req.Tools, model.Tool{Name: f.Name, Description: f.Description, InputSchema: f.Parameters})
	}
	add := func(role model.Role, part model.Part) {
		if n := len(req.Messages); n == 0 || req.Messages[n-1].Role != role {
			req.Messages = append(req.Messages, model.Message{Role: role})
		}
		last := &req.Messages[len(req.Messages)-1]
		last.Parts = append(last.Parts, part)
	}
	for _, it := range append(r.Input, r.Messages...) {
		switch {
		case it.Role == "system" || it.Role == "developer":
			req.System += string(it.Content)
		case it.Role == "tool" || it.Type == "function_call_output":
			result := model.Result{CallID: cmp.Or(it.CallID, it.ToolCallID), Text: string(it.Content + it.Output)}
			add(model.RoleTool, model.Part{Result: &result})
		case it.Type == "function_call":
			add(model.RoleAssistant, model.Part{Call: &model.Call{ID: it.CallID, Tool: it.Name, Arguments: string(it.Arguments)}})
		case it.Role != "" && it.Content != "":
			add(model.Role(it.Role), model.Part{Text: string(it.Content)})
		}
		for _, call := range it.ToolCalls {
			f := call.Function
			add(model.RoleAssistant, model.Part{Call: &model.Call{ID: call.ID, Tool: f.Name, Arguments: string(f.Arguments)}})
		}
	}
	return req
}
