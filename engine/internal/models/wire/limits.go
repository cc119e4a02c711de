package wire

import (
	"bytes"
	"fmt"
	"io"
)

// These limits keep a server that has gone wrong from using up memory. The
// longest real answer, of some 128,000 tokens, is well within each.
const (
	// maxErrorBytes is how much of an error is read.
	maxErrorBytes = 64 << 10
	// maxEventBytes bounds one event, and one answer that is not a stream.
	maxEventBytes = 8 << 20
	// maxEventValues bounds them too, as a short value takes far more room once decoded.
	maxEventValues = 250_000
	// maxTurnBytes and maxTurnParts bound what is gathered from a stream.
	maxTurnBytes = 16 << 20
	maxTurnParts = 1024
	// A stream's own limits are larger, as each token comes in an event of its own.
	maxStreamBytes  = 128 << 20
	maxStreamValues = 5_000_000
	// maxVectorBytes bounds the embeddings of one batch.
	maxVectorBytes = 64 << 20
)

func (c *Client) tooLarge(what string) *failure {
	return c.fail(permanent, "sent "+what+", which is past agt's limit", "check that server, or ask it for less at a time")
}

func mebibytes(n int) string { return fmt.Sprintf("over %d MiB", n>>20) }

// countValues adds the values in data to a stream's count, and fails past the
// limits. It counts commas, as each further value needs one.
func (c *Client) countValues(data []byte, count *int) error {
	values := bytes.Count(data, []byte(","))
	*count += values
	switch {
	case values > maxEventValues:
		return c.tooLarge(fmt.Sprintf("over %d JSON values at once", maxEventValues))
	case *count > maxStreamValues:
		return c.tooLarge(fmt.Sprintf("a stream of over %d JSON values", maxStreamValues))
	}
	return nil
}

// meter fails a stream that has passed a limit.
type meter struct {
	client *Client
	body   io.Reader
	// total counts the bytes read, and event those since the reader last reset it.
	total, event int
}

func (m *meter) Read(p []byte) (int, error) {
	switch {
	case m.event > maxEventBytes:
		return 0, m.client.tooLarge("one event of " + mebibytes(maxEventBytes))
	case m.total > maxStreamBytes:
		return 0, m.client.tooLarge("a stream of " + mebibytes(maxStreamBytes))
	}
	n, err := m.body.Read(p)
	m.total += n
	m.event += n
	return n, err
}

// Keep enforces the limits on a turn. An adapter calls it for each piece that it gathers,
// with the piece's size and the number of calls and other parts that the turn then has.
func (e *Events) Keep(size, parts int) error {
	e.kept += size
	switch {
	case e.kept > maxTurnBytes:
		return e.client.tooLarge("an answer of " + mebibytes(maxTurnBytes))
	case parts > maxTurnParts:
		return e.client.tooLarge(fmt.Sprintf("an answer of over %d calls and other parts", maxTurnParts))
	}
	return nil
}
