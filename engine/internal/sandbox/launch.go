//go:build linux || darwin

package sandbox

import (
	"cmp"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/agt/agt/engine/internal/proc"
	"github.com/agt/agt/engine/internal/sandbox/internal/entry"
	"github.com/agt/agt/resources"
)

// startTimeout bounds the time from the launcher's start to the command's.
const startTimeout = 30 * time.Second

// launch starts the command under the launcher. awaitEmpty, which must be called
// after the process is done, returns once nothing is left running in the sandbox.
func launch(launcher string, v *view, spec proc.Spec, proxy *proxy) (_ *proc.Process, awaitEmpty func(), _ error) {
	c, err := newConfinement(v)
	if err != nil {
		return nil, nil, unavailable("%v", err)
	}
	defer c.close()
	control, theirs, err := controlPair()
	if err != nil {
		return nil, nil, unavailable("%v", err)
	}
	defer control.Close()

	// The launcher runs outside, so it gets none of the command's variables: one could make it load a library.
	outer := proc.Spec{
		Path: launcher, Args: c.args, Dir: "/", Files: append([]*os.File{theirs}, c.files...),
		Env: []string{entry.Variable + "=1", "GOMAXPROCS=1"}, Stdin: spec.Stdin, OpenStdin: spec.OpenStdin,
	}
	said := &firstWords{}
	outer.Stdout, outer.Stderr = said.tap(spec)
	process, err := proc.Start(outer)
	_ = theirs.Close()
	if err != nil {
		return nil, nil, unavailable("%v", err)
	}
	c.release()
	_ = control.SetDeadline(time.Now().Add(startTimeout))
	listener, err := c.receiveHello(control)
	if err != nil {
		process.Stop(time.Second)
		return nil, nil, unavailable("%s", said.or(err)).WithHint(howToGetOne())
	}
	go proxy.serve(listener)
	awaitEmpty = c.watch()

	spec.Env = slices.Concat(c.env, proxy.environment(listener.Addr().String()), spec.Env)
	if err := handOver(control, v, spec, listener.Addr().String()); err != nil {
		process.Stop(time.Second)
		awaitEmpty()
		return nil, nil, err
	}
	return process, awaitEmpty, nil
}

// handOver gives the entry its job, and returns once it has become the command.
func handOver(control *net.UnixConn, v *view, spec proc.Spec, proxyAddress string) error {
	bait, err := listenApartFrom(proxyAddress)
	if err != nil {
		return unavailable("%v", err)
	}
	defer bait.Close()
	path, err := proc.LookPath(spec.Path, spec.Dir, spec.Env)
	if err != nil {
		return resources.CodeNotFound.Errorf("%q cannot be started: %v", spec.Path, err)
	}
	job, ok := entry.Job{
		MustNotRead:  filepath.Join(v.dataDir, ignoreFile),
		MustNotWrite: filepath.Join(v.dataDir, "sandbox-check"),
		MustNotReach: strconv.Itoa(bait.Addr().(*net.TCPAddr).Port),
		Path:         path,
		Dir:          spec.Dir,
		Argv:         append([]string{spec.Path}, spec.Args...),
		// Environ keeps the last entry of each name.
		Env: (&exec.Cmd{Env: spec.Env}).Environ(),
	}.Encode()
	if !ok {
		return resources.CodeInvalidArguments.Errorf("a command cannot hold a NUL character")
	}
	_, err = control.Write(job)
	var failure []byte
	if err = cmp.Or(err, control.CloseWrite()); err == nil {
		failure, err = io.ReadAll(control)
	}
	switch {
	case err != nil:
		return unavailable("%v", err)
	case len(failure) == 0:
		return nil
	case failure[0] == entry.Leak:
		return unavailable("its self-check failed, since %s worked", failure[1:]).WithHint(howToGetOne())
	}
	return resources.CodeFailed.Errorf("%q cannot be started in the sandbox: %s", spec.Path, failure[1:]).
		WithHint("if it needs a folder that is out of sight, add that to the sandbox's read")
}

// listenApartFrom listens on loopback, at another address than one that is taken in the sandbox's own network.
func listenApartFrom(taken string) (net.Listener, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil || listener.Addr().String() != taken {
		return listener, err
	}
	defer listener.Close()
	return net.Listen("tcp", "127.0.0.1:0")
}

func controlPair() (ours *net.UnixConn, theirs *os.File, err error) {
	// No other child may inherit an end in the moment before it is marked.
	syscall.ForkLock.RLock()
	fds, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err == nil {
		syscall.CloseOnExec(fds[0])
		syscall.CloseOnExec(fds[1])
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, nil, err
	}
	file := os.NewFile(uintptr(fds[0]), "control")
	defer file.Close()
	theirs = os.NewFile(uintptr(fds[1]), "control")
	conn, err := net.FileConn(file)
	if err != nil {
		_ = theirs.Close()
		return nil, nil, err
	}
	return conn.(*net.UnixConn), theirs, nil
}

// firstWords keeps the start of a program's errors, which is where a launcher says why it failed.
type firstWords struct {
	mu   sync.Mutex
	kept []byte
}

// tap returns the spec's outputs, with its errors passing through w.
func (w *firstWords) tap(spec proc.Spec) (stdout, stderr io.Writer) {
	if spec.Stderr == nil {
		return spec.Stdout, w
	}
	stderr = io.MultiWriter(w, spec.Stderr)
	if spec.SharesOutput() {
		return stderr, stderr
	}
	return spec.Stdout, stderr
}

func (w *firstWords) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.kept = append(w.kept, p[:min(len(p), 500-len(w.kept))]...)
	return len(p), nil
}

// or returns what was said, or else the error's text.
func (w *firstWords) or(err error) string {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.kept) == 0 {
		return "it did not answer: " + err.Error()
	}
	return strings.Join(strings.Fields(string(w.kept)), " ")
}

// changeTime returns when a file last changed, which no program can set back. It is zero if the file is gone.
func changeTime(path string) time.Time {
	var stat unix.Stat_t
	if unix.Lstat(path, &stat) != nil {
		return time.Time{}
	}
	return time.Unix(stat.Ctim.Unix())
}
