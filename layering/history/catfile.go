package history

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os/exec"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
)

// catFile is a running "git cat-file --batch".
type catFile struct {
	cmd    *exec.Cmd
	stdin  io.WriteCloser
	stdout *bufio.Reader
	stderr strings.Builder
}

func startCatFile(ctx context.Context, git program) (*catFile, error) {
	c := &catFile{cmd: git.command(ctx, "cat-file", "--batch")}
	c.cmd.Stderr = &c.stderr
	stdout, err := c.cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if c.stdin, err = c.cmd.StdinPipe(); err != nil {
		return nil, err
	}
	c.stdout = bufio.NewReader(stdout)
	if err := c.cmd.Start(); err != nil {
		return nil, failure("cat-file", err, "")
	}
	return c, nil
}

func (c *catFile) object(hash plumbing.Hash) (plumbing.EncodedObject, error) {
	_, _ = fmt.Fprintln(c.stdin, hash) // If git has ended, reading fails too.
	header, err := c.stdout.ReadString('\n')
	if err != nil {
		c.close()
		return nil, failure("cat-file", err, c.stderr.String())
	}
	var name, kind string
	var size int64
	if _, err := fmt.Sscan(header, &name, &kind, &size); err != nil {
		return nil, fmt.Errorf("the object %s is missing", hash)
	}
	object := &plumbing.MemoryObject{}
	if _, err := io.CopyN(object, c.stdout, size); err != nil {
		return nil, err
	}
	if _, err := c.stdout.Discard(len("\n")); err != nil {
		return nil, err
	}
	objectType, err := plumbing.ParseObjectType(kind)
	object.SetType(objectType)
	return object, err
}

func (c *catFile) close() {
	_ = c.stdin.Close()
	_ = c.cmd.Wait() // Failures show when an object is read.
}
