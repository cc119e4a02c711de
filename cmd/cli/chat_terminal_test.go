//go:build unix

package cli

import (
	"io"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"
)

const (
	ctrlC = "\x03"
	ctrlD = "\x04"
	keyUp = "\x1b[A"
)

// session is agt on a terminal whose cursor can be moved.
type session struct {
	t   testing.TB
	cmd *exec.Cmd
	tty *os.File
	// output delivers what agt writes. raw holds it so far, and unseen its text since the last thing awaited.
	output      chan string
	raw, unseen string
}

func (s sandbox) onTerminal(args ...string) *session {
	s.t.Helper()
	cmd := s.command(args...)
	cmd.Env = append(cmd.Env, "TERM=xterm", "NO_COLOR=", "SERVICE_TOKEN=tok-9f8e7d6c5b4a")
	tty, err := pty.StartWithSize(cmd, &pty.Winsize{Cols: 120, Rows: 40})
	if err != nil {
		s.t.Fatal(err)
	}
	term := &session{t: s.t, cmd: cmd, tty: tty, output: make(chan string, 10_000)}
	go func() {
		defer close(term.output)
		buffer := make([]byte, 64<<10)
		for {
			n, err := tty.Read(buffer)
			if err != nil {
				return
			}
			term.output <- string(buffer[:n])
		}
	}()
	s.t.Cleanup(func() {
		term.kill()
		tty.Close()
	})
	return term
}

// await waits for each text in turn, and returns all that was shown up to the last.
func (s *session) await(texts ...string) (shown string) {
	s.t.Helper()
	commands := regexp.MustCompile("\x1b\\[[0-9;?]*[a-zA-Z]|\r")
	timeout := time.After(time.Minute)
	for _, text := range texts {
		for !strings.Contains(s.unseen, text) {
			select {
			case more, open := <-s.output:
				if !open {
					s.t.Fatalf("agt ended without showing %q:\n%s", text, s.unseen)
				}
				s.raw += more
				s.unseen = commands.ReplaceAllString(s.unseen+more, "")
			case <-timeout:
				s.t.Fatalf("agt never showed %q:\n%s", text, s.unseen)
			}
		}
		before, after, _ := strings.Cut(s.unseen, text)
		shown += before + text
		s.unseen = after
	}
	return shown
}

func (s *session) press(keys string) {
	s.t.Helper()
	if _, err := io.WriteString(s.tty, keys); err != nil {
		s.t.Fatal(err)
	}
}

// answer enters a line once the question is shown.
func (s *session) answer(question, line string) {
	s.t.Helper()
	s.await(question)
	s.press(line + "\r")
}

// send enters a line at the chat's next prompt, and waits until the chat has taken it.
func (s *session) send(line string) {
	s.t.Helper()
	s.answer("\n> ", line)
	s.await("\n")
}

// leave ends a chat, which must exit with status 0, and returns what it says last.
func (s *session) leave() string {
	s.t.Helper()
	s.await("\n> ")
	s.press(ctrlD)
	farewell := s.await("To come back", "--continue ", "\n")
	if err := s.cmd.Wait(); err != nil {
		s.t.Fatal(err)
	}
	return farewell
}

func (s *session) kill() {
	_ = s.cmd.Process.Kill()
	_ = s.cmd.Wait()
}
