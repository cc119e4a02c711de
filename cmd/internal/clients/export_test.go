package clients

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/agt/agt/resources"
)

func serverOf(t testing.TB, data []byte, category, name string) *resources.Server {
	t.Helper()
	s, diags := resources.ParseServer(resources.Source{Data: data}, category, name)
	if diags.HasErrors() {
		t.Fatal(diags)
	}
	return s
}

func testServers(t testing.TB) []*resources.Server {
	return []*resources.Server{
		serverOf(t, []byte(`{"mcpServers":{"files":{"command":"npx","args":["${cwd}"],"cwd":"${project}","env":{"A":"${A:-1}"}}}}`), "default", "files"),
		serverOf(t, []byte(`{"mcpServers":{"web":{"url":"https://h?a&b","bearer_token_env_var":"T","disabled":true}}}`), "team", "web"),
	}
}

func export(t *testing.T, client, old string, servers ...*resources.Server) Export {
	t.Helper()
	c, _ := Named(client)
	first, err := c.Export(ExportRequest{Host: testHost(), Old: []byte(old), Servers: servers, NoLauncher: true})
	if err != nil {
		t.Fatal(err)
	}
	second, err := c.Export(ExportRequest{Host: testHost(), Old: first.Data, Servers: servers, NoLauncher: true})
	if err != nil || len(second.Changed) > 0 || !bytes.Equal(second.Data, first.Data) {
		t.Errorf("a second export gave %s, %v", second.Data, err)
	}
	return first
}

func TestExportWritesTheClientsSpelling(t *testing.T) {
	for client, want := range map[string]string{
		"claude": `{"mcpServers":{"files":{"type":"stdio","command":"npx","args":["${CLAUDE_PROJECT_DIR:-.}"],"env":{"A":"${A:-1}"}},"web":{"type":"http","url":"https://h?a&b","headers":{"Authorization":"Bearer ${T}"},"disabled":true}}}`,
		"cursor": `{"mcpServers":{"files":{"type":"stdio","command":"npx","args":["${workspaceFolder}"],"env":{"A":"${env:A}"}},"web":{"url":"https://h?a&b","headers":{"Authorization":"Bearer ${env:T}"},"disabled":true}}}`,
		"vscode": `{"servers":{"files":{"type":"stdio","command":"npx","args":["${workspaceFolder}"],"env":{"A":"${env:A}"}},"web":{"type":"http","url":"https://h?a&b","headers":{"Authorization":"Bearer ${env:T}"},"disabled":true}}}`,
	} {
		var indented bytes.Buffer
		if err := json.Indent(&indented, []byte(want+"\n"), "", "  "); err != nil {
			t.Fatal(err)
		}
		got := export(t, client, "", testServers(t)...)
		if diff := cmp.Diff(indented.String(), string(got.Data)); diff != "" {
			t.Errorf("%s: %s", client, diff)
		}
		if lostDefault := strings.Contains(strings.Join(got.Notes, ""), "no defaults"); lostDefault != (client != "claude") {
			t.Errorf("%s: notes %q", client, got.Notes)
		}
	}
}

const shared = `// The team's servers
{
	"other": [1,2],
	"mcpServers": {
		"theirs": {"command":"x"}, // not ours
		"files": {
			"command": "old", // the launcher
			"url": "https://gone",
			"autoApprove": ["read"], // theirs too
		},
	},
}
`

func TestExportChangesOnlyOurEntries(t *testing.T) {
	want := `// The team's servers
{
	"other": [1,2],
	"mcpServers": {
		"theirs": {"command":"x"}, // not ours
		"files": {
			"command": "npx", // the launcher
			"autoApprove": ["read"], // theirs too
			"args": [
				"${CLAUDE_PROJECT_DIR:-.}"
			],
			"env": {
				"A": "${A:-1}"
			},
		},
	},
}
`
	windows := func(s string) string { return "\ufeff" + strings.ReplaceAll(s, "\n", "\r\n") }
	for old, want := range map[string]string{shared: want, windows(shared): windows(want)} {
		got := export(t, "claude", old, testServers(t)[0])
		if diff := cmp.Diff(want, string(got.Data)); diff != "" || !slices.Equal(got.Changed, []string{"files"}) {
			t.Error(diff, got.Changed)
		}
	}
}

func TestExportAfterImportLosesNothing(t *testing.T) {
	old := `{"servers":{"My DB":{"command":"./db","args":["--token","hunter-1"],"env":{"API_KEY":"hunter-2","K":"${input:k}","PORT":80}}}}`
	r := importText(t, ".vscode/mcp.json", old)[0]
	s := serverOf(t, r.Data, "default", r.Name)
	if got := export(t, "vscode", old, s); string(got.Data) != old {
		t.Errorf("got %s", got.Data)
	}
	s.Args, s.Env["NEW"] = append(s.Args, "-v"), "1"
	got := string(export(t, "vscode", old, s).Data)
	for _, want := range []string{"hunter-1", "hunter-2", "${input:k}", `"-v"`, `"NEW"`} {
		if strings.Count(got, want) != 1 {
			t.Errorf("want one %s in %s", want, got)
		}
	}
}

func TestExportCopiesNoSecret(t *testing.T) {
	s := serverOf(t, []byte(`{"mcpServers":{"s":{"command":"c","cwd":"/w","env":{"API_KEY":"hunter-1"}}}}`), "default", "s")
	if got := string(export(t, "cursor", "", s).Data); !strings.Contains(got, `"API_KEY": "${env:API_KEY}"`) {
		t.Error(got)
	}
}

func TestNamesAreUnique(t *testing.T) {
	names := Names([]*resources.Server{
		{Category: "team", Name: "a"}, {Category: "default", Name: "a"}, {Category: "default", Name: "team-a"}, {Category: "team", Name: "b"},
	})
	if got := slices.Sorted(maps.Keys(names)); !slices.Equal(got, []string{"a", "b", "team-a", "team-team-a"}) {
		t.Error(got)
	}
}

func exportToClaude(t *testing.T, last Export, servers ...*resources.Server) Export {
	t.Helper()
	claude, _ := Named("claude")
	next, err := claude.Export(ExportRequest{Host: testHost(), Old: last.Data, Written: last.Written, Servers: servers})
	if err != nil {
		t.Fatal(err)
	}
	return next
}

func serverWith(t *testing.T, entry string) *resources.Server {
	t.Helper()
	return serverOf(t, []byte(`{"mcpServers":{"s":`+entry+`}}`), "default", "s")
}

// Each export goes into the file that the one before it left.
func TestExportToClaudeImportsAsTheSameServer(t *testing.T) {
	var last Export
	for _, tc := range []struct{ entry, folder string }{
		{`{"command":"npx","args":["-y","@scope/server.js"],"cwd":"${project}"}`, ""},
		{`{"command":"node","args":["dist/index.js"],"cwd":"${project}"}`, "."},
		{`{"command":"${project}/bin/s","cwd":"${project}","env":{"D":"${project}/d"}}`, "."},
		{`{"command":"${project}/bin/s","cwd":"${project}/a/b","env":{"D":"${project}/d"}}`, "./a/b"},
		{`{"command":"uv","args":["run","s"],"cwd":"/opt/s"}`, "/opt/s"},
		{`{"command":"docker","args":["run","ghcr.io/a/b"],"cwd":"${project}"}`, ""},
		{`{"url":"https://h","oauth":{"client_id":"c","scopes":["a","b"],"redirect_uri":"http://localhost:81/callback"}}`, ""},
	} {
		s := serverWith(t, tc.entry)
		last = exportToClaude(t, last, s)
		var file struct{ MCPServers map[string]resources.Server }
		if err := json.Unmarshal(last.Data, &file); err != nil && tc.folder != "" {
			t.Fatal(err)
		}
		if folder, _ := launched(file.MCPServers["s"].Command, file.MCPServers["s"].Args); folder != tc.folder {
			t.Errorf("%s starts in %q, want %q", tc.entry, folder, tc.folder)
		}
		if back := importText(t, ".mcp.json", string(last.Data))[0]; back.Version != Version(s) {
			t.Errorf("%s came back as %s", tc.entry, entryOf(back))
		}
		if again := exportToClaude(t, last, s); len(again.Changed) > 0 {
			t.Errorf("a second export gave %s", again.Data)
		}
	}
}

func TestExportRemovesOnlyWhatItWrote(t *testing.T) {
	for _, old := range []string{`{"mcpServers":{"theirs":{"command":"x"}}}`, `{"theirs":{"command":"x"}}`} {
		first := exportToClaude(t, Export{Data: []byte(old)}, serverWith(t, `{"url":"https://h"}`))
		if both := importText(t, ".mcp.json", string(first.Data)); len(both) != 2 {
			t.Errorf("want both servers in %s", first.Data)
		}
		got := exportToClaude(t, first)
		compact := strings.Join(strings.Fields(string(got.Data)), "")
		if compact != old || !slices.Equal(got.Removed, []string{"s"}) || len(got.Written) > 0 {
			t.Errorf("got %s, having removed %q", got.Data, got.Removed)
		}
		first.Data = bytes.Replace(first.Data, []byte("https://h"), []byte("https://mine"), 1)
		if got := exportToClaude(t, first); len(got.Changed) > 0 || !strings.Contains(strings.Join(got.Notes, ""), "by hand") {
			t.Errorf("got %s %q", got.Data, got.Notes)
		}
	}
}

func TestExportKeepsACommandLineWhole(t *testing.T) {
	s := serverWith(t, `{"command":"npx","args":["-y","s"],"cwd":"${project}"}`)
	newer := serverWith(t, `{"command":"npx","args":["-y","s@2"],"cwd":"${project}"}`)
	for _, entry := range []string{`{"command":"npx -y s"}`, `{"command":"cmd","args":["/c","npx","-y","s"]}`} {
		old := `{"mcpServers":{"s":` + entry + `}}`
		if got := export(t, "cursor", old, s); string(got.Data) != old {
			t.Errorf("got %s", got.Data)
		}
		got := export(t, "cursor", old, newer)
		if back := importText(t, ".cursor/mcp.json", string(got.Data))[0]; back.Version != Version(newer) {
			t.Errorf("got %s", got.Data)
		}
	}
}
