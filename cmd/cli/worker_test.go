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

// fleet is a project for real worker processes. Its run "job-N" appends
// <job-N a> and then <job-N b> to log.txt, so any repeat shows.
type fleet struct {
	sandbox
	*engine.Engine
	database string
	// requests counts those that the model has had.
	requests *atomic.Int64
}

// newFleet keeps its runs in PostgreSQL if database is a URL. Its model takes pause over each turn.
func newFleet(t testing.TB, database string, runs int, pause time.Duration) fleet {
	job, requests := regexp.MustCompile(`job-\d+`), new(atomic.Int64)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		write := func(step string) enginetest.Turn {
			return enginetest.Call("process.exec", fmt.Sprintf(`{"argv":["sh","-c","echo '<%s %s>' >>log.txt; sleep 0.02"]}`, job.Find(body), step)).After(pause)
		}
		enginetest.Script(write("a"), write("b"), enginetest.Say("Done.")).ServeHTTP(w, r)
	}))
	t.Cleanup(func() { server.CloseClientConnections(); server.Close() })
	config := fmt.Sprintf("[models.default]\nprovider = 'openai'\nmodel = 'scripted'\nbase_url = '%s/v1'\n", server.URL)
	if database != "" {
		config += "[db]\nurl_env = 'RUNS_URL'\nproject = 'fleet'\n"
	}
	f := fleet{sandbox: sandbox{t: t, dir: t.TempDir(), home: t.TempDir()}, database: database, requests: requests}
	f.write(".ctx/config.toml", config)
	f.write(".ctx/agents/clerk.toml", fleetAgent)
	var err error
	if f.Engine, err = engine.Open(f.dir, engine.Options{Trust: true, Environ: append(isolated(f.home), "RUNS_URL="+database)}); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { f.Close() })
	for i := range runs {
		options := engine.EnqueueOptions{Allow: []resources.Capability{resources.ProcessExecute}}
		if _, _, err := f.Queue().Enqueue(t.Context(), "clerk", fmt.Sprint("job-", i), options); err != nil {
			t.Fatal(err)
		}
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
		f.untilEffects((i + 1) * runs * 4 / 3 / kills)
		if killWorker(workers[i%3]); workers[i%3].ProcessState.ExitCode() > 0 {
			f.t.Error("a worker failed before it was killed")
		}
		workers[i%3] = f.startWorker("--drain")
		if i == kills/2 {
			midway()
		}
	}
	for _, worker := range workers {
		limit := time.AfterFunc(3*time.Minute, func() { _ = worker.Process.Kill() })
		if err := worker.Wait(); err != nil {
			f.t.Errorf("a worker ended with %v", err)
		}
		limit.Stop()
	}
}

// audit holds each run's record against what happened.
func (f fleet) audit(want int) {
	runs, err := f.Runs().List(f.t.Context(), engine.RunFilter{})
	if err != nil || len(runs) != want {
		f.t.Fatalf("%d runs, %v", len(runs), err)
	}
	log, waiting, resumed := f.read("log.txt"), 0, 0
	for _, run := range runs {
		if run.Status == "waiting" && run.Reason == "uncertain_call" && len(run.CallsWith("uncertain")) == 1 {
			waiting++
		} else if run.Status != "completed" || len(run.CallsWith("completed")) != 2 {
			f.t.Errorf("%s is %s (%s: %s)", run.Input, run.Status, run.Reason, run.Detail)
		}
		for i, step := range []string{"a", "b"} {
			happened, status := strings.Count(log, "<"+run.Input+" "+step+">"), "not made"
			if i < len(run.Calls) {
				status = string(run.Calls[i].Status)
			}
			if happened > 1 || status != "uncertain" && (happened == 1) != (status == "completed") {
				f.t.Errorf("%s %s is %s, and happened %d times", run.Input, step, status, happened)
			}
		}
		if _, events, _ := f.Runs().Get(f.t.Context(), run.ID); run.Status == "completed" && slices.ContainsFunc(events[2:], func(e engine.Event) bool { return e.Type == "started" }) {
			resumed++
		}
	}
	f.t.Logf("of %d runs, %d were resumed and completed, and %d wait on an uncertain call", want, resumed, waiting)
	if waiting+resumed == 0 {
		f.t.Error("no run was cut short, so this test shows nothing")
	}
}

func TestKilledWorkersRepeatNothing(t *testing.T) {
	t.Parallel()
	f := newFleet(t, "", 36, 30*time.Millisecond)
	f.churn(36, 4, func() {})
	f.audit(36)
}
