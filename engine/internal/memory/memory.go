// Package memory has the tools with which an agent keeps notes from one run to
// the next. Notes are never added to a prompt: a model sees them only by searching.
package memory

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/agt/agt/engine/internal/gate"
	"github.com/agt/agt/engine/internal/journal"
	"github.com/agt/agt/engine/internal/secret"
	"github.com/agt/agt/engine/tool"
	"github.com/agt/agt/resources"
)

// maxNoteLength is in characters.
const maxNoteLength = 2000

// Host is what the tools work on.
type Host struct {
	// Agent is nil if the caller is not an agent. Such a caller has no memory.
	Agent *resources.Agent
	// Journal opens the journal that holds the notes. A test's run has a journal of its own, which starts with none.
	Journal func(context.Context) (*journal.Journal, error)
	// Redact masks the credentials that the host knows of.
	Redact func(string) string
}

// Tools returns the three tools. It does no I/O.
func Tools(h Host) []tool.Tool {
	writes := resources.Traits{WritesMemory: true}
	return []tool.Tool{
		h.newTool(tool.Tool{
			Name:   "memory.save",
			Traits: writes,
			Description: "Save a note for later runs: one lasting fact, decision or preference, in words that are clear " +
				"without this conversation. Never a credential. To correct a note, forget it and save another.",
		}, "text", fmt.Sprintf("The note, in up to %d characters", maxNoteLength), notebook.save),
		h.newTool(tool.Tool{
			Name:        "memory.search",
			Traits:      resources.Traits{ReadsMemory: true},
			Description: "Search the notes that earlier runs saved. You see none unless you search, so do that before work that may have come up before.",
		}, "query", "Words that the note may hold. Empty for the newest notes.", notebook.search),
		h.newTool(tool.Tool{
			Name:        "memory.forget",
			Traits:      writes,
			Description: "Delete a note that is wrong or no longer holds.",
		}, "id", "The note's id, as memory.search gives it", notebook.forget),
	}
}

// newTool adds the schema and the Run function to a tool that takes one string argument.
func (h Host) newTool(t tool.Tool, argument, meaning string, run func(notebook, context.Context, string) (tool.Result, error)) tool.Tool {
	const schema = `{"type":"object","properties":{%q:{"type":"string","description":%q}},"required":[%[1]q],"additionalProperties":false}`
	t.InputSchema = fmt.Appendf(nil, schema, argument, meaning)
	t.Version = "1"
	t.Needs = []resources.Capability{resources.ReadOnly}
	t.Run = func(ctx context.Context, call tool.Call) (tool.Result, error) {
		var arguments map[string]string
		if err := json.Unmarshal(call.Arguments, &arguments); err != nil {
			return tool.Result{}, resources.CodeInvalidArguments.Errorf("invalid arguments: %v", err)
		}
		n, err := h.open(ctx)
		if err != nil {
			return tool.Result{}, err
		}
		// PostgreSQL cannot hold a NUL.
		text := strings.ReplaceAll(arguments[argument], "\x00", "")
		return run(n, ctx, strings.TrimSpace(text))
	}
	return t
}

// notebook is one agent's access to the notes.
type notebook struct {
	journal *journal.Journal
	redact  func(string) string
	agent   string
	scope   string
	// retention is zero for notes that last until they are deleted.
	retention time.Duration
}

// open returns the agent's notebook, after deleting the notes that have expired.
func (h Host) open(ctx context.Context) (notebook, error) {
	memory := h.Agent.Remembers()
	if memory == nil {
		return notebook{}, resources.CodeDenied.Errorf("only an agent with `enabled = true` in [agent.memory] has a memory")
	}
	j, err := h.Journal(ctx)
	if err != nil {
		return notebook{}, err
	}
	const day = 24 * time.Hour
	n := notebook{
		journal:   j,
		redact:    h.Redact,
		agent:     h.Agent.Name,
		scope:     memory.Scope,
		retention: time.Duration(memory.RetentionDays) * day,
	}
	var oldest time.Time
	if n.retention > 0 {
		oldest = time.Now().Add(-n.retention)
	}
	return n, j.ExpireNotes(ctx, n.agent, oldest)
}

// reach selects the notes that the agent may find and forget.
func (n notebook) reach() journal.NoteFilter {
	return journal.NoteFilter{Agent: n.agent, Shared: n.scope == resources.MemoryOfProject}
}

func (n notebook) save(ctx context.Context, text string) (tool.Result, error) {
	if err := n.check(text); err != nil {
		return tool.Result{}, err
	}
	note := journal.Note{Agent: n.agent, Run: gate.RunOf(ctx), Text: text, Scope: n.scope, SavedAt: time.Now()}
	if n.retention > 0 {
		note.ExpiresAt = note.SavedAt.Add(n.retention)
	}
	id, err := n.journal.SaveNote(ctx, note)
	if err != nil {
		return tool.Result{}, err
	}
	return result("Saved as note "+id+".", map[string]string{"id": id})
}

func (n notebook) check(text string) error {
	switch length := utf8.RuneCountInString(text); {
	case length == 0:
		return resources.CodeInvalidArguments.Errorf("the note is empty")
	case length > maxNoteLength:
		return resources.CodeTooLarge.Errorf("the note has %d characters, and the limit is %d", length, maxNoteLength).
			WithHint("save each fact as a note of its own")
	case holdsCredential(text, n.redact):
		return resources.CodeInvalidArguments.Errorf("the note was not saved: it holds what looks like a credential").
			WithHint("say where the credential is kept, and leave out its value")
	}
	return nil
}

func holdsCredential(text string, redact func(string) string) bool {
	isPrivateKey := strings.Contains(text, "-----BEGIN ") && strings.Contains(text, "PRIVATE KEY")
	return isPrivateKey || strings.Contains(redact(text), secret.Mask) || resources.Mask(text) != text
}

func (n notebook) forget(ctx context.Context, id string) (tool.Result, error) {
	err := n.journal.DeleteNote(ctx, n.reach(), id)
	if resources.CodeOf(err) == resources.CodeNotFound {
		return tool.Result{}, resources.CodeNotFound.Errorf("you have no note %q", id).WithHint("memory.search gives the id of each note")
	}
	if err != nil {
		return tool.Result{}, err
	}
	return result("Note "+id+" is deleted.", map[string]string{"id": id})
}

func result(text string, v any) (tool.Result, error) {
	r, err := tool.JSON(v)
	r.Text = text
	return r, err
}
