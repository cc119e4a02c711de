package cli

import (
	"io"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/creack/pty"
	"github.com/rogpeppe/go-internal/testscript"
)

// runOnTerminal is `terminal [PROMPT ANSWER]… -- PROGRAM ARG…`: it runs the program
// on a terminal, types each answer after its prompt, and writes the screen to stdout.
func runOnTerminal(ts *testscript.TestScript, _ bool, args []string) {
	split := slices.Index(args, "--")
	screen, err := onTerminal(ts, args[:split], args[split+1], args[split+2:]...)
	_, _ = io.WriteString(ts.Stdout(), screen)
	ts.Check(err)
}

// onTerminal runs a program on a terminal, and returns the screen. The dialogue has pairs of a prompt and what to type after it.
func onTerminal(ts *testscript.TestScript, dialogue []string, program string, args ...string) (string, error) {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = ts.MkAbs("."), isolated(ts.Getenv("HOME"))
	for _, name := range []string{"PATH", "NO_COLOR"} {
		cmd.Env = append(cmd.Env, name+"="+ts.Getenv(name))
	}
	tty, err := pty.Start(cmd)
	ts.Check(err)
	defer tty.Close()
	defer time.AfterFunc(time.Minute, func() { _ = cmd.Process.Kill() }).Stop()

	screen, seen, buffer := "", 0, make([]byte, 4096)
	for err == nil {
		var n int
		n, err = tty.Read(buffer)
		if screen += string(buffer[:n]); len(dialogue) > 0 && strings.Contains(screen[seen:], dialogue[0]) {
			_, err = io.WriteString(tty, dialogue[1]+"\n")
			seen, dialogue = len(screen), dialogue[2:]
		}
	}
	return strings.ReplaceAll(screen, "\r\n", "\n"), cmd.Wait()
}
