package engine_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/agt/agt/engine"
	"github.com/agt/agt/engine/enginetest"
	"github.com/agt/agt/engine/model"
	"github.com/agt/agt/index"
)

const (
	testModel     = "[models.default]\nprovider = 'test'\nmodel = 'one'\n"
	projectSource = "[connectors.filesystem.project]\nroot = '.'\nexclude_globs = ['.ctx/**']\n"
)

// readingFixture is a trusted project with these files, whose agent has the keys in agent and may do anything.
func readingFixture(t *testing.T, m model.Model, agent string, files map[string]string) fixture {
	t.Helper()
	f := fixture{t: t, dir: t.TempDir()}
	f.write(".ctx/config.toml", testModel+projectSource)
	f.write(".ctx/agents/tester.toml", "[agent]\nname = 'tester'\n"+agent+"\n[prompt]\nsystem = 'Test.'\n[agent.permissions]\n"+
		"allow = ['read_only', 'workspace_write', 'process_execute', 'external_side_effect']\n")
	for name, text := range files {
		f.write(name, text)
	}
	f = openFixture(t, f.dir, m)
	_, untrusted, err := f.Trust().List()
	must(t, err)
	must(t, f.Trust().Grant(t.Context(), untrusted))
	return f
}

func approveAll() engine.RunOptions {
	return engine.RunOptions{CallOptions: engine.CallOptions{Approve: []string{"*"}}}
}

func wantResult(t *testing.T, run *engine.Run, call int, want string) {
	t.Helper()
	if got := run.Calls[call].Result.Text; !strings.Contains(got, want) {
		t.Errorf("call %d gives %q, want it to hold %q", call, got, want)
	}
}

func TestARunFindsWhatItHasWritten(t *testing.T) {
	script := enginetest.Script(
		enginetest.Calls(
			enginetest.Call("workspace.patch", `{"path":"a.md","old_text":"zebra","new_text":"horse"}`),
			enginetest.Call("search", `{"query":"horse"}`),
			enginetest.Call("get", `{"id":"a.md"}`),
		),
		enginetest.Call("process.exec", `{"argv":["git","config","--file","b.txt","pet.kind","otter"]}`),
		enginetest.Call("search", `{"query":"otter"}`),
		enginetest.Say("Done."),
	)
	f := readingFixture(t, script, "tools = ['search', 'get', 'workspace.patch', 'process.exec']", map[string]string{"a.md": "A zebra.\n"})
	run := f.start(approveAll())
	wantStop(t, run, "completed", "")
	wantResult(t, run, 1, "a.md:1-1\nA horse.\n")
	wantResult(t, run, 2, "1\tA horse.\n")
	wantResult(t, run, 4, "kind = otter")
}

func TestAModelIsOfferedOnlyUsableModesAndSources(t *testing.T) {
	const (
		docs      = "[connectors.filesystem.docs]\nroot = 'docs'\n"
		embedding = "[embedding]\nprovider = 'ollama'\nmodel = 'm'\ndims = 2\n"
		binding   = "schema_version = 1\n[tool]\nname = 'find'\nimplementation = 'builtin.retrieval.search'\n"
	)
	for _, c := range []struct{ config, binding, want string }{
		{"", "", "[limit query since] []"},
		{embedding, "", "[limit mode query since] []"},
		{docs, "", "[limit query since source] [filesystem:docs filesystem:project]"},
		{docs, "[config]\nsource = 'filesystem:docs'\n", "[limit query since] []"},
	} {
		script := enginetest.Script(enginetest.Say("Done."))
		f := readingFixture(t, script, "tools = ['find']", map[string]string{
			".ctx/config.toml": testModel + projectSource + c.config, ".ctx/tools/find.toml": binding + c.binding, "docs/a.md": "",
		})
		f.start(engine.RunOptions{NoSync: true})
		var schema struct {
			Properties map[string]struct{ Enum []string }
		}
		must(t, json.Unmarshal(script.Requests()[0].Tools[0].InputSchema, &schema))
		if got := fmt.Sprint(slices.Sorted(maps.Keys(schema.Properties)), schema.Properties["source"].Enum); got != c.want {
			t.Errorf("with %q and %q the schema has %s, want %s", c.config, c.binding, got, c.want)
		}
	}
}

func TestThePromptAndAnUnknownToolUseTheOfferedNames(t *testing.T) {
	script := enginetest.Script(enginetest.Call("grep", "{}"), enginetest.Say("Done."))
	server := httptest.NewServer(script)
	defer server.Close()
	f := openFixture(t, t.TempDir(), nil)
	_, err := f.Resources().Init(t.Context())
	must(t, err)
	f.write(".ctx/config.toml", projectSource+"[models.default]\nprovider = 'ollama'\nmodel = 'm'\nbase_url = '"+server.URL+"'\n")
	f.Reload()
	_, untrusted, err := f.Trust().List()
	must(t, err)
	must(t, f.Trust().Grant(t.Context(), untrusted))
	_, err = f.Runs().Start(t.Context(), "project-researcher", "go", engine.RunOptions{})
	must(t, err)

	last := script.Requests()[1]
	offered := toolNames(last)
	if named := regexp.MustCompile(`project[._][a-z]+`).FindAllString(last.System, -1); !slices.Equal(named, offered) {
		t.Errorf("the starter prompt names %v, and the model is offered %v", named, offered)
	}
	const want = `unknown tool "grep"; the tools are "project_search", "project_get"`
	if got := last.Messages[len(last.Messages)-1].Parts[0].Result.Text; !strings.HasSuffix(got, want) {
		t.Errorf("the model reads %q, want %q", got, want)
	}
}

func TestAnErrorNamesItsToolAsTheModelKnowsIt(t *testing.T) {
	script := enginetest.Script(enginetest.Calls(
		enginetest.Call("workspace_read", "{}"),
		enginetest.Call("workspace_create", `{"path":"f","text":""}`),
		enginetest.Call("workspace_read", `{"path":"workspace.read"}`),
	), enginetest.Say("Done."))
	server := httptest.NewServer(script)
	defer server.Close()
	config := "[models.default]\nprovider = 'ollama'\nmodel = 'm'\nbase_url = '" + server.URL + "'\n"
	f := readingFixture(t, nil, "tools = ['workspace.read', 'workspace.create']", map[string]string{".ctx/config.toml": config})
	f.start(engine.RunOptions{})

	var read strings.Builder
	for _, message := range script.Requests()[1].Messages {
		for _, part := range message.Parts {
			if part.Result != nil {
				read.WriteString(part.Result.Text + "\n")
			}
		}
	}
	for _, want := range []string{"invalid arguments for workspace_read:", "workspace_create was denied:", `"workspace.read"`} {
		if !strings.Contains(read.String(), want) {
			t.Errorf("the model does not read %q in:\n%s", want, &read)
		}
	}
}

func toolNames(req model.Request) (names []string) {
	for _, t := range req.Tools {
		names = append(names, t.Name)
	}
	return names
}

func TestARunFollowsAServersToolsWithinItsLock(t *testing.T) {
	const server = `{"mcpServers":{"s":{"command":"mcptest","args":["-changing","-protocol","2025-11-25"],"cwd":"${project}"}}}`
	for locked, want := range map[bool]string{false: "change echo late peek", true: "change peek"} {
		script := enginetest.Script(enginetest.Call("mcp.s.change", "{}"), enginetest.Say("Done."))
		f := readingFixture(t, script, "mcps = ['s']", map[string]string{".ctx/mcps/default/s/mcp.json": server})
		if locked {
			_, err := f.Servers().Lock(t.Context(), "s", false)
			must(t, err)
		}
		wantStop(t, f.start(approveAll()), "completed", "")
		if got := strings.ReplaceAll(strings.Join(toolNames(script.Requests()[1]), " "), "mcp.s.", ""); got != want {
			t.Errorf("locked: %v; the model is offered %s, want %s", locked, got, want)
		}

		box, err := f.Tools().Open(t.Context(), "tester", approveAll().CallOptions)
		must(t, err)
		_, err = box.Call(t.Context(), "mcp.s.change", nil)
		must(t, err)
		if changed, err := box.Refresh(t.Context()); !changed || len(box.List()) != len(strings.Fields(want)) {
			t.Errorf("locked: %v; a client is offered %d tools, want %s: %v", locked, len(box.List()), want, err)
		}
		must(t, box.Close())
	}
}

func TestAServersChangeOfToolsIsNobodysEdit(t *testing.T) {
	const server = `{"mcpServers":{"s":{"command":"mcptest","args":["-changing","-protocol","2025-11-25"],"cwd":"${project}"}}}`
	const agent = "[agent]\nname = 'tester'\nmcps = ['s']\ntools = ['resource_write']\n[prompt]\nsystem = 'Test.'\n" +
		"[agent.permissions]\nallow = ['external_side_effect', 'resource_management']\n"
	script := enginetest.Script(
		enginetest.Call("mcp.s.change", "{}"),
		enginetest.Call("resource_write", `{"kind":"agent","reference":"idle","data":{"description":"Rests"}}`),
		enginetest.Say("Done."),
	)
	f := readingFixture(t, script, "", map[string]string{
		".ctx/mcps/default/s/mcp.json": server,
		".ctx/agents/tester.toml":      agent,
		".ctx/agents/idle.toml":        "[agent]\nname = 'idle'\n[prompt]\nsystem = 'Wait.'\n",
	})
	wantStop(t, f.start(approveAll()), "completed", "")
	if !strings.Contains(f.read(".ctx/agents/idle.toml"), "Rests") {
		t.Fatal("the run made no edit")
	}
	for _, message := range script.Requests()[2].Messages {
		if strings.Contains(message.Text(), "someone else") {
			t.Errorf("the model is told: %s", message.Text())
		}
	}
}

func TestAPatchThatWaitedWritesOnlyWhatWasShown(t *testing.T) {
	const meanwhile = "test: quiet\nlive: debug=off\n"
	patch := enginetest.Call("workspace.patch", `{"path":"f","old_text":"debug=off","new_text":"debug=on"}`)
	f := readingFixture(t, enginetest.Script(patch, enginetest.Say("Done.")), "tools = ['workspace.patch']",
		map[string]string{"f": "test: debug=off\nlive: quiet\n"})
	options := engine.RunOptions{CallOptions: engine.CallOptions{OnApproval: "wait"}}
	options.Announce = func(approval engine.Approval) {
		f.write("f", meanwhile)
		_, err := f.Approvals().Decide(t.Context(), approval.ID, true)
		must(t, err)
	}
	run := f.start(options)
	wantResult(t, run, 0, "not the change that was approved")
	if got := f.read("f"); got != meanwhile {
		t.Errorf("the file holds %q", got)
	}
}

func TestAKnownCredentialCannotBeReadInParts(t *testing.T) {
	read := enginetest.Call("workspace.read", `{"path":"f","start_column":2}`)
	f := readingFixture(t, enginetest.Script(read, enginetest.Say("Done.")), "tools = ['workspace.read']", map[string]string{"f": apiKey})
	wantResult(t, f.start(engine.RunOptions{}), 0, "1\tredacted by agt]\n")
}

func TestAFileIsNotReplacedInTheTurnThatFirstReadsIt(t *testing.T) {
	read := enginetest.Call("workspace.read", `{"path":"f"}`)
	write := func(text string) enginetest.Turn {
		return enginetest.Call("workspace.write", `{"path":"f","text":"`+text+`"}`)
	}
	m := enginetest.Script(enginetest.Calls(read, write("blind")), enginetest.Calls(write("one"), write("two")), enginetest.Say("Done."))
	f := newFixture(t, m, "")
	f.write("f", "a person's line\n")
	f.write(".ctx/agents/tester.toml", strings.Replace(f.read(".ctx/agents/tester.toml"), "tools = []", "tools = ['workspace.read', 'workspace.write']", 1))
	f.Reload()
	var got []string
	for _, call := range f.start(allowWrites()).Calls {
		got = append(got, string(call.Status))
	}
	if want := "completed failed completed completed"; strings.Join(got, " ") != want || f.read("f") != "two" {
		t.Errorf("the calls are %q, and the file holds %q", got, f.read("f"))
	}
}

func TestACitationFromTheProjectsRootOpensTheIndexedText(t *testing.T) {
	f := newFixture(t, enginetest.Script(), "")
	f.write(".ctx/config.local.toml", "[connectors.filesystem.papers]\nroot = 'papers'\n")
	f.write("papers/p.html", "<html><body><p>A heron.</p></body></html>")
	f.Reload()
	_, err := f.Knowledge().Sync(t.Context(), index.SyncOptions{})
	must(t, err)
	for _, name := range []string{"p.html", "papers/p.html"} {
		if document, err := f.Knowledge().Cited(t.Context(), name); err != nil || document.Body != "A heron.\n" {
			t.Errorf("%s gives %q, %v", name, document.Body, err)
		}
	}
}
