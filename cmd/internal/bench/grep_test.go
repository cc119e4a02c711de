//go:build bench && linux

package bench

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// BenchmarkGrep searches Go's src folder, by processor time. The target for agt/rg is 2 for a literal, and 4 for
// a regular expression. Each query has few matches, so that agt cannot stop early, and both must find the same number.
func BenchmarkGrep(b *testing.B) {
	goroot, err := exec.Command("go", "env", "GOROOT").Output()
	check(b, err)
	dir := b.TempDir()
	check(b, os.CopyFS(dir, os.DirFS(filepath.Join(strings.TrimSpace(string(goroot)), "src"))))
	for _, c := range []struct {
		name, query       string
		regex, ignoreCase bool
	}{
		{name: "literal", query: "ErrShortWrite"},
		{name: "common-letters", query: "connection reset"},
		{name: "any-case", query: "deadline exceeded", ignoreCase: true},
		{name: "regex", query: `func \(\w+ \*Server\) Serve\w*\(`, regex: true},
		{name: "choices", query: `ErrShortWrite|ErrNoProgress|ErrTooLong`, regex: true},
		{name: "no-literal", query: `[A-Z][a-z]{14}[A-Z][a-z]{9}`, regex: true},
	} {
		b.Run(c.name, func(b *testing.B) {
			w := workspaceIn(b, dir)
			arguments := fmt.Sprintf(`{"query":%q,"regex":%t,"ignore_case":%t,"limit":1000}`, c.query, c.regex, c.ignoreCase)
			agt := []string{"agt", "tool", "call", "workspace.search", "--args", arguments}
			rg := []string{"rg", "--line-number", "--regexp", c.query, "."}
			if !c.regex {
				rg = append(rg, "--fixed-strings")
			}
			if c.ignoreCase {
				rg = append(rg, "--ignore-case")
			}
			_, want := w.processorTime(rg...)
			contestantOf := func(argv []string) contestant {
				return contestant{argv[0], func() time.Duration {
					took, out := w.processorTime(argv...)
					if got := strings.Count(out, ".go:"); got == 0 || got != strings.Count(want, ".go:") {
						b.Fatalf("%s found:\n%s\nwant:\n%s", argv[0], out, want)
					}
					return took
				}}
			}
			race(b, contestantOf(agt), contestantOf(rg))
		})
	}
}

// processorTime returns what a program used, and its output.
func (w workspace) processorTime(argv ...string) (time.Duration, string) {
	cmd := w.command(argv...)
	out, err := cmd.Output()
	check(w.b, err)
	return cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime(), string(out)
}
