//go:build interop && linux

package cli

import (
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"golang.org/x/sys/unix"
)

// TestInteropCodex runs the real Codex CLI against a scripted model, in a
// network namespace that has nothing but loopback.
func TestInteropCodex(t *testing.T) {
	bin := os.Getenv("AGT_NODE_BIN")
	if bin == "" {
		t.Fatal("AGT_NODE_BIN is not set: run `just interop`")
	}
	const inside = "AGT_TEST_CODEX_NAMESPACE"
	if os.Getenv(inside) == "" {
		self, _ := os.Executable()
		again := exec.CommandContext(t.Context(), self, "-test.timeout=10m", "-test.run=^TestInteropCodex$")
		again.Env = append(os.Environ(), inside+"=1")
		again.SysProcAttr = &syscall.SysProcAttr{
			Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNET,
			UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
			GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
		}
		if out, err := again.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		return
	}
	if err := raiseLoopback(); err != nil {
		t.Fatal(err)
	}
	params := scriptParams(filepath.Join("..", "..", "testdata", "interop", "codex"))
	setup := params.Setup
	params.Setup = func(env *testscript.Env) error {
		// Codex sets up its sandbox only from a home outside the temporary folder.
		cache, err := os.UserCacheDir()
		if err != nil {
			return err
		}
		home, err := os.MkdirTemp(cache, "agt-codex-")
		if err != nil {
			return err
		}
		env.Defer(func() { _ = os.RemoveAll(home) })
		env.Setenv("CODEX_HOME", home)
		env.Setenv("PATH", bin+":"+env.Getenv("PATH"))
		return setup(env)
	}
	testscript.Run(t, params)
}

func raiseLoopback() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	loopback, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	loopback.SetUint16(unix.IFF_UP)
	return unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, loopback)
}
