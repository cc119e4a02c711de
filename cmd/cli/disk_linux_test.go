package cli

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// underMounts runs a shell script in the project, with bubblewrap's mount options.
func (s sandbox) underMounts(script string, mounts ...string) string {
	if exec.Command("bwrap", "--dev-bind", "/", "/", "true").Run() != nil {
		s.t.Skip("needs a working bwrap, to mount a small or a read-only file system")
	}
	args := append(append([]string{"--dev-bind", "/", "/"}, mounts...), "sh", "-c", script)
	cmd := exec.Command("bwrap", args...)
	cmd.Dir, cmd.Env = s.dir, s.command().Env
	out, _ := cmd.CombinedOutput()
	return string(out)
}

func wantInOrder(t *testing.T, output string, parts ...string) {
	t.Helper()
	rest := output
	for _, part := range parts {
		var found bool
		if _, rest, found = strings.Cut(rest, part); !found {
			t.Fatalf("%q is missing or out of order in:\n%s", part, output)
		}
	}
}

func TestAReadOnlyDataFolderIsStillRead(t *testing.T) {
	s := narratingProject(t)
	s.json(new(struct{}), "agent", "run", "a", "First.", "--trust")
	data := filepath.Join(s.dir, ".ctx", "data")
	output := s.underMounts(`agt agent history; agt agent run a Second. --trust; agt doctor`, "--ro-bind", data, data)
	wantInOrder(t, output, "completed", "First.", "error: cannot write the journal", "read-only", "hint: make", "cannot write the journal")
}

func TestAFullDiskIsNamedAndStillRead(t *testing.T) {
	s := narratingProject(t)
	data := filepath.Join(s.dir, ".ctx", "data")
	s.write(".ctx/data/.gitignore", "*\n")
	output := s.underMounts(`
		agt agent run a First. --trust -q
		cat /dev/zero >.ctx/data/filler 2>/dev/null
		agt agent history
		agt agent run a Second. --trust -q
		rm .ctx/data/filler
		agt agent run a Third. --trust -q`, "--size", "2000000", "--tmpfs", data)
	wantInOrder(t, output, "It says hello.", "completed", "First.", "the disk is full", "hint: free some space", "It says hello.")
}
