//go:build bench && linux

// Package bench measures whole processes: agt alone, and beside its peers.
// `just bench` installs the peers, builds agt and puts them all on PATH.
package bench

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

// workspace is a folder to run programs in, with a home of its own.
type workspace struct {
	b   *testing.B
	dir string
	env []string
}

func newWorkspace(b *testing.B) workspace { return workspaceIn(b, b.TempDir()) }

func workspaceIn(b *testing.B, dir string) workspace {
	return workspace{b, dir, []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + b.TempDir(),
		"GIT_AUTHOR_NAME=agt", "GIT_AUTHOR_EMAIL=agt@example.com", "GIT_COMMITTER_NAME=agt", "GIT_COMMITTER_EMAIL=agt@example.com",
	}}
}

func (w workspace) write(name, text string) {
	path := filepath.Join(w.dir, name)
	check(w.b, cmp.Or(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o755)))
}

func (w workspace) command(argv ...string) *exec.Cmd {
	cmd := exec.CommandContext(w.b.Context(), argv[0], argv[1:]...)
	cmd.Dir, cmd.Env = w.dir, w.env
	return cmd
}

// run returns how long a program took. It must succeed, and print want.
func (w workspace) run(want string, argv ...string) time.Duration {
	w.b.Helper()
	start := time.Now()
	out, err := w.command(argv...).CombinedOutput()
	took := time.Since(start)
	if err != nil || !strings.Contains(string(out), want) {
		w.b.Fatalf("%q: %v; want %q in:\n%s", argv, err, want, out)
	}
	return took
}

// peakMiB is the most memory that a program, or any one child of it, had. GNU
// time stands between, because a child of this process starts with this process's peak.
func (w workspace) peakMiB(argv ...string) float64 {
	report := filepath.Join(w.b.TempDir(), "peak")
	w.run("", append([]string{"time", "-f", "%M", "-o", report}, argv...)...)
	text, err := os.ReadFile(report)
	kib, parseErr := strconv.ParseFloat(strings.TrimSpace(string(text)), 64)
	check(w.b, cmp.Or(err, parseErr))
	return kib / 1024
}

type contestant struct {
	name string
	run  func() time.Duration
}

// race reports each contestant's median, and the first one's as a multiple of
// each other's. They take turns, so that load affects all alike.
func race(b *testing.B, contestants ...contestant) {
	times := make([][]time.Duration, len(contestants))
	for _, c := range contestants {
		c.run()
	}
	for b.Loop() {
		for i, c := range contestants {
			times[i] = append(times[i], c.run())
		}
	}
	b.ReportMetric(0, "ns/op")
	for i, c := range contestants {
		b.ReportMetric(percentile(times[i], 50), c.name+"-ms")
		if i > 0 {
			b.ReportMetric(percentile(times[0], 50)/percentile(times[i], 50), contestants[0].name+"/"+c.name)
		}
	}
}

// percentile is in milliseconds.
func percentile(times []time.Duration, p int) float64 {
	return slices.Sorted(slices.Values(times))[len(times)*p/100].Seconds() * 1000
}

func check(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

// release is the first release's program, which `just bench` builds from git's history.
const release = "agt-ace0a81"

// BenchmarkStart is the cost of any command. The target is 0.8 for agt/release.
func BenchmarkStart(b *testing.B) {
	w := newWorkspace(b)
	race(b,
		contestant{"agt", func() time.Duration { return w.run("agt", "agt", "--version") }},
		contestant{"release", func() time.Duration { return w.run("agt", release, "--version") }},
	)
}
