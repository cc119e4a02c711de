//go:build bench && linux

package bench

import (
	"fmt"
	"syscall"
	"testing"
	"time"
)

// BenchmarkSandbox runs `true` through a binding with a sandbox, one without, and sandbox-runtime.
// The targets are 15 for agt-ms less plain-ms, and 0.1 for agt/srt. It counts processor time.
func BenchmarkSandbox(b *testing.B) {
	for _, folders := range []int{10, 5000} {
		b.Run(fmt.Sprintf("%d-files", 10*folders), func(b *testing.B) {
			w := newWorkspace(b)
			for i := range 10 * folders {
				w.write(fmt.Sprintf("src/%d/%d/%d.txt", i/500, i/10, i), "")
			}
			const binding = "[tool]\nname = %q\nimplementation = 'builtin.process_exec'\n[fixed]\nargv = ['true']\n"
			w.write(".ctx/tools/plain.toml", fmt.Sprintf(binding, "plain"))
			w.write(".ctx/tools/boxed.toml", fmt.Sprintf(binding, "boxed")+"[sandbox]\nwrite = ['.']\n")
			w.write(".gitignore", ".env\n")
			w.write("srt.json", `{"network":{"allowedDomains":[],"deniedDomains":[]},
"filesystem":{"denyRead":[],"allowWrite":["."],"denyWrite":[]}}`)
			w.run("", "git", "init", "-q")
			call := func(tool string) func() time.Duration {
				return func() time.Duration {
					return w.totalProcessorTime("exit status 0", "agt", "tool", "call", tool, "--trust", "--approve", tool)
				}
			}
			race(b,
				contestant{"agt", call("boxed")},
				contestant{"plain", call("plain")},
				contestant{"srt", func() time.Duration { return w.totalProcessorTime("", "srt", "--settings", "srt.json", "true") }},
			)
		})
	}
}

// totalProcessorTime is run, but returns the processor time of the program and all that it started.
// bubblewrap exits without waiting for its sandbox, so this process adopts the orphans and counts them.
func (w workspace) totalProcessorTime(want string, argv ...string) time.Duration {
	const setChildSubreaper = 36
	if _, _, errno := syscall.RawSyscall(syscall.SYS_PRCTL, setChildSubreaper, 1, 0); errno != 0 {
		w.b.Fatal(errno)
	}
	spent := func() time.Duration {
		var usage syscall.Rusage
		check(w.b, syscall.Getrusage(syscall.RUSAGE_CHILDREN, &usage))
		return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	before := spent()
	w.run(want, argv...)
	for {
		if _, err := syscall.Wait4(-1, nil, 0, nil); err == syscall.ECHILD {
			return spent() - before
		}
	}
}
