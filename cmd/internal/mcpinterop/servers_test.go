//go:build interop && linux

package mcpinterop

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// step is a call, and a part of what the model must be told.
type step struct{ tool, arguments, want string }

// exercise probes a server, pins it, and makes calls under that lock.
func exercise(t *testing.T, entry map[string]any, steps ...step) project {
	t.Helper()
	p, err := newProject(t.TempDir(), entry)
	check(t, err)
	found, err := p.probe()
	check(t, err)
	if len(found.Warnings) > 0 || len(found.Tools) < 9 {
		t.Errorf("got %d tools and the warnings %q", len(found.Tools), found.Warnings)
	}
	_, err = p.agt("mcp", "lock", "s", "--trust")
	check(t, err)

	var calls []call
	for _, s := range steps {
		calls = append(calls, call{s.tool, []byte(s.arguments)})
	}
	results, err := p.run(calls...)
	check(t, err)
	for i, s := range steps {
		if !strings.Contains(results[i].Text, s.want) {
			t.Errorf("%s: want %q in %q", s.tool, s.want, results[i].Text)
		}
	}
	return p
}

func stdio(command string, args ...string) map[string]any {
	return map[string]any{"command": command, "args": append([]string{}, args...), "cwd": "${project}"}
}

func TestInteropFilesystem(t *testing.T) {
	p := exercise(t, stdio(prepare(t, "mcp-server-filesystem"), "${cwd}"),
		step{"write_file", `{"path":"note.txt","content":"héllo"}`, "Successfully wrote"},
		step{"read_text_file", `{"path":"note.txt"}`, "héllo"},
		step{"read_text_file", `{"path":"gone.txt"}`, "ENOENT"},
		step{"write_file", `{"path":"other.txt"}`, "content"},
	)
	if data, err := os.ReadFile(filepath.Join(p.root, "note.txt")); string(data) != "héllo" {
		t.Errorf("note.txt holds %q, %v", data, err)
	}
}

func TestInteropMemory(t *testing.T) {
	entry := stdio(prepare(t, "mcp-server-memory"))
	entry["env"] = map[string]string{"MEMORY_FILE_PATH": "${project}/memory.jsonl"}
	p := exercise(t, entry,
		step{"create_entities", `{"entities":[{"name":"agt","entityType":"tool","observations":["speaks MCP"]}]}`, "agt"},
		step{"search_nodes", `{"query":"agt"}`, "speaks MCP"},
	)
	_, err := os.Stat(filepath.Join(p.root, "memory.jsonl"))
	check(t, err)
}

func everything() []step {
	return []step{
		{"echo", `{"message":"hi"}`, "Echo: hi"},
		{"get-sum", `{"a":2,"b":3}`, "is 5"},
		{"get-structured-content", `{"location":"Chicago"}`, "temperature"},
		{"get-resource-links", `{"count":2}`, "link to the resource"},
		{"get-resource-reference", `{}`, "[resource demo://"},
		{"get-tiny-image", `{}`, "image"},
		{"trigger-long-running-operation", `{"duration":0.2,"steps":2}`, "completed"},
	}
}

func TestInteropEverything(t *testing.T) {
	exercise(t, stdio(prepare(t, "mcp-server-everything"), "stdio"), everything()...)
}

func TestInteropEverythingRemote(t *testing.T) {
	program := prepare(t, "mcp-server-everything")
	if !isolated(t) {
		return
	}
	for i, mode := range []struct{ name, kind, path string }{{"streamableHttp", "http", "/mcp"}, {"sse", "sse", "/sse"}} {
		t.Run(mode.name, func(t *testing.T) {
			port := fmt.Sprint(3001 + i) // every port is free in this namespace
			server := exec.CommandContext(t.Context(), program, mode.name)
			server.Env = append(os.Environ(), "PORT="+port)
			check(t, server.Start())
			t.Cleanup(func() { _ = server.Wait() })
			for deadline := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
				conn, err := net.Dial("tcp", "127.0.0.1:"+port)
				if err == nil {
					check(t, conn.Close())
					break
				}
				if time.Now().After(deadline) {
					t.Fatal(err)
				}
			}
			exercise(t, map[string]any{"type": mode.kind, "url": "http://127.0.0.1:" + port + mode.path}, everything()...)
		})
	}
}
