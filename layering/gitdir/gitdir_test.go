package gitdir

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

func TestFindInALinkedWorkTree(t *testing.T) {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	for _, args := range [][]string{
		{"init", "-q"},
		{"-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-q", "--no-gpg-sign", "--allow-empty", "-m", "first"},
		{"worktree", "add", "-q", "--detach", "linked"},
	} {
		if output, err := exec.Command("git", append([]string{"-C", dir}, args...)...).CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, output)
		}
	}
	want := Repository{
		Top:       filepath.Join(dir, "linked"),
		GitDir:    filepath.Join(dir, ".git", "worktrees", "linked"),
		CommonDir: filepath.Join(dir, ".git"),
	}
	if got := Find(filepath.Join(dir, "linked", "below")); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func FuzzPointer(f *testing.F) {
	f.Add("gitdir: ../main/.git/worktrees/x\r\n")
	f.Add("nonsense")
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, text string) {
		file := filepath.Join(dir, ".git")
		if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if got := follow(file, "gitdir:", file); !filepath.IsAbs(got) {
			t.Errorf("%q depends on the working directory", got)
		}
	})
}
