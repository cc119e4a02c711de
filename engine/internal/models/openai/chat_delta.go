package openai

import (
	"bytes"
	"cmp"
	"encoding/json"

	"github.com/agt/agt/engine/internal/models/wire"
	"github.com/agt/agt/engine/model"
)

type chatChunk struct {
	Choices []chatChoice    `json:"choices"`
	Usage   *chatUsage      `json:"usage"`
	Error   json.RawMessage `json:"error"`
	// Object is "error" in the errors of Mistral and vLLM, which have no error field.
	Object string `json:"object"`
}

type chatChoice struct {
	Delta *chatDelta `json:"delta"`
	// Message takes the place of Delta when a server does not stream.
	Message      *chatDelta      `json:"message"`
	FinishReason string          `json:"finish_reason"`
	Error        json.RawMessage `json:"error"`
}

type chatDelta struct {
	Content          deltaContent      `json:"content"`
	Refusal          string            `json:"refusal"`
	ToolCalls        []callDelta       `json:"tool_calls"`
	ReasoningContent deltaContent      `json:"reasoning_content"`
	Reasoning        deltaContent      `json:"reasoning"`
	Details          []json.RawMessage `json:"reasoning_details"`
}

type callDelta struct {
	Index    wire.Count `json:"index"`
	ID       wire.Text  `json:"id"`
	Function struct {
		Name      string    `json:"name"`
		Arguments wire.Text `json:"arguments"`
	} `json:"function"`
	ExtraContent json.RawMessage `json:"extra_content"`
}

// deltaContent is a string, a part or a list of parts. Mistral's thinking comes as a part.
type deltaContent struct{ text, thinking string }

func (c *deltaContent) UnmarshalJSON(data []byte) error { return c.read(data, 0) }

func (c *deltaContent) size() int { return len(c.text) + len(c.thinking) }

func (c *deltaContent) read(data []byte, depth int) error {
	const maxDepth = 4 // a list, a thinking part, its list, a text part, its text
	switch {
	case len(data) == 0 || data[0] == 'n':
		return nil
	case data[0] == '"':
		return (*wire.Text)(&c.text).UnmarshalJSON(data)
	case depth < maxDepth && data[0] == '{':
		return c.readPart(data, depth+1)
	case depth < maxDepth && data[0] == '[':
		return c.readList(data, depth+1)
	}
	return wire.Mismatch(data)
}

func (c *deltaContent) readList(data []byte, depth int) error {
	var parts []json.RawMessage
	if err := json.Unmarshal(data, &parts); err != nil {
		return err
	}
	var text, thinking bytes.Buffer
	for _, raw := range parts {
		var part deltaContent
		if err := part.read(raw, depth); err != nil {
			return err
		}
		text.WriteString(part.text)
		thinking.WriteString(part.thinking)
	}
	*c = deltaContent{text: text.String(), thinking: thinking.String()}
	return nil
}

func (c *deltaContent) readPart(data []byte, depth int) error {
	var part struct {
		Type           string
		Text, Thinking json.RawMessage
	}
	if err := json.Unmarshal(data, &part); err != nil {
		return wire.Mismatch(data)
	}
	switch {
	case part.Type == "thinking" || part.Type == "reasoning":
		var inner deltaContent
		if part.Thinking == nil {
			part.Thinking = part.Text
		}
		err := inner.read(part.Thinking, depth)
		c.thinking = inner.text
		return err
	case part.Text != nil:
		return c.read(part.Text, depth)
	case part.Type == "reference": // a footnote's number
		return nil
	}
	return wire.Mismatch(data)
}

type chatUsage struct {
	Prompt     wire.Count   `json:"prompt_tokens"`
	Completion wire.Count   `json:"completion_tokens"`
	Total      wire.Count   `json:"total_tokens"`
	Details    inputDetails `json:"prompt_tokens_details"`
	CacheHits  wire.Count   `json:"prompt_cache_hit_tokens"` // DeepSeek
	wire.Charge
}

type inputDetails struct {
	Cached     wire.Count `json:"cached_tokens"`
	CacheWrite wire.Count `json:"cache_write_tokens"`
}

func (u *chatUsage) usage() model.Usage {
	output := u.Completion
	if u.Prompt > 0 { // Gemini counts thinking, which it bills as output, only in the total
		output = max(output, u.Total-u.Prompt)
	}
	return model.Usage{
		InputTokens:      int(u.Prompt),
		OutputTokens:     int(output),
		CachedTokens:     int(cmp.Or(u.Details.Cached, u.CacheHits)),
		CacheWriteTokens: int(u.Details.CacheWrite),
		CostUSD:          u.USD(),
	}
}
