package clients

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/agt/agt/resources"
)

func TestSubagentFile(t *testing.T) {
	r := Subagent("x.md", []byte("\ufeff---\r\nname: Code Reviewer\r\ndescription: Reviews code. Use when: asked\\n<example>user: hi</example>\r\n"+
		"tools: Read, Edit, WebFetch\r\nmodel: opus\r\nmaxTurns: 5\r\ncolor: red\r\n---\r\n\r\nReview \"it\".\r\n\r\n---\r\nBe brief.\r\n"), Known{Models: []string{"opus"}})
	want := `[agent]
name = "Code-Reviewer"
description = "Reviews code. Use when: asked"
model = "opus"
tools = ["workspace.read", "workspace.patch"]

[agent.execution]
max_turns = 5

[agent.permissions]
allow = ["read_only"]
require_approval = ["workspace_write"]

[prompt]
system = """
Review "it".

---
Be brief.
"""
`
	if diff := cmp.Diff(want, string(r.Data)); diff != "" {
		t.Error(diff, r.Problems)
	}
	if diff := cmp.Diff([]string{`renamed from "Code Reviewer"`, "left out, having no equivalent: WebFetch, color"}, r.Notes); diff != "" {
		t.Error(diff)
	}
}

func TestSubagentNeverGainsAuthority(t *testing.T) {
	known := Known{Servers: Names([]*resources.Server{{Category: "team", Name: "db"}})}
	for head, want := range map[string]string{
		"":                                  "[workspace.read search get] [] []",
		"tools: '*'":                        "[workspace.read search get] [] []",
		"tools: []":                         "[] [] []",
		"tools: [Bash, Write]":              "[process.exec workspace.create] [] [process_execute workspace_write]",
		"tools: Bash(git diff:*), Bash(rm)": "[git.diff] [] []",
		"tools: Read, Bash\ndisallowedTools: Bash(rm:*)":       "[workspace.read] [] []",
		"tools: Read, Edit\npermissionMode: plan":              "[workspace.read] [] []",
		"tools: Edit\npermissionMode: bypassPermissions":       "[workspace.patch] [] [workspace_write]",
		"tools: mcp__db__query, mcp__other__x":                 "[mcp.team/db.query] [] [external_side_effect]",
		"tools: []\nmcpServers: [db]":                          "[] [team/db] [external_side_effect]",
		"tools: mcp__db__*\ndisallowedTools: mcp__db__destroy": "[] [] []",
	} {
		r := Subagent("a.md", []byte("---\n"+head+"\n---\nHelp."), known)
		a, diags := resources.ParseAgent(resources.Source{Data: r.Data})
		if got := fmt.Sprint(a.Tools, a.MCPs, a.Permissions.RequireApproval); got != want || len(diags) > 0 || fmt.Sprint(a.Permissions.Allow) != "[read_only]" {
			t.Errorf("%s\n got %s %v\nwant %s", head, got, r.Problems, want)
		}
	}
}

func TestSubagentProblems(t *testing.T) {
	for text, want := range map[string]string{
		"# Notes":                  "starts with front matter",
		"---\nname: a\n":           "starts with front matter",
		"---\nmaxTurns: many\n---": "line 2",
		"---\nmaxTurns: -1\n---":   "must be at least 1",
	} {
		if r := Subagent("a.md", []byte(text), Known{}); r.Data != nil || !strings.Contains(r.Problems.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, r.Problems, want)
		}
	}
}
