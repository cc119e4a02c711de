package mcpclient

import (
	"bytes"
	"encoding/json"
	"io"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

const (
	// maxNameBytes bounds a message's id and its method.
	maxNameBytes      = 1 << 10
	maxErrorDataBytes = 64 << 10
)

// message is a server's JSON-RPC message, with its result not yet decoded. An answer has no method.
type message struct {
	id      jsonrpc.ID
	method  string
	params  json.RawMessage
	result  json.RawMessage
	failure *jsonrpc.Error
	// text is the whole message as it came.
	text []byte
}

func parseMessage(data []byte) (message, bool) {
	var wire struct {
		Version string          `json:"jsonrpc"`
		ID      json.RawMessage `json:"id"`
		Method  string          `json:"method"`
		Params  json.RawMessage `json:"params"`
		Result  json.RawMessage `json:"result"`
		Error   json.RawMessage `json:"error"`
	}
	if json.Unmarshal(data, &wire) != nil || wire.Version != "2.0" || max(len(wire.ID), len(wire.Method)) > maxNameBytes {
		return message{}, false
	}
	id, err := jsonrpc.MakeID(decode(wire.ID))
	if err != nil || wire.Method == "" && !id.IsValid() {
		return message{}, false
	}
	return message{id: id, method: wire.Method, params: wire.Params, result: wire.Result, failure: parseError(wire.Error),
		text: data}, true
}

// parseError reads an answer's error. One of the wrong shape still says that the request failed.
func parseError(data json.RawMessage) *jsonrpc.Error {
	if len(data) == 0 || string(data) == "null" {
		return nil
	}
	var failure jsonrpc.Error
	if json.Unmarshal(data, &failure) != nil {
		return &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: string(data)}
	}
	if len(failure.Data) > maxErrorDataBytes {
		failure.Data = nil
	}
	return &failure
}

// lines is a writer that splits a server's output, and drops lines past the size
// limit. It fails once the screen has ended the connection.
type lines struct {
	screen   *screen
	each     func([]byte)
	tooLong  func()
	partial  []byte
	dropping bool
}

func (l *lines) Write(p []byte) (int, error) {
	if !l.screen.count(traffic{bytes: len(p), lines: bytes.Count(p, []byte("\n"))}) {
		return 0, io.ErrClosedPipe
	}
	for piece := range bytes.Lines(p) {
		if !l.dropping {
			l.partial = append(l.partial, piece...)
		}
		if len(l.partial) > maxMessageBytes {
			l.partial = nil
			l.dropping = true
			l.tooLong()
		}
		if piece[len(piece)-1] == '\n' {
			l.each(l.partial)
			l.partial = nil
			l.dropping = false
		}
	}
	return len(p), nil
}
