package resources

import (
	"encoding/json"
	"io/fs"
	"strings"
	"testing"
	"time"
	"unicode/utf8"
)

func FuzzScript(f *testing.F) {
	f.Add(`#!lua
local d = "a" .. 'b'
agent = agent or { name = "p", description = d, tools = { "search" }, arguments = { { name = "x", required = true } } }
function agent.resolve() end
for _, t in ipairs(agent.tools) do if t then agent[t] = -1 elseif not t then repeat until t end end`)
	f.Add(`local tool = { parameters = { { name = "n", type = "array", default = { 1, { a = 2 } }, enum = { {} } } } }
function tool:execute() self.me = self end tool:execute() return tool`)
	f.Fuzz(func(t *testing.T, text string) {
		src := sourceOf("s.lua", text)
		var tool ScriptTool
		checkDiagnostics(t, ReadProfileScript(src, &Profile{}))
		checkDiagnostics(t, ReadToolScript(src, &tool))
		if tool.InputSchema != nil && !json.Valid(tool.InputSchema) {
			t.Errorf("the schema is %s", tool.InputSchema)
		}
	})
}

func FuzzCron(f *testing.F) {
	f.Add("30 2 * * 5-7", int64(1_774_000_000))
	f.Add("@every 90m", int64(0))
	f.Add("*/5 1,2 29 feb *", int64(1_793_000_000))
	f.Fuzz(func(t *testing.T, cron string, seconds int64) {
		after := time.Unix(seconds%4_000_000_000, 0)
		s := Schedule{Cron: cron, Timezone: "Europe/Berlin"}
		if next := s.Next(after); !next.IsZero() && !next.After(after) {
			t.Errorf("after %v comes %v", after, next)
		}
	})
}

func FuzzExpand(f *testing.F) {
	f.Add("${A}/${env:B:-${C:-x}} $D ${1} ${")
	f.Fuzz(func(t *testing.T, text string) {
		const value = "${UNSET}"
		got, err := Expand(text, func(name string) (string, bool) { return value, name != "UNSET" })
		if err != nil && !strings.Contains(text, "UNSET") {
			t.Errorf("a value was expanded again: %v", err)
		}
		if !strings.Contains(text, "${") && got != text {
			t.Errorf("plain text became %q", got)
		}
	})
}

func FuzzDecodeText(f *testing.F) {
	for _, save := range savedForms {
		f.Add(save("a = 'é'\nb = 1\n"))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if text, err := DecodeText(data); err == nil && (!utf8.ValidString(text) || strings.Contains(text, "\x00")) {
			t.Errorf("decoded as %q", text)
		}
	})
}

func FuzzSchema(f *testing.F) {
	f.Add(`{"properties":{"a":{"pattern":"^(?!x)","minimum":1},"b":{"$ref":"#"}},"required":["c"],"additionalProperties":false}`,
		`{"a":"x","b":{"a":0,"aa":1}}`)
	f.Add(`{"anyOf":[{"type":"array","items":{"enum":[1]}},{"const":null}]}`, `[2]`)
	f.Fuzz(func(t *testing.T, schema, value string) {
		compiled, err := CompileSchema(json.RawMessage(schema))
		if err != nil {
			return
		}
		if err := compiled.Validate(json.RawMessage(value)); err != nil && strings.Contains(err.Error(), "index out of range") {
			t.Error(err)
		}
	})
}

func FuzzSkill(f *testing.F) {
	f.Add("---\nname: notes\ndescription: >-\n  Takes notes: short ones\nmetadata:\n  version: 1\nallowed-tools: [Read]\n---\n# Notes\n")
	f.Add("---\r\ndescription: Use when: asked\r\n---")
	f.Fuzz(func(t *testing.T, text string) {
		skill, diags := ParseSkill(sourceOf("skills/notes/SKILL.md", text))
		checkDiagnostics(t, diags)
		if !diags.HasErrors() && skill.Description == "" {
			t.Error("a skill without a description is valid")
		}
	})
}

func FuzzTest(f *testing.F) {
	f.Add("[test]\nname = 't'\nagent = 'a'\ninput = 'i'\n[expect]\nmatches = ['a.']\nmax_turns = 2\nresult = { a = [{ b = 1.5 }] }\n")
	f.Add("[test]\nname = 't'\ntool = 'search'\narguments = { query = 'q' }\n")
	f.Fuzz(func(t *testing.T, text string) {
		_, diags := ParseTest(sourceOf("t.toml", text))
		checkDiagnostics(t, diags)
	})
}

func FuzzLayerLock(f *testing.F) {
	seed := LayerLock{
		URL: "https://example.com/a.git", Ref: "HEAD", Path: ".", Commit: strings.Repeat("a", 40),
		Files: map[string]string{"agents/a.toml": ContentHash(nil)},
	}
	if _, diags := ParseLayerLock(Source{Data: seed.Marshal()}); diags.HasErrors() {
		f.Fatal(diags)
	}
	f.Add(string(seed.Marshal()))
	f.Fuzz(func(t *testing.T, text string) {
		lock, diags := ParseLayerLock(sourceOf("layer.lock", text))
		checkDiagnostics(t, diags)
		for file := range lock.Files {
			if !fs.ValidPath(file) {
				t.Errorf("the lock names %q, outside its layer", file)
			}
		}
	})
}

// checkDiagnostics fails unless each says what is wrong, and where.
func checkDiagnostics(t *testing.T, diags Diagnostics) {
	t.Helper()
	for _, d := range diags {
		if d.Line < 1 || d.Column < 1 || d.Message == "" {
			t.Errorf("unfit diagnostic %#v", d)
		}
	}
}
