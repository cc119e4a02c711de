package lua

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"time"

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
		return nil, s.failure("timeout", "try again", "not started: %d other scripts kept running for %s", maxRunning, s.timeout())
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
	case last.Error.Code == "timeout":
		err = s.timedOut(last.Error.Message)
	default:
		err, cutOff = &resources.Error{Code: "failed", Message: s.mask(last.Error.Message)}, false
	}
	if s.unanswered || s.sent && cutOff {
		err = fmt.Errorf("%w: %w", err, tool.ErrUncertain)
	}
	return nil, err
}

func (s *session) timedOut(where string) error {
	return &resources.Error{
		Code:    "timeout",
		Message: fmt.Sprintf("%s: timed out after %s", where, s.timeout()),
		Hint:    "if the script needs longer, raise its timeout in config.toml",
	}
}

// supervise runs a child to its last message. The child is gone on return.
func (s *session) supervise(ctx context.Context, j job) (message, error) {
	alive, kill := context.WithDeadline(ctx, j.Deadline.Add(grace))
	defer kill()
	child, err := startChild(alive)
	if err != nil {
		return message{}, s.failure("failed", "", "cannot start Lua: %v", err)
	}
	last, err := s.converse(alive, child, j)
	late := alive.Err() != nil
	if errors.Is(err, io.EOF) {
		child.stdin.Close() // it is exiting: let it finish saying why
	} else {
		kill()
	}
	exit := child.Wait()
	switch stderr := string(child.stderr); {
	case err == nil:
		return last, nil
	case ctx.Err() != nil:
		return last, ctx.Err()
	case late:
		return last, s.timedOut(j.File)
	case errors.Is(err, bufio.ErrTooLong):
		return last, s.failure("failed", "", "a result or request is larger than %d MiB", maxMessage>>20)
	case strings.Contains(stderr, outOfMemory), strings.Contains(stderr, "cannot allocate memory"), strings.Contains(stderr, "stack exceeds"):
		return last, s.failure("failed", "", "%s: a script may use %d MiB", outOfMemory, maxHeap>>20)
	default:
		first, _, _ := strings.Cut(stderr, "\n")
		return last, s.failure("failed", "", "Lua stopped (%v): %s", exit, cmp.Or(first, err.Error()))
	}
}

// converse answers the child's requests until it has finished.
func (s *session) converse(ctx context.Context, child *child, j job) (message, error) {
	ctx, cancel := context.WithDeadline(ctx, j.Deadline)
	defer cancel()
	defer s.closeConnections()
	encoder, lines := json.NewEncoder(child.stdin), bufio.NewScanner(child.stdout)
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

type child struct {
	*exec.Cmd
	stdin  io.WriteCloser
	stdout io.Reader
	stderr head
}

func startChild(ctx context.Context) (c *child, err error) {
	if IsChild() {
		return nil, errors.New("this program's main does not begin with the engine's Lua hook")
	}
	// On Linux this is still the running program after an upgrade replaced its file.
	path := "/proc/self/exe"
	if _, err = os.Stat(path); err != nil || runtime.GOOS != "linux" {
		if path, err = os.Executable(); err != nil {
			return nil, err
		}
	}
	c = &child{Cmd: exec.CommandContext(ctx, path, childFlag)}
	c.Args[0] = os.Args[0]
	// Every thread, and with cgo every malloc arena, takes from the address space.
	c.Env = []string{"GOMAXPROCS=2", "MALLOC_ARENA_MAX=1"}
	if zone, ok := os.LookupEnv("TZ"); ok {
		c.Env = append(c.Env, "TZ="+zone)
	}
	c.Stderr = &c.stderr
	if c.stdin, err = c.StdinPipe(); err != nil {
		return nil, err
	}
	if c.stdout, err = c.StdoutPipe(); err != nil {
		return nil, err
	}
	return c, c.Start()
}

// head keeps the start of what is written, which is where Go says why it died.
type head []byte

func (h *head) Write(p []byte) (int, error) {
	*h = append(*h, p[:min(len(p), 1024-len(*h))]...)
	return len(p), nil
}
