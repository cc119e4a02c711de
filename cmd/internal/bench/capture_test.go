//go:build bench && linux

package bench

import (
	"fmt"
	"io/fs"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/agt/agt/engine/enginetest"
)

const (
	captureFiles    = 50_000
	captureCommands = 10
)

// captureProject is a repository of so many committed files. Each of its agents makes the calls that it is named after.
func captureProject(b *testing.B, files int) workspace {
	w := newWorkspace(b)
	for i := range files {
		w.write(fmt.Sprintf("src/%d/%d/file%d.go", i/1000, i/20, i), fmt.Sprintln("package p // number", i))
	}
	command := enginetest.Call("process.exec", `{"argv":["sh","-c","echo more >> src/0/0/file0.go"]}`)
	config := ""
	for name, turns := range map[string][]enginetest.Turn{
		"read": {enginetest.Call("workspace.read", `{"path":"src/0/0/file1.go"}`)},
		"one":  {command},
		"many": slices.Repeat([]enginetest.Turn{command}, captureCommands),
	} {
		server := httptest.NewServer(remembered(enginetest.Script(append(turns, enginetest.Echo())...)))
		b.Cleanup(server.Close)
		config += fmt.Sprintf("[models.%s]\nprovider = 'openai'\nmodel = 'm'\nbase_url = '%s/v1'\n", name, server.URL)
		w.write(".ctx/agents/"+name+".toml", fmt.Sprintf(`[agent]
			name = '%s'
			model = '%[1]s'
			tools = ['workspace.read', 'process.exec']
			execution.max_turns = 30
			permissions.allow = ['read_only', 'process_execute']
			[prompt]
			system = 'Go.'`, name))
	}
	w.write(".ctx/config.toml", config)
	w.run("", "sh", "-ec", "git init -q; sleep 0.1; git add -A; git -c gc.auto=0 commit -qm first")
	w.run("", "agt", "trust", "--yes")
	return w
}

func (w workspace) cost(argv ...string) time.Duration {
	took, _ := w.processorTime(argv...)
	return took
}

// BenchmarkCapture is the processor time that a repository of 50,000 files adds to a run, against
// one of 20, as a multiple of a git status. Targets: at most 1.5 for a command, and 0 for a read.
func BenchmarkCapture(b *testing.B) {
	large := captureProject(b, captureFiles)
	small := captureProject(b, 20)
	times := map[string][]time.Duration{}
	for b.Loop() {
		times["status"] = append(times["status"], large.cost("git", "status", "--porcelain"))
		for _, agent := range []string{"read", "one", "many"} {
			argv := []string{"agt", "agent", "run", agent, "Go.", "--allow", "process_execute"}
			times[agent] = append(times[agent], large.cost(argv...)-small.cost(argv...))
		}
	}
	large.run("file0.go", "agt", "agent", "diff", "last")
	status := percentile(times["status"], 50)
	first := percentile(times["one"], 50)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(status, "status-ms")
	b.ReportMetric(percentile(times["read"], 50)/status, "read/status")
	b.ReportMetric(first/status, "first/status")
	b.ReportMetric((percentile(times["many"], 50)-first)/(captureCommands-1)/status, "later/status")
	b.ReportMetric(large.kibIn(".ctx/data/kept")+large.kibIn(".ctx/data/changes"), "stored-KiB")
}

func (w workspace) kibIn(dir string) (kib float64) {
	check(w.b, filepath.Walk(filepath.Join(w.dir, dir), func(_ string, info fs.FileInfo, err error) error {
		if err == nil && !info.IsDir() {
			kib += float64(info.Size()) / 1024
		}
		return err
	}))
	return kib
}
