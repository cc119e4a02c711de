package wire

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"slices"

	"github.com/agt/agt/engine/internal/plainjson"
	"github.com/agt/agt/engine/model"
)

// Conversation is the list in a request's body that holds the messages. It is
// given apart from the rest, so that each message is encoded only once in a run.
type Conversation struct {
	// Field is the list's name in the body.
	Field string
	// Opening holds the items that come before those of the messages.
	Opening  []any
	Messages []model.Message
	// Items returns the API's items for message i. They may depend on earlier messages, and on Form(i).
	Items func(i int) []any
	// Form returns a comparable value for anything else that Items(i) depends on, such as
	// a server's dialect. A message is encoded again when its form changes.
	Form func(i int) any
}

// ToolOf returns the tool of the latest call with this id, or "" if the messages have none.
func ToolOf(messages []model.Message, callID string) string {
	for _, message := range slices.Backward(messages) {
		for _, part := range message.Parts {
			if part.Call != nil && part.Call.ID == callID {
				return part.Call.Tool
			}
		}
	}
	return ""
}

// payload is a request's body, in pieces that are sent one after another.
type payload [][]byte

func (p payload) size() (size int64) {
	for _, piece := range p {
		size += int64(len(piece))
	}
	return size
}

func (p payload) open() (io.ReadCloser, error) {
	unread := net.Buffers(slices.Clone(p))
	return io.NopCloser(&unread), nil
}

// encodeTurn returns the object fields, with the conversation added and the user's extra fields merged in.
func (c *Client) encodeTurn(fields any, conversation Conversation) (payload, error) {
	head, err := plainjson.Marshal(fields)
	if err == nil && len(c.extraBody) > 0 {
		head, err = mergePatch(head, c.extraBody)
	}
	if err != nil {
		return nil, err
	}
	if _, replaced := c.extraBody[conversation.Field]; replaced {
		return payload{head}, nil
	}
	lists := c.encoded.convert(conversation.Messages, conversation.Form, func(i int) encodedItems {
		return encodeItems(conversation.Items(i))
	})

	// Reopen the object, and add the list as its last field.
	head = head[:len(head)-len("}")]
	if len(head) > len("{") {
		head = append(head, ',')
	}
	body := make(payload, 0, len(lists)+3)
	body = append(body, fmt.Appendf(head, "%q:[", conversation.Field))
	for _, list := range append([]encodedItems{encodeItems(conversation.Opening)}, lists...) {
		if list.err != nil {
			return nil, list.err
		}
		if list.text != nil {
			body = append(body, list.text)
		}
	}
	if len(body) > 1 {
		body[1] = body[1][len(","):] // no comma before the first item
	}
	return append(body, []byte("]}")), nil
}

// encodedItems is a part of a JSON list, with a comma before each item.
type encodedItems struct {
	text []byte
	err  error
}

func encodeItems(items []any) encodedItems {
	var text []byte
	for _, item := range items {
		encoded, err := plainjson.Marshal(item)
		if err != nil {
			return encodedItems{err: err}
		}
		text = append(text, ',')
		text = append(text, encoded...)
	}
	return encodedItems{text: text}
}

// mergePatch applies patch as RFC 7386 says. What it does not touch keeps its bytes.
func mergePatch(target json.RawMessage, patch object) (json.RawMessage, error) {
	merged := decode[object](target)
	if merged == nil {
		merged = object{}
	}
	for name, value := range patch {
		if string(value) == "null" {
			delete(merged, name)
			continue
		}
		if fields := decode[object](value); fields != nil {
			var err error
			value, err = mergePatch(merged[name], fields)
			if err != nil {
				return nil, err
			}
		}
		merged[name] = value
	}
	return plainjson.Marshal(merged)
}
