// Package proc runs the programs that tools, servers and scripts need: with only
// the environment that they are given, their output piped, and a bounded stop.
// Each leads a group of package child, so whatever it starts ends with it.
package proc

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"reflect"
	"time"

	"github.com/agt/agt/layering/child"
)

const (
	// lingerGrace is how long a child's own children get to end after it.
	lingerGrace = 500 * time.Millisecond
	// drainLimit bounds the wait for output that a process outside the group holds open.
	drainLimit = 5 * time.Second
)

// Spec describes a child.
type Spec struct {
	// Path is a name to look up in Env's PATH, or a path, relative to Dir.
	Path string
	// Args does not include the program's name.
	Args []string
	Dir  string
	// Env is the whole environment: nothing is inherited. Later entries win.
	Env []string
	// Stdin is copied to the child, followed by EOF. Nil gives no input.
	Stdin io.Reader
	// OpenStdin, in place of Stdin, hands the input to the caller as Process.Stdin.
	OpenStdin bool
	// Stdout and Stderr must not block for ever. Nil discards. One writer may
	// be given for both, which keeps the order of the output.
	Stdout, Stderr io.Writer
	// Files become the child's descriptors from 3 on. They stay the caller's to close.
	Files []*os.File
}

// SharesOutput reports whether one writer is given for both outputs.
func (s Spec) SharesOutput() bool {
	return reflect.ValueOf(s.Stderr).Comparable() && s.Stderr == s.Stdout
}

// Process is a child and its descendants.
type Process struct {
	// Stdin is the child's input if Spec.OpenStdin was set.
	Stdin io.WriteCloser

	cmd     *exec.Cmd
	streams *streams
	group   *child.Group
	done    chan struct{}
	err     error
}

// Start starts a child. A program that is not there gives an error that wraps
// exec.ErrNotFound or fs.ErrNotExist.
func Start(spec Spec) (*Process, error) {
	if spec.Dir != "" {
		if info, err := os.Stat(spec.Dir); err != nil || !info.IsDir() {
			return nil, fmt.Errorf("the working directory %s is not an existing folder", spec.Dir)
		}
	}
	path, err := LookPath(spec.Path, spec.Dir, spec.Env)
	if err != nil {
		return nil, err
	}
	cmd := &exec.Cmd{
		Path:       path,
		Args:       append([]string{spec.Path}, spec.Args...),
		Dir:        spec.Dir,
		Env:        append([]string{}, spec.Env...),
		ExtraFiles: spec.Files,
	}
	streams, err := attach(cmd, spec)
	if err != nil {
		return nil, err
	}
	group, err := child.Start(cmd)
	drained := streams.begin()
	if err != nil {
		streams.close()
		return nil, err
	}
	p := &Process{cmd: cmd, streams: streams, group: group, done: make(chan struct{})}
	if spec.OpenStdin {
		p.Stdin = streams.stdin
	}
	go p.supervise(drained)
	return p, nil
}

func (p *Process) supervise(drained <-chan struct{}) {
	defer close(p.done)
	defer p.streams.close()
	p.err = p.cmd.Wait()
	p.group.Terminate()
	within(lingerGrace, drained)
	p.group.Close()
	within(drainLimit, drained)
}

// Done is closed once the child has exited, the rest of its group has been
// killed, and all output has been written.
func (p *Process) Done() <-chan struct{} { return p.done }

// Wait waits for Done. Its error is an *exec.ExitError unless the status is 0.
func (p *Process) Wait() error {
	<-p.done
	return p.err
}

// Finish is Wait, but stops the child once ctx has ended or the limit has passed.
func (p *Process) Finish(ctx context.Context, limit time.Duration) error {
	defer p.Stop(time.Second)
	select {
	case <-p.done:
		return p.err
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(limit):
		return fmt.Errorf("it did not end within %.0f seconds", limit.Seconds())
	}
}

// Stop ends the group and waits for Done. It closes the child's input, if it
// has any, then asks the group to terminate, then kills it, allowing grace
// after each of the first two steps. It may be called at any time, and again.
func (p *Process) Stop(grace time.Duration) {
	if p.streams.closeInput() && within(grace, p.done) {
		return
	}
	p.group.Terminate()
	if !within(grace, p.done) {
		p.group.Close()
		<-p.done
	}
}

func within(limit time.Duration, done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	case <-time.After(limit):
		return false
	}
}
