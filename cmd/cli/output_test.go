//go:build unix

package cli

import (
	"bytes"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/agt/agt/engine"
	"github.com/agt/agt/engine/enginetest"
)

// narratingProject has an agent that says something, reads a file and then answers.
func narratingProject(t *testing.T) sandbox {
	script := enginetest.Script(
		enginetest.Calls(enginetest.Say("Let me look."), enginetest.Call("workspace.read", `{"path":"a.md"}`)),
		enginetest.Say("It says hello."))
	return newSandbox(t, script, map[string]string{
		"a.md":               "hello",
		".ctx/agents/a.toml": "[agent]\nname = 'a'\ntools = ['workspace.read']\n[prompt]\nsystem = 'Read.'\n",
	})
}

// closedPipe returns a pipe whose reader has gone.
func closedPipe(t *testing.T) *os.File {
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	reader.Close()
	t.Cleanup(func() { writer.Close() })
	return writer
}

func TestOffATerminalStdoutIsTheAnswerAlone(t *testing.T) {
	cmd := narratingProject(t).command("agent", "run", "a", "Go.", "--trust")
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil || string(stdout) != "It says hello.\n" {
		t.Errorf("stdout %q, %v", stdout, err)
	}
	if !strings.Contains(stderr.String(), "Let me look.\n→ workspace.read") || strings.Contains(stderr.String(), "It says") {
		t.Errorf("stderr:\n%s", &stderr)
	}
}

func TestARunOutlivesItsReader(t *testing.T) {
	s := narratingProject(t)
	cmd := s.command("agent", "run", "a", "Go.", "--trust")
	cmd.Stdout = closedPipe(t)
	cmd.Stderr = cmd.Stdout
	if err := cmd.Run(); cmd.ProcessState.ExitCode() != int(exitClosedPipe) {
		t.Errorf("it ended with %v", err)
	}
	var history struct{ Runs []*engine.Run }
	s.json(&history, "agent", "history")
	if len(history.Runs) != 1 || history.Runs[0].Output != "It says hello." {
		t.Errorf("runs: %+v", history.Runs)
	}
}

func TestCommandsStopQuietlyWhenStdoutIsClosed(t *testing.T) {
	s := narratingProject(t)
	for _, line := range []string{"watch --no-sync", "watch --no-sync --json", "agent list", "schema agent", "console --no-open --json"} {
		cmd := s.command(strings.Fields(line)...)
		var stderr bytes.Buffer
		cmd.Stdout, cmd.Stderr = closedPipe(t), &stderr
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		timer := time.AfterFunc(time.Minute, func() { _ = cmd.Process.Kill() })
		err := cmd.Wait()
		timer.Stop()
		if cmd.ProcessState.ExitCode() != int(exitClosedPipe) || strings.Contains(stderr.String(), "error") {
			t.Errorf("agt %s ended with %v:\n%s", line, err, &stderr)
		}
	}
}
