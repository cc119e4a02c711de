package cli

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/agt/agt/engine"
	"github.com/agt/agt/engine/enginetest"
)

const confinedAgent = `
[agent]
name = "builder"
tools = ["shell", "workspace.patch"]
execution.max_turns = 50
permissions.allow = ["read_only", "workspace_write"]
sandbox.write = ["."]
[prompt]
system = "Build."
`

func TestKilledSandboxedCommandsRepeatNothingAndAreUndone(t *testing.T) {
	if _, err := exec.LookPath("bwrap"); err != nil {
		t.Skip("bubblewrap is not installed")
	}
	t.Parallel()
	var turns []enginetest.Turn
	for i, command := range upheaval {
		// The mark comes first, so a command that has not left it has done nothing. Each leaves a process behind.
		turns = append(turns, shellCall(fmt.Sprintf("echo '<command %d>' >>log.txt; sleep 600 & %s; echo $RANDOM", i, command)))
		if i%3 == 0 {
			patch := fmt.Sprintf(`{"path":"ledger.txt","old_text":"END","new_text":"<patch %d>END"}`, i)
			turns = append(turns, enginetest.Call("workspace.patch", patch))
		}
	}
	killInRounds(t, killedCommands, func(t *testing.T, k *killer) {
		script := enginetest.Script(append(turns, enginetest.Say("Done."))...)
		s := newSandbox(t, script, map[string]string{".ctx/agents/builder.toml": confinedAgent, "ledger.txt": "END"})
		s.furnish(furnishing)
		// What git holds is copied later than other files, and in another way.
		if k.random.IntN(2) == 0 {
			s.shell("git init -q --template= && git add . && echo uncommitted >>src/a.txt")
		}
		before := s.files()
		a := k.auditor(s)
		run := a.runToTheEnd("builder", "go", s.awaitNoProcess)
		a.wantEnd(run, 1, len(turns))

		s.withRuns(func(runs engine.Runs) {
			_, err := runs.Undo(t.Context(), run.ID, engine.UndoOptions{})
			if isOnlyDoubt(err) {
				k.seen["undo in doubt"]++
				_, err = runs.Undo(t.Context(), run.ID, engine.UndoOptions{Force: true})
			}
			s.must(err)
		})
		s.wantFiles(before)
	})
}

// isOnlyDoubt reports whether an undo has refused just because of files that were written long after
// agt's last sign of life. A busy machine can hold up either of the two for that long.
func isOnlyDoubt(err error) bool {
	return err != nil && strings.Count(err.Error(), "\n") > 0 &&
		strings.Count(err.Error(), "\n") == strings.Count(err.Error(), "changed after the run was cut off")
}

// awaitNoProcess fails unless all the processes of the project's sandboxes come to an end.
func (s sandbox) awaitNoProcess() {
	deadline := time.Now().Add(time.Minute)
	for left := s.process(); left != ""; left = s.process() {
		if time.Now().After(deadline) {
			s.t.Fatalf("this has outlived agt: %s", left)
		}
		time.Sleep(20 * time.Millisecond)
	}
}

// process describes a process that works in the project, or names it as bubblewrap does. It is "" if there is none.
func (s sandbox) process() string {
	folders, err := filepath.Glob("/proc/[0-9]*")
	s.must(err)
	for _, folder := range folders {
		// A process that has ended meanwhile has neither.
		arguments, _ := os.ReadFile(folder + "/cmdline")
		dir, _ := os.Readlink(folder + "/cwd")
		if dir == s.dir || strings.Contains(string(arguments), s.dir) {
			return fmt.Sprintf("%s %.100q", folder, arguments)
		}
	}
	return ""
}
