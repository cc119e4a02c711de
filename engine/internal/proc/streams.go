package proc

import (
	"io"
	"os"
	"os/exec"
	"sync"
)

// streams are the pipes to a child. They are not left to exec.Cmd, whose Wait
// cannot tell a child that runs from a grandchild that holds a pipe open.
type streams struct {
	input   io.Reader
	stdin   *os.File
	outputs map[*os.File]io.Writer
	theirs  []*os.File
	copying sync.WaitGroup
}

func attach(cmd *exec.Cmd, spec Spec) (_ *streams, err error) {
	s := &streams{input: spec.Stdin, outputs: map[*os.File]io.Writer{}}
	defer func() {
		if err != nil {
			s.closeTheirs()
			s.close()
		}
	}()
	if spec.Stdin != nil || spec.OpenStdin {
		r, w, err := os.Pipe()
		if err != nil {
			return nil, err
		}
		cmd.Stdin, s.stdin, s.theirs = r, w, append(s.theirs, r)
	}
	if cmd.Stdout, err = s.pipeTo(spec.Stdout); err != nil {
		return nil, err
	}
	if spec.SharesOutput() {
		cmd.Stderr = cmd.Stdout
	} else if cmd.Stderr, err = s.pipeTo(spec.Stderr); err != nil {
		return nil, err
	}
	return s, nil
}

func (s *streams) pipeTo(dst io.Writer) (io.Writer, error) {
	if dst == nil {
		return nil, nil
	}
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	s.outputs[r], s.theirs = dst, append(s.theirs, w)
	return w, nil
}

// begin starts copying. Its result is closed when all output has ended.
func (s *streams) begin() <-chan struct{} {
	s.closeTheirs()
	if s.input != nil {
		go func() {
			_, _ = io.Copy(s.stdin, s.input) // a child need not read its input
			s.closeInput()
		}()
	}
	for src, dst := range s.outputs {
		s.copying.Go(func() {
			if _, err := io.Copy(dst, src); err != nil {
				_, _ = io.Copy(io.Discard, src) // a failed writer must not block the child
			}
		})
	}
	drained := make(chan struct{})
	go func() {
		s.copying.Wait()
		close(drained)
	}()
	return drained
}

// closeInput reports whether the child has an input.
func (s *streams) closeInput() bool {
	if s.stdin != nil {
		_ = s.stdin.Close()
	}
	return s.stdin != nil
}

func (s *streams) closeTheirs() {
	for _, f := range s.theirs {
		_ = f.Close()
	}
}

func (s *streams) close() {
	s.closeInput()
	for f := range s.outputs {
		_ = f.Close()
	}
	s.copying.Wait()
}
