package engine_test

import (
	"context"
	"io/fs"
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

// featuresSuffix marks the stored projects that have a conversation, a delegated tree,
// a sandbox with changes to undo, a note, a shared layer, a skill and a recorded test.
const featuresSuffix = "-features"

const storedSummary = "The talk was of ferries."

// featureFiles are what a recording starts from. The folder team-agents becomes the shared layer.
var featureFiles = map[string]string{
	".ctx/config.toml": "[models.default]\nprovider = 'test'\nmodel = 'one'\ncontext_window = 2000\n",
	".ctx/agents/talker.toml": `[agent]
name = "talker"
tools = ["user.ask"]
[prompt]
system = "Talk."
`,
	"../team-agents/agents/lead.toml": `[agent]
name = "lead"
tools = ["agent.invoke"]
delegation.allow = ["writer"]
permissions = { allow = ["read_only", "agent_delegate"], require_approval = ["workspace_write"] }
[prompt]
system = "Lead."
`,
	".ctx/agents/writer.toml": `[agent]
name = "writer"
tools = ["workspace.create"]
permissions.require_approval = ["workspace_write"]
[prompt]
system = "Write."
`,
	".ctx/agents/builder.toml": `[agent]
name = "builder"
tools = ["shell"]
sandbox.write = ["work"]
permissions = { allow = ["read_only"], require_approval = ["workspace_write"] }
[prompt]
system = "Build."
`,
	".ctx/agents/mindful.toml": `[agent]
name = "mindful"
skills = ["timetables"]
memory.enabled = true
[prompt]
system = "Remember."
`,
	// A recording goes stale when a built-in tool is reworded, so the tested agent has none.
	".ctx/agents/echoer.toml": `[agent]
name = "echoer"
tools = ["go.echo"]
[prompt]
system = "Echo."
`,
	".ctx/skills/timetables/SKILL.md": "---\nname: timetables\ndescription: Reads timetables.\n---\nTimes are local.\n",
	"work/changed.txt":                "before\n",
	"work/deleted.txt":                "deleted\n",
}

// featuresModel tells the agents apart by their prompts.
func featuresModel(ctx context.Context, req model.Request) (model.Response, error) {
	var turns []enginetest.Turn
	switch prompt, _, _ := strings.Cut(req.System, "."); prompt {
	case "Talk":
		return enginetest.Script(talkerTurn(req)).Generate(ctx, model.Request{})
	case "Lead":
		turns = append(turns, enginetest.Call("agent.invoke", `{"agent":"writer","input":"Write it down."}`))
	case "Write":
		turns = append(turns, enginetest.Call("workspace.create", `{"path":"written.txt","text":"written\n"}`))
	case "Build":
		turns = append(turns,
			enginetest.Call("shell", `{"command":"cd work; echo after >changed.txt; mv deleted.txt added.txt"}`),
			enginetest.Call("shell", `{"command":"cd work; echo later >>changed.txt; cat changed.txt"}`))
	case "Echo":
		turns = append(turns, enginetest.Call("go.echo", `{"text":"hello"}`))
	case "Remember":
		turn := enginetest.Calls(
			enginetest.Call("skill.read", `{"name":"timetables"}`),
			enginetest.Call("memory.save", `{"text":"The ferry leaves at six."}`))
		if req.Messages[0].Text() == "Recall." {
			turn = enginetest.Call("memory.search", `{"query":"ferry"}`)
		}
		turns = append(turns, turn)
	default:
		return enginetest.Script(enginetest.Say(storedSummary)).Generate(ctx, model.Request{})
	}
	return enginetest.Script(append(turns, enginetest.Echo())...).Generate(ctx, req)
}

// talkerTurn fills the window, or asks, or repeats how the conversation begins.
func talkerTurn(req model.Request) enginetest.Turn {
	switch req.Messages[len(req.Messages)-1].Text() {
	case "Go on.":
		return enginetest.Say(strings.Repeat("On and on. ", 180))
	case "Ask.":
		return enginetest.Call("user.ask", `{"question":"Which ferry?","choices":["The early one","The late one"]}`)
	}
	return enginetest.Say(req.Messages[0].Text())
}

func runGit(t *testing.T, dir string, args ...string) {
	cmd := exec.Command("git", append([]string{"-c", "user.name=agt", "-c", "user.email=agt@example.com"}, args...)...)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("git %v: %v\n%s", args, err, out)
	}
}

// recordFeaturesRelease makes the whole of a new stored project.
func recordFeaturesRelease(t *testing.T, name string) {
	f := fixture{t: t, dir: filepath.Join(t.TempDir(), "project")}
	for file, text := range featureFiles {
		f.write(file, text)
	}
	fixModes(f)
	// In a repository, only the files that change are copied for undo.
	for _, dir := range []string{f.dir, filepath.Join(f.dir, "../team-agents")} {
		runGit(t, dir, "init", "--quiet", "--initial-branch=main")
		runGit(t, dir, "add", ".")
		runGit(t, dir, "commit", "--quiet", "--message=Start")
	}
	f = openFixture(t, f.dir, modelFunc(featuresModel), echoTool())
	_, err := f.Layers().Add(t.Context(), "team", engine.LayerSource{URL: "../team-agents", Ref: "main"}, engine.LayerOptions{})
	must(t, err)
	runGit(t, f.dir, "add", ".")
	_, untrusted, err := f.Trust().List()
	must(t, err)
	must(t, f.Trust().Grant(t.Context(), untrusted))

	builder := recordFeatureRuns(t, f)
	must(t, f.Close())
	stored := filepath.Join(releases, name)
	trusted, err := os.ReadFile(trust.NewStore(f.Snapshot().Project).Path())
	must(t, err)
	f.write("trust.json", strings.ReplaceAll(string(trusted), f.dir, "/project"))
	// Git ignores .ctx/data, so what is wanted of it is stored as data.
	for _, part := range []string{"ctx.sqlite", "kept", "changes/" + builder.ID} {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(f.dir, "data", part)), 0o755))
		must(t, os.Rename(filepath.Join(f.dir, ".ctx/data", part), filepath.Join(f.dir, "data", part)))
	}
	must(t, os.RemoveAll(filepath.Join(f.dir, ".ctx/data")))
	must(t, os.RemoveAll(filepath.Join(f.dir, ".git")))
	must(t, os.CopyFS(stored, os.DirFS(f.dir)))
}

// recordFeatureRuns returns the builder's run.
func recordFeatureRuns(t *testing.T, f fixture) *engine.Run {
	park := engine.RunOptions{CallOptions: engine.CallOptions{OnApproval: "park", ApprovalLifetime: 100 * 365 * 24 * time.Hour}}
	start := func(agent, input string) *engine.Run {
		run, err := f.Runs().Start(t.Context(), agent, input, park)
		must(t, err)
		return run
	}
	wantStop(t, start("lead", "Have it written."), "waiting", "approval")

	builder := start("builder", "Build it.")
	_, err := f.Approvals().Decide(t.Context(), builder.Calls[0].Approval, true)
	must(t, err)
	builder, err = f.Runs().Resume(t.Context(), builder.ID, park)
	must(t, err)
	wantStop(t, builder, "waiting", "approval")

	wantStop(t, start("mindful", "Take a note."), "completed", "")
	_, err = f.Tests().Record(t.Context(), start("echoer", "Say hello.").ID, "says-hello")
	must(t, err)

	talk := start("talker", "Go on.")
	for _, input := range []string{"Go on.", "Go on.", "Ask."} {
		talk, err = f.Runs().Continue(t.Context(), talk.ID, input, engine.RunOptions{})
		must(t, err)
	}
	wantStop(t, talk, "waiting", "question")
	return builder
}

// fixModes makes the modes that undo compares independent of the umask.
func fixModes(f fixture) {
	files, err := filepath.Glob(filepath.Join(f.dir, "work", "*"))
	must(f.t, err)
	for _, file := range files {
		must(f.t, os.Chmod(file, 0o644))
	}
}

func checkFeaturesRelease(t *testing.T, name string) {
	dir := t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS(filepath.Join(releases, name))))
	must(t, os.Rename(filepath.Join(dir, "data"), filepath.Join(dir, ".ctx/data")))
	f := openFixture(t, dir, modelFunc(featuresModel), echoTool())
	fixModes(f)
	copyFile(t, filepath.Join(dir, "trust.json"), trust.NewStore(f.Snapshot().Project).Path())
	wantValidAndTrusted(t, f)

	for agent, check := range map[string]func(*testing.T, fixture, *engine.Run){
		"talker":  checkStoredConversation,
		"lead":    checkStoredTree,
		"builder": checkStoredChanges,
		"mindful": checkStoredNote,
		"echoer":  checkStoredTest,
	} {
		t.Run(agent, func(t *testing.T) {
			runs, err := f.Runs().List(t.Context(), engine.RunFilter{Agent: agent, Limit: 1})
			if len(runs) == 0 {
				t.Fatalf("there is no run: %v", err)
			}
			check(t, fixture{f.Engine, t, f.dir}, runs[0])
		})
	}
}

func checkStoredConversation(t *testing.T, f fixture, asking *engine.Run) {
	wantStop(t, asking, "waiting", "question")
	options := engine.RunOptions{OnEvent: func(_ *engine.Run, event engine.Event) {
		if event.Type == engine.EventSummary {
			t.Error("the stored summary was not used")
		}
	}}
	answered, err := f.Runs().Continue(t.Context(), asking.ID, "2", options)
	must(t, err)
	wantStop(t, answered, "completed", "")
	if !strings.Contains(answered.Output, storedSummary) || len(answered.Changed) > 0 {
		t.Errorf("the conversation begins with %q, and these count as changed: %v", answered.Output, answered.Changed)
	}
	exchanges, err := f.Runs().Conversation(t.Context(), answered.ID)
	if len(exchanges) != 5 {
		t.Errorf("the conversation has %d runs, want 5: %v", len(exchanges), err)
	}
}

func checkStoredTree(t *testing.T, f fixture, lead *engine.Run) {
	if layers := f.Layers().List(); len(layers) != 1 || layers[0].Commit == "" {
		t.Errorf("the lead's layer is not there: %+v", layers)
	}
	lead, _, err := f.Runs().Get(t.Context(), lead.ID)
	must(t, err)
	wantStop(t, lead, "waiting", "approval")
	_, err = f.Approvals().Decide(t.Context(), lead.Tree()[1].Calls[0].Approval, true)
	must(t, err)
	lead = f.resume(lead.ID)
	wantStop(t, lead, "completed", "")
	if f.read("written.txt") != "written\n" || !strings.Contains(lead.Output, "written.txt") {
		t.Errorf("the writer did not finish: %q", lead.Output)
	}
}

func checkStoredChanges(t *testing.T, f fixture, builder *engine.Run) {
	wantStop(t, builder, "waiting", "approval")
	diff, err := f.Runs().Diff(t.Context(), builder.ID)
	if len(diff.Changes) != 3 || !strings.Contains(diff.Diff, "-before\n+after\n") {
		t.Errorf("the changes are %+v: %v", diff, err)
	}
	if runtime.GOOS == "windows" {
		t.Skip("the files cannot have the modes that were recorded")
	}
	t.Run("resumed", func(t *testing.T) {
		if _, err := exec.LookPath("bwrap"); err != nil {
			t.Skip("bubblewrap is not installed")
		}
		goOn(t, fixture{f.Engine, t, f.dir}, builder)
		if text := f.read("work/changed.txt"); text != "after\nlater\n" {
			t.Errorf("the second command left %q", text)
		}
	})
	_, err = f.Runs().Undo(t.Context(), builder.ID, engine.UndoOptions{})
	must(t, err)
	left, err := fs.Glob(os.DirFS(f.dir), "work/*")
	must(t, err)
	if !slices.Equal(left, []string{"work/changed.txt", "work/deleted.txt"}) {
		t.Fatalf("the undo left %v", left)
	}
	for _, file := range left {
		if f.read(file) != featureFiles[file] {
			t.Errorf("%s is %q after the undo", file, f.read(file))
		}
	}
}

func checkStoredNote(t *testing.T, f fixture, noted *engine.Run) {
	if !strings.Contains(noted.Output, "Times are local.") {
		t.Errorf("the run did not read its skill: %q", noted.Output)
	}
	recalled, err := f.Runs().Start(t.Context(), "mindful", "Recall.", engine.RunOptions{})
	must(t, err)
	if !strings.Contains(recalled.Output, "The ferry leaves at six.") || !strings.Contains(recalled.Output, noted.ID) {
		t.Errorf("the note is not found whole: %q", recalled.Output)
	}
}

func checkStoredTest(t *testing.T, f fixture, _ *engine.Run) {
	report, err := f.Tests().Replay(t.Context())
	must(t, err)
	if len(report.Tests) != 1 || report.Tests[0].Status != engine.TestPassed {
		t.Errorf("the recorded test gives %+v", report.Tests)
	}
}
