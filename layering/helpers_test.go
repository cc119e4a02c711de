package layering_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/agt/agt/layering"
	"github.com/agt/agt/resources"
)

// files maps a path to its text. "~/" stands for the global folder.
type files map[string]string

func catalog() layering.Catalog {
	readOnly := []resources.Capability{resources.ReadOnly}
	return layering.Catalog{
		Providers: []string{"extractive", "openai"},
		Profiles:  []string{"compiled"},
		Implementations: []layering.Implementation{
			{
				Name: "builtin.retrieval.search", Tool: "search", Description: "Search", Needs: readOnly, Enforces: []string{"sources"},
				InputSchema:  json.RawMessage(`{"type":"object","properties":{"query":{"type":"string"},"limit":{"type":"integer"}},"required":["query"]}`),
				ConfigSchema: json.RawMessage(`{"type":"object","properties":{"source":{"type":"string"}}}`),
			},
			{
				Name: "builtin.scoped_file_read", Tool: "workspace.read", Needs: readOnly, Enforces: []string{"paths"},
				InputSchema:  json.RawMessage(`{"type":"object"}`),
				ConfigSchema: json.RawMessage(`{"type":"object","properties":{"root":{"type":"string"}},"required":["root"]}`),
			},
			{Tool: "sources", Needs: readOnly},
		},
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func tempDir(t testing.TB) string {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	return dir
}

func env(pairs ...string) func(string) string {
	return func(key string) string {
		if i := slices.Index(pairs, key); i >= 0 {
			return pairs[i+1]
		}
		return ""
	}
}

func project(t testing.TB, content files) layering.Project {
	t.Helper()
	base := tempDir(t)
	root, global := filepath.Join(base, "project"), filepath.Join(base, "global")
	must(t, os.MkdirAll(filepath.Join(root, ".ctx"), 0o755))
	write(t, layering.Project{Root: root, GlobalDir: global}, content)
	p, err := layering.Locate(root, layering.Options{Getenv: env("CTX_CONFIG_DIR", global)})
	must(t, err)
	return p
}

func write(t testing.TB, p layering.Project, content files) {
	t.Helper()
	for name, text := range content {
		path := p.Abs(name)
		if rest, ok := strings.CutPrefix(name, "~/"); ok {
			path = filepath.Join(p.GlobalDir, rest)
		}
		must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		must(t, os.WriteFile(path, []byte(text), 0o644))
	}
}

func agent(name string, lines ...string) string {
	return fmt.Sprintf("[agent]\nname = %q\n%s\n[prompt]\nsystem = \"Help.\"\n", name, strings.Join(lines, "\n"))
}

func binding(name, implementation string, lines ...string) string {
	return fmt.Sprintf("[tool]\nname = %q\nimplementation = %q\n%s\n", name, implementation, strings.Join(lines, "\n"))
}

func server(name, extra string) string {
	return fmt.Sprintf(`{"mcpServers": {%q: {"command": "run", "cwd": "${project}"%s}}}`, name, extra)
}

// report prints diagnostics with their hints, the global folder as "~".
func report(p layering.Project, ds resources.Diagnostics) []string {
	var lines []string
	for _, d := range ds {
		lines = append(lines, strings.ReplaceAll(d.String()+" | "+d.Hint, filepath.ToSlash(p.GlobalDir), "~"))
	}
	return lines
}

// usable lists what the snapshot's maps hold.
func usable(s *layering.Snapshot) string {
	var ids []string
	for _, e := range s.Entries {
		held := map[resources.Kind]bool{
			resources.KindAgent:    s.Agents[e.Name] != nil,
			resources.KindProfile:  s.Profiles[e.Name] != nil,
			resources.KindTool:     s.Bindings[e.Name] != nil || s.ScriptTools[e.Name] != nil,
			resources.KindMCP:      s.Servers[e.Name] != nil,
			resources.KindSchedule: s.Schedules[e.Name] != nil,
		}[e.Kind]
		if e.Kind != resources.KindConfig && held != e.Valid {
			ids = append(ids, "MISMATCH")
		}
		if held {
			ids = append(ids, e.String())
		}
	}
	return strings.Join(ids, " ")
}

// expect checks what is usable, and that each diagnostic contains its want.
func expect(t *testing.T, s *layering.Snapshot, wantUsable string, want ...string) {
	t.Helper()
	if got := usable(s); got != wantUsable {
		t.Errorf("usable: %q, want %q", got, wantUsable)
	}
	if got := report(s.Project, s.Diagnostics); !slices.EqualFunc(got, want, strings.Contains) {
		t.Errorf("diagnostics:\n%s\nwant:\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}
