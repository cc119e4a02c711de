//go:build interop && linux

package mcpinterop

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/agt/agt/resources"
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
	// Those of the review are about how its author has written it.
	found.Warnings = slices.DeleteFunc(found.Warnings, func(warning string) bool { return strings.HasPrefix(warning, "tool ") })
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
	askedByEverything(t, exercise(t, stdio(prepare(t, "mcp-server-everything"), "stdio"), everything()...))
}

// askedByEverything goes through what that server has beside plain calls.
func askedByEverything(t *testing.T, p project) {
	t.Helper()
	shows := func(want string, dialogue []string, args ...string) {
		t.Helper()
		screen, err := p.converse(dialogue, append([]string{"mcp"}, args...)...)
		if err != nil || !strings.Contains(screen, want) {
			t.Errorf("%v: want %q in:\n%s\n%v", args, want, screen, err)
		}
	}
	shows("Resource 3", nil, "read", "s", "demo://resource/dynamic/text/3")
	shows("Oslo", nil, "prompt", "s", "args-prompt", "city=Oslo")
	shows("2/2", nil, "call", "s", "trigger-long-running-operation", "duration=0.2", "steps=2")
	shows("declined", []string{"Answer it?", "n"}, "call", "s", "trigger-elicitation-request")
	form := slices.Concat([]string{"Answer it?", "y", "String:", "Ada"}, slices.Repeat([]string{"): ", ""}, 12),
		[]string{"Send it?", "y"})
	shows("Name: Ada", form, "call", "s", "trigger-elicitation-request")
	shows("declined", []string{"Open this page", "n"}, "call", "s", "trigger-url-elicitation", "url=http://127.0.0.1:1/page")
}

// That server lists its asking tools only to a client that takes questions, which the first release did not.
func TestInteropEverythingUnderAReleasedLock(t *testing.T) {
	p := exercise(t, stdio(prepare(t, "mcp-server-everything"), "stdio"))
	const file = ".ctx/mcps/default/s/tools.lock"
	data, err := os.ReadFile(filepath.Join(p.root, file))
	check(t, err)
	var lock resources.Lock
	check(t, json.Unmarshal(data, &lock))
	lock.Tools = slices.DeleteFunc(lock.Tools,
		func(t resources.RemoteTool) bool { return strings.Contains(t.Name, "elicitation") })
	if string(lock.Marshal()) == string(data) {
		t.Fatal("it has no asking tools")
	}
	check(t, p.write(file, string(lock.Marshal())))
	_, err = p.agt("mcp", "lock", "--check", "--trust")
	check(t, err)
}

func TestInteropRootsReplaceAServersFolders(t *testing.T) {
	entry := stdio(prepare(t, "mcp-server-filesystem"), "${cwd}")
	entry["roots"] = []string{".ctx/agents"}
	// The server takes up the roots in the background, so the first call is there to give it time.
	exercise(t, entry, step{"list_allowed_directories", `{}`, "project"},
		step{"list_allowed_directories", `{}`, "project/.ctx/agents"})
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
			entry := map[string]any{"type": mode.kind, "url": "http://127.0.0.1:" + port + mode.path}
			askedByEverything(t, exercise(t, entry, everything()...))
		})
	}
}
