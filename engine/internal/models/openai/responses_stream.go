package openai

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/agt/agt/engine/internal/models/wire"
	"github.com/agt/agt/engine/model"
)

type responsesEvent struct {
	Type     string          `json:"type"`
	Delta    wire.Text       `json:"delta"`
	Item     json.RawMessage `json:"item"`
	Error    json.RawMessage `json:"error"`
	Response response        `json:"response"`
	// Object is "response" when a server does not stream, and this is the whole of it.
	Object string `json:"object"`
}

type response struct {
	Status            string            `json:"status"`
	Output            []json.RawMessage `json:"output"`
	Error             json.RawMessage   `json:"error"`
	IncompleteDetails struct {
		Reason string `json:"reason"`
	} `json:"incomplete_details"`
	Usage responsesUsage `json:"usage"`
}

type responsesUsage struct {
	Input   wire.Count   `json:"input_tokens"`
	Output  wire.Count   `json:"output_tokens"`
	Details inputDetails `json:"input_tokens_details"`
	wire.Charge
}

func (u responsesUsage) usage() model.Usage {
	return model.Usage{
		InputTokens:      int(u.Input),
		OutputTokens:     int(u.Output),
		CachedTokens:     int(u.Details.Cached),
		CacheWriteTokens: int(u.Details.CacheWrite),
		CostUSD:          u.USD(),
	}
}

type outputItem struct {
	Type string `json:"type"`
	label
	Status    string    `json:"status"`
	CallID    wire.Text `json:"call_id"`
	Name      string    `json:"name"`
	Arguments wire.Text `json:"arguments"`
	Content   []struct {
		Type    string `json:"type"`
		Text    string `json:"text"`
		Refusal string `json:"refusal"`
	} `json:"content"`
}

func (c *client) respond(ctx context.Context, req model.Request) (model.Response, error) {
	events, err := c.Stream(ctx, "responses", newResponsesRequest(c.settings, req), responsesInput(req.Messages))
	if err != nil {
		return model.Response{}, err
	}
	defer events.Close()
	var items []json.RawMessage
	var streamed strings.Builder
	for events.Next() {
		event, err := c.readEvent(events)
		used := event.Response.Usage.usage()
		if err != nil {
			return model.Response{Usage: used}, err
		}
		switch event.Type {
		case "response.output_text.delta":
			err = events.Keep(len(event.Delta), len(items))
			streamed.WriteString(string(event.Delta))
			req.OnText(string(event.Delta))
		case "response.output_item.done":
			items = append(items, event.Item)
			err = events.Keep(len(event.Item), len(items))
		case "response.completed", "response.incomplete", "response.done":
			// Some servers give the items only one by one, others only here.
			if len(items) >= len(event.Response.Output) {
				event.Response.Output = items
			}
			if err := events.Keep(0, len(event.Response.Output)); err != nil {
				return model.Response{Usage: used}, err
			}
			resp, err := c.finishResponse(event)
			if err == nil {
				reconcileText(&resp.Message, streamed.String(), req.OnText)
			}
			return resp, err
		}
		if err != nil {
			return model.Response{}, err
		}
	}
	return model.Response{}, events.Unfinished()
}

// readEvent decodes the current event. If the event reports a failure, that is the error.
func (c *client) readEvent(events *wire.Events) (responsesEvent, error) {
	var event responsesEvent
	if err := c.Decode(events.Data(), &event); err != nil {
		return event, err
	}
	event.Type = cmp.Or(event.Type, events.Name())
	if event.Type == "" && event.Object == "response" {
		if err := c.Decode(events.Data(), &event.Response); err != nil {
			return event, err
		}
		event.Type = "response." + event.Response.Status
	}
	switch {
	case event.Type == "error" || wire.IsError(event.Error):
		return event, c.Reported(events.Data())
	case event.Type == "response.failed" || event.Response.Status == "failed":
		return event, c.Reported(event.Response.Error)
	case event.Response.Status == "cancelled":
		return event, c.Broken()
	}
	return event, nil
}

// reconcileText handles a server that gives its text only as deltas, or only as items,
// so that both the message and onText get it.
func reconcileText(message *model.Message, streamed string, onText func(string)) {
	switch {
	case streamed == "":
		onText(message.Text())
	case message.Text() == "" && strings.TrimSpace(streamed) != "":
		message.Parts = slices.Insert(message.Parts, 0, model.Part{Text: streamed})
	}
}

func (c *client) finishResponse(event responsesEvent) (model.Response, error) {
	r := event.Response
	resp := model.Response{Usage: r.Usage.usage()}
	var parts []model.Part
	var reasoned, refused, cutCall bool
	for _, raw := range r.Output {
		var item outputItem
		if err := c.Decode(raw, &item); err != nil {
			return model.Response{Usage: resp.Usage}, err
		}
		var part model.Part
		switch item.Type {
		case "reasoning":
			parts = append(parts, reasoningPart(formatReasoning, raw))
			reasoned = true
			continue
		case "function_call":
			part.Call = &model.Call{ID: string(item.CallID), Tool: item.Name, Arguments: string(item.Arguments)}
			cutCall = cutCall || item.Status == "incomplete"
		case "message":
			var text strings.Builder
			for _, content := range item.Content {
				text.WriteString(content.Text + content.Refusal)
				resp.Refusal = cmp.Or(resp.Refusal, content.Refusal)
				refused = refused || content.Type == "refusal"
			}
			part.Text = text.String()
		}
		if part.Call == nil && strings.TrimSpace(part.Text) == "" {
			continue
		}
		if reasoned && item.ID != "" || item.Phase != "" {
			parts = append(parts, reasoningPart(formatLabel, item.label))
		}
		parts = append(parts, part)
	}
	resp.Message = model.Message{Role: model.RoleAssistant, Parts: parts}
	switch limit := c.settings.MaxOutputTokens; {
	case refused || r.IncompleteDetails.Reason == "content_filter":
		resp.Stop = model.StopRefusal
	case event.Type == "response.incomplete" || r.Status == "incomplete" || cutCall:
		resp.Stop = model.StopLength
	case limit > 0 && resp.Usage.OutputTokens >= limit: // llama.cpp reports an answer that was cut off as completed
		resp.Stop = model.StopLength
	}
	return resp, nil
}
