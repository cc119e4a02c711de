package layering_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/agt/agt/resources"
)

const (
	search     = "builtin.retrieval.search"
	luaProfile = "agent = {}\nagent.tools = { \"search\", \"jira\" }\nfunction agent.resolve() end\n"
	luaPlain   = "agent = {}\nfunction agent.resolve() end\n"
	luaTool    = "tool = { parameters = {{ name = \"key\", type = \"string\" }} }\nfunction tool.execute() end\n"
	lock       = `{"tools": [{"name": "read", "description": "Read", "input_schema": {"type": "object", "properties": {"path": {"type": "string"}}}, "annotations": {"readOnlyHint": true}}]}`
	inline     = "[agents.inline.p]\nsystem_prompt = \"Hi.\"\n"
	schedule   = "[schedule]\nname = \"s\"\nagent = \"a\"\ninput = \"Go.\"\ncron = \"0 3 * * *\"\n"
)

func TestLoad(t *testing.T) {
	tests := []struct {
		name   string
		files  files
		usable string
		want   []string
	}{
		{"empty", nil, "", nil},
		{"every kind", files{
			".ctx/config.toml":              "[connectors.filesystem.docs]\n[tools.script.jira]\npath = \"jira.lua\"\n" + inline,
			"jira.lua":                      luaTool,
			".ctx/agents/any.toml":          agent("a", `tools = ["t", "jira", "sources", "mcp.team/x.list"]`, `mcps = ["default/files"]`),
			".ctx/agents/l.lua":             luaProfile,
			".ctx/tools/t.toml":             binding("t", search, "[config]", `source = "filesystem:docs"`, "[fixed]", "limit = 8"),
			".ctx/schedules/s.toml":         schedule,
			".ctx/mcps/team/x/mcp.json":     server("x", ""),
			"mcps/default/files/mcp.json":   server("files", ""),
			"mcps/README.md":                "Not a category.",
			"mcps/default/notes.txt":        "Not a server.",
			".ctx/agents/.#any.toml":        "lock",
			".ctx/agents/.any.toml.swp":     "swap",
			".ctx/agents/any.toml~":         "backup",
			".ctx/agents/#any.toml#":        "autosave",
			".ctx/mcps/team/x~/mcp.json":    "backup",
			".ctx/agents/any.toml.orig":     "merge",
			".ctx/agents/.drafts/next.toml": "draft",
		}, "agent/a mcp/files mcp/team/x profile/l profile/p schedule/s tool/jira tool/t", nil},
		{"a broken tool disables its users and nothing else", files{
			".ctx/tools/t.toml":     binding("t", "builtin.retrieval.serch"),
			".ctx/agents/a.toml":    agent("a", `tools = ["t"]`),
			".ctx/agents/b.toml":    agent("b"),
			".ctx/schedules/s.toml": schedule,
		}, "agent/b", []string{
			`.ctx/agents/a.toml:3:10: error: tool "t" is unusable because of the error at .ctx/tools/t.toml:3:18`,
			`.ctx/schedules/s.toml:3:9: error: agent "a" is unusable because of the error at .ctx/tools/t.toml:3:18`,
			`.ctx/tools/t.toml:3:18: error: unknown implementation "builtin.retrieval.serch" | did you mean "builtin.retrieval.search"?`,
		}},
		{"unknown references", files{
			".ctx/agents/a.toml":        agent("a", `model = "defaullt"`, `tools = ["serch", "builtin.retrieval.search", "mcp.x"]`, `mcps = ["x", "gone"]`),
			".ctx/mcps/team/x/mcp.json": server("x", ""),
		}, "mcp/team/x", []string{
			`a.toml:3:9: error: unknown model "defaullt" | did you mean "default"?`,
			`a.toml:4:10: error: unknown tool "serch" | did you mean "search"?`,
			`is an implementation, not a tool | list "search"`,
			`"mcp.x" names no tool`,
			`a.toml:5:9: error: unknown MCP server "x" | did you mean "team/x"?`,
			"agt mcp create gone",
		}},
		{"bindings are checked against their implementation", files{
			".ctx/config.toml":  "[connectors.filesystem.docs]\n",
			".ctx/tools/a.toml": binding("a", search, "[fixed]", `limit = "8"`, "qeury = 1"),
			".ctx/tools/b.toml": binding("b", search, "[config]", `sorce = "x"`, "[restrictions]", `paths = ["docs"]`, `sources = ["filesystem:doc"]`),
			".ctx/tools/c.toml": binding("c", "builtin.scoped_file_read"),
			".ctx/tools/d.toml": binding("d", "sources"),
			".ctx/tools/e.toml": binding("e", search, "[config]", `source = "filesystem:other"`, "[restrictions]", `sources = ["filesystem:docs"]`),
		}, "", []string{
			"a.toml:5:9: error: invalid argument for builtin.retrieval.search",
			`a.toml:6:9: error: builtin.retrieval.search has no argument "qeury" | did you mean "query"?`,
			`has no setting "sorce" | did you mean "source"?`,
			`b.toml:7:9: error: builtin.retrieval.search cannot enforce the restriction "paths"`,
			`unknown source "filesystem:doc" | did you mean "filesystem:docs"?`,
			`needs the setting "root"`,
			`"sources" cannot be bound`,
			"is not among restrictions.sources",
		}},
		{"locks and filters", files{
			".ctx/mcps/default/f/mcp.json":   server("f", `, "deny_tools": ["write*"]`),
			".ctx/mcps/default/f/tools.lock": lock,
			".ctx/agents/a.toml":             agent("a", `tools = ["mcp.f.read", "mcp.f.raed", "mcp.f.write"]`),
			".ctx/tools/t.toml":              binding("t", "mcp.f.read", "[fixed]", "path = 1"),
		}, "mcp/f", []string{`has no tool "raed" | did you mean "mcp.f.read"?`, `filters out the tool "write"`, "invalid argument for mcp.f.read"}},
		{"a broken lock disables its server", files{
			".ctx/mcps/default/f/mcp.json": server("f", ""), ".ctx/mcps/default/f/tools.lock": "{",
		}, "", []string{"tools.lock:1:"}},
		{"a disabled server", files{
			".ctx/mcps/default/f/mcp.json": server("f", `, "disabled": true`), ".ctx/agents/a.toml": agent("a", `mcps = ["f"]`),
		}, "agent/a mcp/f", []string{`warning: MCP server "f" is disabled`}},
		{"a server without a category", files{".ctx/mcps/f/mcp.json": server("f", "")}, "", []string{"move it to .ctx/mcps/default/f/mcp.json"}},
		{"twice in one layer", files{
			".ctx/agents/1.toml": agent("a"), ".ctx/agents/2.toml": agent("a"),
			".ctx/mcps/default/f/mcp.json": server("f", ""), "mcps/default/f/mcp.json": server("f", ""),
		}, "", []string{
			`.ctx/agents/2.toml:2:8: error: agent "a" is defined twice: here and at .ctx/agents/1.toml:2:8`,
			"here and at .ctx/mcps/default/f/mcp.json",
		}},
		{"taken names", files{
			".ctx/config.toml": inline, ".ctx/agents/p.toml": agent("p"), ".ctx/agents/compiled.toml": agent("compiled"),
			".ctx/tools/search.toml": binding("search", search), ".ctx/agents/user.toml": agent("user", `tools = ["search"]`),
		}, "", []string{"compiled into this program", "also the name of the profile at .ctx/config.toml", `tool "search" is unusable`, "also the name of the agent", "name of a built-in tool"}},
		{"shadowing needs override", files{"~/agents/a.toml": agent("a"), ".ctx/agents/a.toml": agent("a")}, "", []string{
			".ctx/agents/a.toml:2:8: error: agent \"a\" is already defined in the global layer, at ~/agents/a.toml:2:8 | to replace it, add `override = true` to [agent]",
		}},
		{"override, also of nothing and of a broken file", files{
			"~/agents/a.toml": agent("a", "oops = 1"), ".ctx/agents/a.toml": agent("a", "override = true"), ".ctx/agents/b.toml": agent("b", "override = true"),
			"~/config.toml": inline, ".ctx/config.toml": inline + "override = true\n",
		}, "agent/a agent/b profile/p", []string{"~/agents/a.toml:3:1: warning"}},
		{"an override that does not parse hides the global resource", files{
			"~/tools/x.toml": binding("project.search", search), ".ctx/tools/project-search.toml": "[tool",
			"~/agents/a.toml": agent("a"), ".ctx/agents/a.toml": "=",
		}, "", []string{".ctx/agents/a.toml:1:", ".ctx/tools/project-search.toml:1:"}},
		{"a config that does not parse hides global models and profiles", files{
			"~/config.toml": inline + "[models.default]\nprovider = \"openai\"\nmodel = \"m\"\n", ".ctx/config.toml": "[models", ".ctx/agents/a.toml": agent("a"),
		}, "", []string{`model "default" is unusable because of the error at .ctx/config.toml:1:`, ".ctx/config.toml:1:", `whether the project replaces profile "p" is unknown`}},
		{"a broken model disables only its agents", files{
			".ctx/config.toml":   "[models.x]\nprovider = \"opnai\"\n[models.y]\nprovider = \"extractive\"\noops = 1\n" + inline + "[agents.inline.q]\noops = 1\nsystem_prompt = \"Hi.\"\n",
			".ctx/agents/a.toml": agent("a", `model = "x"`), ".ctx/agents/b.toml": agent("b", `model = "y"`), ".ctx/agents/c.toml": agent("c"),
		}, "agent/c profile/p", []string{"error at .ctx/config.toml:2:12", "error at .ctx/config.toml:5:1", `unknown provider "opnai" | did you mean "openai"?`, "config.toml:5:1", "config.toml:9:1"}},
		{"depending on the global layer", files{
			"~/tools/t.toml": binding("t", search), "~/config.toml": "[models.default]\nprovider = \"extractive\"\n",
			"~/agents/g.toml": agent("g", `tools = ["t"]`), ".ctx/agents/a.toml": agent("a", `tools = ["t"]`),
		}, "agent/a agent/g tool/t", []string{`warning: model "default" comes from your global layer`, `warning: tool "t" comes from your global layer`}},
		{"a profile's unknown tool", files{".ctx/agents/l.lua": luaProfile}, "profile/l", []string{`.ctx/agents/l.lua:2:27: warning: unknown tool "jira"`}},
		{"a profile cannot be scheduled", files{".ctx/agents/a.lua": luaPlain, ".ctx/schedules/s.toml": schedule}, "profile/a", []string{"cannot be scheduled"}},
		{"where scripts are found", files{
			"config/ctx.toml":   "[agents.script.a]\ntimeout = 5\n[agents.script.b]\npath = \"b.lua\"\n[agents.script.c]\npath = \"c.lua\"\n[agents.script.d]\npath = \"d.lua\"\n",
			".ctx/agents/a.lua": luaPlain, "b.lua": luaPlain, "config/b.lua": "not this one", "config/c.lua": luaPlain,
		}, "profile/a profile/b profile/c", []string{"config/ctx.toml:8:8: error: the script d.lua does not exist | it is not at config/d.lua either"}},
		{"scripts stay inside the project", files{
			".ctx/config.toml": "[agents.script.a]\npath = \"../../global/x.lua\"\n[agents.script.b]\npath = \".env\"\n", "~/x.lua": luaPlain, ".env": "KEY=1",
		}, "", []string{"is outside the project", "is not a Lua script"}},
		{"a project cannot supply a global script", files{
			"~/config.toml": "[tools.script.jira]\npath = \"jira.lua\"\n", "jira.lua": luaTool,
		}, "", []string{"the script ~/jira.lua does not exist"}},
		{"too large", files{".ctx/agents/a.toml": strings.Repeat("#", resources.MaxFileBytes+1)}, "", []string{"it is too large"}},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			expect(t, project(t, tt.files).Load(catalog()), tt.usable, tt.want...)
		})
	}
}

func TestLocalConfigWins(t *testing.T) {
	s := project(t, files{
		"~/config.toml":          "[retrieval]\nfinal_limit = 1\nhybrid_alpha = 0.1\n",
		".ctx/config.toml":       "[retrieval]\nfinal_limit = 2\n" + inline,
		"config/ctx.toml":        "unread",
		".ctx/config.local.toml": "[retrieval]\nfinal_limit = 3\n[agents.inline.p]\nsystem_prompt = \"Mine.\"\n",
	}).Load(catalog())
	expect(t, s, "profile/p")
	if r, p := s.Config.Retrieval, s.Profiles["p"]; r.FinalLimit != 3 || r.HybridAlpha != 0.1 || p.SystemPrompt != "Mine." || p.Origin.Shadows != ".ctx/config.toml" {
		t.Errorf("got %+v and %+v", r, p)
	}
}

func TestLookups(t *testing.T) {
	s := project(t, files{
		".ctx/mcps/a/f/mcp.json": server("f", `, "trust_read_only_hint": true`), ".ctx/mcps/a/f/tools.lock": lock,
		".ctx/mcps/a/x/mcp.json": server("x", ""), ".ctx/mcps/b/x/mcp.json": server("x", ""),
		".ctx/tools/t.toml": binding("t", "mcp.a/f.read"), ".ctx/tools/bad.toml": binding("bad", "nothing"),
		".ctx/agents/a.toml": agent("a", `tools = ["t", "bad"]`, `mcps = ["a/f"]`),
	}).Load(catalog())

	if tool, ok := s.Tool("t"); !ok || tool.Remote != "read" || tool.Description != "Read" || tool.Needs[0] != resources.ReadOnly {
		t.Errorf("a locked tool: %+v", tool)
	}
	if tool, ok := s.Tool("mcp.a/x.any.thing"); !ok || tool.Remote != "any.thing" || tool.InputSchema != nil || tool.Needs[0] != resources.ExternalSideEffect {
		t.Errorf("an unresolved tool: %+v", tool)
	}
	var names []string
	for _, tool := range s.Tools() {
		names = append(names, tool.Name)
	}
	if want := []string{"search", "sources", "t", "workspace.read"}; !slices.Equal(names, want) {
		t.Errorf("Tools: %v, want %v", names, want)
	}
	f, err := s.Find(resources.KindMCP, "f")
	if err != nil || f.Name != "a/f" || len(f.Files) != 2 {
		t.Errorf("Find: %+v, %v", f, err)
	}
	if _, err := s.Find(resources.KindMCP, "x"); err == nil || err.Error() != `"x" could mean a/x or b/x` {
		t.Errorf("an ambiguous name: %v", err)
	}
	a := resources.ID{Kind: resources.KindAgent, Name: "a"}
	if got := s.Dependents(f.ID); !slices.Equal(got, []resources.ID{a, {Kind: resources.KindTool, Name: "t"}}) {
		t.Errorf("Dependents: %v", got)
	}
	if got := s.Problems(a); len(got) != 2 || got[1].File != ".ctx/tools/bad.toml" {
		t.Errorf("Problems: %v", got)
	}
}

func TestEveryKindInTheTableIsLoadedAndHasASchema(t *testing.T) {
	for _, kind := range resources.Kinds() {
		if _, err := resources.FileSchema(kind.Kind); err != nil {
			t.Error(err)
		}
		if kind.Folder == "" {
			continue
		}
		file := ".ctx/" + kind.Folder + "/" + strings.ReplaceAll(kind.Pattern, "*", "x")
		entries := project(t, files{file: "broken"}).Load(catalog()).Entries
		if len(entries) != 1 || entries[0].Kind != kind.Kind || entries[0].File != file {
			t.Errorf("%s was loaded as %+v", file, entries)
		}
	}
}
