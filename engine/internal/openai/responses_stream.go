package openai

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/agt/agt/engine/model"
)

type responsesEvent struct {
	Type     string          `json:"type"`
	Delta    json.RawMessage `json:"delta"`
	Item     json.RawMessage `json:"item"`
	Error    json.RawMessage `json:"error"`
	Response response        `json:"response"`
}

type response struct {
	Status            string            `json:"status"`
	Output            []json.RawMessage `json:"output"`
	Error             json.RawMessage   `json:"error"`
	IncompleteDetails struct {
		Reason string `json:"reason"`
	} `json:"incomplete_details"`
	Usage struct {
		InputTokens  int `json:"input_tokens"`
		OutputTokens int `json:"output_tokens"`
		Details      struct {
			CachedTokens int `json:"cached_tokens"`
		} `json:"input_tokens_details"`
	} `json:"usage"`
}

type outputItem struct {
	Type string `json:"type"`
	label
	CallID    string `json:"call_id"`
	Name      string `json:"name"`
	Arguments string `json:"arguments"`
	Content   []struct {
		Type    string `json:"type"`
		Text    string `json:"text"`
		Refusal string `json:"refusal"`
	} `json:"content"`
}

func (c *client) respond(ctx context.Context, req model.Request) (model.Response, error) {
	events, err := c.stream(ctx, "responses", newResponsesRequest(c.settings, req))
	if err != nil {
		return model.Response{}, err
	}
	defer events.Close()
	var items []json.RawMessage
	streamed := false
	for events.Next() && !isDone(events.Event().Data) {
		var event responsesEvent
		if json.Unmarshal(events.Event().Data, &event) != nil {
			return model.Response{}, c.Unreadable()
		}
		switch {
		case event.Type == "response.output_text.delta":
			var text string
			if json.Unmarshal(event.Delta, &text) == nil {
				streamed = true
				req.OnText(text)
			}
		case event.Type == "response.output_item.done":
			items = append(items, event.Item)
		case event.Type == "error" || present(event.Error):
			return model.Response{}, c.Reported(events.Event().Data)
		case event.Type == "response.failed" || event.Response.Status == "failed":
			return model.Response{}, c.Reported(event.Response.Error)
		case event.Type == "response.completed" || event.Type == "response.incomplete":
			// Some servers give the items only one by one, others only here.
			if len(items) >= len(event.Response.Output) {
				event.Response.Output = items
			}
			resp, err := c.finishResponse(event)
			if err == nil && !streamed {
				req.OnText(resp.Message.Text())
			}
			return resp, err
		}
	}
	return model.Response{}, c.Broken()
}

func (c *client) finishResponse(event responsesEvent) (model.Response, error) {
	r := event.Response
	resp := model.Response{Usage: model.Usage{InputTokens: r.Usage.InputTokens, OutputTokens: r.Usage.OutputTokens, CachedTokens: r.Usage.Details.CachedTokens}}
	var parts []model.Part
	reasoned, refused := false, false
	for _, raw := range r.Output {
		var item outputItem
		if json.Unmarshal(raw, &item) != nil {
			return model.Response{}, c.Unreadable()
		}
		var part model.Part
		switch item.Type {
		case "reasoning":
			parts, reasoned = append(parts, state(formatReasoning, raw)), true
			continue
		case "function_call":
			part.Call = &model.Call{ID: item.CallID, Tool: item.Name, Arguments: item.Arguments}
		case "message":
			for _, content := range item.Content {
				part.Text += content.Text + content.Refusal
				refused = refused || content.Type == "refusal"
			}
		}
		if part.Call == nil && strings.TrimSpace(part.Text) == "" {
			continue
		}
		if reasoned && item.ID != "" || item.Phase != "" {
			parts = append(parts, state(formatLabel, item.label))
		}
		parts = append(parts, part)
	}
	resp.Message = model.Message{Role: model.RoleAssistant, Parts: parts}
	switch limit := c.settings.MaxOutputTokens; {
	case refused || r.IncompleteDetails.Reason == "content_filter":
		resp.Stop = model.StopRefusal
	case event.Type == "response.incomplete" || r.Status == "incomplete":
		resp.Stop = model.StopLength
	case limit > 0 && r.Usage.OutputTokens >= limit: // llama.cpp calls a cut answer completed
		resp.Stop = model.StopLength
	}
	return resp, nil
}
