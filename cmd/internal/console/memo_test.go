package console

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/agt/agt/engine"
)

func TestAKeptAnswerEndsWithWhatGitDoesElsewhere(t *testing.T) {
	dir, home := t.TempDir(), t.TempDir()
	environ := append(os.Environ(), "HOME="+home, "CTX_CONFIG_DIR="+home, "CTX_CONFIG=", "GIT_CONFIG_NOSYSTEM=1")
	e, err := engine.Open(dir, engine.Options{Environ: environ})
	if err != nil {
		t.Fatal(err)
	}
	defer e.Close()
	if err := os.WriteFile(filepath.Join(dir, "file"), nil, 0o644); err != nil {
		t.Fatal(err)
	}
	c := &Console{engine: e}
	for _, step := range []struct {
		args   []string
		isKept bool
	}{
		{[]string{"init"}, false},
		{[]string{"add", "file"}, false},
		{[]string{"commit", "-m", "One"}, false},
		{[]string{"log"}, true},
		{[]string{"commit", "--allow-empty", "-m", "Two"}, false},
		{[]string{"reset", "--soft", "HEAD~1"}, false},
		{[]string{"checkout", "--detach"}, false},
	} {
		state := c.projectState()
		c.memo.get(state, "question")
		c.memo.put(state, "question", answer{"old", time.Now().Add(time.Hour)})
		git := exec.Command("git", append([]string{"-c", "user.name=agt", "-c", "user.email=agt@example.com"}, step.args...)...)
		git.Dir, git.Env = dir, environ
		if out, err := git.CombinedOutput(); err != nil {
			t.Fatalf("git %v: %v\n%s", step.args, err, out)
		}
		got, _ := remember(c, "question", func() (string, error) { return "new", nil })
		if (got == "old") != step.isKept {
			t.Errorf("after git %v, the answer is the %s one", step.args, got)
		}
	}
}
