package resources

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// parsers holds the parser of each sample in testdata, giving the result and its origin.
var parsers = map[string]func(Source) (any, Origin, Diagnostics){
	"agent.toml":    func(s Source) (any, Origin, Diagnostics) { v, d := ParseAgent(s); return v, v.Origin, d },
	"tool.toml":     func(s Source) (any, Origin, Diagnostics) { v, d := ParseBinding(s); return v, v.Origin, d },
	"schedule.toml": func(s Source) (any, Origin, Diagnostics) { v, d := ParseSchedule(s); return v, v.Origin, d },
	"config.toml":   func(s Source) (any, Origin, Diagnostics) { v, d := ParseConfig(s); return v, v.Origin, d },
	"mcp.json": func(s Source) (any, Origin, Diagnostics) {
		v, d := ParseServer(s, DefaultCategory, "files")
		return v, v.Origin, d
	},
}

func sample(t testing.TB, name string) string {
	t.Helper()
	data, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(data), "\r\n", "\n")
}

func TestSamplesMeanWhatTheySay(t *testing.T) {
	for file, want := range map[string]string{
		"agent.toml":    `{"name":"librarian","description":"Finds things in the café's notes","model":"default","tools":["notes.search","get"],"mcps":["team/tracker"],"execution":{"max_turns":8,"timeout_seconds":300,"max_total_tokens":50000},"permissions":{"allow":["read_only"],"require_approval":["workspace_write","external_side_effect"]},"prompt":{"system":"Look before you answer.\nName the file.\n"}}`,
		"tool.toml":     `{"name":"notes.search","implementation":"builtin.retrieval.search","description":"Search the notes","config":{"source":"filesystem:notes"},"fixed":{"limit":8},"restrictions":{"sources":["filesystem:notes"],"max_output_bytes":4096}}`,
		"schedule.toml": `{"name":"digest","agent":"librarian","input":"What changed?","cron":"0 9 * * 1-5","timezone":"Europe/Berlin","enabled":true}`,
		"mcp.json":      `{"name":"files","category":"default","disabled":false,"transport":"stdio","command":"npx","args":["-y","server-filesystem","${cwd}"],"cwd":"${project}/notes","env":{"API_TOKEN":"${FILES_TOKEN}","LOG_LEVEL":"warn"},"deny_tools":["write_*"],"timeout_seconds":30}`,
	} {
		value, _, diags := parsers[file](sourceOf(file, sample(t, file)))
		if got := asJSON(t, value); got != want || len(diags) > 0 {
			t.Errorf("%s:\n got %s\nwant %s\n%s", file, got, want, report(diags))
		}
	}
}

func asJSON(t *testing.T, v any) string {
	t.Helper()
	data, err := json.Marshal(v)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestEverySavedFormReadsAlike(t *testing.T) {
	for file, parse := range parsers {
		text := sample(t, file)
		_, clean, _ := parse(sourceOf(file, text))
		_, _, cleanDiags := parse(sourceOf(file, text+"é = é"))
		for form, save := range savedForms {
			if _, origin, diags := parse(Source{File: file, Data: save(text)}); origin.Version != clean.Version || len(diags) > 0 {
				t.Errorf("%s as %s means something else: %s", file, form, report(diags))
			}
			if _, _, diags := parse(Source{File: file, Data: save(text + "é = é")}); len(diags) != 1 || report(diags) != report(cleanDiags) {
				t.Errorf("%s as %s: got %s, want %s", file, form, report(diags), report(cleanDiags))
			}
		}
	}
}

func TestVersionFollowsMeaning(t *testing.T) {
	versionOf := func(text string) string {
		a, _ := ParseAgent(sourceOf("a.toml", text))
		return a.Origin.Version
	}
	base := versionOf("[agent]\nname = 'a'\ntools = ['get']\n")
	for text, same := range map[string]bool{
		"# note\nschema_version = 1\nagent = { tools = [\"get\"], name = \"a\" }":                             true,
		"[agent]\nname = 'a'\ntools = ['get']\nexecution.max_turns = 12.0\npermissions.allow = ['read_only']": true,
		"[agent]\nname = 'a'\ntools = ['search']\n":                                                           false,
		"[agent]\nname = 'a'\ntools = ['get']\nmistake = 1\n":                                                 false,
	} {
		if (versionOf(text) == base) != same {
			t.Errorf("same version = %v for\n%s", !same, text)
		}
	}
}

func TestDiagnostics(t *testing.T) {
	const agent, tool = "[agent]\nname = 'a'\n", "[tool]\nname = 't'\nimplementation = 'i'\n"
	const schedule = "[schedule]\nname = 's'\nagent = 'a'\ninput = 'i'\n"
	for _, tc := range []struct{ file, text, want string }{
		{"agent.toml", "", "1:1 error: missing table [agent] (agent: What the agent is and what it may use.)"},
		{"agent.toml", "[agent]\nnamee = 'a'", `2:1 error: unknown key "namee" in [agent] (did you mean "name"?)`},
		{"agent.toml", agent + "max_turns = 3", `3:1 error: unknown key "max_turns" in [agent] ("max_turns" belongs in [agent.execution])`},
		{"agent.toml", agent + "[prompt]\nzzz = 1", `4:1 error: unknown key "zzz" in [prompt] (the keys here are environment, files, system)`},
		{"agent.toml", agent + "tools = 'get'", `3:9 error: agent.tools must be a list, not "get" (put it in brackets: ["get"])`},
		{"agent.toml", agent + "tools = ['é', 1, 'é']\nexecution = { max_turns = 0, timeout_seconds = '5', max_tool_calls = 1.5 }", `3:15 error: agent.tools[1] must be a string, not 1 (put it in quotes)
3:18 error: "é" is in agent.tools twice (remove one)
4:27 error: agent.execution.max_turns must be at least 1, not 0
4:48 error: agent.execution.timeout_seconds must be a whole number, not "5" (remove the quotes)
4:70 error: agent.execution.max_tool_calls must be a whole number, not 1.5`},
		{"agent.toml", agent + "permissions.mode = 'readonly'", `3:20 error: agent.permissions.mode must be "read-only", not "readonly" (did you mean "read-only"?)`},
		{"agent.toml", agent + "[agent.permissions]\nmode = 'read-only'\nallow = []", `4:1 error: mode cannot be combined with allow or require_approval (remove mode; "read-only" is the same as allow = ["read_only"])`},
		{"agent.toml", agent + "[agent.permissions]\nallow = ['network']\nrequire_approval = ['network']", `5:21 error: "network" is in both allow and require_approval (keep it in one of them)`},
		{"agent.toml", agent + "harness = 'codex'\nmodel = 'm'\nmcps = ['x']\ntools = []", `4:1 error: an agent has either a model or a harness (remove one; a Codex agent uses the model that Codex is configured with)
5:1 error: an agent with a harness cannot have mcps (a Codex agent uses Codex's own tools and MCP configuration)`},
		{"agent.toml", "[agent]\nname = '../a'", `2:8 error: agent.name: "../a" is not a valid name: use only a-z, A-Z, 0-9, "-", "_" and "."`},
		{"agent.toml", "schema_version = 2\nnew = 1", "1:18 error: schema_version 2 is newer than this agt, which reads version 1 (upgrade agt)"},
		{"agent.toml", agent + "name = 'b'", "3:1 error: invalid TOML: key name is already defined"},
		{"agent.toml", "[agent]\nname = “a”", `2:8 error: invalid TOML: unexpected character U+201C '“' at start of value (replace the curly quotes with straight ones ("))`},
		{"agent.toml", "```toml\n", "1:1 error: invalid TOML: invalid character at start of key: U+0060 '`' (remove the Markdown fences around the text)"},
		{"agent.toml", "[agent]\nname = 'caf\xe9'", "2:12 error: the file is not UTF-8 text; save it as UTF-8"},
		{"agent.toml", "[\x00a\x00", "1:2 error: the file is not UTF-8 text; save it as UTF-8"},
		{"tool.toml", tool + "[restrictions]\nsources = []\npaths = ['a/[']", `5:11 error: restrictions.sources cannot be an empty list (name at least one, or remove the key)
6:10 error: restrictions.paths[0]: "a/[" is not a valid glob (close every [ and {, and separate folders with "/")`},
		{"tool.toml", tool + "[fixed]\nx = inf", "5:5 error: invalid TOML: a number must be finite"},
		{"schedule.toml", schedule + "cron = '0 0 30 2 *'\ntimezone = 'Mars/Base'", `5:8 error: schedule.cron: "0 0 30 2 *" names a day that never comes (the five fields are minute, hour, day of month, month and day of week, as in "0 9 * * 1-5")
6:12 error: schedule.timezone: unknown time zone "Mars/Base" (use an IANA name, such as "Europe/Berlin" or "UTC")`},
		{"config.toml", "[model.a]", `1:2 error: unknown key "model" (did you mean "models"?)`},
		{"config.toml", "[models]\nprovider = 'x'", `2:1 error: [models] holds named tables, and "provider" is not one (give the entry a name: [models.NAME])`},
		{"config.toml", "[models.a]\nprovider = 'openai'", `1:1 error: missing key "model" in [models.a] (add the provider's name for it: model = "…")`},
		{"config.toml", "[models.a]\nprovider = 'openai'\nbase_url = 'localhost:80'\napi_key_env = '$KEY'", `3:12 error: models.a.base_url: this is not an absolute http or https URL (write it as "https://example.com/path")
4:15 error: models.a.api_key_env: give only the name of the environment variable (did you mean "KEY"?)`},
		{"config.toml", "[chunking]\nmax_tokens = 5\noverlap_tokens = 5\n[server]\nbind = '80'", `3:18 error: chunking.overlap_tokens must be less than max_tokens (5)
5:8 error: server.bind: "80" is not an address with a port (write it as "127.0.0.1:7331")`},
		{"config.toml", "[agents.script.a]\ntimout = 3\n[agents.inline.a]\nsystem_prompt = ''", `2:1 warning: "timout" is only passed to the script (did you mean "timeout"?)
3:1 error: profile "a" is already defined at config.toml:1:1 (rename or remove one)`},
	} {
		if _, _, diags := parsers[tc.file](sourceOf(tc.file, tc.text)); report(diags) != tc.want {
			t.Errorf("%s\n got %s\nwant %s", tc.text, report(diags), tc.want)
		}
	}
}

func TestOriginPointsIntoTheFile(t *testing.T) {
	a, _ := ParseAgent(sourceOf("x/a.toml", "\n[agent]\ntools = [1,\n  'serch']\n"))
	want := Diagnostic{
		Severity: SeverityError, Position: Position{"x/a.toml", 4, 3}, Message: `unknown tool "serch"`, Hint: "h",
		Resource: ID{KindAgent, "a"}, Excerpt: "  'serch']",
	}
	if diff := cmp.Diff(want, a.Origin.Errorf([]string{"agent", "tools", "0"}, "h", "unknown tool %q", a.Tools[0])); diff != "" {
		t.Error(diff)
	}
	if got := a.Origin.At("agent", "model").String(); got != "x/a.toml:2:1" {
		t.Errorf("an unwritten key is at %s, want its table", got)
	}
	if got := (Origin{File: "f"}).At("a").String(); got != "f:1:1" {
		t.Errorf("an origin with no text gives %s", got)
	}
}

func TestLimits(t *testing.T) {
	var keys strings.Builder
	for i := range 20001 {
		fmt.Fprintf(&keys, "k%d = 1\n", i)
	}
	for _, tc := range []struct{ file, text, want string }{
		{"agent.toml", strings.Repeat("#", MaxFileBytes+1), "larger than the limit of 8 MiB"},
		{"agent.toml", "a = " + strings.Repeat("[", 101) + strings.Repeat("]", 101), "more than 100 levels"},
		{"agent.toml", strings.Repeat("a.", 100000) + "a = 1", "more than 100 levels"},
		{"agent.toml", keys.String(), "more than 20000 values"},
		{"agent.toml", "a = [" + strings.Repeat("1,", 20000) + "]", "more than 20000 values"},
		{"mcp.json", strings.Repeat("[", 1<<20), "more than 100 levels"},
	} {
		if _, _, diags := parsers[tc.file](sourceOf(tc.file, tc.text)); len(diags) != 1 || !strings.Contains(diags[0].Message, tc.want) {
			t.Errorf("got %.200s, want %q", report(diags), tc.want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for file := range parsers {
		f.Add([]byte(sample(f, file)))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		src := Source{File: "f", Data: data}
		_, all := ParseLock(src)
		for _, parse := range parsers {
			value, _, diags := parse(src)
			if file, ok := value.(*ConfigFile); ok {
				MergeConfig(file)
			}
			all = append(all, diags...)
		}
		checkDiagnostics(t, all)
		for _, d := range all {
			if d.Resource.Kind == "" || strings.HasPrefix(d.Message, "json:") {
				t.Errorf("unfit diagnostic %#v", d)
			}
		}
		if normal, _, _ := NormalizeServer(src, "files", "${project}"); normal != nil {
			if _, diags := ParseServer(Source{Data: normal}, DefaultCategory, "files"); diags.HasErrors() {
				t.Errorf("NormalizeServer wrote %s: %v", normal, diags)
			}
		}
	})
}

func BenchmarkParse(b *testing.B) {
	for file, parse := range parsers {
		src := sourceOf(file, sample(b, file))
		b.Run(file, func(b *testing.B) {
			for b.Loop() {
				_, _, _ = parse(src)
			}
		})
	}
}

// BenchmarkSchemaSetUp measures what a command pays once, before its first parse.
func BenchmarkSchemaSetUp(b *testing.B) {
	for b.Loop() {
		for _, name := range []string{"config", "agent", "tool", "mcp"} {
			lazyRule(name)()
		}
	}
}
