package history

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/agt/agt/layering/child"
	"github.com/agt/agt/resources"
)

// program runs git in a folder.
type program struct {
	dir     string
	environ []string
}

func (p program) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir, cmd.Env = p.dir, p.environ
	// In a hook, these would point git at another repository than the one we read.
	cmd.Env = slices.DeleteFunc(cmd.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains([]string{"GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_LITERAL_PATHSPECS"}, name)
	})
	// An interrupted git removes its lock files; a killed one does not.
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	cmd.WaitDelay = 2 * time.Second
	return cmd
}

// run returns the output of a command that only reads the repository, and so
// cannot prompt. It gives git the input as NUL-terminated items.
func (p program) run(ctx context.Context, input []string, args ...string) (string, error) {
	return p.runWith(ctx, child.Start, input, args)
}

// change runs a command that changes the repository at a person's request. Signing and
// hooks may prompt on the terminal, and git gets to remove its locks if agt is killed.
func (p program) change(ctx context.Context, input []string, args ...string) error {
	_, err := p.runWith(ctx, child.StartAttended, input, args)
	return err
}

func (p program) runWith(ctx context.Context, start func(*exec.Cmd) (*child.Group, error), input, args []string) (string, error) {
	cmd := p.command(ctx, args...)
	if len(input) > 0 {
		cmd.Stdin = strings.NewReader(strings.Join(input, "\x00") + "\x00")
	}
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	group, err := start(cmd)
	if err == nil {
		defer group.Close()
		err = cmd.Wait()
	}
	// A hook may leave a process behind that holds the pipes.
	if err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		return "", cmp.Or(ctx.Err(), failure(args[0], err, stderr.String()+stdout.String()))
	}
	return stdout.String(), nil
}

// stream is a running git command whose output is read as it comes.
type stream struct {
	cmd    *exec.Cmd
	group  *child.Group
	stdin  io.WriteCloser
	stdout *bufio.Reader
	stderr strings.Builder
}

// stream starts a command that only reads the repository.
func (p program) stream(ctx context.Context, args ...string) (*stream, error) {
	s := &stream{cmd: p.command(ctx, args...)}
	s.cmd.Stderr = &s.stderr
	stdout, err := s.cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	s.stdout = bufio.NewReader(stdout)
	s.stdin, err = s.cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	s.group, err = child.Start(s.cmd)
	if err != nil {
		return nil, failure(args[0], err, "")
	}
	return s, nil
}

// wait returns git's failure, if any, once its output has ended.
func (s *stream) wait() error {
	if err := s.cmd.Wait(); err != nil {
		return failure(s.cmd.Args[1], err, s.stderr.String())
	}
	return nil
}

// close ends git, which need not have finished.
func (s *stream) close() {
	s.group.Close()
	_ = s.cmd.Wait()
}

// failure returns the error for a failed git command. It is a [*resources.Error],
// and wraps the [*exec.ExitError] too.
func failure(verb string, err error, output string) error {
	if errors.Is(err, exec.ErrNotFound) {
		return resources.CodeNotFound.Errorf("this needs the git program, which is not on the PATH").
			WithHint("install git")
	}
	message := fmt.Sprintf("git %s failed: %s", verb, resources.Mask(cmp.Or(strings.TrimSpace(output), err.Error())))
	return exitError{resources.CodeFailed.Errorf("%s", message), err}
}

type exitError struct{ worded, cause error }

func (e exitError) Error() string   { return e.worded.Error() }
func (e exitError) Unwrap() []error { return []error{e.worded, e.cause} }

// answeredNo reports whether git exited with 1, which its queries use for "none".
func answeredNo(err error) bool {
	exit, ok := errors.AsType[*exec.ExitError](err)
	return ok && exit.ExitCode() == 1
}

// ignored returns those of files that git ignores and does not track.
func (p program) ignored(ctx context.Context, files []string) ([]string, error) {
	if len(files) == 0 {
		return nil, nil
	}
	output, err := p.run(ctx, files, "check-ignore", "--stdin", "-z")
	if answeredNo(err) {
		return nil, nil
	}
	return splitNUL(output), err
}

func splitNUL(output string) []string {
	return strings.FieldsFunc(output, func(r rune) bool { return r == 0 })
}

// literal turns file names into pathspecs that match nothing else.
func literal(files []string) []string {
	specs := make([]string, len(files))
	for i, file := range files {
		specs[i] = ":(literal)" + file
	}
	return specs
}
