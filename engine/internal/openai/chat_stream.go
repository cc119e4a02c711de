package openai

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/agt/agt/engine/model"
)

type chatChunk struct {
	Choices []struct {
		Delta        chatDelta `json:"delta"`
		FinishReason string    `json:"finish_reason"`
	} `json:"choices"`
	Usage *struct {
		PromptTokens     int `json:"prompt_tokens"`
		CompletionTokens int `json:"completion_tokens"`
		Details          struct {
			CachedTokens int `json:"cached_tokens"`
		} `json:"prompt_tokens_details"`
	} `json:"usage"`
	Error json.RawMessage `json:"error"`
}

type chatDelta struct {
	Content   string      `json:"content"`
	Refusal   string      `json:"refusal"`
	ToolCalls []callDelta `json:"tool_calls"`
	chatReasoning
}

type callDelta struct {
	Index int `json:"index"`
	chatCall
}

func (c *client) chat(ctx context.Context, req model.Request) (model.Response, error) {
	events, err := c.stream(ctx, "chat/completions", c.newChatRequest(req))
	if err != nil {
		return model.Response{}, err
	}
	defer events.Close()
	var turn chatTurn
	var resp model.Response
	var finish string
	for events.Next() && !isDone(events.Event().Data) {
		var chunk chatChunk
		if json.Unmarshal(events.Event().Data, &chunk) != nil {
			return model.Response{}, c.Unreadable()
		}
		if present(chunk.Error) {
			return model.Response{}, c.Reported(events.Event().Data)
		}
		if u := chunk.Usage; u != nil {
			resp.Usage = model.Usage{InputTokens: u.PromptTokens, OutputTokens: u.CompletionTokens, CachedTokens: u.Details.CachedTokens}
		}
		for _, choice := range chunk.Choices {
			req.OnText(choice.Delta.Content)
			turn.add(choice.Delta)
			finish = cmp.Or(choice.FinishReason, finish)
		}
	}
	switch {
	case events.Err() != nil || slices.Contains([]string{"", "error", "abort", "insufficient_system_resource"}, finish):
		return model.Response{}, c.Broken()
	case turn.refused || finish == "content_filter":
		resp.Stop = model.StopRefusal
	case strings.HasSuffix(finish, "length"):
		resp.Stop = model.StopLength
	}
	resp.Message = turn.message()
	return resp, nil
}

// chatTurn gathers a message from its deltas.
type chatTurn struct {
	text, reasoningContent, reasoningText strings.Builder
	details                               []json.RawMessage
	calls                                 []*partialCall
	refused                               bool
}

type partialCall struct {
	callDelta
	arguments []byte
}

func (t *chatTurn) add(delta chatDelta) {
	t.text.WriteString(delta.Content + delta.Refusal)
	t.refused = t.refused || delta.Refusal != ""
	t.reasoningContent.WriteString(delta.chatReasoning.Content)
	t.reasoningText.WriteString(delta.Text)
	t.details = append(t.details, delta.Details...)
	for _, piece := range delta.ToolCalls {
		call := t.callFor(piece)
		call.ID = cmp.Or(call.ID, piece.ID)
		call.Function.Name = cmp.Or(call.Function.Name, piece.Function.Name)
		call.arguments = append(call.arguments, piece.Function.Arguments...)
		if present(piece.ExtraContent) {
			call.ExtraContent = piece.ExtraContent
		}
	}
}

// callFor finds the call that a piece continues, or starts one. Some servers
// give all calls the same index, so a name with a new id, or with more
// arguments after whole ones, starts a call too.
func (t *chatTurn) callFor(piece callDelta) *partialCall {
	for _, call := range slices.Backward(t.calls) {
		if call.Index != piece.Index {
			continue
		}
		if piece.Function.Name == "" || call.Function.Name == "" {
			return call
		}
		if (piece.ID == "" || piece.ID == call.ID) && (piece.Function.Arguments == "" && piece.Function.Name == call.Function.Name || !json.Valid(call.arguments)) {
			return call
		}
		break
	}
	call := &partialCall{callDelta: callDelta{Index: piece.Index}}
	t.calls = append(t.calls, call)
	return call
}

func (t *chatTurn) message() model.Message {
	var parts []model.Part
	reasoning := chatReasoning{t.reasoningContent.String(), t.reasoningText.String(), t.details}
	if reasoning.Content != "" || reasoning.Text != "" || len(reasoning.Details) > 0 {
		parts = append(parts, state(formatChat, reasoning))
	}
	if t.text.Len() > 0 {
		parts = append(parts, model.Part{Text: t.text.String()})
	}
	for _, call := range t.calls {
		if call.ExtraContent != nil {
			parts = append(parts, state(formatChatCall, call.ExtraContent))
		}
		parts = append(parts, model.Part{Call: &model.Call{ID: call.ID, Tool: call.Function.Name, Arguments: string(call.arguments)}})
	}
	return model.Message{Role: model.RoleAssistant, Parts: parts}
}
