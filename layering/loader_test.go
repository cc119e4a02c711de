package layering_test

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/agt/agt/layering"
	"github.com/agt/agt/resources"
)

func TestLoaderKeepsTheLastGoodVersion(t *testing.T) {
	p := project(t, files{
		".ctx/tools/file.toml": binding("t", search, `description = "first"`),
		".ctx/agents/a.toml":   agent("a", `tools = ["t"]`),
	})
	loader := &layering.Loader{Project: p, Catalog: catalog(), KeepLastGood: true}
	first := loader.Load()
	for _, broken := range []string{"[tool", binding("t", "nothing")} {
		write(t, p, files{".ctx/tools/file.toml": broken})
		s := loader.Load()
		expect(t, s, "agent/a tool/t", ".ctx/tools/file.toml:")
		id := resources.ID{Kind: resources.KindTool, Name: "t"}
		if e, _ := s.Entry(id); !e.Stale || s.Bindings["t"].Description != "first" || len(s.Problems(id)) != 1 {
			t.Errorf("after %q: %+v, %v", broken, e, s.Problems(id))
		}
	}
	write(t, p, files{".ctx/tools/file.toml": binding("t", search, `description = "second"`)})
	if s := loader.Load(); s.Bindings["t"].Description != "second" || first.Bindings["t"].Description != "first" {
		t.Errorf("after the repair: %+v", s.Bindings["t"])
	}
	must(t, os.Remove(p.Abs(".ctx/tools/file.toml")))
	expect(t, loader.Load(), "", `unknown tool "t"`)
}

func TestLoaderAgreesWithAFreshLoad(t *testing.T) {
	choices := map[string][]string{
		".ctx/config.toml":               {inline, "[", "[agents.script.l]\n", "[tools.script.t]\npath = \"t.lua\"\n"},
		"t.lua":                          {luaTool, "("},
		".ctx/agents/l.lua":              {luaPlain, luaProfile, "("},
		".ctx/agents/a.toml":             {agent("a"), agent("b"), agent("a", "override = true", `tools = ["t", "mcp.f.x"]`), "="},
		"~/agents/a.toml":                {agent("a"), agent("p")},
		".ctx/tools/t.toml":              {binding("t", search), binding("t", "lua.t"), binding("u", "lua.t")},
		".ctx/schedules/s.toml":          {schedule},
		".ctx/mcps/default/f/mcp.json":   {server("f", ""), "{"},
		".ctx/mcps/default/f/tools.lock": {lock, "["},
	}
	var edits []files
	for file, texts := range choices {
		for _, text := range texts {
			edits = append(edits, files{file: text})
		}
	}
	slices.SortFunc(edits, func(a, b files) int { return slices.Compare([]byte(fmt.Sprint(a)), []byte(fmt.Sprint(b))) })
	generator := rapid.SliceOfN(rapid.SampledFrom(edits), 15, 15)
	for seed := range 20 {
		p := project(t, nil)
		loader := &layering.Loader{Project: p, Catalog: catalog()}
		for _, edit := range generator.Example(seed) {
			write(t, p, edit)
			got, want := loader.Load(), p.Load(catalog())
			if fmt.Sprint(got.Entries, got.Diagnostics, usable(got)) != fmt.Sprint(want.Entries, want.Diagnostics, usable(want)) {
				t.Fatalf("seed %d, after %v:\ngot  %v\n%v\nwant %v\n%v", seed, edit, got.Entries, got.Diagnostics, want.Entries, want.Diagnostics)
			}
			for _, e := range got.Entries {
				if e.Valid == got.Problems(e.ID).HasErrors() {
					t.Fatalf("seed %d: %+v has the problems %v", seed, e, got.Problems(e.ID))
				}
			}
		}
	}
}

// Snapshots share what was parsed. The race detector reports a load that writes to any of it.
func TestALoadLeavesEarlierSnapshotsAlone(t *testing.T) {
	content := files{}
	for name, choices := range editChoices() {
		content[name] = choices[0]
	}
	content[".ctx/config.toml"] += `
[models.m]
provider = "openai"
model = "m"
api_key_command = ["${layer}/key.sh"]
[connectors.filesystem.docs]
root = "${layer}/docs"
`
	loader := &layering.Loader{Project: project(t, content), Catalog: catalog()}
	first := loader.Load()
	if first.Diagnostics.HasErrors() {
		t.Fatal(first.Diagnostics)
	}
	loaded := make(chan *layering.Snapshot)
	go func() { loaded <- loader.Load() }()
	want := contentsOf(t, first)
	second := <-loaded
	if got := contentsOf(t, second); got != want {
		t.Errorf("the second load has:\n%s\nand the first:\n%s", got, want)
	}
	if first.Config.Models["m"].Gateway == second.Config.Models["m"].Gateway {
		t.Error("the two snapshots share a key command, which each load rewrites")
	}
}

// large makes n resources: two parts agents, two parts bindings, one part servers.
func large(b *testing.B, n int) layering.Project {
	content := files{".ctx/config.toml": "[connectors.filesystem.docs]\n"}
	for i := range n * 2 / 5 {
		t, s := fmt.Sprint("t", i), fmt.Sprint("s", i/2)
		content[fmt.Sprintf(".ctx/agents/a%d.toml", i)] = agent(fmt.Sprint("a", i), fmt.Sprintf("tools = [%q]\nmcps = [%q]", t, s))
		content[".ctx/tools/"+t+".toml"] = binding(t, search, "[fixed]", "limit = 8", "[restrictions]", `sources = ["filesystem:docs"]`)
		content[".ctx/mcps/default/"+s+"/mcp.json"] = server(s, "")
	}
	p := project(b, content)
	yesterday := time.Now().Add(-24 * time.Hour)
	must(b, filepath.WalkDir(p.Root, func(path string, _ fs.DirEntry, _ error) error { return os.Chtimes(path, yesterday, yesterday) }))
	return p
}

func BenchmarkLoad(b *testing.B) {
	for _, n := range []int{1000, 10000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			p := large(b, n)
			for b.Loop() {
				if s := p.Load(catalog()); len(s.Entries) != n+1 || len(s.Diagnostics) > 0 {
					b.Fatal(len(s.Entries), s.Diagnostics)
				}
			}
		})
	}
}

func BenchmarkReloadOneOf1000(b *testing.B) {
	loader := &layering.Loader{Project: large(b, 1000), Catalog: catalog(), KeepLastGood: true}
	loader.Load()
	for i := 0; b.Loop(); i++ {
		write(b, loader.Project, files{".ctx/agents/a0.toml": agent("a0", fmt.Sprintf(`description = "%d"`, i))})
		if got := loader.Load().Agents["a0"].Description; got != fmt.Sprint(i) {
			b.Fatalf("description %s after change %d", got, i)
		}
	}
}
