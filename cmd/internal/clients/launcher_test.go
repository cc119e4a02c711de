//go:build unix

package clients

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Claude Code starts a server in its own folder, with the defaults of unset variables filled in.
func TestExportedServerStartsFromASubfolder(t *testing.T) {
	root := t.TempDir()
	s := serverWith(t, `{"command":"cat","args":["own.txt","${project}/top.txt"],"cwd":"${project}/my server"}`)
	data := exportToClaude(t, Export{}, s).Data
	for name, content := range map[string]string{
		".mcp.json":         string(data),
		"top.txt":           "top",
		"my server/own.txt": "own ",
		"sub/.mcp.json":     `{"mcpServers":{}}`,
		"sub/deep/own.txt":  "wrong",
	} {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	var file struct {
		MCPServers map[string]struct {
			Command string
			Args    []string
		}
	}
	expanded := strings.ReplaceAll(string(data), "${CLAUDE_PROJECT_DIR:-..}", "..")
	if err := json.Unmarshal([]byte(expanded), &file); err != nil {
		t.Fatal(err)
	}
	for _, folder := range []string{".", "sub/deep"} {
		cmd := exec.CommandContext(t.Context(), file.MCPServers["s"].Command, file.MCPServers["s"].Args...)
		cmd.Dir = filepath.Join(root, folder)
		if out, err := cmd.CombinedOutput(); err != nil || string(out) != "own top" {
			t.Errorf("from %s: got %q, %v", folder, out, err)
		}
	}
}
