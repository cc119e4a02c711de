//go:build bench && linux

package bench

import (
	"bufio"
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func agentFile(i int, description string) string {
	return fmt.Sprintf("[agent]\nname = 'a%d'\ndescription = %q\ntools = ['t%[1]d']\nmcps = ['s%[3]d']\n"+
		"permissions.require_approval = ['read_only', 'external_side_effect']\n[prompt]\nsystem = 'Help.'\n", i, description, i/2)
}

// resourceFiles has n of them: two parts agents, two parts bindings, one part servers.
func resourceFiles(n int) map[string]string {
	files := map[string]string{".ctx/config.toml": "[connectors.filesystem.docs]\ninclude_globs = ['*.md']\n"}
	for i := range n * 2 / 5 {
		files[fmt.Sprintf(".ctx/agents/a%d.toml", i)] = agentFile(i, "Helps")
		files[fmt.Sprintf(".ctx/tools/t%d.toml", i)] = fmt.Sprintf("[tool]\nname = 't%d'\nimplementation = 'builtin.retrieval.search'\n[fixed]\nlimit = 8\n", i)
		files[fmt.Sprintf(".ctx/mcps/default/s%d/mcp.json", i/2)] = fmt.Sprintf(`{"mcpServers":{"s%d":{"command":"mcptest","cwd":"${project}"}}}`, i/2)
	}
	return files
}

func withResources(b *testing.B, n int) workspace {
	w := newWorkspace(b)
	for name, text := range resourceFiles(n) {
		w.write(name, text)
	}
	return w
}

// BenchmarkValidate has the target 12 for 10000/1000.
func BenchmarkValidate(b *testing.B) {
	validate := func(n int) contestant {
		w := withResources(b, n)
		return contestant{fmt.Sprint(n), func() time.Duration { return w.run(fmt.Sprintf("ok: %d resources", n+1), "agt", "validate") }}
	}
	race(b, validate(10000), validate(1000))
}

// BenchmarkStatus compares a repository of 10,000 other files with one of none. The target is 2.
func BenchmarkStatus(b *testing.B) {
	status := func(name string, others int) contestant {
		w := withResources(b, 10)
		for i := range others {
			w.write(fmt.Sprintf("src/%d/%d.txt", i/100, i), fmt.Sprint(i))
		}
		w.run("", "sh", "-c", "git init -q && git add . && git -c gc.auto=0 commit -qm first && git gc -q")
		w.write(".ctx/agents/a0.toml", agentFile(0, "Changed"))
		return contestant{name, func() time.Duration { return w.run("modified", "agt", "status") }}
	}
	race(b, status("large", 10000), status("empty", 0))
}

// BenchmarkWatch times a save to its report, among 1,000 resources. Targets: p95-ms 100, and no CPU while idle.
func BenchmarkWatch(b *testing.B) {
	const savesPerRound, idle = 10, 5 * time.Second
	w := withResources(b, 1000)
	cmd, await := w.watch()
	await(`"ready"`)
	var times []time.Duration
	for b.Loop() {
		for range savesPerRound {
			n := len(times) % 400
			start := time.Now()
			w.write(fmt.Sprintf(".ctx/agents/a%d.toml", n), agentFile(n, fmt.Sprint("Save ", len(times))))
			await(fmt.Sprintf(`"a%d"`, n))
			times = append(times, time.Since(start))
		}
	}
	time.Sleep(time.Second)
	before := processorTime(b, cmd.Process.Pid)
	time.Sleep(idle)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(percentile(times, 50), "p50-ms")
	b.ReportMetric(percentile(times, 95), "p95-ms")
	b.ReportMetric((processorTime(b, cmd.Process.Pid)-before).Seconds()*1000/idle.Seconds(), "idle-cpu-ms/s")
}

// watch starts agt watch. await reads its next event, which must hold want.
func (w workspace) watch(flags ...string) (cmd *exec.Cmd, await func(want string)) {
	cmd = w.command(append([]string{"agt", "watch", "--json"}, flags...)...)
	out, err := cmd.StdoutPipe()
	check(w.b, cmp.Or(err, cmd.Start()))
	w.b.Cleanup(func() { _ = cmd.Wait() })
	events := bufio.NewReader(out)
	return cmd, func(want string) {
		if line, err := events.ReadString('\n'); !strings.Contains(line, want) {
			w.b.Fatalf("want %s: %v, %.300s", want, err, line)
		}
	}
}

func processorTime(b *testing.B, pid int) (total time.Duration) {
	threads, err := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", pid))
	if len(threads) == 0 {
		b.Fatal("the kernel keeps no schedstat", err)
	}
	for _, thread := range threads {
		var used time.Duration
		text, err := os.ReadFile(thread)
		_, scanErr := fmt.Sscan(string(text), &used)
		check(b, cmp.Or(err, scanErr))
		total += used
	}
	return total
}
