package acp

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	protocol "github.com/coder/acp-go-sdk"
	"github.com/tidwall/gjson"
)

const (
	// maxMessageBytes is the longest line that the library reads.
	maxMessageBytes = 10 << 20
	// answerPatience bounds the wait for the last answers, once the input has ended.
	answerPatience = 5 * time.Second
)

// wire stands between the editor and the library. Alone, the library hangs up at a message
// that is too long, answers none that is not JSON, and does not say when it has answered all.
type wire struct {
	mu  sync.Mutex
	out io.Writer
	// unanswered counts the editor's requests that have no answer yet.
	unanswered atomic.Int64
}

// Write sends one whole message.
func (w *wire) Write(message []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	n, err := w.out.Write(message)
	if !gjson.GetBytes(message, "method").Exists() {
		w.unanswered.Add(-1)
	}
	return n, err
}

// forward passes on each message that the library can take, and refuses the others, until in ends.
func (w *wire) forward(in io.Reader, library io.Writer) error {
	lines := bufio.NewReader(in)
	for {
		line, readErr := readLine(lines)
		id := gjson.GetBytes(line, "id")
		var err error
		switch {
		case len(line) >= maxMessageBytes:
			const tooLarge = "The message is larger than %d MiB. Attach fewer or smaller files."
			err = w.refuse(id, protocol.NewRequestError(codeInvalidParams, fmt.Sprintf(tooLarge, maxMessageBytes>>20), nil))
		case strings.TrimSpace(string(line)) == "":
		case !gjson.ValidBytes(line):
			err = w.refuse(gjson.Result{}, protocol.NewParseError(nil))
		default:
			if id.Type != gjson.Null && gjson.GetBytes(line, "method").Exists() {
				w.unanswered.Add(1)
			}
			_, err = library.Write(line)
		}
		if errors.Is(readErr, io.EOF) {
			return err
		}
		if err != nil || readErr != nil {
			return errors.Join(err, readErr)
		}
	}
}

// readLine reads a whole line, but keeps little more of it than maxMessageBytes.
func readLine(lines *bufio.Reader) ([]byte, error) {
	var line []byte
	for {
		piece, err := lines.ReadSlice('\n')
		if len(line) < maxMessageBytes {
			line = append(line, piece...)
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return line, err
		}
	}
}

func (w *wire) refuse(id gjson.Result, refusal *protocol.RequestError) error {
	answer := struct {
		Version string                 `json:"jsonrpc"`
		ID      json.RawMessage        `json:"id"`
		Error   *protocol.RequestError `json:"error"`
	}{Version: "2.0", Error: refusal}
	if gjson.Valid(id.Raw) {
		answer.ID = json.RawMessage(id.Raw)
	}
	w.unanswered.Add(1)
	return json.NewEncoder(w).Encode(answer)
}

func (w *wire) awaitAnswers() {
	deadline := time.Now().Add(answerPatience)
	for w.unanswered.Load() > 0 && time.Now().Before(deadline) {
		time.Sleep(5 * time.Millisecond)
	}
}
