package wire

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/agt/agt/engine/model"
)

// preparation holds what a prepared message depends on, apart from the messages themselves.
type preparation struct {
	tools                          string
	withoutMedia, withoutReasoning bool
	refusedMedia                   int
}

// prepare returns the request in the form that [Model.Send] is promised.
func (m *Model) prepare(req model.Request, names names, withoutMedia bool) model.Request {
	out := model.Request{System: req.System, OnText: req.OnText}
	out.OutputSchema = m.outputSchema(req)
	var offered []string
	for _, tool := range req.Tools {
		offered = append(offered, tool.Name)
		schema, ok := m.schemas.Load(string(tool.InputSchema))
		if !ok {
			schema, _ = m.schemas.LoadOrStore(string(tool.InputSchema), adaptSchema(tool.InputSchema))
		}
		tool.Name = names.toWire(tool.Name)
		tool.InputSchema = schema.(json.RawMessage)
		out.Tools = append(out.Tools, tool)
	}
	form := any(preparation{strings.Join(offered, " "), withoutMedia, m.dropped[reasoning].Load(), m.refused.size()})
	messages := m.prepared.convert(req.Messages, func(int) any { return form }, func(i int) model.Message {
		return m.prepareMessage(req.Messages[i], req.Messages[:i], names, withoutMedia)
	})
	out.Messages = slices.DeleteFunc(slices.Clone(messages), func(m model.Message) bool { return len(m.Parts) == 0 })
	return out
}

func (m *Model) prepareMessage(message model.Message, earlier []model.Message, names names, withoutMedia bool) model.Message {
	var parts []model.Part
	for _, part := range message.Parts {
		switch {
		case part.Call != nil:
			call := model.Call{ID: part.Call.ID, Tool: names.toWire(part.Call.Tool), Arguments: asObject(part.Call.Arguments)}
			parts = append(parts, model.Part{Call: &call})
		case part.Result != nil:
			result := *part.Result
			if result.IsError {
				result.Text = names.respellError(result.Text, ToolOf(earlier, result.CallID))
			}
			parts = append(parts, model.Part{Result: m.prepareResult(result, withoutMedia)})
		case part.Media != nil && (withoutMedia || !m.takes(*part.Media)):
			parts = append(parts, model.Part{Text: LeftOut(*part.Media)})
		case part.Media != nil, part.Reasoning != nil && !m.dropped[reasoning].Load(), strings.TrimSpace(part.Text) != "":
			parts = append(parts, part)
		}
	}
	return model.Message{Role: message.Role, Parts: parts}
}

func (m *Model) prepareResult(result model.Result, withoutMedia bool) *model.Result {
	var passed []model.Media
	for _, item := range result.Media {
		if !withoutMedia && m.takes(item) {
			passed = append(passed, item)
		} else {
			result.Text += LeftOut(item)
		}
	}
	result.Media = passed
	if strings.TrimSpace(result.Text) == "" {
		result.Text = "(no text)"
	}
	return &result
}

// LeftOut is the line that stands in a result for media that the model cannot take.
func LeftOut(item model.Media) string {
	return fmt.Sprintf("\n[%s, %d bytes: left out, as this model cannot take it]", item.MIMEType, len(item.Data))
}

// ResultText returns a result's text for an API that cannot mark errors. An error's text then starts with "Error".
func ResultText(result *model.Result) string {
	const mark = "error"
	if result.IsError && !strings.EqualFold(result.Text[:min(len(mark), len(result.Text))], mark) {
		return "Error: " + result.Text
	}
	return result.Text
}

// PDF is the media type of a PDF file.
const PDF = "application/pdf"

func (m *Model) takes(item model.Media) bool {
	switch item.MIMEType {
	case "image/png", "image/jpeg", "image/gif", "image/webp":
		return !m.refused.has(item)
	}
	return item.MIMEType == PDF && m.TakesPDF && !m.refused.has(item)
}

// asObject replaces malformed arguments, for which servers reject a whole
// conversation. The call's result tells the model what was wrong.
func asObject(arguments string) string {
	if strings.HasPrefix(strings.TrimSpace(arguments), "{") && json.Valid([]byte(arguments)) {
		return validJSONText(arguments)
	}
	return "{}"
}

// restore gives calls their tools' real names, and makes what will be sent back valid text.
func restore(message model.Message, names names) {
	for _, part := range message.Parts {
		if state := part.Reasoning; state != nil {
			state.Data = []byte(validJSONText(string(state.Data)))
		}
		if call := part.Call; call != nil {
			call.Tool = names.toReal(call.Tool)
			call.Arguments = validJSONText(call.Arguments)
			if strings.TrimSpace(call.Arguments) == "" {
				call.Arguments = "{}"
			}
		}
	}
}
