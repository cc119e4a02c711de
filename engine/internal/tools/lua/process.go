package lua

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/agt/agt/engine/internal/excerpt"
	"github.com/agt/agt/engine/internal/subprocess"
	"github.com/agt/agt/engine/tool"
	"github.com/agt/agt/resources"
)

// grace is how long a child has, past its deadline, to say which line it was on.
const grace = 500 * time.Millisecond

func (s *session) timeout() time.Duration { return seconds(cmp.Or(s.script.Timeout, 30)) }

// run returns what the script's entry function returns, as JSON.
func (s *session) run(ctx context.Context, entry string, arguments json.RawMessage) (json.RawMessage, error) {
	config, err := s.settings()
	if err != nil {
		return nil, err
	}
	select {
	case s.slots <- struct{}{}:
		defer func() { <-s.slots }()
	case <-time.After(s.timeout()):
		return nil, s.failure(resources.CodeTimeout, "try again", "not started: %d other scripts kept running for %s", maxRunning, s.timeout())
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	last, err := s.supervise(ctx, job{
		Entry: entry, File: s.script.File, Source: s.script.Source,
		Deadline: time.Now().Add(s.timeout()), Arguments: arguments, Config: config,
	})
	cutOff := true
	switch {
	case err != nil:
	case last.Error == nil:
		return last.Value, nil
	case resources.CodeOf(last.Error) == resources.CodeTimeout:
		err = s.timedOut(last.Error.Message)
	default:
		err, cutOff = resources.CodeFailed.Errorf("%s", excerpt.Start(s.mask(last.Error.Message), maxErrorBytes)), false
	}
	if entry == entryExecute && (s.unanswered || s.sent && cutOff) {
		err = fmt.Errorf("%w: %w", err, tool.ErrUncertain)
	}
	return nil, err
}

func (s *session) timedOut(where string) error {
	return resources.CodeTimeout.Errorf("%s: timed out after %s", where, s.timeout()).
		WithHint("if the script needs longer, raise its timeout in config.toml")
}

// supervise runs a child to its last message. The child is gone on return.
func (s *session) supervise(ctx context.Context, j job) (message, error) {
	alive, kill := context.WithDeadline(ctx, j.Deadline.Add(grace))
	defer kill()
	output, sink := io.Pipe()
	var complaint subprocess.Complaint
	child, err := childRole().Start(sink, &complaint)
	if err != nil {
		return message{}, s.failure(resources.CodeFailed, "", "cannot start Lua: %v", err)
	}
	go func() {
		select {
		case <-child.Done():
			sink.Close()
		case <-alive.Done():
			output.Close()
			child.Stop(0)
		}
	}()
	last, err := s.converse(alive, child.Stdin, output, j)
	late := alive.Err() != nil
	kill()
	exit := child.Wait()
	switch {
	case err == nil:
		return last, nil
	case ctx.Err() != nil:
		return last, ctx.Err()
	case late:
		return last, s.timedOut(j.File)
	case errors.Is(err, bufio.ErrTooLong):
		return last, s.failure(resources.CodeFailed, "", "a result or request is larger than %d MiB", maxMessage>>20)
	case complaint.IsOutOfMemory():
		return last, s.failure(resources.CodeFailed, "", "%s: a script may use %d MiB", subprocess.OutOfMemory, maxHeap>>20)
	default:
		return last, s.failure(resources.CodeFailed, "", "Lua stopped (%v): %s", exit, cmp.Or(complaint.FirstLine(), err.Error()))
	}
}

// converse answers the child's requests until it has finished.
func (s *session) converse(ctx context.Context, input io.Writer, output io.Reader, j job) (message, error) {
	ctx, cancel := context.WithDeadline(ctx, j.Deadline)
	defer cancel()
	defer s.closeConnections()
	encoder := json.NewEncoder(input)
	lines := bufio.NewScanner(output)
	lines.Buffer(nil, maxMessage)
	var next any = j
	for {
		if err := encoder.Encode(next); err != nil {
			return message{}, err
		}
		if !lines.Scan() {
			return message{}, cmp.Or(lines.Err(), io.EOF)
		}
		var m message
		if err := json.Unmarshal(lines.Bytes(), &m); err != nil || m.Call == "" {
			return m, err
		}
		var r reply
		value, err := s.answer(ctx, m)
		if err == nil {
			r.Value, err = json.Marshal(value)
		}
		if err != nil {
			r.Error = err.Error()
		}
		next = r
	}
}
