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
	"testing"
	"time"

	"github.com/agt/agt/engine"
)

var kills = flag.Int("kills", 75, "how many times the five crash tests kill agt, in all")

// The kinds of work that are killed. Each has a test, and an equal share of the kills.
const (
	killedRuns = iota
	killedConversations
	killedTrees
	killedCommands
	killedUndos
	killedKinds
)

// killer kills agt at random moments, until its share of the kills is used up.
type killer struct {
	random      *rand.Rand
	done, share int
	// seen counts what the kills have led to, for the log.
	seen map[string]int
	// startUp and betweenCalls fit the moments to the speed of the machine.
	startUp, betweenCalls mean
}

// mean is an average that follows the latest values.
type mean struct{ time.Duration }

func (m *mean) add(d time.Duration) { m.Duration += (d - m.Duration) / 8 }

// killInRounds plays one round after another, each in a project of its own, and logs the count after each.
func killInRounds(t *testing.T, kind int, round func(*testing.T, *killer)) {
	k := &killer{
		random:  rand.New(rand.NewPCG(uint64(kind), 1)),
		share:   (*kills + kind) / killedKinds,
		seen:    map[string]int{},
		startUp: mean{50 * time.Millisecond},
	}
	const maxFailures = 5
	failures := 0
	for number := 1; k.done < k.share && failures < maxFailures; number++ {
		played := false
		passed := t.Run(fmt.Sprint(number), func(t *testing.T) {
			played = true
			round(t, k)
		})
		if !played {
			return // -run or -failfast has left it out.
		}
		if !passed {
			failures++
		}
		t.Logf("%d of %d kills, %d rounds failed; %v", k.done, k.share, failures, k.seen)
	}
}

// run starts agt, and kills it once moment has returned. When the share is used up, it lets agt finish.
// lines has what agt writes to stderr, and is closed when it ends. run returns when its children are gone too.
func (k *killer) run(s sandbox, moment func(lines <-chan string), args ...string) {
	cmd := s.command(args...)
	stderr, err := cmd.StderrPipe()
	s.must(err)
	// Every descendant outside a sandbox inherits this pipe, so it ends when the last of them does.
	gone, alive, err := os.Pipe()
	s.must(err)
	defer gone.Close()
	cmd.ExtraFiles = []*os.File{alive}
	s.must(cmd.Start())
	alive.Close()

	var said strings.Builder
	lines := make(chan string)
	go func() {
		defer close(lines)
		for scanner := bufio.NewScanner(stderr); scanner.Scan(); {
			said.WriteString(scanner.Text() + "\n")
			lines <- scanner.Text()
		}
	}()
	if k.done < k.share {
		moment(lines)
		_ = cmd.Process.Kill()
	}
	for range lines {
	}
	_ = cmd.Wait()
	if !cmd.ProcessState.Exited() {
		k.done++
	}
	s.must(gone.SetReadDeadline(time.Now().Add(time.Minute)))
	if _, err := io.Copy(io.Discard, gone); err != nil {
		s.t.Fatalf("a child of agt %v has outlived it: %v", args, err)
	}
	if cmd.ProcessState.ExitCode() > 0 {
		s.t.Fatalf("agt %v: %v\n%s", args, cmd.ProcessState, &said)
	}
}

// runAgent kills a command of `agt agent` during its start, or some time after it has announced a few calls.
func (k *killer) runAgent(s sandbox, args ...string) {
	moment := func(lines <-chan string) {
		calls := k.random.IntN(4)
		if calls == 0 {
			k.pause(k.startUp)
			return
		}
		wait := &k.startUp
		for last := time.Now(); calls > 0; calls-- {
			if _, isRunning := <-lines; !isRunning {
				return
			}
			wait.add(time.Since(last))
			last = time.Now()
			wait = &k.betweenCalls
		}
		k.pause(k.betweenCalls)
	}
	k.run(s, moment, append(args, "--trust", "--approve", "*")...)
}

func (k *killer) pause(limit mean) {
	time.Sleep(time.Duration(k.random.Float64() * float64(limit.Duration)))
}

func (s sandbox) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

// withRuns opens the project in this process, which costs much less than starting agt.
// It closes it again, so that the next agt to be killed is alone with the journal.
func (s sandbox) withRuns(use func(engine.Runs)) {
	e, err := engine.Open(s.dir, engine.Options{Trust: true, Environ: s.command().Env})
	s.must(err)
	defer e.Close()
	use(e.Runs())
}

// auditor holds a journal against the marks that its calls have left in files, kill after kill.
type auditor struct {
	sandbox
	killer *killer
	// results has the text of each call that was ever seen completed, by run and call.
	results map[[2]string]string
}

func (k *killer) auditor(s sandbox) auditor {
	return auditor{sandbox: s, killer: k, results: map[[2]string]string{}}
}

func (s sandbox) marks() string { return s.read("ledger.txt") + s.read("log.txt") }

// effects counts how often a write's mark is on disk; -1 for a read.
func effects(s sandbox, call *engine.Call) int {
	_, mark, isWrite := strings.Cut(call.Arguments, "<")
	if !isWrite {
		return -1
	}
	mark, _, _ = strings.Cut(mark, ">")
	return strings.Count(s.marks(), "<"+mark+">")
}

// audit checks every call, and returns the runs, newest first.
func (a auditor) audit(runs engine.Runs) []*engine.Run {
	all, err := runs.List(a.t.Context(), engine.RunFilter{})
	a.must(err)
	completed := 0
	for _, run := range all {
		if run.Status == engine.RunRunning || run.Status == engine.RunFailed {
			a.t.Fatalf("after a kill the run of %s is %s: %s", run.Agent, run.Status, run.Detail)
		}
		for _, call := range run.Calls {
			n := effects(a.sandbox, call)
			isCompleted := call.Status == engine.CallCompleted
			isWrong := n >= 0 && call.Status != engine.CallUncertain && (n == 1) != isCompleted
			// A follow-up fails the calls that its parent never made.
			hasFailed := call.Status == engine.CallFailed && run.Status != engine.RunCancelled
			if n > 1 || isWrong || hasFailed {
				a.t.Fatalf("call %s is %s, and took effect %d times: %+v", call.Arguments, call.Status, n, call.Result)
			}
			if !isCompleted {
				continue
			}
			completed++
			key := [2]string{run.ID, call.ID}
			if was, known := a.results[key]; known && was != call.Result.Text {
				a.t.Fatalf("the result of %s was %q, and is now %q", call.Arguments, was, call.Result.Text)
			}
			a.results[key] = call.Result.Text
		}
	}
	if completed < len(a.results) {
		a.t.Fatalf("%d results were recorded, and %d are left", len(a.results), completed)
	}
	return all
}

// resolve settles the uncertain calls of a run and its tree as a person would, by looking at the files.
func (a auditor) resolve(runs engine.Runs, root *engine.Run) {
	for _, run := range root.Tree() {
		for _, call := range run.CallsWith(engine.CallUncertain) {
			outcome := []string{"retry", "done"}[effects(a.sandbox, call)]
			a.killer.seen["uncertain, "+outcome]++
			_, err := runs.Resolve(a.t.Context(), root.ID, call.ID, outcome)
			a.must(err)
		}
	}
}

// runToTheEnd kills and resumes one run of an agent until it is complete, and returns it with its tree.
func (a auditor) runToTheEnd(agent, input string, afterKill func()) *engine.Run {
	root := new(engine.Run)
	for !root.Status.Final() {
		if root.ID == "" {
			a.killer.runAgent(a.sandbox, "agent", "run", agent, input)
		} else {
			a.killer.runAgent(a.sandbox, "agent", "resume", root.ID)
		}
		afterKill()
		a.withRuns(func(runs engine.Runs) {
			all := a.audit(runs)
			if len(all) == 0 {
				return
			}
			var err error
			root, _, err = runs.Get(a.t.Context(), engine.LastRun)
			a.must(err)
			if len(all) != len(root.Tree()) {
				a.t.Fatalf("the journal has %d runs, and the tree %d", len(all), len(root.Tree()))
			}
			a.resolve(runs, root)
		})
	}
	return root
}

// wantEnd checks that each run of a tree is complete, and that so many calls have taken effect.
func (a auditor) wantEnd(root *engine.Run, runs, marks int) {
	for _, run := range root.Tree() {
		if run.Status != engine.RunCompleted {
			a.t.Fatalf("the run of %s ended as %s: %s", run.Agent, run.Status, run.Detail)
		}
	}
	if found := strings.Count(a.marks(), "<"); found != marks || len(root.Tree()) != runs {
		a.t.Fatalf("it ended with %d effects in %d runs", found, len(root.Tree()))
	}
}
