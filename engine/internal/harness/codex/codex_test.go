//go:build unix

package codex

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// fake returns a request whose codex is a shell script.
func fake(t *testing.T, script string) Request {
	t.Helper()
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "codex"), []byte("#!/bin/sh\n"+script), 0o777); err != nil {
		t.Fatal(err)
	}
	return Request{Dir: dir, Prompt: "the job", Environ: []string{"PATH=" + dir + ":" + os.Getenv("PATH"), "CODEX_HOME=" + dir}}
}

func printing(events string) string { return "cat <<'END'\n" + events + "\nEND\n" }

func describe(e Event) string {
	switch {
	case e.Started != nil:
		return fmt.Sprintf("start %s %s", e.Started.Tool, e.Started.Arguments)
	case e.Finished != nil:
		return fmt.Sprintf("end %q failed=%v", e.Finished.Output, e.Finished.Failed)
	}
	return e.Thread + e.Message + e.Warning
}

func record(ctx context.Context, req Request) (result Result, events []string, err error) {
	result, err = Run(ctx, req, func(e Event) error {
		events = append(events, describe(e))
		return nil
	})
	return result, events, err
}

func TestEvents(t *testing.T) {
	result, events, err := record(t.Context(), fake(t, printing(`a banner
{"type":"thread.started","thread_id":"T"}
{"type":"item.completed","item":{"id":"0","type":"error","message":"a warning"}}
{"type":"item.completed","item":{"id":"1","type":"reasoning","text":"hm"}}
{"type":"item.started","item":{"id":"2","type":"command_execution","command":"ls","exit_code":null}}
{"type":"item.completed","item":{"id":"2","type":"command_execution","command":"ls","aggregated_output":"no","exit_code":2,"status":"failed"}}
{"type":"item.completed","item":{"id":"3","type":"mcp_tool_call","server":"s","tool":"t","arguments":null,"error":null,"result":{"content":[{"text":"ok"}]}}}
{"type":"of.the.future","item":7}
{"type":"item.completed","item":{"id":"4","type":"agent_message","text":"Done."}}
{"type":"turn.completed","usage":{"input_tokens":20,"output_tokens":10}}`)))
	want := []string{"T", "a warning", `start codex.command {"command":"ls"}`, `end "exit status 2\nno" failed=true`, "start codex.mcp.s.t {}", `end "ok" failed=false`, "Done."}
	if diff := cmp.Diff(want, events); diff != "" || err != nil || result.Output != "Done." || result.Usage.InputTokens != 20 || result.Usage.OutputTokens != 10 {
		t.Errorf("%+v, %v\n%s", result, err, diff)
	}
}

func TestWhatCodexGets(t *testing.T) {
	req := fake(t, `{ echo "$@"; cat; echo " $OPENAI_API_KEY,$GATEWAY_KEY,$OTHER_KEY"; } >got`)
	req.Environ = append(req.Environ, "OPENAI_API_KEY=a", "GATEWAY_KEY=b", "OTHER_KEY=c")
	req.Thread, req.Sandbox.Write = "T", true
	if err := os.WriteFile(filepath.Join(req.Dir, "config.toml"), []byte("env_key = 'GATEWAY_KEY'"), 0o666); err != nil {
		t.Fatal(err)
	}
	_, _, _ = record(t.Context(), req)
	got, _ := os.ReadFile(filepath.Join(req.Dir, "got"))
	for _, want := range []string{"-s workspace-write", "network_access=false", "web_search=disabled", "resume T -\nthe job a,b,\n"} {
		if !strings.Contains(string(got), want) {
			t.Errorf("%q lacks %q", got, want)
		}
	}
}

func TestOnlyACompletedTurnSucceeds(t *testing.T) {
	for script, want := range map[string]string{
		"echo not logged in >&2; exit 7": "(exit status 7) before finishing its turn: not logged in",
		printing(`{"type":"item.completed","item":{"type":"agent_message","text":"half"}}`): "before finishing",
		printing(`{"type":"turn.failed","error":{"message":"quota"}}`):                      "Codex failed: quota",
		printing(`{"type":"thread.started","thread_id":"new"}`) + "sleep 600":               "no longer has thread T",
	} {
		req := fake(t, script)
		req.Thread = "T"
		if _, _, err := record(t.Context(), req); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v, want %s", script, err, want)
		}
	}
	if _, _, err := record(t.Context(), Request{}); err == nil || !strings.Contains(err.Error(), "not on PATH") {
		t.Errorf("without Codex: %v", err)
	}
}

func TestCancelStopsCodex(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := Run(ctx, fake(t, printing(`{"type":"thread.started","thread_id":"T"}`)+"sleep 600"), func(Event) error { cancel(); return nil })
	if !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
}
