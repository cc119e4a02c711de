//go:build unix

package cli

import (
	"fmt"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/agt/agt/engine"
	"github.com/agt/agt/engine/enginetest"
	"github.com/agt/agt/resources"
)

const ledgerAgent = `
[agent]
name = "clerk"
tools = ["workspace.read", "workspace.patch", "mcp.log.append"]
[agent.execution]
max_turns = 50
[agent.permissions]
allow = ["read_only", "workspace_write", "external_side_effect"]
[prompt]
system = "Keep the ledger."
`

const ledgerRounds = 6

// ledger is a run that mixes reads with two kinds of write, neither of which can be repeated unnoticed.
func ledger(t *testing.T) sandbox {
	var turns []enginetest.Turn
	for i := range ledgerRounds {
		read := enginetest.Call("workspace.read", `{"path":"ledger.txt"}`)
		turns = append(turns,
			enginetest.Calls(read, read, enginetest.Call("workspace.patch", fmt.Sprintf(`{"path":"ledger.txt","old_text":"END","new_text":"<patch %d>END"}`, i))),
			enginetest.Calls(enginetest.Call("mcp.log.append", fmt.Sprintf(`{"path":"log.txt","text":"<append %d>"}`, i)), read))
	}
	turns = append(turns, enginetest.Say("Done."))
	// Each kill between an answer and its run's end leads to one more message, which needs an answer too.
	const spareAnswers = 20
	for range spareAnswers {
		turns = append(turns, enginetest.Say("Still done."))
	}
	return newSandbox(t, enginetest.Script(turns...), map[string]string{
		".ctx/agents/clerk.toml":         ledgerAgent,
		".ctx/mcps/default/log/mcp.json": `{"mcpServers": {"log": {"command": "mcptest", "cwd": "${project}", "resumable": true}}}`,
		"ledger.txt":                     "END",
	})
}

func TestKilledRunsRepeatNothing(t *testing.T) {
	t.Parallel()
	killInRounds(t, killedRuns, func(t *testing.T, k *killer) {
		a := k.auditor(ledger(t))
		a.wantEnd(a.runToTheEnd("clerk", "go", func() {}), 1, 2*ledgerRounds)
		if len(a.results) != 5*ledgerRounds {
			t.Fatalf("the run ended with %d results", len(a.results))
		}
	})
}

// Each kill is followed by a new message, not by a resume.
func TestAKilledConversationGoesOn(t *testing.T) {
	t.Parallel()
	killInRounds(t, killedConversations, func(t *testing.T, k *killer) {
		a := k.auditor(ledger(t))
		var all []*engine.Run
		for len(all) == 0 || all[0].Status != engine.RunCompleted {
			if len(all) == 0 {
				k.runAgent(a.sandbox, "agent", "run", "clerk", "go")
			} else {
				k.runAgent(a.sandbox, "agent", "continue", "last", "go on")
			}
			a.withRuns(func(runs engine.Runs) {
				all = a.audit(runs)
				if len(all) == 0 || len(all[0].CallsWith(engine.CallUncertain)) == 0 {
					return
				}
				_, err := runs.Continue(t.Context(), engine.LastRun, "go on", engine.RunOptions{})
				if resources.CodeOf(err) != resources.CodeUncertain {
					t.Fatalf("going on past an uncertain call gave %v", err)
				}
				a.resolve(runs, all[0])
			})
		}
		checkLedgerConversation(t, a.sandbox, all)
	})
}

// checkLedgerConversation takes the runs newest first.
func checkLedgerConversation(t *testing.T, s sandbox, runs []*engine.Run) {
	calls := 0
	for i, run := range runs {
		calls += len(run.Calls)
		if i > 0 && (runs[i-1].Parent != run.ID || !run.Status.Final()) {
			t.Fatalf("run %s is %s, and the next run continues %q", run.ID, run.Status, runs[i-1].Parent)
		}
		for _, call := range run.Calls {
			n := effects(s, call)
			if n > 1 || n >= 0 && (n == 1) != (call.Status == "completed") {
				t.Fatalf("call %s is %s, and took effect %d times", call.Arguments, call.Status, n)
			}
		}
	}
	// The script picks its turn by the turns that it is sent, so one that was lost would be played twice.
	if calls != 5*ledgerRounds {
		t.Fatalf("the conversation has %d calls", calls)
	}
}

func TestEightProcessesRunAtOnce(t *testing.T) {
	t.Parallel()
	search := enginetest.Call("search", `{"query":"ferry"}`)
	s := newSandbox(t, enginetest.Script(search, search, search, enginetest.Echo()), map[string]string{
		".ctx/agents/reader.toml": "[agent]\nname = 'reader'\ntools = ['search']\n[prompt]\nsystem = 'Read.'\n",
		"timetable.md":            "The ferry leaves at six.",
	})
	var processes sync.WaitGroup
	for range 8 {
		processes.Go(func() {
			if out, err := s.command("agent", "run", "reader", "go").CombinedOutput(); err != nil || !strings.Contains(string(out), "leaves at six") {
				t.Errorf("%v\n%s", err, out)
			}
		})
	}
	processes.Wait()
	var history struct{ Runs []*engine.Run }
	if s.json(&history, "agent", "history"); len(history.Runs) != 8 {
		t.Errorf("the journal has %d runs", len(history.Runs))
	}
}

func TestCtrlCLeavesARunToResume(t *testing.T) {
	t.Parallel()
	script := enginetest.Script(enginetest.Say("late").After(time.Hour))
	s := newSandbox(t, script, map[string]string{".ctx/agents/slow.toml": "[agent]\nname = 'slow'\n[prompt]\nsystem = 'Think.'\n"})
	var stderr strings.Builder
	cmd := s.command("agent", "run", "slow", "go")
	cmd.Stderr = &stderr
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	for deadline := time.Now().Add(time.Minute); len(script.Requests()) == 0 && time.Now().Before(deadline); {
		time.Sleep(10 * time.Millisecond)
	}
	_ = cmd.Process.Signal(syscall.SIGINT)
	_ = cmd.Wait()
	var history struct{ Runs []*engine.Run }
	s.json(&history, "agent", "history")
	if run := history.Runs[0]; run.Status != "interrupted" || !strings.Contains(stderr.String(), "agt agent resume "+run.ID) || cmd.ProcessState.ExitCode() != 1 {
		t.Errorf("the run is %s, and agt ended with %v after:\n%s", run.Status, cmd.ProcessState, &stderr)
	}
}
