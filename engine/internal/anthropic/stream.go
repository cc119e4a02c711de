package anthropic

import (
	"bytes"
	"cmp"
	"encoding/json"

	"github.com/anthropics/anthropic-sdk-go/v2/packages/ssestream"

	"github.com/agt/agt/engine/model"
)

type event struct {
	Type    string          `json:"type"`
	Index   int             `json:"index"`
	Block   json.RawMessage `json:"content_block"`
	Error   *struct{}       `json:"error"`
	Message struct {
		Usage *usage `json:"usage"`
	} `json:"message"`
	Usage *usage `json:"usage"`
	Delta struct {
		Text        string `json:"text"`
		Thinking    string `json:"thinking"`
		Signature   string `json:"signature"`
		PartialJSON string `json:"partial_json"`
		StopReason  string `json:"stop_reason"`
	} `json:"delta"`
}

// usage holds totals. Input leaves out what was read from or written to the cache.
type usage struct {
	Input      int `json:"input_tokens"`
	Output     int `json:"output_tokens"`
	CacheRead  int `json:"cache_read_input_tokens"`
	CacheWrite int `json:"cache_creation_input_tokens"`
}

// partialBlock is the start of a block, and what its deltas have added.
type partialBlock struct {
	Type      string          `json:"type"`
	ID        string          `json:"id"`
	Name      string          `json:"name"`
	Input     json.RawMessage `json:"input"`
	Text      string          `json:"text"`
	Thinking  string          `json:"thinking"`
	Signature string          `json:"signature"`

	start json.RawMessage
	added []byte
}

func (c *client) read(events ssestream.Decoder, onText func(string)) (model.Response, error) {
	var (
		blocks  []*partialBlock
		byIndex = map[int]*partialBlock{}
		used    usage
		stop    string
	)
	for events.Next() {
		data := events.Event().Data
		if len(bytes.TrimSpace(data)) == 0 {
			continue
		}
		e := event{Usage: &used} // each count that an event gives replaces the one before
		e.Message.Usage = &used
		if json.Unmarshal(data, &e) != nil {
			return model.Response{}, c.Unreadable()
		}
		if e.Error != nil || events.Event().Type == "error" {
			return model.Response{}, c.Reported(data)
		}
		switch e.Type {
		case "content_block_start":
			b := &partialBlock{start: e.Block}
			if json.Unmarshal(e.Block, b) != nil {
				return model.Response{}, c.Unreadable()
			}
			blocks, byIndex[e.Index] = append(blocks, b), b
			onText(b.Text)
		case "content_block_delta":
			b := byIndex[e.Index]
			if b == nil {
				return model.Response{}, c.Unreadable()
			}
			b.added = append(b.added, e.Delta.Text+e.Delta.Thinking+e.Delta.PartialJSON...)
			b.Signature += e.Delta.Signature
			onText(e.Delta.Text)
		case "message_delta":
			stop = cmp.Or(e.Delta.StopReason, stop)
		case "message_stop":
			return newResponse(blocks, stop, used), nil
		}
	}
	return model.Response{}, c.Broken()
}

func newResponse(blocks []*partialBlock, stop string, used usage) model.Response {
	resp := model.Response{
		Message: model.Message{Role: model.RoleAssistant},
		Usage:   model.Usage{InputTokens: used.Input + used.CacheRead + used.CacheWrite, OutputTokens: used.Output, CachedTokens: used.CacheRead},
	}
	for _, b := range blocks {
		if part := b.part(); part != (model.Part{}) {
			resp.Message.Parts = append(resp.Message.Parts, part)
		}
	}
	switch stop {
	case "refusal":
		resp.Stop = model.StopRefusal
	case "max_tokens", "model_context_window_exceeded", "pause_turn":
		resp.Stop = model.StopLength
	}
	return resp
}

func (b *partialBlock) part() model.Part {
	switch b.Type {
	case "text":
		return model.Part{Text: b.Text + string(b.added)}
	case "tool_use":
		return model.Part{Call: &model.Call{ID: b.ID, Tool: b.Name, Arguments: cmp.Or(string(b.added), string(b.Input))}}
	case "thinking":
		data, _ := json.Marshal(map[string]string{"type": b.Type, "thinking": b.Thinking + string(b.added), "signature": b.Signature})
		return model.Part{Reasoning: &model.Reasoning{Format: format, Data: data}}
	case "redacted_thinking":
		return model.Part{Reasoning: &model.Reasoning{Format: format, Data: b.start}}
	}
	return model.Part{}
}
