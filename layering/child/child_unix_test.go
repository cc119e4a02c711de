//go:build unix

package child

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"
)

// TestMain lets the test binary play agt: it runs one script, and waits for it.
func TestMain(m *testing.M) {
	script := os.Getenv("CHILD_TEST_SCRIPT")
	if script == "" {
		os.Exit(m.Run())
	}
	cmd := exec.Command("sh", "-c", script)
	cmd.Stdout = os.Stdout
	group, err := start(cmd, os.Getenv("CHILD_TEST_ATTENDED") != "")
	if err != nil {
		panic(err)
	}
	_, _ = os.Stdout.WriteString("tied\n")
	_ = cmd.Wait()
	group.Close()
}

type parent struct {
	*exec.Cmd
	output *bufio.Reader
	// keyboard is nil without a terminal.
	keyboard io.Writer
}

// startParent starts a parent in a session of its own. Its output ends only when all its descendants have.
func startParent(t *testing.T, script string, attended, terminal bool) parent {
	t.Helper()
	output, sink, err := os.Pipe()
	must(t, err)
	defer sink.Close()
	t.Cleanup(func() { output.Close() })
	must(t, output.SetReadDeadline(time.Now().Add(30*time.Second)))
	p := parent{Cmd: exec.Command(os.Args[0]), output: bufio.NewReader(output)}
	p.Stdout = sink
	p.Env = append(os.Environ(), "CHILD_TEST_SCRIPT="+script)
	if attended {
		p.Env = append(p.Env, "CHILD_TEST_ATTENDED=1")
	}
	p.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if terminal {
		tty, err := pty.Start(p.Cmd)
		must(t, err)
		t.Cleanup(func() { tty.Close() })
		p.keyboard = tty
	} else {
		must(t, p.Start())
	}
	t.Cleanup(func() {
		_ = p.Process.Kill()
		_ = p.Wait()
	})
	return p
}

func (p parent) rest(t *testing.T) string {
	t.Helper()
	text, err := io.ReadAll(p.output)
	must(t, err)
	return strings.TrimSpace(strings.Replace(string(text), "tied\n", "", 1))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestOnlyAnAttendedChildCanPrompt(t *testing.T) {
	for attended, want := range map[bool]string{false: "no terminal", true: "passphrase"} {
		p := startParent(t, `head -n 1 /dev/tty || echo no terminal`, attended, true)
		_, _ = io.WriteString(p.keyboard, "passphrase\n") // the parent may have ended already
		if got := p.rest(t); got != want {
			t.Errorf("attended %v: got %q, want %q", attended, got, want)
		}
	}
}

func TestChildrenEndWhenTheParentIsKilled(t *testing.T) {
	const cleansUp = `trap 'echo cleaned; exit' TERM; `
	for name, c := range map[string]struct {
		script             string
		attended, terminal bool
		want               string
	}{
		"a grandchild that ignores SIGTERM": {`trap '' TERM; sleep 60 & echo ready; wait`, false, true, ""},
		"attended, with a grandchild":       {cleansUp + `(echo ready; exec sleep 60) & wait`, true, false, "cleaned"},
		"attended, on a terminal":           {cleansUp + `trap '' HUP; echo ready; while :; do sleep 0.05; done`, true, true, "cleaned"},
	} {
		t.Run(name, func(t *testing.T) {
			p := startParent(t, c.script, c.attended, c.terminal)
			for range []string{"tied", "ready"} {
				_, err := p.output.ReadString('\n')
				must(t, err)
			}
			must(t, p.Process.Kill())
			// The kernel and the guard may each send the signal.
			if got := p.rest(t); !strings.HasPrefix(got, c.want) {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestAnAttendedChildMayLeaveAProgramRunning(t *testing.T) {
	p := startParent(t, `(sleep 0.3; echo pushed) &`, true, false)
	if got := p.rest(t); got != "pushed" {
		t.Errorf("got %q", got)
	}
}
