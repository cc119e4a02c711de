// Package codex runs a turn of the user's Codex CLI and reports what it does.
package codex

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/agt/agt/engine/internal/proc"
	"github.com/agt/agt/resources"
)

const (
	stopGrace = 2 * time.Second
	// maxEventBytes bounds one line of Codex's output.
	maxEventBytes = 64 << 20
)

// Sandbox is what Codex's commands may do besides reading.
type Sandbox struct {
	Write bool `json:"write"`
	// Network opens web search and, with Write, the network for commands:
	// Codex's read-only sandbox never has one.
	Network bool `json:"network"`
}

// Name returns Codex's name for the sandbox.
func (s Sandbox) Name() string {
	if s.Write {
		return "workspace-write"
	}
	return "read-only"
}

// Request is one turn.
type Request struct {
	Dir string
	// Environ is the host's whole environment; see environment.
	Environ []string
	Prompt  string
	Sandbox Sandbox
	// Thread, if not empty, is the thread to continue.
	Thread string
	// OutputSchema, if not nil, is a JSON Schema for the answer.
	OutputSchema []byte

	// schemaFile holds OutputSchema while Codex runs.
	schemaFile string
}

// args spells out each setting that could widen the sandbox, so that Codex's
// own configuration cannot.
func (r Request) args() []string {
	args := []string{
		"exec", "--json", "--skip-git-repo-check", "--color", "never", "-C", r.Dir, "-s", r.Sandbox.Name(),
		// Codex runs a command that one of its rules allows outside the sandbox.
		"--ignore-rules",
		"-c", "approval_policy=never",
		"-c", fmt.Sprint("sandbox_workspace_write.network_access=", r.Sandbox.Network),
		"-c", "sandbox_workspace_write.writable_roots=[]",
	}
	if !r.Sandbox.Network {
		args = append(args, "-c", "web_search=disabled")
	}
	if r.schemaFile != "" {
		args = append(args, "--output-schema", r.schemaFile)
	}
	if r.Thread != "" {
		args = append(args, "resume", r.Thread)
	}
	return append(args, "-")
}

// environment returns the variables that Codex gets beyond a child's base
// set: its own, OpenAI's, and those that its config.toml names.
func environment(environ []string) (entries []string) {
	env := func(name string) string { value, _ := proc.LookupEnv(environ, name); return value }
	home := cmp.Or(env("CODEX_HOME"), filepath.Join(cmp.Or(env("HOME"), env("USERPROFILE")), ".codex"))
	data, _ := os.ReadFile(filepath.Join(home, "config.toml"))
	config := strings.ReplaceAll(string(data), "'", `"`)
	for _, entry := range environ {
		name, _, _ := strings.Cut(entry, "=")
		if strings.HasPrefix(name, "CODEX_") || strings.HasPrefix(name, "OPENAI_") || name != "" && strings.Contains(config, `"`+name+`"`) {
			entries = append(entries, entry)
		}
	}
	return entries
}

// Find reports whether Codex is installed.
func Find(environ []string) error {
	_, err := proc.LookPath("codex", "", environ)
	if errors.Is(err, exec.ErrNotFound) {
		return resources.CodeNotFound.Errorf("the Codex CLI (codex) is not on PATH").
			WithHint("install it with `npm install -g @openai/codex`, then run `codex login`")
	}
	return err
}

// Run runs the turn, calling observe for each event in order. It stops Codex
// if ctx ends or observe fails. Only a turn that Codex reports as completed
// gives a nil error.
func Run(ctx context.Context, req Request, observe func(Event) error) (Result, error) {
	if err := Find(req.Environ); err != nil {
		return Result{}, err
	}
	if req.OutputSchema != nil {
		dir, err := os.MkdirTemp("", "agt-codex-")
		if err != nil {
			return Result{}, err
		}
		defer func() { _ = os.RemoveAll(dir) }()
		req.schemaFile = filepath.Join(dir, "schema.json")
		if err := os.WriteFile(req.schemaFile, req.OutputSchema, 0o600); err != nil {
			return Result{}, err
		}
	}
	events, stdout := io.Pipe()
	stderr := proc.NewTail(4096)
	p, err := proc.Start(proc.Spec{
		Path: "codex", Args: req.args(), Dir: req.Dir,
		Env:   append(proc.BaseEnv(req.Environ), environment(req.Environ)...),
		Stdin: strings.NewReader(req.Prompt), Stdout: stdout, Stderr: stderr,
	})
	if err != nil {
		return Result{}, fmt.Errorf("starting Codex: %w", err)
	}
	go func() {
		select {
		case <-ctx.Done():
			p.Stop(stopGrace)
		case <-p.Done():
		}
		_ = stdout.Close()
	}()
	t := turn{thread: req.Thread, observe: observe, started: map[string]bool{}}
	err = t.follow(events)
	_ = events.Close()
	p.Stop(stopGrace)
	switch {
	case err != nil || t.completed:
		return t.Result, err
	case ctx.Err() != nil:
		return t.Result, context.Cause(ctx)
	}
	status := cmp.Or(p.Wait(), errors.New("exit status 0"))
	return t.Result, failed("Codex ended (%v) before finishing its turn: %s", status, cmp.Or(t.lastError, strings.TrimSpace(stderr.String())))
}

func (t *turn) follow(events io.Reader) error {
	lines := bufio.NewScanner(events)
	lines.Buffer(nil, maxEventBytes)
	for lines.Scan() {
		if err := t.handle(lines.Bytes()); err != nil {
			return err
		}
	}
	if err := lines.Err(); err != nil {
		return failed("reading Codex's events: %v", err)
	}
	return nil
}

func failed(format string, args ...any) error {
	return resources.CodeFailed.Errorf(format, args...).
		WithHint("check that `codex exec` works by itself in this project")
}
