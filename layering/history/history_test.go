package history

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/agt/agt/layering"
	"github.com/agt/agt/resources"
)

type fixture struct {
	testing.TB
	Repo
}

// newFixture makes a repository whose project lies in the folder below.
func newFixture(t testing.TB, below string, initArgs ...string) fixture {
	top := t.TempDir()
	f := at(t, filepath.Join(top, below))
	f.sh(append([]string{"init", "-q", "-b", "main", top}, initArgs...)...)
	return f
}

func at(t testing.TB, dir string) fixture {
	if err := os.MkdirAll(filepath.Join(dir, ".ctx"), 0o755); err != nil {
		t.Fatal(err)
	}
	global := t.TempDir()
	project, err := layering.Locate(dir, layering.Options{Getenv: func(name string) string { return map[string]string{"CTX_CONFIG_DIR": global}[name] }})
	if err != nil {
		t.Fatal(err)
	}
	return fixture{t, Repo{
		Project: project,
		Catalog: layering.Catalog{Providers: []string{"extractive"}, Implementations: []layering.Implementation{{Name: "builtin.retrieval.search", Tool: "search", Needs: []resources.Capability{resources.ReadOnly}}}},
		Environ: append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1",
			"GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.com", "GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.com"),
	}}
}

func (f fixture) sh(args ...string) string {
	f.Helper()
	output, err := f.git().run(f.Context(), nil, args...)
	if err != nil {
		f.Fatal(err)
	}
	return strings.TrimSpace(output)
}

// write takes pairs of names and texts. An empty text deletes.
func (f fixture) write(pairs ...string) {
	f.Helper()
	for i := 0; i < len(pairs); i += 2 {
		name := f.Project.Abs(pairs[i])
		err := os.MkdirAll(filepath.Dir(name), 0o755)
		if pairs[i+1] == "" {
			err = errors.Join(err, os.Remove(name))
		} else {
			err = errors.Join(err, os.WriteFile(name, []byte(pairs[i+1]), 0o755))
		}
		if err != nil {
			f.Fatal(err)
		}
	}
}

func (f fixture) read(file string) string {
	data, _ := f.Project.Read(file)
	return string(data)
}

func (f fixture) commitAll(message string, pairs ...string) {
	f.write(pairs...)
	f.sh("add", "-A")
	f.sh("commit", "-qm", message)
}

func (f fixture) snapshot() *layering.Snapshot { return f.Project.Load(f.Catalog) }

func summary(changes []Change) string {
	var all []string
	for _, c := range changes {
		line := c.Change + " " + c.String()
		for _, mark := range []struct {
			name string
			set  bool
		}{{" cosmetic", c.Cosmetic}, {" invalid", c.Invalid}, {" ignored", c.Ignored}, {" staged", c.Staged}} {
			if mark.set {
				line += mark.name
			}
		}
		all = append(all, line)
	}
	return strings.Join(all, "; ")
}

// wantStatus checks the status, and that Head's quick answer agrees with it.
func (f fixture) wantStatus(want string) {
	f.Helper()
	changes, err := f.Status(f.Context(), f.snapshot())
	if got := summary(changes); err != nil || got != want {
		f.Fatalf("status: got %q, %v; want %q", got, err, want)
	}
	if _, dirty, err := f.Head(f.Context(), f.snapshot()); err != nil || dirty != (want != "") {
		f.Fatalf("Head: dirty is %v, %v; the status is %q", dirty, err, want)
	}
}

func agent(name string, tools ...string) string {
	list := ""
	if len(tools) > 0 {
		list = `"` + strings.Join(tools, `", "`) + `"`
	}
	return fmt.Sprintf("[agent]\nname = %q\ndescription = \"d\"\ntools = [%s]\n[prompt]\nsystem = \"s\"\n", name, list)
}

const (
	a       = ".ctx/agents/a.toml"
	b       = ".ctx/agents/b.toml"
	config  = ".ctx/config.toml"
	tool    = ".ctx/tools/project-search.toml"
	binding = "schema_version = 1\n[tool]\nname = \"project.search\"\nimplementation = \"builtin.retrieval.search\"\ndescription = \"d\"\n"
	profile = "[agents.inline.p]\ndescription = \"d\"\ntools = []\nsystem_prompt = \"one\"\n"
	server  = `{"mcpServers": {"s": {"url": "https://example.com/mcp"}}}`
)

func TestStatus(t *testing.T) {
	for _, below := range []string{".", "services/a [1]"} {
		f := newFixture(t, below)
		f.wantStatus("")
		f.write(a, agent("a"), tool, binding, config, profile, "mcps/team/s/mcp.json", server, "README.md", "text", ".ctx/config.local.toml", "# mine")
		f.wantStatus("added agent/a; added config/config; added mcp/team/s; added profile/p; added tool/project.search")
		f.commitAll("first")
		for _, test := range []struct {
			pairs []string
			want  string
		}{
			{[]string{"README.md", "other", ".ctx/agents/a.toml~", "x"}, ""},
			{[]string{".ctx/config.local.toml", "# changed, and committed by now"}, "modified config/local cosmetic"},
			{[]string{a, strings.ReplaceAll(agent("a"), "\n", "\r\n")}, ""},
			{[]string{a, "# note\n" + agent("a")}, "modified agent/a cosmetic"},
			{[]string{a, "", b, agent("a")}, "modified agent/a cosmetic"},
			{[]string{a, agent("a", "search")}, "modified agent/a"},
			{[]string{a, agent("a", "serch")}, "modified agent/a invalid"},
			{[]string{a, agent("b")}, "deleted agent/a; added agent/b"},
			{[]string{tool, "[tool"}, "modified tool/project.search invalid"},
			{[]string{config, strings.Replace(profile, "one", "two", 1)}, "modified config/config; modified profile/p"},
			{[]string{config, "# note\n" + profile}, "modified config/config cosmetic"},
			{[]string{config, "[agents"}, "modified config/config invalid"},
			{[]string{config, ""}, "deleted config/config; deleted profile/p"},
			{[]string{"mcps/team/s/mcp.json", ""}, "deleted mcp/team/s"},
			{[]string{"mcps/team/s/tools.lock", `{"tools": []}`}, "modified mcp/team/s"},
			{[]string{".gitignore", "b.toml", b, agent("b")}, "added agent/b ignored"},
		} {
			f.write(test.pairs...)
			f.wantStatus(test.want)
			f.sh("checkout", "-q", ".")
			f.sh("clean", "-qfx")
		}
	}
}

func TestKindsOfRepository(t *testing.T) {
	origin := newFixture(t, ".")
	origin.commitAll("first", a, agent("a"), "docs/x.md", "text")
	origin.commitAll("second", a, agent("a", "search"))
	origin.sh("config", "uploadpack.allowFilter", "true")
	url := "file://" + filepath.ToSlash(origin.Project.Root)
	clone := func(t *testing.T, args ...string) fixture {
		dir := t.TempDir()
		origin.sh(append(append([]string{"clone", "-q"}, args...), dir)...)
		return at(t, dir)
	}
	for name, make := range map[string]func(*testing.T) fixture{
		"packed":  func(t *testing.T) fixture { return clone(t, url) },
		"shared":  func(t *testing.T) fixture { return clone(t, "--shared", origin.Project.Root) },
		"partial": func(t *testing.T) fixture { return clone(t, "--filter=blob:none", url) },
		"sparse, split index": func(t *testing.T) fixture {
			f := clone(t, url)
			f.sh("sparse-checkout", "set", ".ctx")
			f.sh("update-index", "--split-index")
			return f
		},
		"linked worktree": func(t *testing.T) fixture {
			dir := t.TempDir()
			origin.sh("worktree", "add", "-q", "--detach", dir)
			return at(t, dir)
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := make(t)
			f.wantStatus("")
			changes, err := f.Diff(t.Context(), f.snapshot(), "HEAD~1")
			if err != nil || len(changes) != 1 || !strings.Contains(changes[0].Patch, "-tools = []\n+tools = [\"search\"]\n") {
				t.Fatalf("got %+v, %v", changes, err)
			}
			f.write(b, agent("b"))
			commit, err := f.Commit(t.Context(), "third")
			if head, _, _ := f.Head(t.Context(), f.snapshot()); err != nil || head != commit.Hash || head != f.sh("rev-parse", "HEAD") {
				t.Fatalf("got %+v, %v; Head is %s", commit, err, head)
			}
			f.wantStatus("")
		})
	}
	t.Run("shallow", func(t *testing.T) {
		f := clone(t, "--depth=1", url)
		if commits, err := f.Repo.Log(t.Context(), f.snapshot(), nil, 0); err != nil || len(commits) != 1 {
			t.Errorf("got %+v, %v", commits, err)
		}
		if _, err := f.Diff(t.Context(), f.snapshot(), "HEAD~1"); resources.CodeOf(err) != "not_found" {
			t.Errorf("got %v", err)
		}
	})
}

func TestUnreadableRepositorySaysWhy(t *testing.T) {
	f := newFixture(t, ".")
	f.commitAll("first", a, agent("a"))
	blob := f.sh("rev-parse", "HEAD:"+a)
	f.write(".git/objects/"+blob[:2]+"/"+blob[2:], "")
	if _, err := f.Diff(t.Context(), f.snapshot(), ""); err == nil || !strings.Contains(err.Error(), blob) {
		t.Errorf("a lost object must not pass for a missing file: %v", err)
	}
}

func TestTreeIsAnFS(t *testing.T) {
	f := newFixture(t, "sub")
	f.commitAll("first", a, agent("a"), "x/y/z.txt", "z", "x.txt", "x")
	if err := f.At(t.Context(), "main", func(root fs.FS) error { return fstest.TestFS(root, a, "x/y/z.txt", "x.txt") }); err != nil {
		t.Error(err)
	}
}

func TestLinks(t *testing.T) {
	f := newFixture(t, ".")
	f.write("common/a.toml", agent("a"))
	if err := os.Symlink("../common", f.Project.Abs(".ctx/agents")); err != nil {
		t.Skip(err)
	}
	f.commitAll("first")
	f.wantStatus("")
	f.write("common/a.toml", agent("a", "search"))
	f.wantStatus("modified agent/a")
	if _, err := f.Commit(t.Context(), "second"); err != nil {
		t.Fatal(err)
	}
	f.wantStatus("")
}

func TestDiffFromMergeBaseMasksCredentials(t *testing.T) {
	f := newFixture(t, ".")
	f.commitAll("first", a, agent("a"))
	f.sh("branch", "topic")
	f.commitAll("elsewhere", b, agent("b"))
	f.sh("checkout", "-q", "topic")
	f.write("mcps/team/s/mcp.json", strings.Replace(server, `"url"`, `"http_headers": {"X-Api-Key": "hunter2hunter2"}, "url"`, 1))
	changes, err := f.Diff(t.Context(), f.snapshot(), "main...")
	if err != nil || summary(changes) != "added mcp/team/s" || strings.Contains(changes[0].Patch, "hunter2") {
		t.Errorf("got %+v, %v", changes, err)
	}
}

func TestLogFollowsANameThroughFiles(t *testing.T) {
	f := newFixture(t, "sub")
	f.commitAll("add", a, agent("a"), config, profile, "mcps/team/s/mcp.json", server)
	f.commitAll("unrelated", "README.md", "text", ".ctx/agents/README.md", "text")
	f.commitAll("move", a, "", b, agent("a"))
	f.commitAll("lock", "mcps/team/s/tools.lock", `{"tools": []}`)
	f.commitAll("remove", b, "")
	for _, test := range []struct {
		name  string
		limit int
		want  string
	}{
		{"agent/a", 0, "remove: deleted agent/a\nmove: modified agent/a cosmetic\nadd: added agent/a\n"},
		{"profile/p", 1, "add: added profile/p\n"},
		{"", 2, "remove: deleted agent/a\nlock: modified mcp/team/s\n"},
	} {
		commits, err := f.Repo.Log(t.Context(), f.snapshot(), func(id resources.ID) bool { return test.name == "" || id.String() == test.name }, test.limit)
		got := ""
		for _, commit := range commits {
			got += commit.Subject + ": " + summary(commit.Changes) + "\n"
		}
		if err != nil || got != test.want {
			t.Errorf("%q: got %q, %v", test.name, got, err)
		}
	}
}

func TestLogCountsAPromptFileAsPartOfItsAgent(t *testing.T) {
	f := newFixture(t, "sub")
	f.Catalog.ReadFile = func(name string) (string, string, error) { return name, "", nil }
	f.commitAll("add", a, "[agent]\nname = 'a'\n[prompt]\nsystem = 'Go.'\nfiles = ['AGENTS.md']\n", "AGENTS.md", "Use tabs.\n")
	f.commitAll("reword", "AGENTS.md", "Use spaces.\n")
	f.commitAll("other", "README.md", "Hello.\n")
	commits, err := f.Repo.Log(t.Context(), f.snapshot(), nil, 0)
	if err != nil || len(commits) != 2 || commits[0].Subject != "reword" || summary(commits[0].Changes) != "modified agent/a" {
		t.Errorf("got %+v, %v", commits, err)
	}
}

func TestLogCountsARecordingAsPartOfItsTest(t *testing.T) {
	const recording = ".ctx/tests/t.recording.jsonl"
	f := newFixture(t, "sub")
	f.commitAll("add", a, agent("a"), ".ctx/tests/t.toml", "[test]\nname = 't'\nagent = 'a'\ninput = 'Hello'\n")
	f.commitAll("record", recording, "first\n")
	f.commitAll("renew", recording, "second\n")
	f.commitAll("forget", recording, "")
	commits, err := f.Repo.Log(t.Context(), f.snapshot(), func(id resources.ID) bool { return id.Kind == resources.KindTest }, 0)
	got := ""
	for _, commit := range commits {
		got += commit.Subject + ": " + summary(commit.Changes) + "\n"
	}
	want := "forget: modified test/t\nrenew: modified test/t\nrecord: modified test/t\nadd: added test/t\n"
	if err != nil || got != want {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestCommit(t *testing.T) {
	f := newFixture(t, "sub")
	f.write(a, agent("a", "project.search"), tool, binding, "staged.txt", "x", "loose.txt", "x", ".ctx/config.local.toml", "# mine")
	f.sh("add", "staged.txt")
	if _, err := f.Commit(t.Context(), "-first"); err != nil {
		t.Fatal(err)
	}
	want := "A  staged.txt\n?? .ctx/config.local.toml\n?? loose.txt"
	if got := f.sh("status", "--short"); got != want {
		t.Errorf("got %q", got)
	}
	if _, err := f.Commit(t.Context(), "again"); resources.CodeOf(err) != "not_found" {
		t.Errorf("with no change: %v", err)
	}

	f.sh("rm", "-q", tool)
	_, err := f.Commit(t.Context(), "break the agent")
	if problems, ok := errors.AsType[resources.Diagnostics](err); !ok || problems[0].File != a {
		t.Errorf("got %v", err)
	}
	f.write(a, agent("a"))
	if commit, err := f.Commit(t.Context(), "drop the tool"); err != nil || summary(commit.Changes) != "modified agent/a; deleted tool/project.search" {
		t.Errorf("got %+v, %v", commit, err)
	}
	if got := f.sh("status", "--short"); got != want {
		t.Errorf("got %q", got)
	}
}

func TestRefusingHookLeavesTheIndexAlone(t *testing.T) {
	if _, err := exec.LookPath("sh"); err != nil || runtime.GOOS == "windows" {
		t.Skip("the hook needs a shell")
	}
	f := newFixture(t, ".")
	f.commitAll("first", a, agent("a"))
	f.write(".git/hooks/pre-commit", "#!/bin/sh\necho not today >&2\nexit 1\n", a, agent("a", "search"), b, agent("b"))
	before := f.sh("status", "--short")
	if _, err := f.Commit(t.Context(), "second"); err == nil || !strings.Contains(err.Error(), "not today") {
		t.Errorf("got %v", err)
	}
	if after := f.sh("status", "--short"); after != before {
		t.Errorf("got %q, want %q", after, before)
	}
}

func TestRestore(t *testing.T) {
	f := newFixture(t, "sub")
	restore := func(kind resources.Kind, name, from string) error {
		_, err := f.Restore(t.Context(), resources.ID{Kind: kind, Name: name}, from)
		return err
	}
	f.commitAll("first", a, agent("a"), config, profile, "mcps/default/s/mcp.json", server)
	f.commitAll("second", a, "", b, agent("a", "search"))
	f.write(b, "[unfinished", "mcps/default/s/tools.lock", `{"tools": []}`)
	if err := errors.Join(restore("agent", "a", ""), restore("mcp", "default/s", "")); err != nil {
		t.Fatal(err)
	}
	f.wantStatus("")
	if err := restore("agent", "a", Trash); err != nil || f.read(b) != "[unfinished" {
		t.Errorf("undoing: %q, %v", f.read(b), err)
	}
	if err := errors.Join(restore("agent", "a", ""), restore("agent", "a", "HEAD~1")); err != nil || f.read(a) != agent("a") || f.read(b) != "" {
		t.Errorf("from before the move: %q, %q, %v", f.read(a), f.read(b), err)
	}

	f.write(config, strings.Replace(profile, "one", "two", 1))
	if err := restore("profile", "p", ""); resources.CodeOf(err) != "conflict" || !strings.Contains(f.read(config), "two") {
		t.Errorf("a table of the config: %v", err)
	}
	if err := restore("agent", "never", ""); resources.CodeOf(err) != "not_found" {
		t.Errorf("got %v", err)
	}
}

func TestOutsideARepository(t *testing.T) {
	f := at(t, t.TempDir())
	if f.exists() {
		t.Skip("the temporary folder is in a repository")
	}
	id := resources.ID{Kind: resources.KindAgent, Name: "a"}
	f.write(a, agent("a"))
	if err := f.Project.Trash(id, a); err != nil {
		t.Fatal(err)
	}
	f.write(a, "")
	if restored, err := f.Restore(t.Context(), id, ""); err != nil || restored.From != Trash || f.read(a) != agent("a") {
		t.Errorf("got %+v, %v", restored, err)
	}
	if commit, _, err := f.Head(t.Context(), f.snapshot()); commit != "" || err != nil {
		t.Errorf("got %q, %v", commit, err)
	}
	for _, want := range []bool{true, false} {
		if created, err := f.Init(t.Context()); err != nil || created != want {
			t.Errorf("Init: got %v, %v", created, err)
		}
	}
	f.wantStatus("added agent/a")
}

func BenchmarkRepository(bench *testing.B) {
	for _, others := range []int{0, 1000, 10000} {
		f := newFixture(bench, ".")
		for i := range others {
			f.write(fmt.Sprintf("src/%d/%d.txt", i/100, i), fmt.Sprint(i))
		}
		f.commitAll("first", a, agent("a", "project.search"), tool, binding, config, profile)
		f.sh("gc", "-q")
		snapshot := f.snapshot()
		bench.Run(fmt.Sprint("Head/", others), func(bench *testing.B) {
			for bench.Loop() {
				if _, dirty, err := f.Head(bench.Context(), snapshot); dirty || err != nil {
					bench.Fatal(dirty, err)
				}
			}
		})
		bench.Run(fmt.Sprint("Status/", others), func(bench *testing.B) {
			for bench.Loop() {
				if changes, err := f.Status(bench.Context(), f.snapshot()); len(changes) > 0 || err != nil {
					bench.Fatal(changes, err)
				}
			}
		})
	}
}
