package openai

import (
	"encoding/json"
	"strings"

	"github.com/agt/agt/engine/internal/models/wire"
	"github.com/agt/agt/engine/model"
)

// These are values of [model.Reasoning.Format]. Each says what the reasoning's Data holds.
const (
	// formatReasoning is a whole reasoning item.
	formatReasoning = "openai.responses"
	// formatLabel is the label of the text or call that follows it.
	formatLabel = "openai.responses.label"
)

// label ties an item to the reasoning before it, and tells commentary from the answer.
type label struct {
	ID    string `json:"id,omitempty"`
	Phase string `json:"phase,omitempty"`
}

type responsesRequest struct {
	Model           string          `json:"model"`
	Instructions    string          `json:"instructions,omitempty"`
	Tools           []responsesTool `json:"tools,omitempty"`
	Stream          bool            `json:"stream"`
	Store           bool            `json:"store"`
	Include         []string        `json:"include,omitempty"`
	Temperature     *float64        `json:"temperature,omitempty"`
	MaxOutputTokens int             `json:"max_output_tokens,omitempty"`
	Reasoning       struct {
		Effort string `json:"effort"`
	} `json:"reasoning,omitzero"`
	Text struct {
		Format *responsesFormat `json:"format"`
	} `json:"text,omitzero"`
}

type responsesFormat struct {
	Type string `json:"type"`
	answerFormat
}

type responsesTool struct {
	Type string `json:"type"`
	function
	// Strict must be sent as false: by default, optional arguments become required.
	Strict bool `json:"strict"`
}

// inputItem is a message, a call or a call's output.
type inputItem struct {
	Type string `json:"type"`
	label
	Role      model.Role `json:"role,omitempty"`
	Status    string     `json:"status,omitempty"`
	Content   any        `json:"content,omitempty"` // a string or []inputContent
	CallID    string     `json:"call_id,omitempty"`
	Name      string     `json:"name,omitempty"`
	Arguments string     `json:"arguments,omitempty"`
	Output    any        `json:"output,omitempty"` // a string or []inputContent
}

type inputContent struct {
	Type        string     `json:"type"`
	Text        string     `json:"text,omitempty"`
	Annotations []struct{} `json:"annotations,omitzero"`
	ImageURL    string     `json:"image_url,omitempty"`
	Filename    string     `json:"filename,omitempty"`
	FileData    string     `json:"file_data,omitempty"`
}

func newResponsesRequest(s model.Settings, req model.Request) responsesRequest {
	body := responsesRequest{
		Model:           s.Model,
		Instructions:    req.System,
		Stream:          true,
		Temperature:     s.Temperature,
		MaxOutputTokens: s.MaxOutputTokens,
	}
	body.Reasoning.Effort = s.ReasoningEffort
	if !strings.HasPrefix(s.Model, "gpt-4") { // these do not reason, and may reject the field
		body.Include = []string{"reasoning.encrypted_content"}
	}
	if req.OutputSchema != nil {
		body.Text.Format = &responsesFormat{"json_schema", newAnswerFormat(req.OutputSchema)}
	}
	for _, tool := range req.Tools {
		body.Tools = append(body.Tools, responsesTool{Type: "function", function: function{tool.Name, tool.Description, tool.InputSchema}})
	}
	return body
}

// responsesInput holds the whole conversation: the provider stores nothing.
func responsesInput(messages []model.Message) wire.Conversation {
	return wire.Conversation{
		Field:    "input",
		Messages: messages,
		Items:    func(i int) []any { return inputItems(messages[i]) },
		Form:     func(int) any { return nil },
	}
}

func inputItems(message model.Message) (items []any) {
	var next label
	for _, part := range message.Parts {
		switch {
		case part.Reasoning == nil:
			items = append(items, newInputItem(message.Role, part, next))
			next = label{}
		case part.Reasoning.Format == formatReasoning:
			items = append(items, part.Reasoning.Data)
		case part.Reasoning.Format == formatLabel:
			_ = json.Unmarshal(part.Reasoning.Data, &next) // the item is valid without a label
		}
	}
	return items
}

func newInputItem(role model.Role, part model.Part, l label) inputItem {
	switch {
	case part.Call != nil:
		call := part.Call
		return inputItem{Type: "function_call", label: label{ID: l.ID}, CallID: call.ID, Name: call.Tool, Arguments: call.Arguments}
	case part.Result != nil:
		return inputItem{Type: "function_call_output", CallID: part.Result.CallID, Output: callOutput(part.Result)}
	case part.Media != nil:
		return inputItem{Type: "message", Role: role, Content: []inputContent{{Type: "input_image", ImageURL: dataURL(*part.Media)}}}
	case l.ID != "":
		content := []inputContent{{Type: "output_text", Text: part.Text, Annotations: []struct{}{}}}
		return inputItem{Type: "message", label: l, Role: role, Status: "completed", Content: content}
	}
	return inputItem{Type: "message", label: l, Role: role, Content: part.Text}
}

func callOutput(result *model.Result) any {
	if len(result.Media) == 0 {
		return wire.ResultText(result)
	}
	output := []inputContent{{Type: "input_text", Text: wire.ResultText(result)}}
	for _, media := range result.Media {
		if media.MIMEType == wire.PDF {
			output = append(output, inputContent{Type: "input_file", Filename: "result.pdf", FileData: dataURL(media)})
		} else {
			output = append(output, inputContent{Type: "input_image", ImageURL: dataURL(media)})
		}
	}
	return output
}
