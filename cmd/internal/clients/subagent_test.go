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
tools = ["workspace.read", "workspace.edit"]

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
		"":                                      "[workspace.read workspace.search workspace.list] [] []",
		"tools: '*'":                            "[workspace.read workspace.search workspace.list] [] []",
		"tools: Bash(*), Read(**), Edit(src/*)": "[process.exec workspace.read] [] [process_execute]",
		"tools: Bash(*)\ndisallowedTools: Bash": "[] [] []",
		"x: &no [Bash]\ntools: Bash\ndisallowedTools: *no": "[] [] []",
		"tools: []":                                            "[] [] []",
		"tools: [Bash, Write]":                                 "[process.exec workspace.write] [] [process_execute workspace_write]",
		"tools: Bash(git diff:*), Bash(rm)":                    "[git.diff] [] []",
		"tools: Read, Bash\ndisallowedTools: Bash(rm:*)":       "[workspace.read] [] []",
		"tools: Read, Edit\npermissionMode: plan":              "[workspace.read] [] []",
		"tools: Edit\npermissionMode: bypassPermissions":       "[workspace.edit] [] [workspace_write]",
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
		"# Notes":                      "starts with front matter",
		"---\ntools: a\ntools: b\n---": "line 3: tools is given twice",
		"---\ntools: &a [*a]\n---":     "an alias inside a list",
		"---\nname: a\n":               "starts with front matter",
		"---\nmaxTurns: many\n---":     "line 2",
		"---\nmaxTurns: -1\n---":       "must be at least 1",
	} {
		if r := Subagent("a.md", []byte(text), Known{}); r.Data != nil || !strings.Contains(r.Problems.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, r.Problems, want)
		}
	}
}

func TestSubagentSaysWhatStaysAsText(t *testing.T) {
	for prompt, want := range map[string]string{
		"Fix issue $ARGUMENTS.":            "$ARGUMENTS stays as text",
		"Read ${CLAUDE_PLUGIN_ROOT}/a.md.": "${CLAUDE_PLUGIN_ROOT} stays as text",
		"Status: !`git status`":            "is not run",
		"Never write `!` or `x`.":          "",
	} {
		r := Subagent("a.md", []byte("---\ntools: Read\n---\n"+prompt), Known{})
		notes := strings.Join(r.Notes, "; ")
		if r.Data == nil || !strings.Contains(notes, want) || want == "" && notes != "" {
			t.Errorf("%q: got %q, want %q", prompt, notes, want)
		}
	}
}

func TestSubagentLimits(t *testing.T) {
	withKeys := func(count int) string {
		var text strings.Builder
		for i := range count {
			fmt.Fprintf(&text, "k%d: 1\n", i)
		}
		return "---\ntools: Read\n" + text.String() + "---\nHelp."
	}
	r := Subagent("a.md", []byte(withKeys(10_000)), Known{})
	if len(r.Notes) != 1 || !strings.HasSuffix(r.Notes[0], "and 9960 more") {
		t.Errorf("got %.200q, %v", r.Notes, r.Problems)
	}
	for want, text := range map[string]string{
		"limit of 128 KiB":     withKeys(50_000),
		"limit of 1 MiB":       withKeys(0) + strings.Repeat("x", 1<<20),
		"more than 1000 names": "---\ntools: " + strings.Repeat("a,", 1001) + "\n---",
	} {
		if r := Subagent("a.md", []byte(text), Known{}); !strings.Contains(r.Problems.Error(), want) {
			t.Errorf("got %v, want %s", r.Problems, want)
		}
	}
}

func TestSubagentThatDelegatesIsToldHow(t *testing.T) {
	for _, tool := range []string{"Task", "Agent", "Agent(scout)"} {
		r := Subagent("x.md", []byte("---\nname: x\ndescription: d\ntools: Read, "+tool+"\n---\nLead.\n"), Known{})
		if len(r.Notes) != 1 || !strings.Contains(r.Notes[0], "[agent.delegation]") || strings.Contains(string(r.Data), "agent.invoke") {
			t.Errorf("%s gives the notes %q, and:\n%s", tool, r.Notes, r.Data)
		}
	}
}
