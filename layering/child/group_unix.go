//go:build unix

package child

import (
	"fmt"
	"os"
	"os/exec"
	"syscall"
)

// tether ends the child when this process dies. It is a guard process: a shell that reads
// a pipe from us, and signals the child's group when the pipe closes. That works even
// after kill -9, when nothing else would reach the child's own children.
type tether struct {
	// target is the group's id as kill takes it, or the child's if it shares our group.
	target int
	// guard is nil where there is no shell.
	guard *exec.Cmd
}

// lastSignal is what a child gets when we die.
func lastSignal(attended bool) syscall.Signal {
	if attended {
		return syscall.SIGTERM
	}
	return syscall.SIGKILL
}

func prepare(cmd *exec.Cmd, attended bool) error {
	// A new session gives the child its own process group and no terminal, so a prompt
	// fails at once. An attended child stays in our group, so that it can read our terminal.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: !attended || !hasTerminal()}
	signalWithParent(cmd.SysProcAttr, lastSignal(attended))
	return nil
}

func hasTerminal() bool {
	tty, err := os.Open("/dev/tty")
	if err == nil {
		_ = tty.Close()
	}
	return err == nil
}

// tie starts the guard for a command that has been started.
func tie(cmd *exec.Cmd, attended bool) tether {
	t := tether{target: cmd.Process.Pid}
	if cmd.SysProcAttr.Setsid {
		t.target = -t.target
	}
	script := fmt.Sprintf("trap '' TERM INT HUP; read _; kill -%d %d", lastSignal(attended), t.target)
	guard := &exec.Cmd{
		Path: "/bin/sh",
		Args: []string{"agt-guard", "-c", script},
		Dir:  "/",
		Env:  []string{},
		// In a group of its own, it survives a signal to all of ours.
		SysProcAttr: &syscall.SysProcAttr{Setpgid: true},
	}
	// The command holds the pipe open until Wait.
	if _, err := guard.StdinPipe(); err == nil && guard.Start() == nil {
		t.guard = guard
	}
	return t
}

func (t tether) release() {
	if t.guard != nil {
		_ = t.guard.Process.Kill()
		_ = t.guard.Wait()
	}
}

func (g *Group) terminate() { _ = syscall.Kill(g.tether.target, syscall.SIGTERM) }
func (g *Group) kill()      { _ = syscall.Kill(g.tether.target, syscall.SIGKILL) }
