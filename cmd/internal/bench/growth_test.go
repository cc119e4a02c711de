//go:build bench && linux

package bench

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

// BenchmarkCommit commits resources that are all new, and then all changed. It counts
// processor time, git's included. The target is 11 for 10000/1000.
func BenchmarkCommit(b *testing.B) {
	commit := func(b *testing.B, n int, before string) contestant {
		w := withResources(b, n)
		w.write(".ctx/agents/README.md", "No resource, and so not committed.\n")
		return contestant{fmt.Sprint(n), func() time.Duration {
			w.run("", "sh", "-c", "rm -rf .git && git init -q -b main && git config gc.auto 0")
			if before != "" {
				var history strings.Builder
				history.WriteString(importedCommit(0))
				for name, text := range resourceFiles(n) {
					history.WriteString(importedFile(name, text+before))
				}
				w.fastImport(history.String())
				w.run("", "git", "read-tree", "HEAD")
			}
			return w.totalProcessorTime(fmt.Sprintf("agent/a%d", n*2/5-1), "agt", "commit", "-m", "All")
		}}
	}
	b.Run("new", func(b *testing.B) { race(b, commit(b, 10000, ""), commit(b, 1000, "")) })
	b.Run("changed", func(b *testing.B) { race(b, commit(b, 10000, "\n"), commit(b, 1000, "\n")) })
}

// BenchmarkLog follows one of 250 resources through commits that each change one agent.
// It counts processor time, git's included. The target is 11 for 3000/300.
func BenchmarkLog(b *testing.B) {
	const size, agents = 250, 100
	log := func(commits int) contestant {
		var history strings.Builder
		history.WriteString(importedCommit(0))
		for name, text := range resourceFiles(size) {
			history.WriteString(importedFile(name, text))
		}
		for i := 1; i < commits; i++ {
			history.WriteString(importedCommit(i))
			history.WriteString(importedFile(fmt.Sprintf(".ctx/agents/a%d.toml", i%agents), agentFile(i%agents, fmt.Sprint("Version ", i))))
		}
		w := newWorkspace(b)
		w.run("", "git", "init", "-q", "-b", "main")
		w.fastImport(history.String())
		w.run("", "git", "reset", "-q", "--hard")
		return contestant{fmt.Sprint(commits), func() time.Duration {
			return w.totalProcessorTime("Commit 0 ", "agt", "log", "agent/a7", "-n", "0")
		}}
	}
	race(b, log(3000), log(300))
}

// importedCommit begins a commit in the input of git fast-import.
func importedCommit(i int) string {
	message := fmt.Sprint("Commit ", i)
	return fmt.Sprintf("commit refs/heads/main\ncommitter agt <agt@example.com> %d +0000\ndata %d\n%s\n", 1_700_000_000+i, len(message), message)
}

func importedFile(name, text string) string {
	return fmt.Sprintf("M 100755 inline %s\ndata %d\n%s\n", name, len(text), text)
}

func (w workspace) fastImport(input string) {
	cmd := w.command("git", "fast-import", "--quiet")
	cmd.Stdin = strings.NewReader(input)
	out, err := cmd.CombinedOutput()
	if err != nil {
		w.b.Fatalf("git fast-import: %v: %s", err, out)
	}
}

// BenchmarkSave times a save in watch until its report, among 10,000 resources and among 1,000.
// The target is 3 for 10000/1000. The processor time is a mean, so that it counts the garbage collector.
func BenchmarkSave(b *testing.B) {
	const savesPerRound = 10
	// Each edit returns a file, its text for one save, and the name in the report.
	measure := func(b *testing.B, edit func(i, save int) (file, text, name string)) {
		var used [2]time.Duration
		var saves [2]int
		saver := func(side, n int) contestant {
			w := withResources(b, n)
			cmd, await := w.watch()
			await(`"ready"`)
			return contestant{fmt.Sprint(n), func() time.Duration {
				before := processorTime(b, cmd.Process.Pid)
				start := time.Now()
				for range savesPerRound {
					saves[side]++
					file, text, name := edit(saves[side]%200, saves[side])
					w.write(file, text)
					await(`"` + name + `"`)
				}
				took := time.Since(start)
				used[side] += processorTime(b, cmd.Process.Pid) - before
				return took / savesPerRound
			}}
		}
		race(b, saver(0, 10000), saver(1, 1000))
		b.ReportMetric(used[0].Seconds()*1000/float64(saves[0]), "10000-cpu-ms")
		b.ReportMetric(used[1].Seconds()*1000/float64(saves[1]), "1000-cpu-ms")
		b.ReportMetric(float64(used[0])/float64(used[1]), "10000/1000-cpu")
	}
	b.Run("edit", func(b *testing.B) {
		measure(b, func(i, save int) (file, text, name string) {
			return fmt.Sprintf(".ctx/agents/a%d.toml", i), agentFile(i, fmt.Sprint("Save ", save)), fmt.Sprint("a", i)
		})
	})
	b.Run("new", func(b *testing.B) {
		measure(b, func(_, save int) (file, text, name string) {
			name = fmt.Sprint("new", save)
			return ".ctx/agents/" + name + ".toml", fmt.Sprintf("[agent]\nname = %q\n[prompt]\nsystem = 'Help.'\n", name), name
		})
	})
}
