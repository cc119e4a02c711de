//go:build unix

package cli

import (
	"testing"

	"github.com/agt/agt/engine/enginetest"
)

func TestAChatShowsAndAsksForItsChildren(t *testing.T) {
	t.Parallel()
	s := newTeamSandbox(t, map[string][]enginetest.Turn{
		"lead": {handOver("writer", "write"), enginetest.Echo()},
		"write": {
			enginetest.Call("user.ask", `{"question":"Which file?"}`),
			enginetest.Call("workspace.create", `{"path":"notes.md","text":"x"}`),
			enginetest.Say("Written."),
		},
	}, "", map[string]string{
		".ctx/agents/lead.toml": leadFile("lead", "writer"),
		".ctx/agents/writer.toml": "[agent]\nname = 'writer'\ntools = ['user.ask', 'workspace.create']\n" +
			"permissions.allow = ['read_only', 'workspace_write']\n[prompt]\nsystem = 'Write.'\n",
	})
	chat := s.onTerminal("agent", "chat", "lead", "--trust")
	chat.send("task-lead")
	chat.await("question from writer:")
	chat.answer("Your answer", "notes.md")
	chat.answer("in this message:", "y")
	chat.await("  writer ✓ workspace.create notes.md", "✓ agent.invoke writer task-write", "Written.", "50 tokens in")
	chat.leave()
}
