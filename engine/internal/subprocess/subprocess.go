// Package subprocess runs a part of this program in a child process, where it
// can be given a limit on memory, and be stopped, without harm to the parent.
//
// The child is the same binary, started with one flag that names its [Role].
// It gets no environment, and talks to the parent over its standard input and output.
package subprocess

import (
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"strings"
	"sync/atomic"
	"time"

	"github.com/agt/agt/engine/internal/proc"
)

// OutOfMemory is also what the Go runtime prints when it is refused memory.
const OutOfMemory = "out of memory"

// hooked is a fact about the process: its main has offered it to a [Role].
var hooked atomic.Bool

// Available reports whether a child can be started. Without a call of
// [Role.Serve] in main, the child would run the whole program a second time.
func Available() bool { return hooked.Load() }

// Role is one kind of work that a child does.
type Role struct {
	// Flag is the child's only argument.
	Flag string
	// MaxHeap bounds its memory, in bytes.
	MaxHeap int
}

// Serve does the work and exits, if this process was started for the role. In any other it returns at once.
func (r Role) Serve(work func(in io.Reader, out io.Writer) error) {
	hooked.Store(true)
	if len(os.Args) != 2 || os.Args[1] != r.Flag {
		return
	}
	err := r.limitMemory()
	if err == nil {
		err = work(os.Stdin, os.Stdout)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

func (r Role) limitMemory() error {
	debug.SetMaxStack(r.MaxHeap / 4)
	debug.SetMemoryLimit(int64(r.MaxHeap) * 3 / 4)
	if err := limitAddressSpace(uint64(r.MaxHeap)); err != nil {
		return fmt.Errorf("cannot limit memory: %w", err)
	}
	go watchHeap(uint64(r.MaxHeap))
	return nil
}

// watchHeap is the memory bound of every system. It acts after the fact, so
// one large allocation can overshoot it.
func watchHeap(maxHeap uint64) {
	sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	for range time.Tick(10 * time.Millisecond) {
		if metrics.Read(sample); sample[0].Value.Uint64() > maxHeap {
			fmt.Fprintln(os.Stderr, OutOfMemory)
			os.Exit(1)
		}
	}
}

// Start starts a child for the role, with its input open.
func (r Role) Start(stdout io.Writer, stderr *Complaint) (*proc.Process, error) {
	if !Available() {
		return nil, errors.New("this program's main does not begin with engine.RunChild()")
	}
	// On Linux this is still the running program after an upgrade replaced its file.
	path := "/proc/self/exe"
	if _, err := os.Stat(path); err != nil || runtime.GOOS != "linux" {
		if path, err = os.Executable(); err != nil {
			return nil, err
		}
	}
	// Every thread, and with cgo every malloc arena, takes from the address space.
	env := []string{"GOMAXPROCS=2", "MALLOC_ARENA_MAX=1"}
	if zone, ok := os.LookupEnv("TZ"); ok {
		env = append(env, "TZ="+zone)
	}
	return proc.Start(proc.Spec{Path: path, Args: []string{r.Flag}, Env: env, OpenStdin: true, Stdout: stdout, Stderr: stderr})
}

// Complaint keeps the start of a child's standard error, which is where Go says
// why it died. Read it once the child has ended.
type Complaint []byte

func (c *Complaint) Write(p []byte) (int, error) {
	*c = append(*c, p[:min(len(p), 1024-len(*c))]...)
	return len(p), nil
}

// IsOutOfMemory reports whether the child ended at its limit on memory.
func (c Complaint) IsOutOfMemory() bool {
	text := string(c)
	return strings.Contains(text, OutOfMemory) || strings.Contains(text, "cannot allocate memory") || strings.Contains(text, "stack exceeds")
}

// FirstLine returns the first line that the child wrote.
func (c Complaint) FirstLine() string {
	first, _, _ := strings.Cut(string(c), "\n")
	return first
}
