// Package child starts processes that cannot outlive this one, even if it is
// killed. Every program that agt waits for is started here.
package child

import (
	"os"
	"os/exec"
	"runtime"
	"sync"
)

// Group is a child process and whatever it starts. It is safe for concurrent use.
type Group struct {
	leader   *os.Process
	attended bool
	tether   tether

	mu     sync.Mutex
	closed bool
	// done is closed along with the group.
	done chan struct{}
}

// Start starts cmd, whose SysProcAttr it sets. Wait for cmd as usual, and then
// close the group. On Unix the child cannot open the terminal. On Windows a
// batch file gets its arguments as they are given, or is not started.
func Start(cmd *exec.Cmd) (*Group, error) { return start(cmd, false) }

// StartAttended is [Start] for a person's own command, such as a git commit.
// The command may prompt on the terminal, gets the chance to clean up if this
// process dies, and may leave programs running when it ends by itself.
func StartAttended(cmd *exec.Cmd) (*Group, error) { return start(cmd, true) }

func start(cmd *exec.Cmd, attended bool) (*Group, error) {
	g := &Group{attended: attended, done: make(chan struct{})}
	if err := prepare(cmd, attended); err != nil {
		return nil, err
	}
	started := make(chan error)
	go func() {
		// Linux signals the child when the thread that started it ends, so that
		// thread is held until the group is closed.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := cmd.Start()
		started <- err
		if err == nil {
			<-g.done
		}
	}()
	if err := <-started; err != nil {
		return nil, err
	}
	g.leader = cmd.Process
	g.tether = tie(cmd, attended)
	return g, nil
}

// Terminate asks the group to end. On Windows, which cannot ask, it kills.
func (g *Group) Terminate() {
	g.mu.Lock()
	defer g.mu.Unlock()
	if !g.closed {
		g.terminate()
	}
}

// Close kills the child and, unless it is attended, the rest of its group. It
// may be called at any time, and again.
func (g *Group) Close() {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.closed {
		return
	}
	g.closed = true
	if !g.attended {
		g.kill()
	}
	_ = g.leader.Kill() // it may have moved to another group
	g.tether.release()
	close(g.done)
}
