package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/agt/agt/engine/enginetest"
)

// sandbox is a project for tests that need more than a script can say.
type sandbox struct {
	t         testing.TB
	dir, home string
}

// newSandbox makes a project whose default model plays script.
func newSandbox(t testing.TB, script *enginetest.Model, files map[string]string) sandbox {
	server := httptest.NewServer(script)
	t.Cleanup(func() { server.CloseClientConnections(); server.Close() })
	s := sandbox{t: t, dir: t.TempDir(), home: t.TempDir()}
	s.write(".ctx/config.toml", fmt.Sprintf("[models.default]\nprovider = 'openai'\nmodel = 'scripted'\nbase_url = '%s/v1'\n[connectors.filesystem.project]\nroot = '.'\n", server.URL))
	for name, text := range files {
		s.write(name, text)
	}
	return s
}

func (s sandbox) write(name, text string) {
	path := filepath.Join(s.dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		s.t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		s.t.Fatal(err)
	}
}

func (s sandbox) read(name string) string {
	data, _ := os.ReadFile(filepath.Join(s.dir, name))
	return string(data)
}

func (s sandbox) command(args ...string) *exec.Cmd {
	cmd := exec.Command("agt", args...)
	cmd.Dir, cmd.Env = s.dir, append(os.Environ(), isolated(s.home)...)
	return cmd
}

// json runs a command that must succeed, and decodes its result.
func (s sandbox) json(result any, args ...string) {
	s.t.Helper()
	var stderr bytes.Buffer
	cmd := s.command(append(args, "--json")...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err == nil {
		err = json.Unmarshal(out, result)
	}
	if err != nil {
		s.t.Fatalf("agt %v: %v\n%s%s", args, err, out, &stderr)
	}
}
