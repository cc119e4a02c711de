package acp

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"

	protocol "github.com/coder/acp-go-sdk"
	"github.com/tidwall/gjson"

	"github.com/agt/agt/cmd/internal/render"
	"github.com/agt/agt/engine"
)

const (
	// maxResultBytes bounds what the editor is shown of a call's result.
	maxResultBytes = 8 << 10
	fileToolPrefix = "builtin.scoped_file_"
)

// shownCall is a tool call as an editor shows it.
type shownCall struct {
	id        protocol.ToolCallId
	tool      string
	title     string
	kind      protocol.ToolKind
	arguments json.RawMessage
	locations []protocol.ToolCallLocation
	diffs     []protocol.ToolCallContent
}

// callID is unique in a session. A call's own id is so only in its run.
func callID(run, call string) protocol.ToolCallId { return protocol.ToolCallId(run + "-" + call) }

func describeCall(id protocol.ToolCallId, call *engine.Call, implementation, root string) *shownCall {
	shown := &shownCall{
		id:    id,
		tool:  call.Tool,
		title: title(call),
		kind:  kindOf(implementation),
	}
	if !json.Valid([]byte(call.Arguments)) {
		return shown
	}
	shown.arguments = json.RawMessage(call.Arguments)
	if !strings.HasPrefix(implementation, fileToolPrefix) {
		return shown
	}
	arguments := gjson.Parse(call.Arguments)
	for _, name := range []string{"path", "from", "to"} {
		path := filepath.FromSlash(arguments.Get(name).Str)
		if filepath.IsLocal(path) {
			shown.locations = append(shown.locations, protocol.ToolCallLocation{Path: filepath.Join(root, path)})
		}
	}
	if len(shown.locations) == 1 {
		shown.diffs = diffsOfArguments(implementation, shown.locations[0].Path, arguments)
	}
	return shown
}

func title(call *engine.Call) string {
	return render.Brief(call.Tool+" "+render.Gist(call.Arguments), 2*titleWidth)
}

// implementationOf looks past a binding's name for a tool.
func implementationOf(run *engine.Run, tool string) string {
	if run.Pin == nil {
		return ""
	}
	for _, pinned := range run.Pin.Tools {
		if pinned.Name == tool {
			return pinned.Implementation
		}
	}
	return ""
}

// kindOf chooses the icon of a call.
func kindOf(implementation string) protocol.ToolKind {
	switch strings.TrimPrefix(implementation, "builtin.") {
	case "scoped_file_read", "retrieval.get", "git.status", "git.diff", "git_log", "resource_read":
		return protocol.ToolKindRead
	case "scoped_file_list", "scoped_file_search", "retrieval.search":
		return protocol.ToolKindSearch
	case "scoped_file_create", "scoped_file_patch", "scoped_file_write", "scoped_file_edit":
		return protocol.ToolKindEdit
	case "scoped_file_move":
		return protocol.ToolKindMove
	case "scoped_file_delete":
		return protocol.ToolKindDelete
	case "process_exec", "shell":
		return protocol.ToolKindExecute
	}
	return protocol.ToolKindOther
}

func (c *shownCall) announcement() protocol.SessionUpdate {
	return protocol.SessionUpdate{ToolCall: &protocol.SessionUpdateToolCall{
		ToolCallId: c.id,
		Name:       &c.tool,
		Title:      c.title,
		Kind:       c.kind,
		Status:     protocol.ToolCallStatusPending,
		RawInput:   c.arguments,
		Locations:  c.locations,
	}}
}

// preview returns the call for a permission request, and keeps the request's diffs to show with the result.
func (c *shownCall) preview(approval engine.Approval, root string) protocol.ToolCallUpdate {
	hunks, rest := parseDiff(approval.Diff)
	var content []protocol.ToolCallContent
	if len(hunks) > 0 {
		c.diffs = nil
		c.locations = nil
		for _, h := range hunks {
			c.diffs = append(c.diffs, h.content(root))
			c.locations = append(c.locations, h.location(root))
		}
		content = append(content, c.diffs...)
	}
	if rest != "" {
		content = append(content, verbatim(rest))
	}
	// The diff of a built-in file tool holds all that its arguments say.
	if approval.Diff == "" || !strings.HasPrefix(approval.Implementation, fileToolPrefix) {
		arguments, _ := render.JSON(approval.Arguments, "  ")
		content = append(content, verbatim(arguments))
	}
	if len(approval.Notes) > 0 {
		content = append(content, verbatim(strings.Join(approval.Notes, "\n")))
	}
	update := protocol.ToolCallUpdate{
		ToolCallId: c.id,
		Title:      protocol.PatchSet(c.title),
		Kind:       protocol.PatchSet(c.kind),
		Status:     protocol.PatchSet(protocol.ToolCallStatusPending),
		RawInput:   protocol.PatchSet(approval.Arguments),
		Content:    protocol.PatchSet(content),
	}
	if len(c.locations) > 0 {
		update.Locations = protocol.PatchSet(c.locations)
	}
	return update
}

func prose(text string) protocol.ToolCallContent {
	return protocol.ToolContent(protocol.TextBlock(text))
}

// verbatim returns text in a code block, since editors read text as Markdown.
func verbatim(text string) protocol.ToolCallContent {
	longest, current := 2, 0
	for _, r := range text {
		current++
		if r != '`' {
			current = 0
		}
		longest = max(longest, current)
	}
	fence := strings.Repeat("`", longest+1)
	text = strings.ReplaceAll(text, "\r\n", "\n")
	return prose(fence + "\n" + render.Escape(strings.TrimSuffix(text, "\n")) + "\n" + fence)
}

// shorten keeps both ends of a long result, since a command's verdict is often at the end.
func shorten(result string) string {
	if len(result) <= maxResultBytes {
		return result
	}
	head := strings.ToValidUTF8(result[:maxResultBytes/2], "")
	tail := strings.ToValidUTF8(result[len(result)-maxResultBytes/2:], "")
	return fmt.Sprintf("%s\n[%d bytes are not shown here]\n%s", head, len(result)-len(head)-len(tail), tail)
}
