package resources

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
)

// allocatedBy returns how many bytes a function allocates, kept or not.
func allocatedBy(work func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	work()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func TestWhatIsFarPastALimitIsRefusedCheaply(t *testing.T) {
	repeat := strings.Repeat
	script := func(src Source) Diagnostics { return ReadProfileScript(src, &Profile{}) }
	lock := func(src Source) Diagnostics { _, diags := ParseLock(src); return diags }
	schedule := func(src Source) Diagnostics { _, diags := ParseSchedule(src); return diags }
	const deep = "more than 5000 levels deep"
	const head = "[schedule]\nname = 's'\nagent = 'a'\ninput = 'i'\n"
	for _, c := range []struct {
		name       string
		parse      func(Source) Diagnostics
		text, want string
	}{
		{"Lua tables", script, "x = " + repeat("{", 400_000) + repeat("}", 400_000), deep},
		{"Lua blocks", script, repeat("do ", 100_000) + repeat("end ", 100_000), deep},
		{"Lua joins", script, "x = " + repeat("(a)..", 200_000) + "a", deep},
		{"Lua signs", script, "x = " + repeat("- ", 400_000) + "1", deep},
		{"Lua fields", script, "x = a" + repeat(".a", 20_000), deep},
		{"Lua branches", script, "if a then " + repeat("elseif a then ", 20_000) + "end", deep},
		{"JSON list", lock, "[" + repeat("1,", 4_000_000) + "1]", "more than 300000 values"},
		{"TOML list", schedule, `a = """x""""` + "\nb = [" + repeat("1,", 4_000_000) + "]", "more than 20000 values"},
		{"TOML key", schedule, repeat("a.", 4_000_000) + "a = 1", "more than 20000 values"},
		{"TOML tables", schedule, repeat("[[a]]\n", 30_000), "more than 20000 values"},
		{"cron", schedule, head + "cron = '" + repeat("1,", 100_000) + "1 * * * *'", "at most 1000 characters"},
		{"a long key", schedule, head + "cron = '@daily'\n" + repeat("k", 100_000) + " = 1", "kkk…"},
	} {
		var diags Diagnostics
		src := sourceOf("f", c.text)
		allocated := allocatedBy(func() { diags = c.parse(src) })
		if len(diags) != 1 || !strings.Contains(diags[0].Message, c.want) || allocated > 100<<20 {
			t.Errorf("%s: got %.200s after allocating %d MiB, want %q", c.name, report(diags), allocated>>20, c.want)
		}
	}
}

func TestLongFilesWithinTheLimitsAreRead(t *testing.T) {
	marks := strings.Repeat(",.=[", 100_000)
	agent := fmt.Sprintf("# %s\n[agent]\nname = 'a'\ndescription = '%[1]s\\'\n[prompt]\nsystem = \"\"\"\\\"\"\"%[1]s\"\"\"", marks)
	if _, diags := ParseAgent(sourceOf("a.toml", agent)); len(diags) > 0 {
		t.Errorf("%.300s", report(diags))
	}
	script := "agent = { resolve = function() end, description = " + strings.Repeat("'a' .. ", 1000) + "'a' }\n" +
		strings.Repeat("if not x then x = -1 .. f({ 1 }) end\n", 6000)
	if diags := ReadProfileScript(sourceOf("p.lua", script), &Profile{}); len(diags) > 0 {
		t.Errorf("%.300s", report(diags))
	}
}

func TestAScriptListsOnlySoManyErrors(t *testing.T) {
	script := "agent = { resolve = function() end, tools = {" + strings.Repeat("1,\n", 9000) + "} }"
	if diags := ReadProfileScript(sourceOf("p.lua", script), &Profile{}); len(diags) != maxDiagnostics {
		t.Errorf("got %d errors", len(diags))
	}
}

func TestAWrongHeaderIsOneError(t *testing.T) {
	const rest = "name = 'a'\ndescription = 'd'\ntools = []\n[agent.execution]\nmax_turns = 1\n[prompt]\nsystem = 's'\n"
	for header, want := range map[string]string{
		"":         `1:1 error: unknown key "name" ("name" belongs in [agent])`,
		"[aget]\n": `1:2 error: unknown key "aget" (did you mean "agent"?)`,
	} {
		if _, diags := ParseAgent(sourceOf("a.toml", header+rest)); report(diags) != want {
			t.Errorf("got\n%s\nwant\n%s", report(diags), want)
		}
	}
}
