package resources

import (
	"bytes"
	"encoding/json"
	"fmt"
	"runtime"
	"strings"
	"testing"
)

func testConverter() ServerConverter { return ServerConverter{Cwd: "${project}", Home: "/home/me"} }

// compactEntry returns a converted server's entry, or else its problems.
func compactEntry(s ConvertedServer) string {
	var out bytes.Buffer
	if json.Compact(&out, s.Data) != nil {
		return report(s.Diagnostics)
	}
	return strings.TrimSuffix(strings.TrimPrefix(out.String(), `{"mcpServers":{"s":`), "}}")
}

// wantConverted holds importing and pasting to the same result.
func wantConverted(t *testing.T, text, want, note string) {
	t.Helper()
	all, problems := testConverter().All(sourceOf("in", text))
	if len(all) == 0 {
		t.Errorf("%s: found no server: %s", text, report(problems))
		return
	}
	for _, got := range []ConvertedServer{all[0], testConverter().One(sourceOf("in", text), "s")} {
		if compactEntry(got) != want || !strings.Contains(strings.Join(got.Notes, "; "), note) {
			t.Errorf("%s\n got %s %q\nwant %s %q", text, compactEntry(got), got.Notes, want, note)
		}
	}
}

func TestConverterFindsServersInEveryShape(t *testing.T) {
	const entry = `{"command":"c","args":["a"]}`
	for _, text := range []string{
		`{"s":` + entry + `}`,
		`{"$schema":"x","_comment":"ours","s":` + entry + `}`,
		`"s": ` + entry + `,`,
		`"mcpServers": {"s":` + entry + `}`,
		`{"globalShortcut":"","mcpServers":{"s":` + entry + `,"other":{"url":"https://h"}},"preferences":{}}`,
		`{"mcpServers":{"s":{"url":"https://old"},"s":` + entry + `}}`,
		`{"mcp":{"servers":{"s":` + entry + `}},"editor.tabSize":2}`,
		`{"$schema":"https://h/config.json","mcp":{"s":{"command":["c","a"]}}}`,
		`{"context_servers":{"s":{"source":"custom","command":"c","args":["a"]}}}`,
		`{"context_servers":{"s":{"command":{"path":"c","args":["a"],"env":null},"settings":{}}}}`,
		`{"mcpServers":{"s":{"tools":["*"],"transport":` + entry + `}}}`,
		"# ours\nmodel = 'm'\n[mcp_servers.s]\ncommand = 'c'\nargs = ['a']",
	} {
		wantConverted(t, text, `{"command":"c","args":["a"],"cwd":"${project}"}`, "")
	}
	for _, settings := range []string{`{"statusLine":{"command":"c"},"theme":"dark"}`, `{}`} {
		if all, problems := testConverter().All(sourceOf("in", settings)); len(all)+len(problems) > 0 {
			t.Errorf("%s: got %v, %s", settings, all, report(problems))
		}
	}
}

func TestConverterRewritesValues(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the home folder has another variable")
	}
	const cwd = `"cwd":"${project}"`
	for _, tc := range []struct{ entry, want, note string }{
		{
			`"command":"c","args":["~/s.py","--in=~","$HOME/a","%APPDATA%/b","a~/b","pa$SWORD"]`,
			`"command":"c","args":["${HOME}/s.py","--in=${HOME}","${HOME}/a","${APPDATA}/b","a~/b","pa$SWORD"],` + cwd, "no shell",
		},
		{`"command":"$HOME/bin/x"`, `"command":"/home/me/bin/x",` + cwd, "is now /home/me/bin/x"},
		{`"command":"${CLAUDE_PLUGIN_ROOT}/x"`, `"command":"${project}/x",` + cwd, "change that if"},
		{`"command":"~/x","cwd":"${userHome}"`, `"command":"/home/me/x","cwd":"/home/me"`, ""},
		{`"command":"${PYTHON:-python3}","cwd":"./"`, `"command":"python3",` + cwd, "python3"},
		{`"command":".\\bin\\x","cwd":"sub/"`, `"command":"${project}/sub/bin/x","cwd":"${project}/sub"`, ""},
		{`"command":"npx -y","args":["s"]`, `"command":"npx","args":["-y","s"],` + cwd, "split"},
		{`"command":"cmd","args":["/c","npx","s"]`, `"command":"npx","args":["s"],` + cwd, "cmd /c"},
		{`"command":"sh","args":["-c","A=1; exec s $A"]`, `"command":"sh","args":["-c","A=1; exec s $A"],` + cwd, ""},
		{`"command":"node","args":["-e","${process.env.K}"]`, `"command":"node","args":["-e","${process.env.K}"],` + cwd, ""},
		{`"command":"ssh","args":["host","~/s"]`, `"command":"ssh","args":["host","~/s"],` + cwd, ""},
		{
			`"url":"https://h","headers":{"A":"${process.env.K}","B":"Bearer $T","C":"${{ secrets.S }}"}`,
			`"url":"https://h","http_headers":{"A":"${K}","B":"Bearer ${T}","C":"${S}"}`, "${process.env.K} became ${K}",
		},
		{`"url":"https://h","tools":["a"],"icon":"x"`, `"url":"https://h","allow_tools":["a"]`, `no equivalent: "icon"`},
		{
			`"url":"https://h","oauth":{"clientId":"c","callbackPort":3118,"scopes":"a b","clientSecret":"hunter-1"}`,
			`"url":"https://h","oauth":{"client_id":"c","redirect_uri":"http://localhost:3118/callback","scopes":["a","b"]}`,
			"--client-secret-env",
		},
		{`"url":"https://h","oauth":{"enabled":true,"redirectUri":"https://h/back"}`, `"url":"https://h"`, `"oauth.redirectUri"`},
		{`"url":"https://h","oauth":false`, `"url":"https://h"`, ""},
	} {
		wantConverted(t, `{"mcpServers":{"s":{`+tc.entry+`}}}`, "{"+tc.want+"}", tc.note)
	}
}

func TestConverterSaysWhatItCannotTake(t *testing.T) {
	const ours = `{"$schema":"../schemas/mcp.json","mcpServers":{"s":{"command":"c",`
	var many strings.Builder
	for i := range 201 {
		fmt.Fprintf(&many, `"s%d":{"url":"https://h"},`, i)
	}
	for text, want := range map[string]string{
		`{"command":"${TOOLS}/x"}`:                                      "1:12 error: agt expands no environment variable in command",
		`{"name":"x","version":"1"}`:                                    "1:1 error: the text holds no server",
		`"s": {"command": 1}`:                                           "1:18 error: mcpServers.s.command must be a string",
		`"s": {"command": "c"`:                                          "1:21 error: invalid JSON",
		"[mcp_servers.s]\nurl = 1":                                      "2:7 error: mcpServers.s.url must be a string",
		`{"a":{"url":"https://h"},"b c":{"url":"https://h"}}`:           "the text holds 2 servers: a, b-c",
		`{"context_servers":{"s":{"settings":{}}}}`:                     "a Zed extension starts this server",
		`{"command":"c","deny_tool":["x"]}`:                             `did you mean "deny_tools"?`,
		ours + `"blocked":["x"]}}}`:                                     `unknown key "blocked"`,
		ours + `"command":"d"}}}`:                                       "given twice",
		many.String():                                                   "more than 200 servers",
		`{"url":"https://h","x":[` + strings.Repeat("0,", 1000) + `0]}`: "more than 1000 values",
		`{"args":[` + strings.Repeat("0,", 100_000) + `0]}`:             "more than 100000 values",
	} {
		if got := compactEntry(testConverter().One(sourceOf("in", text), "s")); !strings.Contains(got, want) {
			t.Errorf("%.80s\n got %s\nwant %s", text, got, want)
		}
	}
}

func TestConverterBoundsAllServersTogether(t *testing.T) {
	var text strings.Builder
	for i := range 11 {
		fmt.Fprintf(&text, `"s%d":{"command":"c","args":[%s0]},`, i, strings.Repeat("0,", 990))
	}
	all, problems := testConverter().All(sourceOf("in", text.String()))
	if len(all) > 0 || !strings.Contains(report(problems), "more than 10000 values in all") {
		t.Errorf("got %d servers, %s", len(all), report(problems))
	}
}

func TestConverterTakesTheTextsOwnName(t *testing.T) {
	for text, want := range map[string]string{
		"[mcp_servers.'my db']\ncommand = 'c'":   "my-db",
		`"github.com/a/b": {"url": "https://h"}`: "github-com-a-b",
	} {
		if got := testConverter().One(sourceOf("in", text), ""); got.Name != want || got.Data == nil {
			t.Errorf("%s: got %q, %s", text, got.Name, report(got.Diagnostics))
		}
	}
}
