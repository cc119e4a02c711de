package layering_test

import (
	"fmt"
	"strings"
	"testing"
)

func TestAResourceListsOnlySoManyProblems(t *testing.T) {
	many := func(format string) string {
		var text strings.Builder
		for i := range 9000 {
			fmt.Fprintf(&text, format, i)
		}
		return text.String()
	}
	for file, text := range map[string]string{
		".ctx/tools/t.toml":  binding("t", search, "[fixed]", many("key%d = 1\n")),
		".ctx/tools/u.toml":  binding("u", search, "[restrictions]", "sources = ["+many(`"filesystem:s%d",`)+"]"),
		".ctx/agents/a.toml": agent("a", "tools = ["+many(`"t%d",`)+"]"),
		".ctx/agents/p.lua":  luaPlain + "agent.tools = {" + many(`"t%d",`) + "}",
	} {
		if got := len(project(t, files{file: text}).Load(catalog()).Diagnostics); got != 200 {
			t.Errorf("%s has %d problems", file, got)
		}
	}
}

func TestOneMistakeHasOneCause(t *testing.T) {
	for _, broken := range []string{
		strings.Replace(binding("my.tool", search), "[tool]", "[tool", 1),
		strings.Replace(binding("my.tool", search), "[tool]", "", 1),
		binding("my.tool", "builtin.retrieval.serch"),
	} {
		causes := project(t, files{
			".ctx/tools/my-tool.toml": broken,
			".ctx/agents/a.toml":      agent("a", `tools = ["my.tool"]`),
			".ctx/schedules/s.toml":   schedule,
		}).Load(catalog()).Diagnostics.Causes()
		if len(causes) != 1 || causes[0].File != ".ctx/tools/my-tool.toml" || !strings.Contains(causes[0].Hint, "agent/a, schedule/s") {
			t.Errorf("got %#v from:\n%s", causes, broken)
		}
	}
}
