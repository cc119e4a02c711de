package engine_test

import (
	"context"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/agt/agt/engine"
	"github.com/agt/agt/engine/enginetest"
	"github.com/agt/agt/engine/internal/trust"
	"github.com/agt/agt/engine/model"
)

// toolsSuffix marks the stored projects whose runs use real tools: built-in
// ones, bindings, a Lua tool and a locked MCP server.
const toolsSuffix = "-tools"

// effects returns the call with side effects that a stored run makes, by the run's input.
func effects() map[string]enginetest.Turn {
	return map[string]enginetest.Turn{
		"patch":  enginetest.Call("workspace.patch", `{"path":"notes.md","old_text":"six","new_text":"seven"}`),
		"create": enginetest.Call("workspace.create", `{"path":"new.txt","text":"new\n"}`),
		"exec":   enginetest.Call("process.exec", `{"argv":["sh","-c","echo executed >>effects.log"]}`),
		"manage": enginetest.Call("resource_write", `{"kind":"agent","reference":"helper","data":{"prompt":"Help."}}`),
		"check":  enginetest.Call("check", `{}`),
		"shout":  enginetest.Call("shout", `{"text":"hello"}`),
		"append": enginetest.Call("mcp.files.append", `{"path":"effects.log","text":"appended"}`),
	}
}

// keeperModel reads, makes the call that the run's input names, and repeats its result.
func keeperModel(ctx context.Context, req model.Request) (model.Response, error) {
	reads := enginetest.Calls(
		enginetest.Call("notes.search", `{"query":"ferry"}`),
		enginetest.Call("notes.read", `{"path":"notes.md"}`),
		enginetest.Call("mcp.files.peek", `{"path":"notes.md"}`),
	)
	effect := effects()[req.Messages[0].Text()]
	return enginetest.Script(reads, effect, enginetest.Echo()).Generate(ctx, req)
}

func openToolsRelease(t *testing.T, name string) fixture {
	dir := t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS(filepath.Join(releases, name))))
	return openFixture(t, dir, modelFunc(keeperModel))
}

// storedFiles maps the names under which a fixture keeps files to where agt keeps them.
func storedFiles(f fixture) map[string]string {
	return map[string]string{
		"journal.db": filepath.Join(f.dir, ".ctx/data/ctx.sqlite"),
		"queue.db":   filepath.Join(f.dir, ".ctx/data/ctx.sqlite-queue"),
		"trust.json": trust.NewStore(f.Snapshot().Project).Path(),
	}
}

// recordToolsRelease parks a run at each effect. For the binding, the Lua tool
// and the server it also leaves one run uncertain and one queued.
func recordToolsRelease(t *testing.T, name string) {
	f := openToolsRelease(t, name)
	_, untrusted, err := f.Trust().List()
	must(t, err)
	must(t, f.Trust().Grant(t.Context(), untrusted))
	lock, err := f.Servers().Lock(t.Context(), "files", false)
	must(t, err)
	copyFile(t, filepath.Join(f.dir, lock.File), filepath.Join(releases, name, lock.File))

	park := engine.CallOptions{OnApproval: "park", ApprovalLifetime: 100 * 365 * 24 * time.Hour}
	for _, input := range slices.Sorted(maps.Keys(effects())) {
		run, err := f.Runs().Start(t.Context(), "keeper", input, engine.RunOptions{CallOptions: park})
		must(t, err)
		wantStop(t, run, "waiting", "approval")
	}
	for _, input := range []string{"check", "shout", "append"} {
		cutOff(t, f, input)
		_, _, err := f.Queue().Enqueue(t.Context(), "keeper", input, engine.EnqueueOptions{Approve: []string{"*"}})
		must(t, err)
	}
	must(t, f.Close())

	for stored, live := range storedFiles(f) {
		data, err := os.ReadFile(live)
		must(t, err)
		if stored == "trust.json" {
			data = []byte(strings.ReplaceAll(string(data), f.dir, "/project"))
		}
		must(t, os.WriteFile(filepath.Join(releases, name, stored), data, 0o644))
	}
}

// cutOff stops a run just as its call with side effects starts.
func cutOff(t *testing.T, f fixture, input string) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	options := engine.RunOptions{CallOptions: engine.CallOptions{Approve: []string{"*"}}}
	options.OnEvent = func(_ *engine.Run, event engine.Event) {
		if event.SideEffects {
			cancel()
		}
	}
	run, err := f.Runs().Start(ctx, "keeper", input, options)
	must(t, err)
	wantStop(t, run, "waiting", "uncertain_call")
}

func checkToolsRelease(t *testing.T, name string) {
	f := openToolsRelease(t, name)
	for stored, live := range storedFiles(f) {
		copyFile(t, filepath.Join(f.dir, stored), live)
	}
	wantValidAndTrusted(t, f)
	lock, err := f.Servers().Lock(t.Context(), "files", true)
	must(t, err)
	if lock.Missing || len(lock.Changes) > 0 {
		t.Errorf("the lock no longer holds: %+v", lock)
	}

	runs, err := f.Runs().List(t.Context(), engine.RunFilter{})
	must(t, err)
	if len(runs) != 13 {
		t.Fatalf("%d runs, want 7 parked, 3 uncertain and 3 queued", len(runs))
	}
	// An approval covers the files that a command names. That of "exec" names effects.log, so it goes before any write there.
	first := slices.IndexFunc(runs, func(run *engine.Run) bool { return run.Input == "exec" })
	runs[0], runs[first] = runs[first], runs[0]
	for _, run := range runs {
		goOn(t, f, run)
	}
	must(t, f.Queue().Work(t.Context(), engine.WorkerOptions{Drain: true}))

	for _, run := range runs {
		wantWholeRun(t, f, run.ID)
	}
	// The uncertain calls were made again, so the binding and the server each wrote three lines.
	want := "appended appended appended checked checked checked executed"
	if got := strings.Join(slices.Sorted(strings.FieldsSeq(f.read("effects.log"))), " "); got != want {
		t.Errorf("the effects are %q, want %q", got, want)
	}
	if !strings.Contains(f.read("notes.md"), "seven") || f.read("new.txt") != "new\n" || f.Reload().Agents["helper"] == nil {
		t.Error("an approved write did not take effect")
	}
}

// The release took no questions, and some servers list other tools to a client that does.
func TestAReleasedRunKeepsTheToolsOfAChoosyServer(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the server is a shell script")
	}
	program, err := exec.LookPath("mcptest")
	must(t, err)
	bin := t.TempDir()
	must(t, os.WriteFile(filepath.Join(bin, "mcptest"), []byte("#!/bin/sh\nexec '"+program+"' -choosy\n"), 0o755))
	t.Setenv("PATH", bin+string(os.PathListSeparator)+os.Getenv("PATH"))
	for _, lock := range []string{"kept", "removed"} {
		t.Run("lock "+lock, func(t *testing.T) {
			f := openToolsRelease(t, "v1-tools")
			for stored, live := range storedFiles(f) {
				copyFile(t, filepath.Join(f.dir, stored), live)
			}
			if lock == "removed" {
				must(t, os.Remove(filepath.Join(f.dir, ".ctx/mcps/default/files/tools.lock")))
				f.Reload()
			}
			runs, err := f.Runs().List(t.Context(), engine.RunFilter{})
			must(t, err)
			parked := runs[slices.IndexFunc(runs, func(run *engine.Run) bool { return run.Reason == "approval" })]
			goOn(t, f, parked)
			wantWholeRun(t, f, parked.ID)
		})
	}
}

// goOn gives a waiting run the answer that it waits for, and resumes it.
func goOn(t *testing.T, f fixture, run *engine.Run) {
	var err error
	switch run.Reason {
	case "approval":
		_, err = f.Approvals().Decide(t.Context(), run.Calls[len(run.Calls)-1].Approval, true)
	case "uncertain_call":
		_, err = f.Runs().Resolve(t.Context(), run.ID, "", "retry")
	default:
		return
	}
	must(t, err)
	f.resume(run.ID)
}

func wantWholeRun(t *testing.T, f fixture, id string) {
	run, _, err := f.Runs().Get(t.Context(), id)
	must(t, err)
	wantStop(t, run, "completed", "")
	if len(run.Calls) != 4 {
		t.Fatalf("run %q has %d calls, want 4", run.Input, len(run.Calls))
	}
	for i, call := range run.Calls {
		isRead := i < 3
		if call.Status != engine.CallCompleted || isRead && !strings.Contains(call.Result.Text, "ferry") {
			t.Errorf("run %q: %s is %s: %+v", run.Input, call.Tool, call.Status, call.Result)
		}
	}
	if run.Input == "shout" && !strings.Contains(run.Output, "HELLO!") {
		t.Errorf("the Lua tool gave %q", run.Output)
	}
}
