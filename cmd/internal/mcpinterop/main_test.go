//go:build interop && linux

// Package mcpinterop tests the agt binary against the reference MCP servers
// and the official conformance suite.
package mcpinterop

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"log"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"

	"github.com/agt/agt/engine/enginetest"
	"github.com/agt/agt/engine/model"
)

// The test binary runs itself in other roles, and passes these on.
const (
	binaryVariable   = "INTEROP_AGT"
	isolatedVariable = "INTEROP_ISOLATED"
)

func TestMain(m *testing.M) {
	log.SetFlags(0)
	if os.Getenv("MCP_CONFORMANCE_SCENARIO") != "" {
		if err := playScenario(os.Args[len(os.Args)-1]); err != nil {
			log.Fatal(err)
		}
		return
	}
	if os.Getenv(binaryVariable) == "" {
		dir, err := os.MkdirTemp("", "agt")
		if err != nil {
			log.Fatal(err)
		}
		defer os.RemoveAll(dir)
		_ = os.Setenv(binaryVariable, filepath.Join(dir, "agt"))
	}
	m.Run()
}

// prepare builds agt, once, and returns the path of an npm program.
func prepare(t testing.TB, program string) string {
	t.Helper()
	if os.Getenv("AGT_NODE_BIN") == "" {
		t.Fatal("AGT_NODE_BIN is not set: run `just interop`")
	}
	agt := os.Getenv(binaryVariable)
	if _, err := os.Stat(agt); err != nil {
		if out, err := exec.Command("go", "build", "-o", agt, "github.com/agt/agt/cmd/agt").CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
	}
	return filepath.Join(os.Getenv("AGT_NODE_BIN"), program)
}

// isolated runs the test again in a network namespace that has only loopback,
// for counterparts that listen on every interface. It reports whether the
// caller is that second run.
func isolated(t *testing.T) bool {
	t.Helper()
	if os.Getenv(isolatedVariable) != "" {
		socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
		check(t, err)
		defer unix.Close(socket)
		loopback, err := unix.NewIfreq("lo")
		check(t, err)
		loopback.SetUint16(unix.IFF_UP)
		check(t, unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, loopback))
		return true
	}
	again := exec.CommandContext(t.Context(), os.Args[0], "-test.v", "-test.timeout=5m", "-test.run=^"+t.Name()+"$")
	again.Env = append(os.Environ(), isolatedVariable+"=1")
	again.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNET,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	out, err := again.CombinedOutput()
	t.Logf("%s", out)
	check(t, err)
	return false
}

// project is a folder with one server, "s", and an agent that it is attached to.
type project struct{ root, global string }

func newProject(dir string, entry map[string]any) (project, error) {
	p := project{root: filepath.Join(dir, "project"), global: filepath.Join(dir, "global")}
	definition, _ := json.Marshal(map[string]any{"mcpServers": map[string]any{"s": entry}})
	return p, cmp.Or(p.write(".ctx/mcps/default/s/mcp.json", string(definition)), p.write(".ctx/agents/a.toml", `
[agent]
name = "a"
description = "Calls the server's tools."
mcps = ["s"]

[agent.permissions]
allow = ["read_only", "external_side_effect"]

[prompt]
system = "Use the tools."
`))
}

func (p project) write(name, text string) error {
	path := filepath.Join(p.root, name)
	return cmp.Or(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644))
}

func (p project) command(args ...string) *exec.Cmd {
	cmd := exec.Command(os.Getenv(binaryVariable), args...)
	cmd.Dir, cmd.Env = p.root, append(os.Environ(), "CTX_CONFIG_DIR="+p.global)
	return cmd
}

// agt returns a command's stdout. Its error holds both streams.
func (p project) agt(args ...string) ([]byte, error) {
	var stderr bytes.Buffer
	cmd := p.command(args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("agt %s: %w\n%s%s", strings.Join(args, " "), err, out, &stderr)
	}
	return out, err
}

// converse runs agt on a terminal, and returns the screen. dialogue holds each prompt and the line to type after it.
func (p project) converse(dialogue []string, args ...string) (string, error) {
	cmd := p.command(args...)
	cmd.Env = append(cmd.Env, "NO_COLOR=1")
	tty, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 50, Cols: 200})
	if err != nil {
		return "", err
	}
	defer tty.Close()
	defer time.AfterFunc(time.Minute, func() { _ = cmd.Process.Kill() }).Stop()
	var screen string
	seen := 0
	for buffer := make([]byte, 4096); err == nil; {
		var n int
		n, err = tty.Read(buffer)
		screen += string(buffer[:n])
		if len(dialogue) > 0 && strings.Contains(screen[seen:], dialogue[0]) {
			_, err = tty.WriteString(dialogue[1] + "\n")
			seen = len(screen)
			dialogue = dialogue[2:]
		}
	}
	if err := cmd.Wait(); err != nil {
		return screen, fmt.Errorf("%w\n%s", err, screen)
	}
	return screen, nil
}

type probe struct {
	Resources []struct{ URI string }
	Prompts   []struct{ Name string }
	Protocol  string
	Warnings  []string
	Tools     []struct {
		Name        string
		InputSchema json.RawMessage `json:"input_schema"`
	}
}

func (p project) probe() (found probe, err error) {
	out, err := p.agt("mcp", "probe", "s", "--json")
	return found, cmp.Or(json.Unmarshal(out, &found), err)
}

type call struct {
	Name      string
	Arguments json.RawMessage
}

// run has a scripted model make calls in one run, and returns what it was told of each.
func (p project) run(calls ...call) ([]model.Result, error) {
	var turns []enginetest.Turn
	for _, c := range calls {
		turns = append(turns, enginetest.Call("mcp.s."+c.Name, string(c.Arguments)))
	}
	script := enginetest.Script(append(turns, enginetest.Say("Done."))...)
	host := httptest.NewServer(script)
	defer host.Close()
	if err := p.write(".ctx/config.toml", fmt.Sprintf("[models.default]\nprovider = \"openai\"\nmodel = \"m\"\nbase_url = %q\n", host.URL)); err != nil {
		return nil, err
	}
	if _, err := p.agt("agent", "run", "a", "Go.", "--trust", "--allow", "external_side_effect"); err != nil {
		return nil, err
	}
	var results []model.Result
	requests := script.Requests()
	for _, message := range requests[len(requests)-1].Messages {
		for _, part := range message.Parts {
			if part.Result != nil {
				results = append(results, *part.Result)
			}
		}
	}
	return results, nil
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
