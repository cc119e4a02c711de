//go:build unix

package proc

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

func shell(script string) Spec {
	return Spec{Path: "sh", Args: []string{"-c", script}, Env: BaseEnv(os.Environ())}
}

func start(t *testing.T, spec Spec) *Process {
	t.Helper()
	p, err := Start(spec)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { p.Stop(0) })
	return p
}

// stubborn returns a launcher whose grandchild ignores EOF and SIGTERM and holds a
// FIFO open. ready waits until it runs; gone, until every holder has died.
func stubborn(t *testing.T) (script string, ready, gone func()) {
	fifo := filepath.Join(t.TempDir(), "alive")
	if err := syscall.Mkfifo(fifo, 0o600); err != nil {
		t.Fatal(err)
	}
	opened, closed := make(chan struct{}), make(chan struct{})
	go func() {
		f, err := os.Open(fifo)
		if err != nil {
			return
		}
		defer f.Close()
		close(opened)
		_, _ = io.Copy(io.Discard, f)
		close(closed)
	}()
	await := func(c chan struct{}, what string) func() {
		return func() {
			t.Helper()
			if !within(time.Minute, c) {
				t.Fatal("the grandchild never " + what)
			}
		}
	}
	return `trap '' TERM; sleep 300 3>'` + fifo + `' & wait`, await(opened, "started"), await(closed, "ended")
}

func TestStreamsAndStatus(t *testing.T) {
	var out bytes.Buffer
	spec := shell(`cat; echo " $A" >&2; exit 3`)
	spec.Stdin, spec.Stdout, spec.Stderr = strings.NewReader("in"), &out, &out
	spec.Env = append(spec.Env, "A=1", "A=2")
	var exit *exec.ExitError
	if err := start(t, spec).Wait(); !errors.As(err, &exit) || exit.ExitCode() != 3 || out.String() != "in 2\n" {
		t.Fatalf("got %v and %q", err, out.String())
	}
}

func TestStopLetsAChildEndOnEOF(t *testing.T) {
	spec := shell("cat")
	spec.OpenStdin = true
	p := start(t, spec)
	p.Stop(time.Hour)
	if err := p.Wait(); err != nil {
		t.Fatal(err)
	}
}

func TestStopEndsTheWholeGroup(t *testing.T) {
	script, ready, gone := stubborn(t)
	spec := shell(script)
	spec.OpenStdin, spec.Stdout = true, io.Discard
	p := start(t, spec)
	ready()
	p.Stop(10 * time.Millisecond)
	gone()
}

func TestGrandchildrenEndWithTheChild(t *testing.T) {
	script, ready, gone := stubborn(t)
	spec := shell(strings.Replace(script, "wait", "cat", 1))
	spec.OpenStdin, spec.Stdout = true, io.Discard
	p := start(t, spec)
	ready()
	_ = p.Stdin.Close()
	if err := p.Wait(); err != nil {
		t.Fatal(err)
	}
	gone()
}

func TestGroupEndsWhenTheParentIsKilled(t *testing.T) {
	if script := os.Getenv("PROC_TEST_SCRIPT"); script != "" {
		p := start(t, shell(script))
		_, _ = os.Stdout.WriteString("started\n")
		_ = p.Wait()
		return
	}
	script, ready, gone := stubborn(t)
	parent := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	parent.Env = append(os.Environ(), "PROC_TEST_SCRIPT="+script)
	out, err := parent.StdoutPipe()
	if err = errors.Join(err, parent.Start()); err != nil {
		t.Fatal(err)
	}
	_, _ = bufio.NewReader(out).ReadString('\n')
	ready()
	_ = parent.Process.Kill()
	_ = parent.Wait()
	gone()
}

func TestChildOutlivesTheThreadThatAskedForIt(t *testing.T) {
	ours, theirs := net.Pipe()
	spec := shell("cat")
	spec.OpenStdin, spec.Stdout = true, theirs
	started := make(chan *Process)
	go func() {
		runtime.LockOSThread() // never unlocked, so the thread ends with the goroutine
		p, _ := Start(spec)
		started <- p
	}()
	p := <-started
	defer p.Stop(0)
	defer ours.Close()
	_ = ours.SetDeadline(time.Now().Add(time.Minute))
	for range 100 {
		_, _ = p.Stdin.Write([]byte("x"))
		if _, err := ours.Read(make([]byte, 1)); err != nil {
			t.Fatal(err)
		}
	}
}

func TestLookPath(t *testing.T) {
	dir := t.TempDir()
	program := filepath.Join(dir, "tool")
	if err := os.WriteFile(program, nil, 0o700); err != nil {
		t.Fatal(err)
	}
	t.Chdir(dir)
	for _, c := range []struct{ name, path, want string }{
		{"tool", dir, program}, {"./tool", "", program}, {program, "", program}, {"tool", ".", ""}, {"sh", dir, ""},
	} {
		if got, _ := LookPath(c.name, dir, []string{"PATH=" + c.path}); got != c.want {
			t.Errorf("%s on PATH %q: got %q, want %q", c.name, c.path, got, c.want)
		}
	}
}

func TestBaseEnv(t *testing.T) {
	got := BaseEnv([]string{"PATH=/bin", "OPENAI_API_KEY=k", "https_proxy=p", "LC_ALL=C", "=x", "AT=1"})
	if want := []string{"PATH=/bin", "https_proxy=p", "LC_ALL=C"}; !slices.Equal(got, want) {
		t.Fatalf("got %q", got)
	}
}

func TestTail(t *testing.T) {
	tail := NewTail(4)
	for _, c := range [][2]string{{"ab", "ab"}, {"cde", "bcde"}, {"0123456", "3456"}} {
		_, _ = io.WriteString(tail, c[0])
		if tail.String() != c[1] || tail.Truncated() != (c[0] != "ab") {
			t.Fatalf("after %q: %q", c[0], tail)
		}
	}
}
