package wire

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"
)

// Events reads an answer one JSON value at a time. The answer may be server-sent
// events, lines of JSON, or one value from a server that does not stream.
type Events struct {
	client *Client
	body   io.Closer
	meter  meter
	lines  *bufio.Reader
	// values takes over from lines once the answer turns out to be bare JSON.
	values *json.Decoder
	// whole says that the server labelled its answer as one JSON value.
	whole bool

	name string
	data []byte
	line []byte
	err  error

	// kept counts the bytes that the adapter has gathered, and valueCount the JSON values read. Both are limited.
	kept, valueCount int
}

func (c *Client) newEvents(resp *http.Response) *Events {
	e := &Events{client: c, body: resp.Body, meter: meter{client: c, body: resp.Body}, whole: mediaType(resp) == jsonType}
	e.lines = bufio.NewReader(&e.meter)
	if e.startsWith("\xef") {
		_, _, _ = e.lines.ReadRune() // a byte order mark
	}
	return e
}

// Next moves to the next event that has content. It returns false at the end
// of the answer, at "[DONE]", and at an error, which a server may also send as
// an event.
func (e *Events) Next() bool {
	for e.err == nil {
		e.meter.event = 0
		e.name = ""
		e.data = e.data[:0]
		if e.values == nil {
			e.readEvent()
		}
		if e.values != nil {
			e.readValue()
		}
		data := e.Data()
		if err := e.client.countValues(data, &e.valueCount); err != nil {
			e.err = err
			break
		}
		switch {
		case len(data) == 0 || e.name == "ping":
		case bytes.HasPrefix(data, []byte("[DONE]")):
			e.err = io.EOF
		case e.name == "error" || data[0] == '[' && readReport(data).Message != "":
			e.err = e.client.Reported(data)
		default:
			return true
		}
	}
	return false
}

// Name is the event's name, if the server gave one.
func (e *Events) Name() string { return e.name }

// Data is the event's content, until the next call of Next.
func (e *Events) Data() []byte { return bytes.TrimSpace(e.data) }

// Err says why Next returned false, or is nil if the server ended the answer.
func (e *Events) Err() error {
	if errors.Is(e.err, io.EOF) {
		return nil
	}
	return e.err
}

// Unfinished is the error for an answer that ended without its final event.
func (e *Events) Unfinished() error {
	switch {
	case e.Err() != nil:
		return e.Err()
	case e.whole && e.values != nil:
		return e.client.Unreadable("it is JSON of another shape")
	}
	return e.client.Broken()
}

// Close ends the request.
func (e *Events) Close() { _ = e.body.Close() }

// readEvent reads one server-sent event. If it finds bare JSON instead, it only sets e.values.
func (e *Events) readEvent() {
	for dataLines := 0; ; {
		if dataLines == 0 && (e.startsWith("{") || e.startsWith("[")) {
			e.values = json.NewDecoder(e.lines)
			return
		}
		// Some servers leave out the blank line between events.
		if dataLines == 1 && (e.startsWith("d") || e.startsWith("e")) && json.Valid(e.data) {
			return
		}
		line, err := e.readLine()
		field, value, _ := bytes.Cut(line, []byte(":"))
		switch string(field) {
		case "event":
			e.name = string(bytes.TrimSpace(value))
		case "error": // how older versions of llama.cpp send one
			e.name = "error"
			fallthrough
		case "data":
			e.data = append(e.data, value...)
			e.data = append(e.data, '\n')
			dataLines++
		}
		if err != nil {
			e.stop(err)
			return
		}
		if len(line) == 0 {
			return
		}
	}
}

func (e *Events) readLine() ([]byte, error) {
	e.line = e.line[:0]
	for {
		piece, err := e.lines.ReadSlice('\n')
		e.line = append(e.line, piece...)
		if !errors.Is(err, bufio.ErrBufferFull) {
			return bytes.TrimRight(e.line, "\r\n"), err
		}
	}
}

func (e *Events) startsWith(first string) bool {
	next, _ := e.lines.Peek(1) // the read that follows meets the same error
	return string(next) == first
}

func (e *Events) readValue() {
	err := e.values.Decode((*json.RawMessage)(&e.data))
	if _, ok := errors.AsType[*json.SyntaxError](err); ok {
		e.err = e.client.Unreadable("it is not JSON")
	} else if err != nil {
		e.stop(err)
	}
}

// stop ends the answer at an error in reading. An event that was under way
// counts only if it is whole.
func (e *Events) stop(err error) {
	_, pastLimit := errors.AsType[*failure](err)
	e.err = err
	if !pastLimit && !errors.Is(err, io.EOF) {
		e.err = e.client.Broken()
	}
	if pastLimit || !json.Valid(e.data) {
		e.data = e.data[:0]
	}
}
