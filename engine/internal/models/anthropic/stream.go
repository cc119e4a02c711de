package anthropic

import (
	"cmp"
	"encoding/json"

	"github.com/agt/agt/engine/internal/models/wire"
	"github.com/agt/agt/engine/model"
)

type event struct {
	Type    string          `json:"type"`
	Index   int             `json:"index"`
	Block   json.RawMessage `json:"content_block"`
	Error   json.RawMessage `json:"error"`
	Message struct {
		Usage *usage `json:"usage"`
	} `json:"message"`
	Usage *usage `json:"usage"`
	Delta struct {
		Text        string    `json:"text"`
		Thinking    string    `json:"thinking"`
		Signature   string    `json:"signature"`
		PartialJSON wire.Text `json:"partial_json"`
		ending
	} `json:"delta"`

	// A server that does not stream sends one whole message.
	Content []json.RawMessage `json:"content"`
	ending
}

type ending struct {
	Reason  string `json:"stop_reason"`
	Details struct {
		Category    string `json:"category"`
		Explanation string `json:"explanation"`
	} `json:"stop_details"`
}

// usage holds totals. Input leaves out what was read from or written to the cache.
type usage struct {
	Input      wire.Count `json:"input_tokens"`
	Output     wire.Count `json:"output_tokens"`
	CacheRead  wire.Count `json:"cache_read_input_tokens"`
	CacheWrite wire.Count `json:"cache_creation_input_tokens"`
	wire.Charge
}

func (u usage) total() model.Usage {
	return model.Usage{
		InputTokens:      int(u.Input + u.CacheRead + u.CacheWrite),
		OutputTokens:     int(u.Output),
		CachedTokens:     int(u.CacheRead),
		CacheWriteTokens: int(u.CacheWrite),
		CostUSD:          u.USD(),
	}
}

// partialBlock is the start of a block, and what its deltas have added.
type partialBlock struct {
	Type      string    `json:"type"`
	ID        string    `json:"id"`
	Name      string    `json:"name"`
	Input     wire.Text `json:"input"`
	Text      string    `json:"text"`
	Thinking  string    `json:"thinking"`
	Signature string    `json:"signature"`

	start          json.RawMessage
	added          []byte
	addedSignature []byte
}

// turn gathers a message from its events.
type turn struct {
	*client
	events  *wire.Events
	onText  func(string)
	blocks  []*partialBlock
	byIndex map[int]*partialBlock
	used    usage
	ending  ending
	stopped bool
}

func (c *client) read(events *wire.Events, onText func(string)) (model.Response, error) {
	t := turn{client: c, events: events, onText: onText, byIndex: map[int]*partialBlock{}}
	for !t.stopped && events.Next() {
		if err := t.addEvent(); err != nil {
			return model.Response{Usage: t.used.total()}, err
		}
	}
	// A stop reason says that the message is whole, even if no message_stop follows.
	if !t.stopped && (events.Err() != nil || t.ending.Reason == "") {
		return model.Response{Usage: t.used.total()}, events.Unfinished()
	}
	return t.response()
}

func (t *turn) addEvent() error {
	events := t.events
	e := event{Usage: &t.used} // each count that an event gives replaces the one before
	e.Message.Usage = &t.used
	if err := t.Decode(events.Data(), &e); err != nil {
		return err
	}
	if wire.IsError(e.Error) {
		return t.Reported(events.Data())
	}
	switch cmp.Or(e.Type, events.Name()) {
	case "content_block_start":
		return t.start(e.Index, e.Block)
	case "content_block_delta":
		b := t.byIndex[e.Index]
		if b == nil {
			return t.Unreadable("the index of a content_block_delta names no block")
		}
		added := e.Delta.Text + e.Delta.Thinking + string(e.Delta.PartialJSON)
		b.added = append(b.added, added...)
		b.addedSignature = append(b.addedSignature, e.Delta.Signature...)
		t.onText(e.Delta.Text)
		return events.Keep(len(added)+len(e.Delta.Signature), len(t.blocks))
	case "message_delta":
		t.ending = cmp.Or(e.Delta.ending, t.ending)
	case "message_stop":
		t.stopped = true
	case "message":
		t.ending = e.ending
		for i, block := range e.Content {
			if err := t.start(i, block); err != nil {
				return err
			}
		}
	}
	return nil
}

func (t *turn) start(index int, block json.RawMessage) error {
	if block == nil {
		return t.Unreadable("a content_block_start has no content_block")
	}
	b := &partialBlock{start: block}
	if err := t.Decode(block, b); err != nil {
		return err
	}
	t.blocks = append(t.blocks, b)
	t.byIndex[index] = b
	t.onText(b.Text)
	return t.events.Keep(len(block), len(t.blocks))
}

func (t *turn) response() (model.Response, error) {
	resp := model.Response{
		Message: model.Message{Role: model.RoleAssistant},
		Usage:   t.used.total(),
	}
	for _, b := range t.blocks {
		if part := b.part(); part != (model.Part{}) {
			resp.Message.Parts = append(resp.Message.Parts, part)
		}
	}
	switch t.ending.Reason {
	case "model_context_window_exceeded":
		return model.Response{Usage: resp.Usage}, t.Overflowed()
	case "refusal":
		resp.Stop = model.StopRefusal
		resp.Refusal = cmp.Or(t.ending.Details.Explanation, t.ending.Details.Category)
	case "max_tokens", "pause_turn":
		resp.Stop = model.StopLength
	}
	return resp, nil
}

func (b *partialBlock) part() model.Part {
	switch b.Type {
	case "text":
		return model.Part{Text: b.Text + string(b.added)}
	case "tool_use":
		return model.Part{Call: &model.Call{ID: b.ID, Tool: b.Name, Arguments: cmp.Or(string(b.added), string(b.Input))}}
	case "thinking":
		data, _ := json.Marshal(map[string]string{
			"type":      b.Type,
			"thinking":  b.Thinking + string(b.added),
			"signature": b.Signature + string(b.addedSignature),
		})
		return model.Part{Reasoning: &model.Reasoning{Format: format, Data: data}}
	case "redacted_thinking":
		return model.Part{Reasoning: &model.Reasoning{Format: format, Data: b.start}}
	}
	return model.Part{}
}
