package resources

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"
)

func serverOf(entry string) (*Server, Diagnostics) {
	return ParseServer(sourceOf("mcp.json", "{\"mcpServers\": {\"s\":\n"+entry+"}}"), "team", "s")
}

func TestServerDiagnostics(t *testing.T) {
	const stdio, remote = `{"command":"c","cwd":"/w",`, `{"url":"https://h/mcp",`
	for entry, want := range map[string]string{
		`{}`:                                         `1:17 error: the server has neither a command nor a url`,
		`{"command":"c"}`:                            `1:17 error: missing key "cwd"`,
		`{"command":"c","cwd":"w"}`:                  `2:22 error: cwd must be an absolute path, not "w"`,
		`{"command":"./c","cwd":"/w"}`:               `2:12 error: command must be a program on the PATH or an absolute path`,
		`{"command":"npx x","cwd":"/w"}`:             `2:12 error: command must be only the program`,
		`{"command":"c ","cwd":"/w"}`:                `2:12 error: command has spaces around it`,
		`{"type":"sse"}`:                             `1:17 error: missing key "url"`,
		`{"url":"https://me:pw@h"}`:                  `must not contain a user name or password`,
		`{"url":"ftp://h"}`:                          `2:8 error: mcpServers.s.url: this is not an absolute http or https URL`,
		stdio + `"url":"https://h"}`:                 `2:27 error: "url" does not apply to a server of type stdio`,
		stdio + `"env":{"A":null}}`:                  `2:38 error: mcpServers.s.env.A must be a string, not null`,
		stdio + `"args":["${input:k}"]}`:             `2:35 error: agt does not prompt`,
		stdio + `"watch":["../x"]}`:                  `"../x" leaves the project`,
		stdio + `"watch":["${project}/x"]}`:          `watch expands none`,
		stdio + `"cwd":"/x"}`:                        `2:27 error: invalid JSON: key "cwd" is given twice`,
		stdio + `/* é */ "env" {}}`:                  `2:41 error: invalid JSON: invalid character '{' after object name`,
		remote + `"headers":{}}`:                     `(did you mean "http_headers"?)`,
		remote + `"type":"streamable-http"}`:         `(did you mean "http"?)`,
		remote + `"enabled":true,"disabled":true}`:   `contradict each other`,
		remote + `"http_headers":{"A":"b\r\nC: d"}}`: `cannot hold a line break`,
		remote + `"http_headers":{"A b":"c"}}`:       `"A b" is not a valid header name`,
		remote + `"bearer_token_env_var":"T","env_http_headers":{"Authorization":"U"}}`: `already set by bearer_token_env_var`,
		remote + `"oauth":{"redirect_uri":"http://example.com:80/"}}`:                   `not an http address on this machine`,
		`{"url":"https://h"},"t":{"url":"https://h"}`:                                   `exactly one server, not 2`,
	} {
		if _, diags := serverOf(entry); !diags.HasErrors() || !strings.Contains(report(diags), want) || diags[0].Resource != (ID{KindMCP, "team/s"}) {
			t.Errorf("%s\n got %s\nwant %s", entry, report(diags), want)
		}
	}
}

func TestServerAsPeopleWriteIt(t *testing.T) {
	s, diags := ParseServer(sourceOf("mcp.json", `// ours
{"$schema": "x", "servers": {"s": {"url": "https://${HOST}:${PORT:-443}/mcp", /* off */ "enabled": false,},}} // end`), DefaultCategory, "s")
	if len(diags) > 0 || s.Transport != TransportHTTP || !s.Disabled || s.Origin.At("url").String() != "mcp.json:2:43" {
		t.Errorf("got %+v at %s: %s", s, s.Origin.At("url"), report(diags))
	}
}

func TestOffers(t *testing.T) {
	for entry, want := range map[string]string{
		``:                     "read_a read_b ns/write",
		`,"allow_tools":[]`:    "",
		`,"deny_tools":["*e"]`: "read_a read_b",
		`,"allow_tools":["read_*"],"deny_tools":["*b"]`: "read_a",
	} {
		s, _ := serverOf(`{"url":"https://h"` + entry + `}`)
		var offered []string
		for _, name := range []string{"read_a", "read_b", "ns/write"} {
			if s.Offers(name) {
				offered = append(offered, name)
			}
		}
		if got := strings.Join(offered, " "); got != want {
			t.Errorf("%s offers %q, want %q", entry, got, want)
		}
	}
}

func TestNormalizeServer(t *testing.T) {
	for text, want := range map[string]string{
		`{"servers":{"s":{"type":"streamable-http","serverUrl":"https://h","headers":{"A":"${input:my-key}"},}},"inputs":[]}`: `{"type":"http","url":"https://h","http_headers":{"A":"${MY_KEY}"}}`,
		`{"s":{"type":"streamableHttp","httpUrl":"https://h","autoApprove":["x"],"env":{}}}`:                                  `{"type":"http","url":"https://h"}`,
		`{"command":"c","env":{"PORT":10000000,"DEBUG":true,"V":1.10},"args":[80],"disabled":true}`:                           `{"command":"c","env":{"PORT":"10000000","DEBUG":"true","V":"1.10"},"args":["80"],"disabled":true,"cwd":"${project}"}`,
		`{"command":"npx -y x","cwd":"${workspaceFolder}/a"}`:                                                                 `{"command":"npx","cwd":"${project}/a","args":["-y","x"]}`,
		`{"command":["./bin/s","a b"],"type":"local"}`:                                                                        `{"command":"${project}/bin/s","type":"stdio","args":["a b"],"cwd":"${project}"}`,
		`{"command":" /opt/My App/s ","cwd":"/w"}`:                                                                            `{"command":"/opt/My App/s","cwd":"/w"}`,
	} {
		file, _, diags := NormalizeServer(sourceOf("in.json", text), "s", "${project}")
		var got bytes.Buffer
		if err := json.Compact(&got, file); err != nil || got.String() != `{"mcpServers":{"s":`+want+`}}` {
			t.Errorf("%s\n got %s %s\nwant %s", text, &got, report(diags), want)
		}
		if again, notes, _ := NormalizeServer(Source{Data: file}, "s", "/other"); !bytes.Equal(again, file) || len(notes) > 0 {
			t.Errorf("a second pass gave %s, %q", again, notes)
		}
	}
}

func TestNormalizeServerPointsIntoTheOriginal(t *testing.T) {
	file, _, diags := NormalizeServer(sourceOf("in.json", "// c\n{\"command\": \"c\", \"environment\": {\"A\": [], \"B\": {}}, \"arg\": 1}"), "s", "/w")
	want := `2:39 error: mcpServers.s.env.A must be a string, not a list
2:48 error: mcpServers.s.env.B must be a string, not an object
2:53 error: unknown key "arg" in mcpServers.s (did you mean "args"?)`
	if file != nil || report(diags) != want {
		t.Errorf("got %s\n%s", file, report(diags))
	}
}

func TestLockRoundTrip(t *testing.T) {
	lock := &Lock{Tools: []RemoteTool{
		{Name: "b", Description: "a <b>", InputSchema: []byte(`{"type":"object", "maximum":10000000000000001}`), Annotations: []byte(`{"readOnlyHint":true}`)},
		{Name: "a", InputSchema: []byte(`{}`)},
	}}
	want := `{
  "schema_version": 1,
  "tools": [
    {
      "name": "a",
      "description": "",
      "input_schema": {}
    },
    {
      "name": "b",
      "description": "a <b>",
      "input_schema": {
        "maximum": 10000000000000001,
        "type": "object"
      },
      "annotations": {
        "readOnlyHint": true
      }
    }
  ]
}
`
	if got := string(lock.Marshal()); got != want {
		t.Fatal(got)
	}
	parsed, diags := ParseLock(sourceOf("mcps/team/s/tools.lock", want))
	if len(diags) > 0 || string(parsed.Marshal()) != want || !parsed.Tools[1].ReadOnlyHint() {
		t.Errorf("got %s\n%s", parsed.Marshal(), report(diags))
	}
}
