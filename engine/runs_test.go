package engine_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/agt/agt/engine"
	"github.com/agt/agt/engine/enginetest"
	"github.com/agt/agt/engine/model"
	"github.com/agt/agt/engine/tool"
	"github.com/agt/agt/resources"
)

func TestBudgets(t *testing.T) {
	echo := enginetest.Call("go.echo", "")
	endless := slices.Repeat([]enginetest.Turn{enginetest.Calls(echo, echo)}, 20)
	for reason, tc := range map[string]struct {
		limit            string
		script           []enginetest.Turn
		turns, completed int
	}{
		"max_turns":         {"max_turns = 3", endless, 3, 6},
		"max_total_tokens":  {"max_total_tokens = 30", endless, 2, 2},
		"max_tool_calls":    {"max_tool_calls = 3", endless, 2, 3},
		"timeout":           {"timeout_seconds = 1", []enginetest.Turn{echo.After(time.Hour)}, 0, 0},
		"max_output_tokens": {"", []enginetest.Turn{echo.Stopped(model.StopLength)}, 1, 0},
		"refusal":           {"", []enginetest.Turn{enginetest.Say("No.").Stopped(model.StopRefusal)}, 1, 0},
	} {
		t.Run(reason, func(t *testing.T) {
			t.Parallel()
			run := newFixture(t, enginetest.Script(tc.script...), "[agent.execution]\n"+tc.limit, echoTool()).start(engine.RunOptions{})
			wantStop(t, run, "failed", reason)
			if completed := len(run.CallsWith("completed")); run.Turns != tc.turns || completed != tc.completed || run.Output != "" {
				t.Errorf("%d turns, %d calls, output %q; want %d and %d", run.Turns, completed, run.Output, tc.turns, tc.completed)
			}
		})
	}
}

func TestBadCallsGoBackToTheModel(t *testing.T) {
	var ran atomic.Int32
	write := goTool("go.write", resources.WorkspaceWrite, func(context.Context, string) (string, error) { ran.Add(1); return "", nil })
	broken := goTool("go.broken", resources.ReadOnly, func(context.Context, string) (string, error) { panic("oops") })
	script := enginetest.Script(enginetest.Calls(
		enginetest.Call("go.write", `{"text":"a`), enginetest.Call("go.write", `[]`), enginetest.Call("go.write", `{"text":1}`),
		enginetest.Call("go.wrote", `{}`), enginetest.Call("go.broken", `{}`),
	), enginetest.Echo())
	options := engine.RunOptions{}
	options.Prompt = func(context.Context, engine.Approval) engine.Answer { ran.Add(1); return engine.AnswerYes }
	run := newFixture(t, script, "", write, broken).start(options)

	wantStop(t, run, "completed", "")
	if ran.Load() != 0 || len(run.CallsWith("failed")) != 5 {
		t.Errorf("%d calls reached the tool or the prompt, and %d failed", ran.Load(), len(run.CallsWith("failed")))
	}
	for _, want := range []string{"not JSON", "must be a JSON object", "string", `did you mean "go.write"?`, "oops"} {
		if !strings.Contains(run.Output, want) {
			t.Errorf("the model was not told %q:\n%s", want, run.Output)
		}
	}
}

func TestReadsRunTogetherAndAnswerInOrder(t *testing.T) {
	second, written := make(chan struct{}), atomic.Bool{}
	read := goTool("go.read", resources.ReadOnly, func(ctx context.Context, text string) (string, error) {
		switch text {
		case "first":
			select {
			case <-second:
			case <-ctx.Done():
			}
		case "second":
			close(second)
		}
		return fmt.Sprint(text, " ", written.Load()), nil
	})
	write := goTool("go.write", resources.WorkspaceWrite, func(context.Context, string) (string, error) { written.Store(true); return "write", nil })
	script := enginetest.Script(enginetest.Calls(
		enginetest.Call("go.read", `{"text":"first"}`), enginetest.Call("go.read", `{"text":"second"}`),
		enginetest.Call("go.write", `{}`), enginetest.Call("go.read", `{"text":"third"}`),
	), enginetest.Echo())
	run := newFixture(t, script, "[agent.execution]\ntimeout_seconds = 30", read, write).start(allowWrites())
	if want := "first false\nsecond false\nwrite\nthird true"; run.Output != want {
		t.Errorf("output = %q, want %q", run.Output, want)
	}
}

func TestEachCallGetsItsOwnIDAndReasoningSurvivesAResume(t *testing.T) {
	reasoning := model.Part{Reasoning: &model.Reasoning{Format: "test", Data: []byte(`{"signature":"abc"}`)}}
	call := func(id string) model.Part { return model.Part{Call: &model.Call{ID: id, Tool: "go.echo"}} }
	var requests []model.Request
	f := newFixture(t, modelFunc(func(_ context.Context, req model.Request) (model.Response, error) {
		switch requests = append(requests, req); len(requests) {
		case 1, 2:
			return model.Response{Message: model.Message{Parts: []model.Part{reasoning, call(""), call(""), call("call_1"), call("call_1")}}}, nil
		case 3:
			return model.Response{}, model.ErrUnavailable
		}
		return model.Response{Message: model.Message{Parts: []model.Part{{Text: "Done."}}}}, nil
	}), "", echoTool())
	run := f.start(engine.RunOptions{})
	wantStop(t, run, "interrupted", "model_unavailable")
	run = f.resume(run.ID)
	wantStop(t, run, "completed", "")

	ids := map[string]bool{}
	for _, call := range run.CallsWith("completed") {
		ids[call.ID] = true
	}
	if first := requests[3].Messages[1].Parts[0].Reasoning; len(ids) != 8 || ids[""] || first == nil || string(first.Data) != `{"signature":"abc"}` {
		t.Errorf("ids = %v, reasoning = %+v", ids, first)
	}
}

func TestLongResultsAreCutAndOldOnesElided(t *testing.T) {
	big := goTool("go.big", resources.ReadOnly, func(context.Context, string) (string, error) { return strings.Repeat("é", 1<<20), nil })
	call := enginetest.Call("go.big", "{}")
	script := enginetest.Script(call, call, call, enginetest.Say("Done."))
	var last model.Request
	f := newFixture(t, modelFunc(func(ctx context.Context, req model.Request) (model.Response, error) {
		size := 0
		for _, message := range req.Messages {
			if result := message.Parts[0].Result; result != nil {
				size += len(result.Text)
			}
		}
		if last = req; size > 300<<10 {
			return model.Response{}, model.ErrContextWindow
		}
		return script.Generate(ctx, req)
	}), "", big)
	wantStop(t, f.start(engine.RunOptions{}), "completed", "")
	oldest, newest := last.Messages[2].Parts[0].Result.Text, last.Messages[6].Parts[0].Result.Text
	if len(last.Messages) != 7 || !strings.HasPrefix(oldest, "[elided") || len(newest) > 128<<10 || !strings.HasSuffix(newest, "é\n[output cut: it had 2097152 bytes]") {
		t.Errorf("%d messages; the oldest result has %d bytes, and the newest %d", len(last.Messages), len(oldest), len(newest))
	}
}

func TestNoCredentialIsStoredOrShown(t *testing.T) {
	leak := goTool("go.leak", resources.ReadOnly, func(_ context.Context, text string) (string, error) {
		if text == "fail" {
			return "", errors.New("refused " + apiKey)
		}
		return "the key is " + apiKey, nil
	})
	f := newFixture(t, enginetest.Script(
		enginetest.Calls(enginetest.Say("Using "+apiKey), enginetest.Call("go.leak", `{"text":"`+apiKey+`"}`), enginetest.Call("go.leak", `{"text":"fail"}`)),
		enginetest.Fail(errors.New("bad key "+apiKey)),
	), "", leak)
	var shown strings.Builder
	run, err := f.Runs().Start(t.Context(), "tester", "try "+apiKey, engine.RunOptions{OnText: func(text string) { shown.WriteString(text) }})
	if err := errors.Join(err, f.Close()); err != nil {
		t.Fatal(err)
	}
	stored, err := os.ReadFile(filepath.Join(f.dir, ".ctx", "data", "ctx.sqlite"))
	all := string(stored) + shown.String() + run.Detail
	if err != nil || strings.Contains(all, apiKey) || !strings.Contains(all, "the key is [redacted by agt]") || run.Detail != "bad key [redacted by agt]" {
		t.Errorf("the key got out, or nothing was stored (%v): %q, %q", err, shown.String(), run.Detail)
	}
}

func TestUncertainCallWaitsForAPerson(t *testing.T) {
	for outcome, wantCalls := range map[string]int{"done": 1, "retry": 2} {
		calls := 0
		send := goTool("go.send", resources.WorkspaceWrite, func(context.Context, string) (string, error) {
			if calls++; calls == 1 {
				return "", fmt.Errorf("no reply: %w", tool.ErrUncertain)
			}
			return "sent", nil
		})
		f := newFixture(t, enginetest.Script(enginetest.Call("go.send", "{}"), enginetest.Echo()), "", send)
		run := f.start(allowWrites())
		wantStop(t, run, "waiting", "uncertain_call")
		wantStop(t, f.resume(run.ID), "waiting", "uncertain_call")
		if _, err := f.Runs().Resolve(t.Context(), run.ID, run.Calls[0].ID, outcome); err != nil {
			t.Fatal(err)
		}
		if wantStop(t, f.resume(run.ID), "completed", ""); calls != wantCalls {
			t.Errorf("after %s the tool ran %d times", outcome, calls)
		}
	}
}

func TestWaitingForAPersonIsNotTimed(t *testing.T) {
	t.Parallel()
	write := goTool("go.write", resources.WorkspaceWrite, func(context.Context, string) (string, error) { return "ok", nil })
	call, asked := enginetest.Call("go.write", "{}"), 0
	options := engine.RunOptions{}
	options.Prompt = func(context.Context, engine.Approval) engine.Answer {
		asked++
		time.Sleep(4100 * time.Millisecond)
		return engine.AnswerYesToTool
	}
	run := newFixture(t, enginetest.Script(call, call, enginetest.Echo()), "[agent.execution]\ntimeout_seconds = 4", write).start(options)
	if wantStop(t, run, "completed", ""); asked != 1 || len(run.CallsWith("completed")) != 2 {
		t.Errorf("asked %d times for %d calls", asked, len(run.CallsWith("completed")))
	}
}

func TestOneOfTwoResumesProceedsAndCancelStopsIt(t *testing.T) {
	var requests atomic.Int32
	f := newFixture(t, modelFunc(func(ctx context.Context, _ model.Request) (model.Response, error) {
		if requests.Add(1) > 1 {
			<-ctx.Done()
		}
		return model.Response{}, model.ErrUnavailable
	}), "")
	id := f.start(engine.RunOptions{}).ID
	var resumes sync.WaitGroup
	for range 2 {
		resumes.Go(func() {
			if _, err := f.Runs().Resume(t.Context(), id, engine.RunOptions{}); err == nil {
				return
			} else if !strings.Contains(err.Error(), "another process") {
				t.Error(err)
			}
			for requests.Load() < 2 {
				time.Sleep(time.Millisecond)
			}
			if run, err := f.Runs().Cancel(t.Context(), id); err != nil || run.Status != "cancelled" {
				t.Errorf("cancel: %v, %+v", err, run)
			}
		})
	}
	resumes.Wait()
	if requests.Load() != 2 {
		t.Errorf("the model got %d requests", requests.Load())
	}
}

// BenchmarkJournalGrowth reports how much larger the journal of a 1,000-call
// run is than that of a 100-call run. The target is at most 12 times.
func BenchmarkJournalGrowth(b *testing.B) {
	size := func(calls int) float64 {
		turns := slices.Repeat([]enginetest.Turn{enginetest.Call("go.echo", `{"text":"`+strings.Repeat("x", 200)+`"}`)}, calls)
		f := newFixture(b, enginetest.Script(append(turns, enginetest.Say("Done."))...), "[agent.execution]\nmax_turns = 1001", echoTool())
		wantStop(b, f.start(engine.RunOptions{}), "completed", "")
		f.Close()
		info, err := os.Stat(filepath.Join(f.dir, ".ctx", "data", "ctx.sqlite"))
		if err != nil {
			b.Fatal(err)
		}
		return float64(info.Size())
	}
	for b.Loop() {
		small, large := size(100), size(1000)
		b.ReportMetric(large/small, "x-100-calls")
		b.ReportMetric(large/1000, "bytes/call")
	}
}
