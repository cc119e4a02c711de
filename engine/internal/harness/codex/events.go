package codex

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/agt/agt/engine/model"
)

// Event is something that Codex did. Exactly one field is set.
type Event struct {
	// Thread is the id under which the work can be continued.
	Thread  string
	Message string
	Warning string
	// Started is a call that has begun. Each call is started before it is Finished.
	Started, Finished *Call
}

// Call is Codex's use of one of its own tools.
type Call struct {
	// ID is unique within one turn only.
	ID string
	// Tool is codex.command, codex.file_change, codex.web_search or codex.mcp.<server>.<tool>.
	Tool      string
	Arguments json.RawMessage
	// Sandboxed is false for an MCP call, which the sandbox does not bound.
	Sandboxed bool
	Output    string
	Failed    bool
}

// Result is a turn's outcome.
type Result struct {
	// Output is the last message.
	Output string
	// Usage is that of the whole thread, earlier turns included.
	Usage model.Usage
}

type problem struct {
	Message string `json:"message"`
}

// line is one line of `codex exec --json`.
type line struct {
	Type     string  `json:"type"`
	ThreadID string  `json:"thread_id"`
	Message  string  `json:"message"`
	Error    problem `json:"error"`
	Item     item    `json:"item"`
	Usage    struct {
		InputTokens  int `json:"input_tokens"`
		OutputTokens int `json:"output_tokens"`
		CachedTokens int `json:"cached_input_tokens"`
	} `json:"usage"`
}

type item struct {
	ID        string          `json:"id"`
	Type      string          `json:"type"`
	Status    string          `json:"status"`
	Text      string          `json:"text"`
	Message   string          `json:"message"`
	Command   string          `json:"command"`
	Output    string          `json:"aggregated_output"`
	ExitCode  *int            `json:"exit_code"`
	Changes   json.RawMessage `json:"changes"`
	Query     string          `json:"query"`
	Server    string          `json:"server"`
	Tool      string          `json:"tool"`
	Arguments json.RawMessage `json:"arguments"`
	Error     problem         `json:"error"`
	Result    struct {
		Content []struct {
			Text string `json:"text"`
		} `json:"content"`
	} `json:"result"`
}

// turn folds Codex's events.
type turn struct {
	Result
	thread    string
	observe   func(Event) error
	started   map[string]bool
	completed bool
	lastError string
}

// handle skips what it does not know: banners, and the events of later versions.
func (t *turn) handle(data []byte) error {
	var l line
	if json.Unmarshal(data, &l) != nil && l.Type == "" {
		return nil
	}
	switch l.Type {
	case "thread.started":
		if t.thread != "" && l.ThreadID != t.thread {
			return failed("Codex no longer has thread %s, and would have started afresh", t.thread)
		}
		return t.observe(Event{Thread: l.ThreadID})
	case "item.started", "item.completed":
		return t.item(l.Item, l.Type == "item.completed")
	case "error": // Codex may yet recover
		t.lastError = l.Message
		return t.observe(Event{Warning: l.Message})
	case "turn.failed":
		return failed("Codex failed: %s", cmp.Or(l.Error.Message, t.lastError))
	case "turn.completed":
		t.completed = true
		used := l.Usage
		t.Usage = model.Usage{InputTokens: used.InputTokens, OutputTokens: used.OutputTokens, CachedTokens: used.CachedTokens}
	}
	return nil
}

func (t *turn) item(it item, finished bool) error {
	call := it.call()
	switch {
	case finished && it.Type == "agent_message" && it.Text != "":
		t.Output = it.Text
		return t.observe(Event{Message: it.Text})
	case finished && it.Type == "error":
		return t.observe(Event{Warning: it.Message})
	case call == nil:
		return nil
	case !t.started[it.ID]:
		t.started[it.ID] = true
		if err := t.observe(Event{Started: call}); err != nil {
			return err
		}
	}
	if !finished {
		return nil
	}
	return t.observe(Event{Finished: call})
}

// call returns nil for an item that is not a call.
func (it item) call() *Call {
	c := &Call{ID: it.ID, Tool: "codex." + it.Type, Sandboxed: true, Failed: it.Status == "failed" || it.Status == "declined"}
	object := func(key string, value any) json.RawMessage {
		data, _ := json.Marshal(map[string]any{key: value})
		return data
	}
	switch it.Type {
	case "command_execution":
		c.Tool, c.Arguments, c.Output = "codex.command", object("command", it.Command), it.Output
		if it.ExitCode != nil {
			c.Output = fmt.Sprintf("exit status %d\n%s", *it.ExitCode, it.Output)
		}
	case "file_change":
		c.Arguments = object("changes", it.Changes)
	case "web_search":
		c.Arguments = object("query", it.Query)
	case "mcp_tool_call":
		c.Tool, c.Arguments, c.Sandboxed = "codex.mcp."+it.Server+"."+it.Tool, it.Arguments, false
		if !strings.HasPrefix(string(c.Arguments), "{") {
			c.Arguments = json.RawMessage("{}")
		}
		c.Output = it.Error.Message
		for _, part := range it.Result.Content {
			c.Output += part.Text
		}
	default:
		return nil
	}
	return c
}
