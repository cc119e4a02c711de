package engine_test

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/agt/agt/engine"
	"github.com/agt/agt/engine/enginetest"
	"github.com/agt/agt/resources"
)

func TestPromptFilesObeyThePathRules(t *testing.T) {
	m := enginetest.Script(enginetest.Say("ok"))
	f := newFixture(t, m, `files = ["AGENTS.md", "CLAUDE.md", "gone.md", ".env", "out.md", ".git/HEAD"]`+"\nenvironment = true\n")
	outside := filepath.Join(t.TempDir(), "out.md")
	must(t, os.WriteFile(outside, []byte("private"), 0o600))
	must(t, os.Symlink(outside, filepath.Join(f.dir, "out.md")))
	must(t, os.Symlink("AGENTS.md", filepath.Join(f.dir, "CLAUDE.md")))
	f.write("AGENTS.md", "Use tabs.")
	f.write(".gitignore", ".env\n")
	f.write(".env", "private")
	f.write(".git/HEAD", "ref: refs/heads/trunk\n")

	if warnings := f.Reload().Diagnostics; len(warnings) != 4 || warnings.HasErrors() {
		t.Errorf("want a warning for each file that is left out, got:\n%v", warnings)
	}
	f.start(engine.RunOptions{})
	system := m.Requests()[0].System
	if strings.Count(system, "<project_file") != 1 || !strings.Contains(system, "Use tabs.") || !strings.Contains(system, "branch: trunk") {
		t.Errorf("the system prompt is:\n%s", system)
	}
}

func TestOnlySomeoneElsesEditOfAPromptFileStopsAResume(t *testing.T) {
	var f fixture
	edit := goTool("go.edit", resources.WorkspaceWrite, func(context.Context, string) (string, error) {
		f.write("AGENTS.md", "The run's own.")
		return "edited", nil
	})
	call := enginetest.Call("go.edit", "{}")
	m := enginetest.Script(call, call, enginetest.Say("one"), enginetest.Say("two"))
	f = newFixture(t, m, `files = ["AGENTS.md"]`, edit)
	f.write("AGENTS.md", "The first.")
	run := f.start(engine.RunOptions{CallOptions: engine.CallOptions{OnApproval: "park"}})

	f.write("AGENTS.md", "Someone else's.")
	_, err := f.Runs().Resume(t.Context(), run.ID, engine.RunOptions{})
	if resources.CodeOf(err) != resources.CodeChanged || !strings.Contains(err.Error(), "prompt file AGENTS.md") {
		t.Fatalf("resuming gave %v", err)
	}
	f.write("AGENTS.md", "The first.")
	for i := range 2 {
		_, err = f.Approvals().Decide(t.Context(), run.Calls[i].Approval, true)
		must(t, err)
		run = f.resume(run.ID)
	}
	wantStop(t, run, "completed", "")
	if changed := f.follow(run.ID, "next", engine.RunOptions{}).Changed; !slices.Equal(changed, []string{"prompt file AGENTS.md"}) {
		t.Errorf("changed is %q", changed)
	}
}

func TestTheModelIsWarnedOnceBeforeItsLastTurn(t *testing.T) {
	for extra, want := range map[string]int{"": 0, "environment = true": 1} {
		m := enginetest.Script(slices.Repeat([]enginetest.Turn{enginetest.Call("go.echo", "{}")}, 5)...)
		newFixture(t, m, extra, echoTool()).start(engine.RunOptions{MaxTurns: 5})
		for _, req := range m.Requests()[3:] {
			if got := strings.Count(transcript(req), "turns left after this one: 1."); got != want {
				t.Errorf("with %q the model had %d warnings:\n%s", extra, got, transcript(req))
			}
		}
	}
}

func newAskingFixture(t *testing.T) (fixture, *enginetest.Model) {
	ask := enginetest.Call("user.ask", `{"question":"Which?","choices":["red","blue"]}`)
	m := enginetest.Script(enginetest.Calls(ask, enginetest.Call("go.echo", `{"text":"after"}`)), enginetest.Echo())
	f := newFixture(t, m, "", echoTool())
	const file = ".ctx/agents/tester.toml"
	f.write(file, strings.Replace(f.read(file), "tools = [", "tools = ['user.ask', ", 1))
	f.Reload()
	return f, m
}

func TestAQuestionIsAnsweredAtAPrompt(t *testing.T) {
	f, _ := newAskingFixture(t)
	ask := func(_ context.Context, q engine.Question) (string, error) { return q.Choices[1], nil }
	run := f.start(engine.RunOptions{Ask: ask})
	if run.Output != "blue\nafter" || run.Question != nil {
		t.Errorf("the run is %+v", run)
	}
}

func TestAQuestionWaitsForAFollowUp(t *testing.T) {
	f, m := newAskingFixture(t)
	queued, _, err := f.Queue().Enqueue(t.Context(), "tester", "go", engine.EnqueueOptions{})
	must(t, err)
	must(t, f.Queue().Work(t.Context(), engine.WorkerOptions{Concurrency: 1, Drain: true}))
	wantStop(t, f.resume(queued.ID), "waiting", "question")

	for _, answer := range []string{"red", "green"} {
		run := f.follow(queued.ID, answer, engine.RunOptions{})
		wantStop(t, run, "completed", "")
		wantLastRequest(t, m, "assistant: go.echo\ntool: "+answer+"\ntool: This call was not made")
		if sent := m.Requests()[len(m.Requests())-1]; len(sent.Messages) != 3 {
			t.Errorf("the answer was sent twice:\n%s", transcript(sent))
		}
	}
	asked, _, err := f.Runs().Get(t.Context(), queued.ID)
	must(t, err)
	wantStop(t, asked, "completed", "answered")
}
