//go:build unix

package proc

import (
	"os"
	"os/exec"
	"sync"
	"syscall"
)

// guardScript kills its process group when its input ends, which the system
// sees to however agt dies. Nothing else reaches grandchildren after kill -9.
const guardScript = `trap '' TERM INT HUP; read _; kill -s KILL 0`

// group is a process group. Its guard, a member, also keeps the group's id
// from being reused while we may still signal it.
type group struct {
	mu       sync.Mutex
	leader   *os.Process // nil once killed
	guard    *exec.Cmd
	lifeline *os.File
}

// newGroup does without a guard where there is no shell.
func newGroup(leader *os.Process) *group {
	g := &group{leader: leader}
	r, w, err := os.Pipe()
	if err != nil {
		return g
	}
	defer r.Close()
	guard := &exec.Cmd{
		Path:        "/bin/sh",
		Args:        []string{"agt-guard", "-c", guardScript},
		Dir:         "/",
		Env:         []string{},
		Stdin:       r,
		SysProcAttr: &syscall.SysProcAttr{Setpgid: true, Pgid: leader.Pid},
	}
	if guard.Start() != nil {
		_ = w.Close()
		return g
	}
	g.guard, g.lifeline = guard, w
	return g
}

func (g *group) terminate() {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.leader != nil {
		_ = syscall.Kill(-g.leader.Pid, syscall.SIGTERM)
	}
}

func (g *group) kill() {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.leader == nil {
		return
	}
	_ = syscall.Kill(-g.leader.Pid, syscall.SIGKILL)
	_ = g.leader.Kill() // in case it moved to another group
	g.leader = nil
	if g.guard != nil {
		_ = g.lifeline.Close()
		_ = g.guard.Wait()
	}
}
