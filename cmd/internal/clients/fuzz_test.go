package clients

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/tailscale/hujson"

	"github.com/agt/agt/resources"
)

func addServerSeeds(f *testing.F) {
	f.Add(shared)
	f.Add(`{"mcpServers":{"files":{"command":["a"],"env":{"API_KEY":"abcdef", /*c*/ "B":1} // d` + "\n" + `,"url":""}},"mcp":{}}`)
	f.Add(`{"files":{"command":"$HOME/s","args":["~/a","${process.env.K}","%TEMP%"],"cwd":"./","tools":["*"]}}`)
	f.Add(`"web": {"httpUrl":"https://h","headers":{"A":"${input:a}"},"oauth":{"clientId":"c","callbackPort":80}},`)
	f.Add(`{"context_servers":{"files":{"command":{"path":"cmd","args":["/c","npx"]}},"e":{"settings":{}}}}`)
	f.Add("[mcp_servers.files]\ncommand = 'c'\nenv_vars = ['A']\nstartup_timeout_ms = 1\n")
	script := string(marshal(launcherScript, "", ""))
	f.Add(`{"mcpServers":{"files":{"command":"sh","args":["-c",` + script + `,"files","./a","c"]}}}`)
}

// Whatever is imported is a valid mcp.json, whichever client the text is taken for.
func FuzzImport(f *testing.F) {
	addServerSeeds(f)
	f.Fuzz(func(t *testing.T, text string) {
		for _, name := range []string{"", "claude", "vscode", "codex", "gemini", "opencode", "zed"} {
			list, _ := (&Importer{Host: testHost()}).Servers(File{"/repo/f", Client{Name: name}}, []byte(text))
			for _, r := range list {
				if r.Data == nil && len(r.Problems)+len(r.Notes) == 0 {
					t.Fatalf("%s was left out with no word", r.Name)
				}
				_, diags := resources.ParseServer(resources.Source{Data: r.Data}, "default", r.Name)
				if r.Data != nil && diags.HasErrors() {
					t.Fatalf("imported %s: %v", r.Data, diags)
				}
			}
		}
	})
}

// An export that succeeds leaves nothing for a second one to do.
func FuzzExport(f *testing.F) {
	addServerSeeds(f)
	servers := testServers(f)
	f.Fuzz(func(t *testing.T, text string) {
		for _, name := range []string{"claude", "vscode"} {
			client, _ := Named(name)
			first, err := client.Export(ExportRequest{Host: testHost(), Old: []byte(text), Servers: servers})
			if err != nil {
				continue
			}
			again := ExportRequest{Host: testHost(), Old: first.Data, Servers: servers, Written: first.Written}
			second, err := client.Export(again)
			if err != nil || len(second.Changed) > 0 {
				t.Fatalf("a second export changed\n%s\nto\n%s (%v)", first.Data, second.Data, err)
			}
		}
	})
}

// Cutting the history out of valid JSON leaves valid JSON.
func FuzzWithoutHistory(f *testing.F) {
	f.Add(`{"mcpServers":{"a":{"url":"https://h"}},"history":[1,"}"],"projects":{"/re.po":{"mcpServers":{}}}}`, "/re.po")
	f.Add(`{"projects":{"C:\\a*":{"mcpServers":[]}}}`, `C:\a*`)
	f.Fuzz(func(t *testing.T, text, root string) {
		kept := withoutHistory([]byte(text), root, true)
		if !json.Valid([]byte(text)) {
			return
		}
		if _, err := hujson.Parse(kept); err != nil {
			t.Fatalf("%s: %v", kept, err)
		}
	})
}

// An imported agent is valid, and may do nothing but read without asking.
func FuzzSubagent(f *testing.F) {
	f.Add("---\nname: a\ndescription: Use when: asked\ntools: Read, Bash(*), mcp__db__q\nmaxTurns: 3\n---\nFix $ARGUMENTS.")
	f.Add("---\r\nx: &x [Edit]\r\ntools: {Write: true}\r\ndisallowedTools: *x\r\nmcpServers:\r\n- db: {}\r\n---\r\n\"\"\"")
	known := Known{Servers: Names([]*resources.Server{{Category: "team", Name: "db"}})}
	f.Fuzz(func(t *testing.T, text string) {
		r := Subagent("a.md", []byte(text), known)
		if len(r.Problems) > 0 {
			return
		}
		agent, diags := resources.ParseAgent(resources.Source{Data: r.Data})
		allowed := agent.Permissions.Allow
		if diags.HasErrors() || len(allowed) != 1 || allowed[0] != resources.ReadOnly || strings.Contains(agent.Name, "/") {
			t.Fatalf("imported %s: %v", r.Data, diags)
		}
	})
}
