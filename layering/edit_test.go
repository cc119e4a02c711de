package layering_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/agt/agt/layering"
	"github.com/agt/agt/resources"
)

// contentsOf prints all that a caller can learn from a snapshot.
func contentsOf(t *testing.T, s *layering.Snapshot) string {
	values, err := json.Marshal([]any{s.Config, s.Agents, s.Profiles, s.Bindings, s.ScriptTools, s.Schedules, s.Tests, s.Skills, s.Servers, s.Layers})
	must(t, err)
	var text strings.Builder
	fmt.Fprintf(&text, "%s\n%v\n%v\n%v\n", values, report(s.Project, s.Diagnostics), s.Missing, s.Categories)
	for _, e := range s.Entries {
		found, _ := s.Entry(e.ID)
		fmt.Fprintf(&text, "%#v\n%v %v %v\n", e, found.Version, s.Problems(e.ID), s.Dependents(e.ID))
	}
	for _, name := range slices.Sorted(maps.Keys(s.Agents)) {
		fmt.Fprintln(&text, s.Agents[name].Origin.Shadows, s.Agents[name].Origin.At("agent", "name"))
	}
	for _, tool := range s.Tools() {
		fmt.Fprintln(&text, tool.Name, tool.Needs, string(tool.InputSchema))
	}
	return text.String()
}

func skillFile(name, description string) string {
	return fmt.Sprintf("---\nname: %s\ndescription: %s\n---\nText.\n", name, description)
}

// editChoices holds what each file may be. The first is sound, and "" is no file.
func editChoices() map[string][]string {
	delegate := func(to string) string { return fmt.Sprintf("tools = [\"t\"]\ndelegation.allow = [%q]", to) }
	shared := binding("common", search)
	pinned := &resources.LayerLock{
		URL: "https://example.com/l.git", Ref: "HEAD", Path: ".", Commit: strings.Repeat("a", 40),
		Files: map[string]string{"tools/common.toml": resources.ContentHash([]byte(shared))},
	}
	layerLock := string(pinned.Marshal())
	return map[string][]string{
		".ctx/config.toml": {inline + "tools = [\"t\", \"mcp.f.read\", \"tt\"]\n", inline, "["},
		".ctx/agents/a.toml": {
			agent("a", delegate("b")), agent("a", `tools = ["remote", "common"]`), agent("a", `mcps = ["f"]`), agent("a"), agent("z"), "=", "",
		},
		".ctx/agents/b.toml": {
			agent("b", `skills = ["own", "client"]`), agent("b", `skills = ["own", "client"]`, `mcps = ["f"]`), agent("b", `skills = ["own"]`),
			agent("b", `skills = ["own", "client"]`, `harness = "codex"`), agent("b", `skills = ["own", "client"]`, delegate("a")),
		},
		".ctx/agents/c.toml": {
			agent("c", "override = true") + `files = ["notes.md", ".ctx/tools/t.toml"]`, agent("c", "override = true", delegate("a")), agent("c"),
		},
		"~/agents/c.toml":       {agent("c"), "="},
		"~/agents/g.toml":       {agent("g"), agent("g", `tools = ["t"]`)},
		".ctx/tools/t.toml":     {binding("t", search), binding("t", search, "[fixed]", "limit = 1"), binding("t", "mcp.f.read"), binding("t", "no")},
		".ctx/tools/taken.toml": {binding("skill.read", search), "\n" + binding("skill.read", search)},
		".ctx/tools/remote.toml": {
			binding("remote", "mcp.f.read"), binding("remote", "mcp.f.read", "[fixed]", `path = "${layer}/x"`), binding("remote", search),
		},
		".ctx/schedules/s.toml":        {schedule, strings.Replace(schedule, `"a"`, `"b"`, 1), "# note\n" + schedule},
		".ctx/tests/x.toml":            {"[test]\nname = 'x'\nagent = 'a'\ninput = 'Hi'\n", "[test]\nname = 'x'\nagent = 'b'\ninput = 'Ho'\n"},
		".ctx/tests/x.recording.jsonl": {"1\n", "2\n", ""},
		".ctx/mcps/default/f/mcp.json": {server("f", ""), server("f", `, "disabled": true`), server("f", `, "deny_tools": ["read"]`)},
		".ctx/mcps/default/f/tools.lock": {
			lock, strings.Replace(lock, `"Read"`, `"Reads"`, 1), strings.Replace(lock, `"string"`, `"integer"`, 1), "",
		},
		".ctx/skills/own/SKILL.md":                 {skillFile("own", "One"), skillFile("own", "Two"), "---"},
		".ctx/skills/own/extra.txt":                {"1", "2", ""},
		".claude/skills/client/SKILL.md":           {skillFile("client", "One"), skillFile("client", "Two")},
		".ctx/layers/l/" + resources.LayerLockFile: {layerLock, layerLock + "\n"},
		".ctx/layers/l/tools/common.toml":          {shared, shared + "# by hand\n"},
		// No watcher is told of the rest.
		"notes.md":               {"1", ""},
		".ctx/skills/.gitignore": {"", "extra.txt"},
		".ctx/agent/stray.toml":  {"", "x"},
	}
}

func TestLoadEditedAgreesWithAWholeLoad(t *testing.T) {
	choices := editChoices()
	names := slices.Sorted(maps.Keys(choices))
	unwatched := []string{"notes.md", ".ctx/skills/.gitignore", ".ctx/agent/stray.toml"}
	quick := map[resources.Kind]int{}
	for seed := range uint64(8) {
		random := rand.New(rand.NewPCG(seed, 0))
		p := project(t, nil)
		set := func(name, text string) string {
			path := p.Abs(strings.Replace(name, "~", p.GlobalDir, 1))
			write(t, p, files{name: text})
			if text == "" {
				must(t, os.Remove(path))
			}
			return path
		}
		for _, name := range names {
			set(name, choices[name][0])
		}
		offered := catalog()
		offered.ReadFile = func(name string) (string, string, error) {
			data, err := p.Read(name)
			return name, string(data), err
		}
		loader := &layering.Loader{Project: p, Catalog: offered, KeepLastGood: seed%2 == 0}
		whole := &layering.Loader{Project: p, Catalog: offered, KeepLastGood: seed%2 == 0}
		previous := loader.Load()
		if whole.Load().Diagnostics.HasErrors() {
			t.Fatal(previous.Diagnostics)
		}
		var history, recent []string
		for range 60 {
			before := contentsOf(t, previous)
			var paths []string
			change := func(name string, choice int) {
				history = append(history, fmt.Sprint(name, " ", choice))
				if path := set(name, choices[name][choice]); !slices.Contains(unwatched, name) {
					paths = append(paths, path)
				}
			}
			// Without repairs, nearly everything would soon be broken.
			if previous.Diagnostics.HasErrors() && random.IntN(2) == 0 {
				for _, name := range recent {
					change(name, 0)
				}
				recent = nil
			}
			for range 1 + random.IntN(2) {
				name := names[random.IntN(len(names))]
				recent = append(recent, name)
				change(name, random.IntN(len(choices[name])))
			}
			got := loader.LoadEdited(paths)
			if got == nil {
				got = loader.Load()
			}
			if diff := cmp.Diff(contentsOf(t, whole.Load()), contentsOf(t, got)); diff != "" {
				t.Fatalf("seed %d, after %q:\n%s", seed, history, diff)
			}
			if contentsOf(t, previous) != before {
				t.Fatalf("seed %d: %q changed an earlier snapshot", seed, history)
			}
			edited, _ := got.EditedSince(previous)
			for _, id := range edited {
				quick[id.Kind]++
			}
			previous = got
		}
	}
	for _, kind := range []resources.Kind{"agent", "profile", "tool", "mcp", "schedule", "test", "skill"} {
		if quick[kind] == 0 {
			t.Errorf("no %s was loaded as an edit: %v", kind, quick)
		}
	}
}

func TestLoadEditedConcernsOnlyAResourceAndItsDependents(t *testing.T) {
	p := project(t, files{
		".ctx/tools/t.toml": binding("t", search), ".ctx/schedules/s.toml": schedule,
		".ctx/agents/a.toml": agent("a", `tools = ["t"]`), ".ctx/agents/b.toml": agent("b"), ".ctx/agents/broken.toml": "=",
	})
	loader := &layering.Loader{Project: p, Catalog: catalog(), KeepLastGood: true}
	first := loader.Load()
	write(t, p, files{".ctx/tools/t.toml": binding("t", search, `description = "new"`)})
	// Vim makes and removes the second file.
	second := loader.LoadEdited([]string{p.Abs(".ctx/tools/t.toml"), p.Abs(".ctx/tools/4913")})
	if second == nil {
		t.Fatal("the edit takes a whole load")
	}
	if edited, ok := second.EditedSince(first); !ok || fmt.Sprint(edited) != "[agent/a schedule/s tool/t]" {
		t.Errorf("got %v, %v", edited, ok)
	}
	if _, ok := loader.Load().EditedSince(second); ok {
		t.Error("a whole load counts as an edit")
	}
}
