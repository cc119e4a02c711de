package authority

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/agt/agt/layering"
	"github.com/agt/agt/resources"
)

const (
	config   = ".ctx/config.toml"
	reviewer = ".ctx/agents/reviewer.toml"
	search   = ".ctx/tools/search.toml"
	read     = ".ctx/tools/read.toml"
	files    = ".ctx/mcps/default/files/mcp.json"
	tracker  = ".ctx/mcps/team/tracker/mcp.json"
	lock     = ".ctx/mcps/team/tracker/tools.lock"
	nightly  = ".ctx/schedules/nightly.toml"
	notify   = ".ctx/tools/notify.lua"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // The command line can still choose another.
	os.Exit(m.Run())
}

type project map[string]string

func base() project {
	return project{
		".gitignore": ".env\n",
		config: `[models.default]
provider = "openai"
model = "small"

[connectors.filesystem.docs]
root = "docs"
include_globs = ["**/*.md", "**/*.txt"]
exclude_globs = ["**/private/**"]

[connectors.filesystem.code]
root = "src"

[tools.script.notify]
path = ".ctx/tools/notify.lua"
allow_hosts = ["chat.example"]
channel = "reviews"

[agents.inline.helper]
description = "Helps"
tools = ["docs.read"]
system_prompt = "Help."
`,
		reviewer: `[agent]
name = "reviewer"
description = "Reviews"
tools = ["docs.search", "docs.read", "workspace.patch", "notify"]
mcps = ["files", "team/tracker"]

[agent.permissions]
allow = ["read_only"]
require_approval = ["workspace_write", "network", "external_side_effect"]

[prompt]
system = "Review."
`,
		search: `schema_version = 1
[tool]
name = "docs.search"
implementation = "builtin.retrieval.search"
description = "Search"
[fixed]
limit = 8
[restrictions]
sources = ["filesystem:docs"]
`,
		read: `schema_version = 1
[tool]
name = "docs.read"
implementation = "builtin.scoped_file_read"
description = "Read"
[config]
root = "docs"
[restrictions]
paths = ["docs/guide", "docs/*.md"]
`,
		files: `{"mcpServers": {"files": {
"command": "node",
"args": ["${project}/server.js", "--rules=rules.json"],
"cwd": "${project}",
"env": {"MODE": "safe"},
"deny_tools": ["delete_*"]
}}}`,
		tracker: `{"mcpServers": {"tracker": {
"url": "https://tracker.example/mcp",
"bearer_token_env_var": "TRACKER_TOKEN"
}}}`,
		lock: `{"tools": [
{"name": "list", "description": "Lists", "input_schema": {"type": "object"}, "annotations": {"readOnlyHint": true}}
]}`,
		nightly: `[schedule]
name = "nightly"
agent = "reviewer"
input = "Review the day."
cron = "0 3 * * *"
`,
		notify: `tool = { name = "notify", description = "Notifies", parameters = {} }
function tool.execute(params, context)
  return "sent"
end
`,
		"server.js":  "start()\nserve()\n",
		"rules.json": "{}\n",
	}
}

// edit replaces text in a file. With no old text it sets the file, or deletes it.
type edit struct{ file, old, new string }

func (p project) with(edits ...edit) (project, bool) {
	p = maps.Clone(p)
	for _, e := range edits {
		switch {
		case e.old == "" && e.new == "":
			delete(p, e.file)
		case e.old == "":
			p[e.file] = e.new
		case !strings.Contains(p[e.file], e.old):
			return p, false
		default:
			p[e.file] = strings.Replace(p[e.file], e.old, e.new, 1)
		}
	}
	return p, true
}

func (p project) state() *State {
	root := fstest.MapFS{}
	for name, text := range p {
		root[name] = &fstest.MapFile{Data: []byte(text)}
	}
	dir, _ := filepath.Abs("project")
	open := json.RawMessage(`{"type":"object"}`)
	builtin := func(tool, name string, need resources.Capability, traits resources.Traits, enforces ...string) layering.Implementation {
		needs := []resources.Capability{need}
		return layering.Implementation{Tool: tool, Name: name, ConfigSchema: open, Needs: needs, Traits: traits, Enforces: enforces}
	}
	catalog := layering.Catalog{Implementations: []layering.Implementation{
		builtin("search", "builtin.retrieval.search", resources.ReadOnly, resources.Traits{ReadsSources: true}, "sources"),
		builtin("workspace.read", "builtin.scoped_file_read", resources.ReadOnly, resources.Traits{ReadsFiles: true}, "paths"),
		builtin("workspace.patch", "builtin.scoped_file_patch", resources.WorkspaceWrite, resources.Traits{WritesFiles: true}, "paths"),
		builtin("process.exec", "builtin.process_exec", resources.ProcessExecute, resources.Traits{RunsProgram: true}),
	}}
	ctx := filepath.Join(dir, ".ctx")
	return Of(layering.Project{Root: dir, Dir: ctx, ConfigFile: filepath.Join(ctx, "config.toml")}.LoadShared(root, catalog), root)
}

func lines(changes []Change) []string {
	var all []string
	for _, c := range changes {
		sign := map[Direction]string{Widened: "+", Narrowed: "-"}[c.Direction]
		all = append(all, fmt.Sprintf("%s %s %s @%s:%d", sign, c.Agent, c.What, strings.TrimPrefix(c.File, ".ctx/"), c.Line))
	}
	return all
}

type example struct {
	name  string
	edits []edit
	want  string
}

func TestDiff(t *testing.T) {
	if problems := base().state().snapshot.Diagnostics; problems.HasErrors() {
		t.Fatal(problems)
	}
	for _, test := range examples() {
		t.Run(test.name, func(t *testing.T) {
			after, ok := base().with(test.edits...)
			if !ok {
				t.Fatal("an edit does not apply")
			}
			if problems := after.state().snapshot.Diagnostics; problems.HasErrors() != strings.Contains(test.name, "invalid") {
				t.Fatalf("diagnostics: %v", problems)
			}
			got := strings.Join(lines(Diff(base().state(), after.state())), "\n")
			if got != strings.TrimSpace(test.want) {
				t.Errorf("got:\n%s\nwant:\n%s", got, test.want)
			}
		})
	}
}

func TestBecomingValidWidens(t *testing.T) {
	broken, _ := base().with(edit{search, "limit = 8", "limit = "})
	// The name of a binding that does not parse may be unknown; its user then depends on the unknown.
	if got := Diff(broken.state(), base().state()); len(got) == 0 || got[0].Direction != Widened {
		t.Errorf("repairing a binding: %v", lines(got))
	}
	broken, _ = base().with(edit{reviewer, "description", "describe"})
	got := lines(Diff(broken.state(), base().state()))
	if want := "+ reviewer was invalid, and can now run @agents/reviewer.toml:2"; len(got) < 5 || got[0] != want {
		t.Errorf("got %q, want %q and then what it can do", got, want)
	}
}

func TestAgentThatNeedsTheGlobalLayerStillCounts(t *testing.T) {
	before, _ := base().with(edit{reviewer, `"notify"]`, `"notify", "personal.tool"]` + "\nmodel = \"personal\""})
	after, _ := before.with(edit{reviewer, `allow = ["read_only"]`, `allow = ["read_only", "process_execute"]`})
	want := []string{"+ reviewer is now permitted to run any program (process_execute) without approval @agents/reviewer.toml:9"}
	if diff := cmp.Diff(want, lines(Diff(before.state(), after.state()))); diff != "" {
		t.Error(diff)
	}
}

func TestRemovingAnOverrideWidens(t *testing.T) {
	before, _ := base().with(edit{reviewer, "[agent]\n", "[agent]\noverride = true\n"})
	after, _ := before.with(edit{file: reviewer})
	if got := Diff(before.state(), after.state()); len(got) != 1 || got[0].Direction != Widened {
		t.Errorf("got %v", lines(got))
	}
}

func anyProject(t *rapid.T, from project, label string) project {
	for _, e := range rapid.SliceOfN(rapid.SampledFrom(examples()), 0, 4).Draw(t, label) {
		if next, ok := from.with(e.edits...); ok {
			from = next
		}
	}
	return from
}

func TestProperties(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		first := anyProject(t, base(), "before")
		a, b := first.state(), anyProject(t, first, "after").state()
		if got := Diff(a, first.state()); len(got) > 0 {
			t.Fatalf("a project differs from itself: %v", lines(got))
		}
		forth, back := Diff(a, b), Diff(b, a)
		for _, change := range forth {
			if change.File == "" || change.Line < 1 {
				t.Fatalf("no position: %+v", change)
			}
			undone := func(c Change) bool {
				return c.Agent == change.Agent && (change.Direction == Widened || c.Direction == Widened)
			}
			// To ignore more is too common to report.
			if change.File != ".gitignore" && !slices.ContainsFunc(back, undone) {
				t.Fatalf("%v is not reported when reversed: %v", lines([]Change{change}), lines(back))
			}
		}
	})
}

// A new setting must be given a rank here, or be declared to have no bearing.
func TestEveryFieldIsConsidered(t *testing.T) {
	for value, known := range map[any][2]string{
		&resources.Agent{}:        {"Name Override Model Harness Tools MCPs Skills Memory Execution Permissions Delegation Sandbox Output", "Origin Description Prompt"},
		&resources.Memory{}:       {"Enabled RetentionDays Scope"},
		&resources.Execution{}:    {"MaxTurns TimeoutSeconds MaxTotalTokens MaxToolCalls MaxCostUSD"},
		&resources.Binding{}:      {"Name Implementation Config Fixed Restrictions Sandbox", "Origin Description Override"},
		&resources.Sandbox{}:      {"Write Read Network Env"},
		&resources.Restrictions{}: {"Sources Paths MaxOutputBytes"},
		&resources.ScriptTool{}:   {"Name AllowHosts AllowEnv Script", "Origin Description InputSchema"},
		&resources.Schedule{}:     {"Name Override Agent Input Cron Timezone Enabled Worktree OnFailure", "Origin"},
		&resources.Connector{}: {
			"Type Root IncludeGlobs ExcludeGlobs FollowSymlinks RespectGitignore MaxFileBytes TextOnly URL Branch " +
				"Bucket Prefix Region EndpointURL Script AllowHosts AllowEnv",
			"Origin",
		},
		&resources.Model{}: {
			"Provider Model BaseURL APIKeyEnv Fallback Price Gateway HTTPHeaders EnvHTTPHeaders APIKeyCommand ExtraBody",
			"Origin API Temperature MaxOutputTokens ReasoningEffort ContextWindow TimeoutSeconds",
		},
		&resources.Server{}: {
			"Name Category Disabled Transport Command Args Cwd Env URL BearerTokenEnvVar HTTPHeaders EnvHTTPHeaders " +
				"OAuth TrustReadOnlyHint AllowTools DenyTools Lock Roots Instructions Sandbox",
			"Origin Description Override StartupTimeoutSeconds TimeoutSeconds Resumable Watch",
		},
	} {
		for _, field := range reflect.VisibleFields(reflect.TypeOf(value).Elem()) {
			if field.IsExported() && !slices.Contains(strings.Fields(known[0]+" "+known[1]), field.Name) {
				t.Errorf("%T.%s: does it bear on authority?", value, field.Name)
			}
		}
	}
}
