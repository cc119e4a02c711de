package connector

import (
	"crypto/rand"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestACommitPastTheLimitIsRefusedAndLeavesNothing(t *testing.T) {
	git, err := exec.LookPath("git")
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	incompressible := make([]byte, 1<<20)
	_, _ = rand.Read(incompressible)
	if err := os.WriteFile(filepath.Join(dir, "large.bin"), incompressible, 0o600); err != nil {
		t.Fatal(err)
	}
	for _, args := range [][]string{{"init"}, {"add", "."}, {"-c", "user.name=Test", "-c", "user.email=test@example.com", "commit", "-m", "Add"}} {
		cmd := exec.Command(git, args...)
		cmd.Dir = dir
		cmd.Env = append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull)
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("git %q: %v: %s", args, err, out)
		}
	}
	server := httptest.NewServer(&cgi.Handler{
		Path: git, Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + dir, "GIT_HTTP_EXPORT_ALL=1"},
	})
	defer server.Close()

	source := Git{URL: server.URL + "/.git", cloneLimit: 100 << 10}
	scratch := filepath.Join(t.TempDir(), "clone")
	err = source.Walk(t.Context(), scratch, func(Entry) error { return nil })
	if err == nil || !strings.Contains(err.Error(), "is larger than the limit") {
		t.Errorf("got the error %v", err)
	}
	if _, err := os.Stat(scratch); err == nil {
		t.Error("the partial download is left on the disk")
	}
}
