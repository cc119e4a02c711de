package cli

import (
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agt/agt/engine"
	"github.com/agt/agt/engine/enginetest"
)

// exampleSandbox holds a copy of examples/, without what running them has left there.
func exampleSandbox(t *testing.T) sandbox {
	s := sandbox{t: t, dir: t.TempDir(), home: t.TempDir()}
	if err := os.CopyFS(filepath.Join(s.dir, "examples"), os.DirFS(filepath.Join(repository, "examples"))); err != nil {
		t.Fatal(err)
	}
	leftovers, _ := filepath.Glob(filepath.Join(s.dir, "examples", "*", ".ctx", "data"))
	for _, data := range leftovers {
		os.RemoveAll(data)
	}
	return s
}

// runExample runs an example's agent with a scripted model in place of its own.
func runExample(t *testing.T, s sandbox, example, agent string, turns ...enginetest.Turn) *engine.Run {
	server := httptest.NewServer(enginetest.Script(turns...))
	defer server.Close()
	s.dir = filepath.Join(s.dir, "examples", example)
	s.write(".ctx/config.local.toml", fmt.Sprintf("[models.default]\nprovider = 'openai'\nmodel = 'scripted'\nbase_url = '%s/v1'\n", server.URL))
	run := new(engine.Run)
	s.json(run, "agent", "run", agent, "go", "--trust")
	return run
}

func TestEveryExampleIsValid(t *testing.T) {
	t.Parallel()
	s := exampleSandbox(t)
	projects, _ := filepath.Glob(filepath.Join(s.dir, "examples", "*", ".ctx"))
	if len(projects) < 6 {
		t.Fatalf("found only %v", projects)
	}
	for _, project := range projects {
		// Only the host program has the tool and the provider that its files name.
		if dir := filepath.Dir(project); filepath.Base(dir) != "host" {
			s.json(new(struct{}), "-C", dir, "validate", "--strict")
		}
	}
}

func TestReviewerExampleReadsOnlyDocs(t *testing.T) {
	t.Parallel()
	run := runExample(t, exampleSandbox(t), "reviewer", "reviewer", enginetest.Calls(
		enginetest.Call("docs.read", `{"path":"conventions.md"}`), enginetest.Call("docs.read", `{"path":"../.ctx/config.toml"}`),
	), enginetest.Echo())
	if !strings.Contains(run.Output, "whole number of cents") || run.Calls[1].Status != "failed" {
		t.Errorf("the second call is %s, and the output:\n%s", run.Calls[1].Status, run.Output)
	}
}

// A built-in tool that is reworded makes the example's recordings stale. Give them its new text.
func TestReviewerExamplePassesItsTests(t *testing.T) {
	t.Parallel()
	s := exampleSandbox(t)
	out, err := s.command("-C", filepath.Join("examples", "reviewer"), "test").CombinedOutput()
	if err != nil || !strings.HasPrefix(string(out), "ok: 2 passed") {
		t.Errorf("%v\n%s", err, out)
	}
}

// TestMCPExampleAsksOnlyForWrites puts the test server in place of the one from npm.
func TestMCPExampleAsksOnlyForWrites(t *testing.T) {
	t.Parallel()
	s := exampleSandbox(t)
	const server = "examples/mcp/.ctx/mcps/default/files/mcp.json"
	s.write(server, strings.NewReplacer(`"npx"`, `"mcptest"`, `"-y", `, "").Replace(s.read(server)))
	run := runExample(t, s, "mcp", "librarian", enginetest.Calls(
		enginetest.Call("mcp.files.peek", `{"path":"timetable.md"}`), enginetest.Call("mcp.files.append", `{"path":"timetable.md","text":"x"}`),
	), enginetest.Echo())
	if !strings.Contains(run.Output, "06:40") || run.Calls[1].Status != "denied" {
		t.Errorf("the write is %s, and the output:\n%s", run.Calls[1].Status, run.Output)
	}
}

func TestHostExampleBuildsAsItsOwnModule(t *testing.T) {
	t.Parallel()
	s := exampleSandbox(t)
	s.dir = filepath.Join(s.dir, "examples", "host")
	root, err := filepath.Abs(repository)
	if err != nil {
		t.Fatal(err)
	}
	const module = "github.com/agt/agt"
	s.write("go.mod", strings.Replace(readDoc(t, "go.mod"), module, "example.com/host", 1)+fmt.Sprintf("require %s v0.0.0\nreplace %[1]s => %q\n", module, root))
	s.write("go.sum", readDoc(t, "go.sum"))
	build := exec.Command("go", "build", "-o", "host.exe", ".")
	build.Dir = s.dir
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	for command, want := range map[string]string{
		`validate --strict`:                                              "ok: ",
		`agent run tickets '{"adults": 2}'`:                              "24 euros",
		`agent run tickets '{"adults": "two"}'`:                          "invalid arguments for go.fare",
		`agent test purser --arg route=Northhaven`:                       "You sell tickets for Northhaven.",
		`tool call process.exec --approve * --args '{"argv": ["true"]}'`: "host policy denies process_execute",
		`tool call announce --approve * --args '{"text": "all aboard"}'`: "Attention please: all aboard",
	} {
		cmd := s.command(shellWords(command)...)
		cmd.Path = filepath.Join(s.dir, "host.exe")
		if out, _ := cmd.CombinedOutput(); !strings.Contains(string(out), want) {
			t.Errorf("%s: want %q in:\n%s", command, want, out)
		}
	}
}
