package mcpclient

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/agt/agt/engine/internal/proc"
	"github.com/agt/agt/engine/internal/sandbox"
	"github.com/agt/agt/engine/tool"
	"github.com/agt/agt/resources"
)

// box returns the sandbox of a stdio server, or nil if it is to start outside one.
func (d *dialer) box() (*sandbox.Box, error) {
	if d.opts.Sandbox != nil {
		return d.opts.Sandbox(d.server, d.opts.Root)
	}
	if d.server.Sandbox != nil {
		return nil, resources.CodeUnavailable.Errorf("it has a sandbox, and none can be had here")
	}
	return nil, nil
}

// start starts the server's process, in its sandbox if it has one.
func (c *child) start(d *dialer, spec proc.Spec) error {
	box, err := d.box()
	if err != nil {
		return err
	}
	if box == nil {
		c.process, err = proc.Start(spec)
		return err
	}
	if _, err := proc.LookPath(spec.Path, spec.Dir, spec.Env); err != nil {
		return err
	}
	if filepath.IsAbs(spec.Path) {
		box.Program = spec.Path
	}
	if c.confined, err = box.Start(spec); err != nil {
		return err
	}
	c.process = c.confined.Process
	return nil
}

// endStartUp ends the first piece of work of a server in a sandbox, which warns of what it has refused.
func (l *link) endStartUp() {
	if l.child != nil && l.child.confined != nil {
		l.child.confined.Report()
	}
}

// reporting makes a call, and tells the model what the server's sandbox refused meanwhile.
func (l *link) reporting(call func() (tool.Result, error)) (tool.Result, error) {
	if l.child == nil || l.child.confined == nil {
		return call()
	}
	l.child.confined.Begin()
	result, err := call()
	return withNote(strings.TrimSuffix(l.child.confined.Report().String(), "\n"), result, err)
}

// withNote puts a note, if there is one, before the outcome of a call.
func withNote(note string, result tool.Result, err error) (tool.Result, error) {
	if note == "" {
		return result, err
	}
	if err != nil {
		return result, fmt.Errorf("%s\n%w", note, err)
	}
	if result.Text == "" {
		result.Text = string(result.JSON)
	}
	result.Text = strings.TrimSuffix(note+"\n"+result.Text, "\n")
	return result, nil
}
