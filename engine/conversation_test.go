package engine_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/agt/agt/engine"
	"github.com/agt/agt/engine/enginetest"
	"github.com/agt/agt/engine/model"
	"github.com/agt/agt/resources"
)

func (f fixture) follow(id, input string, options engine.RunOptions) *engine.Run {
	f.t.Helper()
	run, err := f.Runs().Continue(f.t.Context(), id, input, options)
	must(f.t, err)
	return run
}

// transcript returns a request's messages, one part a line.
func transcript(req model.Request) string {
	var lines []string
	for _, message := range req.Messages {
		for _, part := range message.Parts {
			text := part.Text
			switch {
			case part.Call != nil:
				text = part.Call.Tool
			case part.Result != nil:
				text = part.Result.Text
			case part.Media != nil:
				text = part.Media.MIMEType
			}
			lines = append(lines, fmt.Sprintf("%s: %s", message.Role, text))
		}
	}
	return strings.Join(lines, "\n")
}

func wantLastRequest(t *testing.T, m *enginetest.Model, want string) {
	t.Helper()
	requests := m.Requests()
	if got := transcript(requests[len(requests)-1]); !strings.Contains(got, want) {
		t.Fatalf("the model was sent:\n%s\nwhich lacks:\n%s", got, want)
	}
}

func TestContinueAndFork(t *testing.T) {
	m := enginetest.Script(enginetest.Call("go.echo", `{"text":"hi"}`), enginetest.Say("one"), enginetest.Say("two"))
	f := newFixture(t, m, "", echoTool())
	first := f.start(engine.RunOptions{MaxTurns: 1})
	wantStop(t, first, "failed", "max_turns")

	second := f.follow(engine.LastRun, "go on", engine.RunOptions{})
	if second.Parent != first.ID || second.Output != "one" || second.Turns != 1 || second.Changed != nil {
		t.Fatalf("the follow-up is %+v", second)
	}
	f.write(".ctx/agents/tester.toml", strings.Replace(f.read(".ctx/agents/tester.toml"), "Test.", "Edited.", 1))
	f.Reload()
	third := f.follow(second.ID, "left", engine.RunOptions{})
	if !slices.Equal(third.Changed, []string{"agent tester"}) || m.Requests()[2].System != "Edited." {
		t.Errorf("after an edit, changed is %q and the prompt is %q", third.Changed, m.Requests()[2].System)
	}
	fork := f.follow(second.ID, "right", engine.RunOptions{})
	wantLastRequest(t, m, "user: go\nassistant: go.echo\ntool: hi\nuser: go on\nassistant: one\nuser: right")

	exchanges, err := f.Runs().Conversation(t.Context(), fork.ID)
	must(t, err)
	if len(exchanges) != 3 || exchanges[0].Run.Reason != "max_turns" || exchanges[2].Run.Input != "right" {
		t.Errorf("the conversation is %+v", exchanges)
	}
}

func TestContinueAfterAnUncertainCall(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	write := goTool("go.write", resources.WorkspaceWrite, func(ctx context.Context, _ string) (string, error) {
		interrupt()
		return "", ctx.Err()
	})
	calls := enginetest.Calls(enginetest.Call("go.write", "{}"), enginetest.Call("go.echo", "{}"))
	m := enginetest.Script(calls, enginetest.Say("ok"))
	f := newFixture(t, m, "", write, echoTool())
	first, err := f.Runs().Start(ctx, "tester", "go", allowWrites())
	must(t, err)

	_, err = f.Runs().Continue(t.Context(), first.ID, "and?", engine.RunOptions{})
	if resources.CodeOf(err) != resources.CodeUncertain {
		t.Fatalf("continuing gave %v", err)
	}
	_, err = f.Runs().Cancel(t.Context(), first.ID)
	must(t, err)
	f.follow(first.ID, "and?", engine.RunOptions{})
	wantLastRequest(t, m, "tool: This call was cut off. It may or may not have taken effect")
	wantLastRequest(t, m, "tool: This call was not made")
}

func TestContinueEndsAnInterruptedRun(t *testing.T) {
	f := newFixture(t, enginetest.Script(enginetest.Fail(model.ErrUnavailable)), "")
	first := f.start(engine.RunOptions{})
	if _, err := f.Runs().Continue(t.Context(), first.ID, "x", engine.RunOptions{Model: "unknown"}); err == nil {
		t.Fatal("an unknown model was accepted")
	}
	wantStop(t, f.resume(first.ID), "interrupted", "model_unavailable")

	f.follow(first.ID, "again", engine.RunOptions{})
	first, _, err := f.Runs().Get(t.Context(), first.ID)
	must(t, err)
	wantStop(t, first, "cancelled", "continued")
}

func TestAResumedFollowUpKeepsWhatItWasGiven(t *testing.T) {
	write := goTool("go.write", resources.WorkspaceWrite, func(context.Context, string) (string, error) { return "written", nil })
	m := enginetest.Script(enginetest.Say("one"), enginetest.Call("go.write", "{}"), enginetest.Call("go.write", "{}"))
	f := newFixture(t, m, "", write)
	first := f.start(allowWrites())

	options := engine.RunOptions{MaxTurns: 2, Attachments: []engine.Attachment{{Name: "a.txt", Data: []byte("key " + apiKey)}}}
	options.OnApproval = "park"
	second := f.follow(first.ID, "write", options)
	wantStop(t, second, "waiting", "approval") // the first run's grant is gone
	_, err := f.Approvals().Deny(t.Context(), second.Calls[0].Approval, "not that file")
	must(t, err)

	options = engine.RunOptions{}
	options.Review = func(context.Context, engine.Approval) engine.Reply { return engine.Reply{Reason: "nor that"} }
	second, err = f.Runs().Resume(t.Context(), second.ID, options)
	must(t, err)
	wantStop(t, second, "failed", "max_turns")
	wantLastRequest(t, m, "assistant: one\nuser: <attachment name=\"a.txt\">\nkey [redacted by agt]\n</attachment>")
	wantLastRequest(t, m, "tool: a person denied this call of go.write, and said: not that file")
	if got := second.Calls[1].DenialReason; got != "nor that" {
		t.Errorf("the reason given at the prompt is %q", got)
	}
}

func TestPruneGivesTheSpaceBack(t *testing.T) {
	const answerBytes = 2 << 20
	f := newFixture(t, enginetest.Script(enginetest.Say(strings.Repeat("a", answerBytes))), "")
	journalBytes := func() (total int64) {
		for _, name := range []string{"ctx.sqlite", "ctx.sqlite-wal"} {
			info, err := os.Stat(filepath.Join(f.dir, ".ctx", "data", name))
			must(t, err)
			total += info.Size()
		}
		return total
	}
	f.start(engine.RunOptions{})
	before := journalBytes()
	_, err := f.Runs().Prune(t.Context(), time.Now().Add(time.Hour), false)
	must(t, err)
	if after := journalBytes(); before < answerBytes || after > answerBytes/4 {
		t.Errorf("the journal took %d bytes, and takes %d with no run in it", before, after)
	}
}

func TestPruneKeepsWholeConversations(t *testing.T) {
	f := newFixture(t, enginetest.Script(enginetest.Say("one"), enginetest.Say("two")), "")
	root := f.start(engine.RunOptions{})
	old := f.follow(root.ID, "old fork", engine.RunOptions{})
	cutoff := time.Now()
	f.follow(root.ID, "new fork", engine.RunOptions{})

	for _, dryRun := range []bool{true, false} {
		pruned, err := f.Runs().Prune(t.Context(), cutoff, dryRun)
		if err != nil || !slices.Equal(pruned, []string{old.ID}) {
			t.Fatalf("pruned %v (%v), want only %s", pruned, err, old.ID)
		}
	}
	pruned, err := f.Runs().Prune(t.Context(), time.Now(), false)
	if err != nil || len(pruned) != 2 {
		t.Fatalf("pruned %v (%v), want the other two", pruned, err)
	}
}
