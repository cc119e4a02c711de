package manage_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/agt/agt/engine/internal/manage"
	"github.com/agt/agt/engine/internal/models/provider"
	"github.com/agt/agt/layering"
	"github.com/agt/agt/resources"
)

// files maps a path to its text. "~/" stands for the global folder.
type files map[string]string

const (
	agentFile  = ".ctx/agents/a.toml"
	serverFile = ".ctx/mcps/default/f/mcp.json"
	plainAgent = "[agent]\nname = \"a\"\n"
	server     = `{"mcpServers": {"f": {"command": "run", "cwd": "${project}"}}}`
	binding    = "[tool]\nname = \"t\"\nimplementation = \"builtin.retrieval.search\"\n"
)

var (
	agentA  = manage.Target{Kind: resources.KindAgent, Name: "a"}
	serverF = manage.Target{Kind: resources.KindMCP, Name: "f"}
)

type fixture struct {
	*manage.Manager
	t       *testing.T
	project layering.Project
}

func catalog() layering.Catalog {
	c := layering.Catalog{Providers: []string{"extractive", "openai", "anthropic"}}
	for _, name := range []string{"search", "get"} {
		c.Implementations = append(c.Implementations, layering.Implementation{
			Name: "builtin.retrieval." + name, Tool: name, Enforces: []string{"sources"}, ConfigSchema: []byte(`{}`),
		})
	}
	return c
}

func setup(t *testing.T, content files) fixture {
	root := t.TempDir()
	for name, text := range content {
		path := filepath.Join(root, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	p := layering.Project{Root: root, Dir: filepath.Join(root, ".ctx"), GlobalDir: filepath.Join(root, "~"), UseGlobal: true}
	return fixture{manage.New(p, catalog(), root), t, p}
}

// disk returns every file below the root.
func (f fixture) disk() files {
	all := files{}
	root := os.DirFS(f.project.Root)
	err := fs.WalkDir(root, ".", func(name string, e fs.DirEntry, err error) error {
		if err != nil || e.IsDir() {
			return err
		}
		data, err := fs.ReadFile(root, name)
		all[name] = string(data)
		return err
	})
	if err != nil {
		f.t.Fatal(err)
	}
	return all
}

func (f fixture) apply(request manage.Request) *manage.Plan {
	f.t.Helper()
	plan, err := f.Apply(f.t.Context(), request, nil)
	if err != nil {
		f.t.Fatal(err)
	}
	return plan
}

func (f fixture) expect(file, want string) {
	f.t.Helper()
	if diff := cmp.Diff(want, f.disk()[file]); diff != "" {
		f.t.Errorf("%s (-want +got):\n%s", file, diff)
	}
}

func set(value any, path ...string) []resources.Edit {
	return []resources.Edit{resources.Set(value, path...)}
}

func TestRefusalsChangeNothing(t *testing.T) {
	global := func(t manage.Target) manage.Target { t.Global = true; return t }
	stale := agentA
	stale.Revision = "0123"
	used := files{serverFile: server, agentFile: plainAgent + "mcps = [\"f\"]\n"}
	tests := []struct {
		name    string
		files   files
		request manage.Request
		want    string
	}{
		{"exists", files{".ctx/agents/other.toml": plainAgent}, manage.Write{Target: agentA, Mode: manage.Create}, "already exists, at .ctx/agents/other.toml"},
		{"file taken", files{agentFile: "[agent]\nname = \"b\"\n"}, manage.Write{Target: agentA}, "holds something else"},
		{"missing", nil, manage.Write{Target: agentA, Mode: manage.Update}, `no agent is named "a"`},
		{"bad name", nil, manage.Write{Target: manage.Target{Kind: resources.KindAgent, Name: "../x"}}, "not a valid name"},
		{"bad category", nil, manage.Save{Target: manage.Target{Kind: resources.KindMCP, Name: "../f"}, Text: []byte(server)}, "not a valid name"},
		{"invalid result", files{agentFile: plainAgent}, manage.Write{Target: agentA, Add: manage.Lists{Tools: []string{"serch"}}}, `unknown tool "serch"`},
		{"unparsed file", files{agentFile: "[agent\n"}, manage.Write{Target: agentA}, ".ctx/agents/a.toml:1:"},
		{"unparsed server", files{serverFile: "{"}, manage.Save{Target: serverF, Text: []byte(server)}, serverFile + ":1:"},
		{"stale revision", files{agentFile: plainAgent}, manage.Save{Target: stale, Text: []byte(plainAgent)}, "has changed since"},
		{"stale delete", files{agentFile: plainAgent}, manage.Delete{Target: stale}, "has changed since"},
		{"rename", files{agentFile: plainAgent}, manage.Write{Target: agentA, Edits: set("b", "agent", "name")}, "defines agent/b, not agent/a"},
		{"other layer", files{"~/agents/a.toml": plainAgent}, manage.Write{Target: agentA, Mode: manage.Update}, "is in the global layer"},
		{"no override", files{"~/agents/a.toml": plainAgent}, manage.Write{Target: agentA, Mode: manage.Create}, "already defined in the global layer"},
		{"global breaks project", files{agentFile: plainAgent}, manage.Write{Target: global(agentA)}, "already defined in the global layer"},
		{"shadowed and invalid", files{agentFile: plainAgent + "override = true\n", "~/agents/a.toml": plainAgent}, manage.Write{Target: global(agentA), Edits: set(1, "oops")}, "oops"},
		{"breaks another", files{serverFile: server, agentFile: plainAgent + "tools = [\"mcp.f.x\"]\n"},
			manage.Save{Target: serverF, Text: []byte(`{"command": "run", "deny_tools": ["x"]}`)}, `filters out the tool "x"`},
		{"in use", used, manage.Delete{Target: serverF}, "mcp/f is used by:\n  agent/a (.ctx/agents/a.toml)"},
		{"global user", files{serverFile: server, "~/agents/a.toml": used[agentFile]}, manage.Delete{Target: serverF, Recursive: true}, "is used by"},
		{"category in use", used, manage.Category{Name: "default", Delete: true}, "mcp/f"},
		{"detach a typo", used, manage.Write{Target: agentA, Remove: manage.Lists{MCPs: []string{"ff"}}}, `has no MCP server "ff"`},
		{"error in the pasted text", nil, manage.Save{Target: serverF, From: "in.json", Text: []byte("{\n\"command\": 1}")}, "in.json:2:12"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			f := setup(t, tt.files)
			before := f.disk()
			if _, err := f.Apply(t.Context(), tt.request, nil); err == nil || !strings.Contains(err.Error(), tt.want) {
				t.Errorf("got %v, want %q", err, tt.want)
			}
			if diff := cmp.Diff(before, f.disk()); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestAttachKeepsTheLayoutAndAdmitsCalls(t *testing.T) {
	f := setup(t, files{
		".ctx/mcps/team/f/mcp.json": server, ".ctx/agents/broken.toml": "not this request's concern",
		agentFile: "# Mine.\n[agent]\nname = \"a\" # short\n\n[agent.permissions]\nmode = \"read-only\"\n",
	})
	attach := manage.Write{Target: agentA, Add: manage.Lists{MCPs: []string{"f"}}}
	if plan := f.apply(attach); len(plan.Notes) != 1 || !strings.Contains(plan.Diff, "-mode = \"read-only\"\n") {
		t.Errorf("notes %q, diff:\n%s", plan.Notes, plan.Diff)
	}
	f.expect(agentFile, `# Mine.
[agent]
name = "a" # short
mcps = ["team/f"]

[agent.permissions]
allow = ["read_only"]
require_approval = ["external_side_effect"]
`)
	if plan := f.apply(attach); len(plan.Changes) > 0 {
		t.Errorf("attaching twice changed:\n%s", plan.Diff)
	}
	plan := f.apply(manage.Write{Target: agentA, Remove: attach.Add, Add: manage.Lists{Allow: []resources.Capability{resources.ExternalSideEffect}}})
	if a := plan.After.Agents["a"]; len(a.MCPs) > 0 || len(a.Permissions.Allow) != 2 || len(a.Permissions.RequireApproval) > 0 {
		t.Errorf("after detaching: %+v", a)
	}
}

func TestSetFields(t *testing.T) {
	f := setup(t, nil)
	for _, data := range []string{
		`{"name": "a", "tools": ["search"], "description": "Old", "prompt": "Help.", "execution": {"max_turns": 3}}`,
		`{"agent": {"description": null, "execution": {"timeout_seconds": 9}, "permissions": {"require_approval": ["network"]}}}`,
	} {
		w := manage.Write{Target: agentA}
		if err := w.SetFields([]byte(data)); err != nil {
			t.Fatal(err)
		}
		f.apply(w)
	}
	f.expect(agentFile, `#:schema ../schemas/agent.json

[agent]
name = "a"
tools = ["search"]

[agent.execution]
max_turns = 3
timeout_seconds = 9

[agent.permissions]
allow = ["read_only"]
require_approval = ["network"]

[prompt]
system = "Help."
`)
	schema, _ := resources.FileSchema(resources.KindAgent)
	f.expect(".ctx/schemas/agent.json", string(schema))
}

func TestWritersNeverLoseAChange(t *testing.T) {
	const writers = 8
	content := files{agentFile: plainAgent}
	for i := range writers {
		content[fmt.Sprintf(".ctx/tools/%d.toml", i)] = strings.Replace(binding, `"t"`, fmt.Sprintf(`"t%d"`, i), 1)
	}
	f := setup(t, content)
	var wg sync.WaitGroup
	for i := range writers {
		wg.Go(func() {
			request := manage.Write{Target: agentA, Add: manage.Lists{Tools: []string{fmt.Sprint("t", i)}}}
			if _, err := manage.New(f.project, catalog(), "").Apply(t.Context(), request, nil); err != nil {
				t.Error(err)
			}
		})
	}
	wg.Wait()
	if tools := f.project.Load(catalog()).Agents["a"].Tools; len(tools) != writers {
		t.Errorf("tools: %v", tools)
	}
}

func TestSaveKeepsCredentialsAndLineEnds(t *testing.T) {
	const secret = "ghp_0123456789abcdefghijABCDEFGHIJ012345"
	original := "{\"mcpServers\": {\"f\": {\r\n// mine\r\n\"env\": {\"TOKEN\": \"" + secret + "\"},\r\n\"args\": [\"--password\",\r\n\t\"hunter22\"],\r\n\"command\": \"run\", \"cwd\": \"${project}\"}}}\r\n"
	f := setup(t, files{serverFile: original})
	doc, err := f.Read(serverF)
	if err != nil || strings.Contains(doc.Text, secret) || strings.Contains(doc.Text, "hunter22") {
		t.Fatalf("%v: %s", err, doc.Text)
	}
	save := manage.Save{Target: serverF, Text: []byte(strings.Replace(doc.Text, "TOKEN", "OTHER_TOKEN", 1))}
	if _, err := f.Plan(save); err == nil || !strings.Contains(err.Error(), "asterisks") {
		t.Errorf("saving a mask: %v", err)
	}
	save.Revision, save.Text = doc.Revision, []byte(strings.Replace(doc.Text, "run", "walk", 1))
	if plan := f.apply(save); strings.Contains(plan.Diff, "hunter22") || plan.AddsCredential || plan.Revision == doc.Revision {
		t.Errorf("revision %s, diff:\n%s", plan.Revision, plan.Diff)
	}
	f.expect(serverFile, strings.Replace(original, "run", "walk", 1))
}

func TestSaveRepairsAFileThatWasRead(t *testing.T) {
	f := setup(t, files{".ctx/tools/file.toml": "[tool"})
	target := manage.Target{Kind: resources.KindTool, Name: "file"}
	doc, err := f.Read(target)
	if err != nil || !doc.Diagnostics.HasErrors() {
		t.Fatal(doc, err)
	}
	target.Revision = doc.Revision
	if plan := f.apply(manage.Save{Target: target, Text: []byte(binding)}); plan.ID.Name != "t" {
		t.Errorf("saved as %s", plan.ID)
	}
}

func TestServersGoToTheTopLevelFolder(t *testing.T) {
	f := setup(t, files{"mcps/README.md": ""})
	plan := f.apply(manage.Save{Target: manage.Target{Kind: resources.KindMCP, Name: "team/"}, Text: []byte(`{"servers": {"x": {"command": "run"}}}`)})
	if text := f.disk()["mcps/team/x/mcp.json"]; plan.After.Servers["team/x"].Cwd != "${project}" || !strings.Contains(text, `"$schema": "../../../.ctx/schemas/mcp.json"`) {
		t.Errorf("wrote %s", text)
	}
}

func TestRecursiveDelete(t *testing.T) {
	const config = "# Mine.\n[agents.inline.keep]\nsystem_prompt = \"Hi.\"\n"
	f := setup(t, files{
		serverFile: server, ".ctx/mcps/default/f/tools.lock": `{"tools": [{"name": "x", "description": "", "input_schema": {}}]}`,
		".ctx/tools/t.toml": "[tool]\nname = \"t\"\nimplementation = \"mcp.f.x\"\n", agentFile: plainAgent + "tools = [\"t\"]\n",
		".ctx/config.toml": config + "\n[agents.inline.p]\nsystem_prompt = \"Hi.\"\ntools = [\"t\"]\n",
	})
	plan := f.apply(manage.Category{Name: "default", Delete: true, Recursive: true})
	if s := f.project.Load(catalog()); len(s.Entries) != 2 || len(s.Categories) > 0 || len(s.Diagnostics) > 0 || len(plan.Files) != 5 {
		t.Errorf("left %v and %v, after %v", s.Entries, s.Categories, plan.Files)
	}
	f.expect(".ctx/config.toml", config)
	if kept, err := f.project.Trashed(resources.ID{Kind: resources.KindMCP, Name: "f"}); len(kept) != 2 {
		t.Errorf("in the trash: %v, %v", kept, err)
	}
}

func TestDeletingAnOverrideUncoversTheGlobalResource(t *testing.T) {
	f := setup(t, files{"~/tools/t.toml": binding, ".ctx/tools/t.toml": binding + "override = true\n", agentFile: plainAgent + "tools = [\"t\"]\n"})
	plan := f.apply(manage.Delete{Target: manage.Target{Kind: resources.KindTool, Name: "t"}})
	if plan.After.Agents["a"] == nil || len(plan.Notes) != 1 {
		t.Errorf("notes %q, diagnostics %v", plan.Notes, plan.After.Diagnostics)
	}
}

func TestInit(t *testing.T) {
	for key, name := range map[string]string{"": "extractive", "OPENAI_API_KEY": "openai", "ANTHROPIC_API_KEY": "anthropic"} {
		f := setup(t, nil)
		s := f.apply(manage.Init{Keys: func(name string) bool { return name == key }}).After
		chosen := s.Config.Models["default"]
		if chosen.Provider != name || s.Agents["project-researcher"] == nil || len(s.Diagnostics) > 0 {
			t.Errorf("with %q: %+v, %v", key, chosen, s.Diagnostics)
		}
		if want := provider.Named(name).DefaultModel; chosen.Model != want {
			t.Errorf("with %q the model is %q, want %q", key, chosen.Model, want)
		}
		before := f.disk()
		f.apply(manage.Init{})
		if diff := cmp.Diff(before, f.disk()); diff != "" {
			t.Errorf("a second init changed:\n%s", diff)
		}
	}
}
