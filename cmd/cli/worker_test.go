//go:build unix

package cli

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/agt/agt/engine"
	"github.com/agt/agt/engine/enginetest"
	"github.com/agt/agt/resources"
)

const fleetAgent = `
[agent]
name = "clerk"
tools = ["process.exec"]
[agent.permissions]
allow = ["read_only", "process_execute"]
[prompt]
system = "Keep the log."
`

// job is a kind of run. That with the input "job-N" leaves the mark <job-N a> and then <job-N b>, so any repeat shows.
type job struct {
	agent    string
	worktree bool
}

var fleetAgents = map[string]string{
	"clerk": fleetAgent,
	"lead": "[agent]\nname = 'lead'\ntools = ['agent.invoke']\ndelegation.allow = ['clerk']\n" +
		"permissions.allow = ['read_only', 'process_execute', 'agent_delegate']\n[prompt]\nsystem = 'Hand it over.'\n",
	"confined": "[agent]\nname = 'confined'\ntools = ['shell']\nsandbox.write = ['.']\n" +
		"permissions.allow = ['read_only', 'workspace_write']\n[prompt]\nsystem = 'Use the shell.'\n",
	"mindful": "[agent]\nname = 'mindful'\nmemory.enabled = true\n[prompt]\nsystem = 'Take notes.'\n",
}

// fleetScript returns the turns of the run that has sent a request, whose agent is known by its prompt.
func fleetScript(request string, pause time.Duration) *enginetest.Model {
	input := regexp.MustCompile(`job-\d+`).FindString(request)
	if strings.Contains(request, "Hand it over.") {
		return enginetest.Script(enginetest.Call("agent.invoke", fmt.Sprintf(`{"agent":"clerk","input":%q}`, input)), enginetest.Say("Done."))
	}
	tool, arguments := "process.exec", `{"argv":["sh","-c","echo '<%s %s>' >>log.txt; sleep 0.02"]}`
	if strings.Contains(request, "Use the shell.") {
		tool, arguments = "shell", `{"command":"echo '<%s %s>' >>log.txt; sleep 0.02"}`
	} else if strings.Contains(request, "Take notes.") {
		tool, arguments = "memory.save", `{"text":"<%s %s>"}`
	}
	write := func(step string) enginetest.Turn {
		return enginetest.Call(tool, fmt.Sprintf(arguments, input, step)).After(pause)
	}
	return enginetest.Script(write("a"), write("b"), enginetest.Say("Done."))
}

// fleet is a project for real worker processes.
type fleet struct {
	sandbox
	*engine.Engine
	database string
	// requests counts those that the model has had.
	requests *atomic.Int64
}

// newFleet keeps its runs in PostgreSQL if database is a URL. Its model takes pause over each turn.
// The runs are the clerk's, and take turns with those of any other jobs.
func newFleet(t testing.TB, database string, runs int, pause time.Duration, others ...job) fleet {
	requests := new(atomic.Int64)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		fleetScript(string(body), pause).ServeHTTP(w, r)
	}))
	t.Cleanup(func() { server.CloseClientConnections(); server.Close() })
	config := fmt.Sprintf("[models.default]\nprovider = 'openai'\nmodel = 'scripted'\nbase_url = '%s/v1'\n", server.URL)
	if database != "" {
		config += "[db]\nurl_env = 'RUNS_URL'\nproject = 'fleet'\n"
	}
	f := fleet{sandbox: sandbox{t: t, dir: t.TempDir(), home: t.TempDir()}, database: database, requests: requests}
	f.write(".ctx/config.toml", config)
	jobs := append([]job{{agent: "clerk"}}, others...)
	for _, job := range jobs {
		f.write(".ctx/agents/"+job.agent+".toml", fleetAgents[job.agent])
	}
	if slices.ContainsFunc(jobs, func(job job) bool { return job.worktree }) {
		f.shell("git init -q && git add . && git commit -qm start")
	}
	var err error
	f.Engine, err = engine.Open(f.dir, engine.Options{Trust: true, Environ: append(f.command().Env, "RUNS_URL="+database)})
	f.must(err)
	t.Cleanup(func() { f.Close() })
	for i := range runs {
		job := jobs[i%len(jobs)]
		options := engine.EnqueueOptions{Worktree: job.worktree, Allow: []resources.Capability{resources.ProcessExecute, resources.WorkspaceWrite}}
		_, _, err := f.Queue().Enqueue(t.Context(), job.agent, fmt.Sprint("job-", i), options)
		f.must(err)
	}
	return f
}

func (f fleet) startWorker(args ...string) *exec.Cmd {
	cmd := f.command(append([]string{"worker", "--trust", "--quiet"}, args...)...)
	cmd.Env, cmd.Stderr = append(cmd.Env, "RUNS_URL="+f.database), os.Stderr
	if err := cmd.Start(); err != nil {
		f.t.Fatal(err)
	}
	f.t.Cleanup(func() { killWorker(cmd) })
	return cmd
}

func killWorker(cmd *exec.Cmd) {
	_ = cmd.Process.Kill()
	_ = cmd.Wait()
}

func (f fleet) until(what string, done func() bool) {
	f.t.Helper()
	for deadline := time.Now().Add(3 * time.Minute); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			f.t.Fatalf("still waiting for %s", what)
		}
	}
}

func (f fleet) untilEffects(n int) {
	f.t.Helper()
	f.until(fmt.Sprint(n, " effects"), func() bool { return strings.Count(f.read("log.txt"), "\n") >= n })
}

// churn has three workers drain the queue, and kills one and starts another at
// even steps through the first two thirds. midway is called once.
func (f fleet) churn(runs, kills int, midway func()) {
	workers := []*exec.Cmd{f.startWorker("--drain"), f.startWorker("--drain"), f.startWorker("--drain")}
	for i := range kills {
		// A run asks the model three times, or more.
		f.until("the model to be asked", func() bool { return int(f.requests.Load()) >= (i+1)*runs*2/kills })
		if killWorker(workers[i%3]); workers[i%3].ProcessState.ExitCode() > 0 {
			f.t.Error("a worker failed before it was killed")
		}
		workers[i%3] = f.startWorker("--drain")
		if i == kills/2 {
			midway()
		}
	}
	for _, worker := range workers {
		f.awaitWorker(worker)
	}
}

func (f fleet) awaitWorker(worker *exec.Cmd) {
	limit := time.AfterFunc(3*time.Minute, func() { _ = worker.Process.Kill() })
	defer limit.Stop()
	if err := worker.Wait(); err != nil {
		f.t.Errorf("a worker ended with %v", err)
	}
}

// roots returns the runs that were enqueued, each with its tree.
func (f fleet) roots(want int) (roots []*engine.Run, resumed int) {
	runs, err := f.Runs().List(f.t.Context(), engine.RunFilter{})
	f.must(err)
	for _, listed := range runs {
		if listed.Kind == "delegated" {
			continue
		}
		root, events, err := f.Runs().Get(f.t.Context(), listed.ID)
		f.must(err)
		roots = append(roots, root)
		isStart := func(e engine.Event) bool { return e.Type == engine.EventStarted }
		if root.Status == engine.RunCompleted && len(events) > 2 && slices.ContainsFunc(events[2:], isStart) {
			resumed++
		}
	}
	if len(roots) != want {
		f.t.Fatalf("%d runs, want %d", len(roots), want)
	}
	return roots, resumed
}

// marksOf returns the text in which a run leaves its marks.
func (f fleet) marksOf(root *engine.Run) string {
	switch {
	case root.Agent == "mindful":
		notes, err := f.Memory().List(f.t.Context(), root.Agent)
		f.must(err)
		return fmt.Sprint(notes)
	case root.Branch != "" && root.Status == engine.RunCompleted:
		committed, err := exec.Command("git", "-C", f.dir, "show", root.Branch+":log.txt").CombinedOutput()
		if err != nil {
			f.t.Errorf("the work of %s is not on its branch: %s", root.Input, committed)
		}
		return string(committed)
	case root.Branch != "":
		return f.read(path.Join(".ctx/data/worktrees", path.Base(root.Branch), "log.txt"))
	}
	return f.read("log.txt")
}

// settle holds a run's record against what happened, and resolves the call that is uncertain, if there is one.
func (f fleet) settle(root *engine.Run) (wasUncertain bool) {
	tree := root.Tree()
	calls := tree[len(tree)-1].Calls
	marks := f.marksOf(root)
	for i, step := range []string{"a", "b"} {
		happened := strings.Count(marks, "<"+root.Input+" "+step+">")
		status := engine.CallPending
		if i < len(calls) {
			status = calls[i].Status
		}
		if happened > 1 || status != engine.CallUncertain && (happened == 1) != (status == engine.CallCompleted) {
			f.t.Errorf("%s %s of %s is %s, and happened %d times", root.Input, step, root.Agent, status, happened)
		} else if status == engine.CallUncertain {
			wasUncertain = true
			_, err := f.Runs().Resolve(f.t.Context(), root.ID, calls[i].ID, []string{"retry", "done"}[happened])
			f.must(err)
		}
	}
	isWaiting := root.Status == engine.RunWaiting && root.Reason == "uncertain_call" && wasUncertain
	isWhole := root.Status == engine.RunCompleted && len(tree[len(tree)-1].CallsWith(engine.CallCompleted)) == 2
	if !isWaiting && !isWhole || len(tree) > 2 {
		f.t.Errorf("%s of %s is %s (%s: %s), in %d runs", root.Input, root.Agent, root.Status, root.Reason, root.Detail, len(tree))
	}
	return wasUncertain
}

// audit checks every run, resolves the uncertain calls, and has a last worker complete their runs.
func (f fleet) audit(want int) {
	roots, resumed := f.roots(want)
	waiting := map[string]int{}
	for _, root := range roots {
		if f.settle(root) {
			waiting[root.Agent]++
		}
	}
	f.t.Logf("of %d runs, %d were resumed and completed; these waited on an uncertain call: %v", want, resumed, waiting)
	if len(waiting)+resumed == 0 {
		f.t.Error("no run was cut short, so this test shows nothing")
	}
	if len(waiting) == 0 {
		return
	}
	f.awaitWorker(f.startWorker("--drain"))
	roots, _ = f.roots(want)
	for _, root := range roots {
		if f.settle(root) {
			f.t.Errorf("%s is uncertain again", root.Input)
		}
	}
}

func TestKilledWorkersRepeatNothing(t *testing.T) {
	t.Parallel()
	f := newFleet(t, "", 36, 30*time.Millisecond)
	f.churn(36, 4, func() {})
	f.audit(36)
}
