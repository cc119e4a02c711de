package clients

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func testHost() Host {
	return Host{Root: filepath.FromSlash("/repo"), Home: "/home/me", Getenv: func(string) string { return "" }}
}

func importText(t testing.TB, file, text string) []Resource {
	t.Helper()
	im := Importer{Host: testHost()}
	files, err := im.Find(filepath.Join(im.Root, file), "")
	if err != nil {
		t.Fatal(err)
	}
	list, err := im.Servers(files[0], []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return list
}

// entryOf returns an imported server's entry as compact JSON.
func entryOf(r Resource) string {
	var out bytes.Buffer
	if err := json.Compact(&out, r.Data); err != nil {
		return r.Problems.Error()
	}
	return strings.TrimSuffix(strings.TrimPrefix(out.String(), `{"mcpServers":{"`+r.Name+`":`), "}}")
}

func TestImportReadsEachClient(t *testing.T) {
	for _, tc := range []struct{ file, text, want, note string }{
		{
			".mcp.json", "\ufeff" + `{"mcpServers":{"s":{"command":"${CLAUDE_PROJECT_DIR:-.}/s","env":{"PORT":10000000,"DEBUG":true,"A":"${A:-1}"},"disabled":true}}}`,
			`{"command":"${project}/s","cwd":"${project}","env":{"A":"${A:-1}","DEBUG":"true","PORT":"10000000"},"disabled":true}`, "cwd was missing",
		}, {
			".mcp.json", `{"mcpServers":{"My Server v1.2":{"type":"streamable-http","serverUrl":"https://h/mcp","oauth":{"clientId":"c"},"autoApprove":[]}}}`,
			`{"url":"https://h/mcp","oauth":{"client_id":"c"}}`, `renamed from "My Server v1.2"`,
		}, {
			".cursor/mcp.json", `{"mcpServers":{"s":{"command":"npx -y s","env":{"A":"${env:A}","D":"${workspaceFolder}/d"},"envFile":".env"}}}`,
			`{"command":"npx","args":["-y","s"],"cwd":"${project}","env":{"A":"${A}","D":"${project}/d"}}`, `"envFile"`,
		}, {
			".vscode/mcp.json", "{ // ours\r\n" + `"inputs":[{"id":"api-key"}],"servers":{"s":{"type":"sse","url":"https://h","headers":{"K":"${input:api-key}"},},}} // end`,
			`{"type":"sse","url":"https://h","http_headers":{"K":"${API_KEY}"}}`, "set that variable",
		}, {
			".codex/config.toml", "model = 'm'\n[mcp_servers.s]\ncommand = 'c'\ncwd = './sub'\nenv_vars = ['A']\nenabled = false\nenabled_tools = []\nstartup_timeout_ms = 1500\ntool_timeout_sec = 9\nrequired = true",
			`{"command":"c","cwd":"${project}/sub","env":{"A":"${A:-}"},"allow_tools":[],"startup_timeout_seconds":1.5,"timeout_seconds":9,"disabled":true}`, `"required"`,
		}, {
			".gemini/settings.json", `{"mcp":{"excluded":["s"]},"mcpServers":{"s":{"url":"https://h/$P","timeout":30000,"trust":true,"excludeTools":["x"]}}}`,
			`{"url":"https://h/${P}","deny_tools":["x"],"timeout_seconds":30,"disabled":true}`, `"trust"`,
		}, {
			".mcp.json", `{"mcpServers":{"s":{"command":"/repo/s","args":["/repo","--in=/repo/docs","/repository","/old/repo"],"cwd":"/repo"}}}`,
			`{"command":"${project}/s","args":["${project}","--in=${project}/docs","/repository","/old/repo"],"cwd":"${project}"}`, "",
		}, {
			".gemini/settings.json", `{"mcpServers":{"s":{"httpUrl":"https://h"}}}`, `{"url":"https://h"}`, "",
		}, {
			"plugin/.mcp.json", `{"s":{"command":"${CLAUDE_PLUGIN_ROOT}/s"}}`,
			`{"command":"${project}/plugin/s","cwd":"${project}"}`, "",
		}, {
			".zed/settings.json", `{"context_servers":{"s":{"command":"c"}},"vim_mode":true}`,
			`{"command":"c","cwd":"${project}"}`, "",
		}, {
			"pasted.json", `{"mcp":{"s":{"type":"local","command":["bun","x","s"],"environment":{"A":"{env:A}"},"enabled":true,"timeout":5000}}}`,
			`{"command":"bun","args":["x","s"],"cwd":"${project}","env":{"A":"${A}"},"startup_timeout_seconds":5}`, "",
		},
	} {
		list := importText(t, tc.file, tc.text)
		if len(list) != 1 || entryOf(list[0]) != tc.want || !strings.Contains(strings.Join(list[0].Notes, "; "), tc.note) {
			t.Errorf("%s\n got %s %q\nwant %s %q", tc.text, entryOf(list[0]), list[0].Notes, tc.want, tc.note)
		}
	}
}

func TestImportKeepsNoSecret(t *testing.T) {
	list := importText(t, ".mcp.json", `{"mcpServers":{
		"a":{"command":"c","args":["--token","hunter-1","postgres://me:hunter-2@db"],"env":{"API_KEY":"hunter-3"}},
		"b":{"command":"c","env":{"API_KEY":"hunter-4"}},
		"c":{"url":"https://h?apiKey=hunter-5","headers":{"Authorization":"Bearer hunter-6"}}}}`)
	for i, want := range []string{
		`{"command":"c","args":["--token","${A_TOKEN}","postgres://me:${A_PASSWORD}@db"],"cwd":"${project}","env":{"API_KEY":"${API_KEY}"}}`,
		`{"command":"c","cwd":"${project}","env":{"API_KEY":"${B_API_KEY}"}}`,
		`{"url":"https://h?apiKey=${C_APIKEY}","http_headers":{"Authorization":"Bearer ${C_TOKEN}"}}`,
	} {
		if got := entryOf(list[i]); got != want || strings.Contains(strings.Join(list[i].Notes, ""), "hunter") {
			t.Errorf(" got %s %q\nwant %s", got, list[i].Notes, want)
		}
	}
}

func TestImportPointsIntoTheClientsFile(t *testing.T) {
	list := importText(t, ".mcp.json", `{"mcpServers": {
  "bad": {"command": "é", /* c */ "x": 1,
          "env": {"A": null}},
  "good": {"url": "https://h"},
  "empty": {}}}`)
	for i, want := range []string{
		".mcp.json:3:24: error: bad.env.A must be a string, not null", `{"url":"https://h"}`, ".mcp.json:5:3: error: the server has neither a command nor a url",
	} {
		if got := entryOf(list[i]); got != want {
			t.Errorf(" got %s\nwant %s", got, want)
		}
	}
	for text, want := range map[string]string{
		"{\n \"é\": hunter2}":        `f:2:7: error: invalid JSON: not a valid value: strings need double quotes, and a backslash is written \\`,
		"[]":                         "f:1:1: error: the file must hold a JSON object",
		strings.Repeat("[", 1000000): "f:1:1: error: the file has more than 100000 values",
	} {
		if _, err := new(Importer).Servers(File{Path: "f"}, []byte(text)); err == nil || err.Error() != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestFind(t *testing.T) {
	h := testHost()
	h.Root, h.Home = t.TempDir(), t.TempDir()
	project, user, gemini := filepath.Join(h.Root, ".cursor/mcp.json"), filepath.Join(h.Home, ".cursor/mcp.json"), filepath.Join(h.Home, ".gemini/settings.json")
	for _, path := range []string{project, user, gemini} {
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for _, tc := range []struct {
		client string
		global bool
		want   []string
	}{
		{"", false, []string{project}}, {"cursor", false, []string{project}}, {"gemini", false, []string{gemini}},
		{"", true, []string{user, gemini}}, {"codex", false, nil}, {"emacs", false, nil},
	} {
		h.Global = tc.global
		files, err := h.Find("", tc.client)
		if !slices.EqualFunc(files, tc.want, func(f File, path string) bool { return f.Path == path }) || (err == nil) != (tc.want != nil) {
			t.Errorf("%+v: got %v, %v", tc, files, err)
		}
	}
	if !h.InProject(project) || h.InProject(user) {
		t.Error("InProject does not tell the project's files from the user's")
	}
	if h.Root = h.Home; h.InProject(user) || !h.InProject(filepath.Join(h.Home, "clone", ".mcp.json")) {
		t.Error("InProject does not tell them apart in the home folder")
	}
}
func TestFindEachClientsOwnFile(t *testing.T) {
	h := Host{Root: t.TempDir(), Home: t.TempDir()}
	local := filepath.Join(h.Home, "Local")
	h.Getenv = func(name string) string { return map[string]string{"LOCALAPPDATA": local, "APPDATA": h.Home}[name] }
	for client, path := range map[string]string{
		"claude-desktop": filepath.Join(local, "Packages/Claude_abc123/LocalCache/Roaming/Claude/claude_desktop_config.json"),
		"windsurf":       filepath.Join(h.Home, ".codeium/windsurf/mcp_config.json"),
		"copilot":        filepath.Join(h.Home, ".copilot/mcp-config.json"),
		"zed":            filepath.Join(h.Root, ".zed/settings.json"),
	} {
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, nil, 0o600); err != nil {
			t.Fatal(err)
		}
		if files, err := h.Find("", client); err != nil || len(files) != 1 || files[0].Path != path {
			t.Errorf("%s: got %v, %v", client, files, err)
		}
	}
}

func TestImportPassesOverClaudeCodesHistory(t *testing.T) {
	history := "[" + strings.Repeat("0,", 1<<20) + "0]"
	root := string(marshal(testHost().Root, "", ""))
	list := importText(t, ".claude.json", `{"history":`+history+`,
"mcpServers":{"bad":{"url":1}},
"projects":{"/other":{"mcpServers":{"theirs":{"command":"c"}}},`+root+`:{"mcpServers":{"ours":{"url":"https://h"}}}}}`)
	if len(list) != 2 || list[0].Name != "ours" || list[0].Data == nil || !strings.HasPrefix(entryOf(list[1]), ".claude.json:2:") {
		t.Errorf("got %+v", list)
	}
	if list := importText(t, ".claude.json", `{"history":`+history+`}`); len(list) > 0 {
		t.Errorf("got %+v", list)
	}
	for _, text := range []string{history, `{"mcpServers":{"s":{"args":` + history + `}}}`} {
		_, err := new(Importer).Servers(File{Path: "f"}, []byte(text))
		if err == nil || !strings.Contains(err.Error(), "larger than the limit of 1 MiB") {
			t.Errorf("got %v", err)
		}
	}
}
