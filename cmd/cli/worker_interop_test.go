//go:build interop && unix

package cli

import (
	"crypto/rand"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/agt/agt/engine"
)

// startPostgres starts a server of the test's own, and returns its URL and a way to crash it.
func startPostgres(t *testing.T) (url string, restart func()) {
	// Not under t.TempDir, which the server's own user cannot enter.
	dir := filepath.Join(os.TempDir(), "agt-postgres-"+rand.Text())
	postgres := func(verb string) string {
		cmd := exec.Command(filepath.Join("..", "..", ".ci", "postgres"), verb, dir)
		cmd.Stderr = os.Stderr
		out, err := cmd.Output()
		if err != nil {
			t.Fatalf("postgres %s: %v", verb, err)
		}
		return strings.TrimSpace(string(out))
	}
	t.Cleanup(func() { postgres("stop") })
	return postgres("start"), func() { postgres("restart") }
}

func TestInteropWorkersSurviveKillsAndADatabaseCrash(t *testing.T) {
	url, restart := startPostgres(t)
	f := newFleet(t, url, 300, 30*time.Millisecond,
		job{agent: "lead"}, job{agent: "confined"}, job{agent: "confined", worktree: true}, job{agent: "mindful"})
	f.churn(300, 12, restart)
	f.audit(300)
}

func TestInteropPausedWorkerLosesItsRun(t *testing.T) {
	url, _ := startPostgres(t)
	f := newFleet(t, url, 1, 2*time.Second)
	status := func(want string) func() bool {
		return func() bool {
			runs, err := f.Runs().List(t.Context(), engine.RunFilter{Limit: 1})
			return err == nil && string(runs[0].Status) == want
		}
	}
	signal := func(worker *exec.Cmd, s syscall.Signal) {
		if err := worker.Process.Signal(s); err != nil {
			t.Fatal(err)
		}
	}
	paused := f.startWorker("--drain")
	f.until("the model to be asked", func() bool { return f.requests.Load() > 0 })
	signal(paused, syscall.SIGSTOP)
	since := time.Now()
	f.startWorker("--drain")
	f.untilEffects(1)
	t.Logf("another worker had the run after %v", time.Since(since).Round(time.Second))
	signal(paused, syscall.SIGCONT)
	if err := paused.Wait(); err != nil {
		t.Error(err)
	}
	f.until("the run to complete", status("completed"))
	f.audit(1)
}
