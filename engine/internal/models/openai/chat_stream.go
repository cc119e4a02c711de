package openai

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/agt/agt/engine/internal/models/wire"
	"github.com/agt/agt/engine/model"
)

// chat asks for a turn with Chat Completions. If a rejection shows something new
// about the server's dialect, it remembers that and asks again.
func (c *client) chat(ctx context.Context, req model.Request) (model.Response, error) {
	for {
		spoken := dialect(c.dialect.Load())
		events, err := c.Stream(ctx, "chat/completions", newChatRequest(c.settings, spoken, req), chatConversation(spoken, req))
		if err == nil {
			return c.readChat(events, req.OnText)
		}
		report, rejected := wire.Rejection(err)
		learnt := dialectFor(report) &^ spoken
		if !rejected || learnt == 0 {
			return model.Response{}, err
		}
		c.dialect.Or(uint32(learnt))
	}
}

// readChat reads an answer. Beside an error it returns only the usage so far.
func (c *client) readChat(events *wire.Events, onText func(string)) (model.Response, error) {
	defer events.Close()
	var turn chatTurn
	var resp model.Response
	var finish string
	for events.Next() {
		var chunk chatChunk
		if err := c.Decode(events.Data(), &chunk); err != nil {
			return resp, err
		}
		if chunk.Usage != nil {
			resp.Usage = chunk.Usage.usage()
		}
		if wire.IsError(chunk.Error) || chunk.Object == "error" {
			return resp, c.Reported(events.Data())
		}
		for _, choice := range chunk.Choices {
			if wire.IsError(choice.Error) {
				return resp, c.Reported(choice.Error)
			}
			// Use a whole message only if no delta came before it. Otherwise it repeats them.
			if choice.Delta == nil && turn.text.Len() == 0 && turn.calls == nil {
				choice.Delta = choice.Message
			}
			if choice.Delta != nil {
				if err := turn.add(choice.Delta, events.Keep); err != nil {
					return resp, err
				}
				onText(choice.Delta.Content.text)
			}
			finish = cmp.Or(strings.ToLower(choice.FinishReason), finish)
		}
	}
	switch {
	case events.Err() != nil || finish == "":
		return resp, events.Unfinished()
	case slices.Contains([]string{"error", "abort", "insufficient_system_resource", "network_error"}, finish),
		strings.Contains(finish, "malformed_function_call"):
		return resp, c.Broken()
	case finish == "model_length" || finish == "model_context_window_exceeded":
		return resp, c.Overflowed()
	case turn.refusal.Len() > 0 || strings.HasPrefix(finish, "content_filter") || finish == "refusal" || finish == "safety":
		resp.Stop = model.StopRefusal
		resp.Refusal = turn.refusal.String()
	case strings.HasSuffix(finish, "length") || finish == "max_tokens":
		resp.Stop = model.StopLength
	}
	resp.Message = turn.message()
	return resp, nil
}

// chatTurn gathers a message from its deltas.
type chatTurn struct {
	text, refusal                             strings.Builder
	reasoningContent, reasoningText, thinking strings.Builder
	details                                   details
	calls                                     []*partialCall
}

type partialCall struct {
	index        wire.Count
	id, name     string
	arguments    []byte
	extraContent json.RawMessage
}

// add gathers a delta into the turn. It reports each piece to keep, which enforces the size limits.
func (t *chatTurn) add(delta *chatDelta, keep func(size, parts int) error) error {
	t.text.WriteString(delta.Content.text + delta.Refusal)
	t.refusal.WriteString(delta.Refusal)
	t.thinking.WriteString(delta.Content.thinking)
	t.reasoningContent.WriteString(delta.ReasoningContent.text + delta.ReasoningContent.thinking)
	t.reasoningText.WriteString(delta.Reasoning.text + delta.Reasoning.thinking)
	for _, fragment := range delta.Details {
		size := t.details.add(fragment)
		if err := keep(size, t.parts()); err != nil {
			return err
		}
	}
	for _, piece := range delta.ToolCalls {
		call := t.callFor(piece)
		call.id = cmp.Or(call.id, string(piece.ID))
		call.name = cmp.Or(call.name, piece.Function.Name)
		call.arguments = append(call.arguments, piece.Function.Arguments...)
		if present(piece.ExtraContent) {
			call.extraContent = piece.ExtraContent
		}
		size := len(piece.ID) + len(piece.Function.Name) + len(piece.Function.Arguments) + len(piece.ExtraContent)
		if err := keep(size, t.parts()); err != nil {
			return err
		}
	}
	size := delta.Content.size() + delta.ReasoningContent.size() + delta.Reasoning.size() + len(delta.Refusal)
	return keep(size, t.parts())
}

func (t *chatTurn) parts() int { return len(t.calls) + len(t.details) }

// callFor finds the call that a piece continues, or starts one.
func (t *chatTurn) callFor(piece callDelta) *partialCall {
	var latest *partialCall
	for _, call := range slices.Backward(t.calls) {
		if call.index != piece.Index {
			continue
		}
		latest = cmp.Or(latest, call)
		if piece.ID == "" || string(piece.ID) == call.id { // pieces of calls that share an index may alternate
			latest = call
			break
		}
	}
	if latest != nil && latest.continuedBy(piece) {
		return latest
	}
	call := &partialCall{index: piece.Index}
	t.calls = append(t.calls, call)
	return call
}

// continuedBy reports whether a piece belongs to this call. Some servers give all calls
// the same index. A piece that names a tool therefore starts a new call if its id or
// tool differs, or if it opens new arguments after this call's are complete.
func (p *partialCall) continuedBy(piece callDelta) bool {
	switch {
	case piece.Function.Name == "" || p.name == "":
		return true
	case piece.ID != "" && string(piece.ID) != p.id:
		return false
	case piece.Function.Name != p.name:
		return false
	}
	opens := strings.HasPrefix(strings.TrimSpace(string(piece.Function.Arguments)), "{")
	closed := bytes.HasSuffix(bytes.TrimSpace(p.arguments), []byte("}"))
	return !opens || !closed || !json.Valid(p.arguments) // the slow check comes last
}

func (t *chatTurn) message() model.Message {
	var parts []model.Part
	reasoning := chatReasoning{t.reasoningContent.String(), t.reasoningText.String(), t.details.blocks()}
	if reasoning.Content != "" || reasoning.Text != "" || len(reasoning.Details) > 0 {
		parts = append(parts, reasoningPart(formatChat, reasoning))
	}
	if t.thinking.Len() > 0 {
		parts = append(parts, reasoningPart(formatChatThinking, t.thinking.String()))
	}
	if t.text.Len() > 0 {
		parts = append(parts, model.Part{Text: t.text.String()})
	}
	for _, call := range t.calls {
		if call.id == "" && call.name == "" && len(call.arguments) == 0 { // a placeholder
			continue
		}
		if call.extraContent != nil {
			parts = append(parts, reasoningPart(formatChatCall, call.extraContent))
		}
		parts = append(parts, model.Part{Call: &model.Call{ID: call.id, Tool: call.name, Arguments: string(call.arguments)}})
	}
	return model.Message{Role: model.RoleAssistant, Parts: parts}
}
