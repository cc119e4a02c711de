package ollama

import (
	"encoding/json"
	"strings"

	"github.com/agt/agt/engine/internal/models/wire"
	"github.com/agt/agt/engine/model"
)

// windowSlack is how many tokens before the end of a full window Ollama may stop an answer.
const windowSlack = 8

type chunk struct {
	Message struct {
		Content   string `json:"content"`
		Thinking  string `json:"thinking"`
		ToolCalls []struct {
			ID       wire.Text `json:"id"`
			Function struct {
				Name      string    `json:"name"`
				Arguments wire.Text `json:"arguments"`
			} `json:"function"`
		} `json:"tool_calls"`
	} `json:"message"`
	Done       bool            `json:"done"`
	DoneReason string          `json:"done_reason"`
	Input      wire.Count      `json:"prompt_eval_count"`
	Output     wire.Count      `json:"eval_count"`
	Error      json.RawMessage `json:"error"`
}

// turn gathers a message from its chunks. Each call comes whole.
type turn struct {
	text, thinking strings.Builder
	calls          []model.Part
}

func (c *client) read(events *wire.Events, window int, onText func(string)) (model.Response, error) {
	var t turn
	for events.Next() {
		var next chunk
		if err := c.Decode(events.Data(), &next); err != nil {
			return model.Response{}, err
		}
		if wire.IsError(next.Error) {
			return model.Response{}, c.Reported(events.Data())
		}
		size := t.add(next)
		if err := events.Keep(size, len(t.calls)); err != nil {
			return model.Response{}, err
		}
		onText(next.Message.Content)
		if !next.Done {
			continue
		}
		resp := model.Response{Message: t.message(), Usage: model.Usage{InputTokens: int(next.Input), OutputTokens: int(next.Output)}}
		switch {
		case next.DoneReason == "length" && int(next.Input+next.Output) >= window-windowSlack:
			return model.Response{Usage: resp.Usage}, c.Overflowed()
		case next.DoneReason == "length":
			resp.Stop = model.StopLength
		case next.DoneReason == "content_filter":
			resp.Stop = model.StopRefusal
		}
		return resp, nil
	}
	return model.Response{}, events.Unfinished()
}

// add returns the size of what it gathered.
func (t *turn) add(next chunk) int {
	size := len(next.Message.Content) + len(next.Message.Thinking)
	t.text.WriteString(next.Message.Content)
	t.thinking.WriteString(next.Message.Thinking)
	for _, c := range next.Message.ToolCalls {
		call := &model.Call{ID: string(c.ID), Tool: c.Function.Name, Arguments: string(c.Function.Arguments)}
		t.calls = append(t.calls, model.Part{Call: call})
		size += len(call.ID) + len(call.Tool) + len(call.Arguments)
	}
	return size
}

func (t *turn) message() model.Message {
	var parts []model.Part
	if t.thinking.Len() > 0 {
		data, _ := json.Marshal(t.thinking.String()) // a string always encodes
		parts = append(parts, model.Part{Reasoning: &model.Reasoning{Format: format, Data: data}})
	}
	if t.text.Len() > 0 {
		parts = append(parts, model.Part{Text: t.text.String()})
	}
	return model.Message{Role: model.RoleAssistant, Parts: append(parts, t.calls...)}
}
