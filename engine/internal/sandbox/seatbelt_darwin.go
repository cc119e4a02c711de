package sandbox

import (
	"io"
	"net"
	"os"
	"path/filepath"
)

const sandboxExec = "/usr/bin/sandbox-exec"

func (h *Host) launcher(...string) (string, error) {
	if !exists(sandboxExec) {
		return "", unavailable("%s is missing", sandboxExec).WithHint(howToGetOne())
	}
	return sandboxExec, nil
}

func howToGetOne() string {
	return "sandbox-exec comes with macOS, and does not work inside another sandbox; or run agt in a Linux virtual machine"
}

// confinement is one start of sandbox-exec.
type confinement struct {
	args, env []string
	files     []*os.File
	// listener is the proxy's, until it is handed over. macOS has no private network, so it is on the host's loopback.
	listener net.Listener
}

func newConfinement(v *view) (*confinement, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	self = realPath(self)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	temporary := filepath.Join(v.home, "tmp")
	_ = os.Mkdir(temporary, 0o700) // It is mostly there already.
	return &confinement{
		args:     []string{"-p", seatbeltProfile(v, self, listener.Addr().(*net.TCPAddr).Port), self},
		env:      []string{"HOME=" + v.home, "TMPDIR=" + temporary},
		listener: listener,
	}, nil
}

// release has nothing to do: sandbox-exec does not fork.
func (c *confinement) release() {}

func (c *confinement) close() {
	if c.listener != nil {
		_ = c.listener.Close()
	}
}

// receiveHello returns the listener on which the proxy is to answer.
func (c *confinement) receiveHello(control *net.UnixConn) (net.Listener, error) {
	if _, err := io.ReadFull(control, make([]byte, 1)); err != nil {
		return nil, err
	}
	listener := c.listener
	c.listener = nil
	return listener, nil
}

// watch has nothing to wait for: only the process group ends with the command.
func (c *confinement) watch() (awaitEmpty func()) { return func() {} }

// hostSockets lists none, because the profile denies connections to all of them.
func hostSockets() []string { return nil }
