//go:build unix

package cli

import (
	"bufio"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/agt/agt/engine"
	"github.com/agt/agt/engine/enginetest"
)

var kills = flag.Int("kills", 30, "how many times TestKilledRunsRepeatNothing kills agt")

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
	return newSandbox(t, enginetest.Script(append(turns, enginetest.Say("Done."))...), map[string]string{
		".ctx/agents/clerk.toml":         ledgerAgent,
		".ctx/mcps/default/log/mcp.json": `{"mcpServers": {"log": {"command": "mcptest", "cwd": "${project}", "resumable": true}}}`,
		"ledger.txt":                     "END",
	})
}

// effects counts how often a write's mark is on disk; -1 for a read.
func effects(s sandbox, call *engine.Call) int {
	_, mark, isWrite := strings.Cut(call.Arguments, "<")
	if !isWrite {
		return -1
	}
	mark, _, _ = strings.Cut(mark, ">")
	return strings.Count(s.read("ledger.txt")+s.read("log.txt"), "<"+mark+">")
}

// runAndKill kills agt a moment after it has announced some calls, and waits
// for its children too. It reports whether the kill came in time.
func runAndKill(t *testing.T, s sandbox, random *rand.Rand, args ...string) bool {
	cmd := s.command(append(args, "--trust", "--approve", "*")...)
	stderr, err := cmd.StderrPipe()
	if err != nil {
		t.Fatal(err)
	}
	// Every descendant inherits this pipe, so it ends when the last of them does.
	gone, alive, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer gone.Close()
	cmd.ExtraFiles = []*os.File{alive}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	alive.Close()

	calls, pause := random.IntN(6), time.Duration(random.ExpFloat64()*float64(time.Millisecond))
	if calls == 0 {
		pause *= 60 // somewhere in its start
	}
	var said strings.Builder
	for lines := bufio.NewScanner(stderr); calls > 0 && lines.Scan(); calls-- {
		said.WriteString(lines.Text() + "\n")
	}
	time.Sleep(pause)
	_ = cmd.Process.Kill()
	_ = cmd.Wait()
	if _, err := io.Copy(io.Discard, gone); err != nil {
		t.Fatal(err)
	}
	if cmd.ProcessState.ExitCode() > 0 {
		t.Fatalf("agt %v: %v\n%s", args, cmd.ProcessState, &said)
	}
	return !cmd.ProcessState.Exited()
}

func TestKilledRunsRepeatNothing(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	killed, resolved := 0, map[string]int{}
	for killed < *kills {
		s, run, recorded := ledger(t), new(engine.Run), map[string]bool{}
		for run.Status != "completed" {
			args := []string{"agent", "run", "clerk", "go"}
			if run.ID != "" {
				args = []string{"agent", "resume", run.ID}
			}
			if runAndKill(t, s, random, args...) {
				killed++
			}
			var history struct{ Runs []*engine.Run }
			if s.json(&history, "agent", "history"); len(history.Runs) == 0 {
				continue
			}
			if run = history.Runs[0]; len(history.Runs) > 1 || run.Status == "running" || run.Status == "failed" {
				t.Fatalf("after a kill there are %d runs, the last %s: %s", len(history.Runs), run.Status, run.Detail)
			}
			completed := 0
			for _, call := range run.Calls {
				switch n := effects(s, call); {
				case n > 1, call.Status == "completed" && n == 0, call.Status == "pending" && n == 1, call.Status == "failed":
					t.Fatalf("call %s is %s, and took effect %d times", call.Arguments, call.Status, n)
				case call.Status == "completed":
					recorded[call.ID] = true
					completed++
				case call.Status == "uncertain":
					outcome := []string{"retry", "done"}[n]
					resolved[outcome]++
					s.json(new(engine.Run), "agent", "resolve", run.ID, "--call", call.ID, "--outcome", outcome)
				}
			}
			if completed < len(recorded) {
				t.Fatalf("%d results were recorded, and %d are left", len(recorded), completed)
			}
		}
		if marks := strings.Count(s.read("ledger.txt")+s.read("log.txt"), "<"); marks != 2*ledgerRounds || len(recorded) != 5*ledgerRounds {
			t.Fatalf("the run ended with %d effects and %d results", marks, len(recorded))
		}
	}
	t.Logf("%d kills; uncertain calls resolved as %v", killed, resolved)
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
