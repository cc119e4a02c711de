package resources

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func luaSource(text string) Source {
	return Source{File: ".ctx/agents/stem.lua", Layer: LayerProject, Data: []byte(text)}
}

func TestProfileScriptDeclarations(t *testing.T) {
	const fields = `name = "triage", description = "Sorts " .. "tickets", tools = { "search" },
		arguments = { { name = "queue", required = true } }, resolve = function() end`
	for name, text := range map[string]string{
		"global":       "agent = {" + fields + "}",
		"returned":     "return {" + fields + "}",
		"or":           "agent = agent or {" + fields + "}\nreturn agent",
		"BOM and CRLF": "\ufeff#!/usr/bin/lua\r\nagent = {" + fields + "}\r\n",
		"piece by piece": `local M, tools = {}, { "search" }
			M.name = "triage"; M["description"] = "Sorts tickets"; M.tools = tools
			M.arguments = { { name = "queue", required = true } }
			for _, name in ipairs(M.tools) do print(name) end
			function M.resolve() M.name = "later" end
			return M`,
	} {
		var p Profile
		if ds := ReadProfileScript(luaSource(text), &p); len(ds) > 0 {
			t.Errorf("%s: %v", name, ds)
		}
		got := []any{p.Name, p.Description, p.Tools, p.Arguments, p.Script.Unresolved}
		want := []any{"triage", "Sorts tickets", []string{"search"}, []Argument{{Name: "queue", Required: true}}, []string(nil)}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}

func TestComputedDeclarationsAreUnresolved(t *testing.T) {
	for change, want := range map[string]string{
		`agent.name = ("x"):upper()`:                                   "name",
		`table.insert(agent.tools, "get")`:                             "tools",
		`agent.tools[#agent.tools + 1] = "get"`:                        "tools",
		`if x then agent.description = "d" end`:                        "description",
		`local function f() agent.tools = {} f() end f()`:              "tools",
		`agent.arguments = { {} } agent.arguments.x = agent.arguments`: "arguments",
		`agent = make()`: "name description tools arguments",
		`s = "ab" ` + strings.Repeat("s = s .. s ", 64) + `agent.description = s`: "description",
	} {
		var p Profile
		ds := ReadProfileScript(luaSource(`agent = { tools = { "search" }, resolve = function() end } `+change), &p)
		if got := strings.Join(p.Script.Unresolved, " "); got != want || len(ds) > 0 || p.Name != "stem" {
			t.Errorf("%s: %s has unresolved %q, want %q; %v", change, p.Name, got, want, ds)
		}
	}
}

func TestScriptDiagnostics(t *testing.T) {
	const start = "tool = { execute = function() end }\n"
	for text, want := range map[string]string{
		"":                                `1:1: error: the script neither sets nor returns the table "tool"`,
		"tool = {}":                       "1:1: error: tool.execute is not a function",
		start + "x = = 1":                 `2:5: error: syntax error near "="`,
		start + "if x then\n":             "2:1: error: syntax error at the end of the script",
		start + "tool.description = 3":    "2:1: error: description must be a string",
		start + "tool.paramters = {}":     "2:1: warning: tool.paramters has no effect",
		start + "tool.parameters = {'a'}": "2:1: error: an entry of tool.parameters has no name",
		start + "tool.parameters = {\n  { name = 'a', type = 'int' } }":                `3:3: error: unknown type "int"`,
		start + "tool.parameters = { { name = 'a', requird = true } }":                 `2:1: error: unknown key "requird"`,
		start + "tool.parameters = { { name = 'a' }, { name = 'a' } }":                 `2:1: error: "a" is declared twice`,
		start + "tool.parameters = { { name = 'a', type = 'integer', default = .5 } }": `2:1: error: the default of "a" is not of type integer`,
		strings.Repeat(" ", maxScriptBytes+1):                                          "1:1: error: the script is larger than 1 MiB",
	} {
		if got := ReadToolScript(luaSource(text), &ScriptTool{Name: "t"}).Error(); got != ".ctx/agents/stem.lua:"+want {
			t.Errorf("%.80q:\n got %s\nwant %s", text, got, want)
		}
	}
}

func TestToolScriptSchema(t *testing.T) {
	tool := ScriptTool{Name: "page"}
	ds := ReadToolScript(luaSource(`tool = { name = "other", execute = function() end, parameters = {
		{ name = "who", required = true, description = "A team" },
		{ name = "level", type = "integer", default = -1, enum = { -1, 2 } },
		{ name = "loud", type = "boolean", default = false },
		{ name = "tags", type = "array", default = {} } } }`), &tool)
	want := `{"type":"object","properties":{"level":{"type":"integer","default":-1,"enum":[-1,2]},"loud":{"type":"boolean","default":false},` +
		`"tags":{"type":"array","default":[]},"who":{"type":"string","description":"A team"}},"required":["who"],"additionalProperties":false}`
	if len(ds) > 0 || tool.Name != "page" || string(tool.InputSchema) != want {
		t.Errorf("%s has schema %s; %v", tool.Name, tool.InputSchema, ds)
	}
}

func TestScriptVersionIgnoresCommentsAndLayout(t *testing.T) {
	version := func(text string) string { return (&Script{Source: text}).Version() }
	if version("x = 'a'") != version("-- note\nx=\"a\"\n") || version("x = 'a'") == version("x = 'b'") {
		t.Error("the version does not follow the tokens")
	}
}
