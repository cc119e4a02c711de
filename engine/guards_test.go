package engine_test

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agt/agt/engine"
	"github.com/agt/agt/engine/model"
	"github.com/agt/agt/resources"
)

const checkBinding = `schema_version = 1
[tool]
name = "check"
implementation = "builtin.process_exec"
description = "Check"
[fixed]
argv = ["sh", "check.sh"]
`

// trustedProject trusts a project of these files, under a policy.toml.
func trustedProject(t testing.TB, policy string, files map[string]string) fixture {
	t.Helper()
	f := fixture{t: t, dir: t.TempDir()}
	f.write(".ctx/config.toml", "")
	for name, text := range files {
		f.write(name, text)
	}
	f = openFixture(t, f.dir, modelFunc(func(context.Context, model.Request) (model.Response, error) { panic("unused") }))
	if problems := f.Snapshot().Diagnostics; problems.HasErrors() {
		t.Fatal(problems)
	}
	f.setPolicy(policy)
	f.trustAll()
	return f
}

func (f fixture) setPolicy(text string) {
	must(f.t, os.WriteFile(filepath.Join(f.Snapshot().Project.GlobalDir, "policy.toml"), []byte(text), 0o600))
}

func (f fixture) trustAll() {
	_, untrusted, err := f.Trust().List()
	must(f.t, err)
	must(f.t, f.Trust().Grant(f.t.Context(), untrusted))
}

func (f fixture) revoke(ids ...string) {
	_, err := f.Trust().Revoke(f.t.Context(), ids...)
	must(f.t, err)
}

// toolbox opens the tools of a subject, and never refreshes them.
func (f fixture) toolbox(subject string) *engine.Toolbox {
	box, err := f.Tools().Open(f.t.Context(), subject, engine.CallOptions{})
	must(f.t, err)
	f.t.Cleanup(func() { box.Close() })
	return box
}

// wantCall makes a call, which must end with this code, or complete if that is empty.
func wantCall(t testing.TB, box *engine.Toolbox, name, arguments string, want resources.Code) {
	t.Helper()
	result, err := box.Call(t.Context(), name, json.RawMessage(arguments))
	if resources.CodeOf(err) != want || (want == "" && err != nil) {
		t.Fatalf("%s %s gave %q and %v, want code %q", name, arguments, result.Text, err, want)
	}
}

func TestAnotherFolderDoesNotSwapATrustedScript(t *testing.T) {
	f := trustedProject(t, `allow = ["process_execute"]`, map[string]string{
		".ctx/tools/check.toml": checkBinding,
		".ctx/tools/where.toml": strings.NewReplacer(`"check"`, `"where"`, `"sh", "check.sh"`, `"pwd"`).Replace(checkBinding),
		"check.sh":              "true\n",
	})
	box := f.toolbox("")
	f.write("x/check.sh", "true\n")
	wantCall(t, box, "check", `{"cwd":"x"}`, resources.CodeDenied)
	wantCall(t, box, "check", `{"cwd":"."}`, "")
	wantCall(t, box, "where", `{"cwd":"x"}`, "")
}

func TestAScriptIsCheckedAtEachCall(t *testing.T) {
	for name, files := range map[string]map[string]string{
		"changed": {".ctx/tools/check.toml": checkBinding, "check.sh": "true\n"},
		"created": {".ctx/tools/check.toml": checkBinding},
	} {
		t.Run(name, func(t *testing.T) {
			f := trustedProject(t, `allow = ["process_execute"]`, files)
			box := f.toolbox("")
			wantCall(t, box, "check", `{}`, "")
			f.write("check.sh", "echo other\n")
			wantCall(t, box, "check", `{}`, resources.CodeApprovalRequired)
			f.trustAll()
			wantCall(t, box, "check", `{}`, "")
		})
	}
}

func TestRevokedTrustHoldsFromTheNextCall(t *testing.T) {
	f := trustedProject(t, `allow = ["process_execute", "external_side_effect"]`, map[string]string{
		".ctx/tools/check.toml": checkBinding,
		".ctx/tools/hello.lua": `tool = { name = "hello", description = "Greets", parameters = {} }
function tool.execute() return "hello" end`,
		".ctx/tools/env.toml": "schema_version = 1\n[tool]\nname = 'env'\nimplementation = 'builtin.scoped_file_read'\n" +
			"description = 'Read'\n[restrictions]\npaths = ['.env']\n",
		".ctx/mcps/default/test/mcp.json": `{"mcpServers": {"test": {"command": "mcptest", "cwd": "${project}"}}}`,
		".ctx/config.toml": "[tools.script.hello]\npath = '.ctx/tools/hello.lua'\n[agents.inline.all]\ndescription = 'All'\n" +
			"system_prompt = 'Help.'\ntools = ['check', 'hello', 'env', 'mcp.test.echo']\n",
		".gitignore": ".env\n",
		".env":       "A=1\n",
	})
	box := f.toolbox("all")
	for _, test := range []struct {
		item, tool, arguments string
		want                  resources.Code
	}{
		{"tool/env", "env", `{"path":".env"}`, resources.CodeDenied},
		{"tool/hello", "hello", `{}`, resources.CodeUntrusted},
		{"mcp/test", "mcp.test.echo", `{"text":"hi"}`, resources.CodeUntrusted},
		{"tool/check", "check", `{}`, resources.CodeApprovalRequired},
		{"profile/all", "check", `{}`, resources.CodeApprovalRequired},
	} {
		wantCall(t, box, test.tool, test.arguments, "")
		f.revoke(test.item)
		wantCall(t, box, test.tool, test.arguments, test.want)
		f.trustAll()
	}
}

func TestAChangedPolicyHoldsFromTheNextCall(t *testing.T) {
	const allows = `allow = ["process_execute"]`
	f := trustedProject(t, allows, map[string]string{".ctx/tools/check.toml": checkBinding})
	box := f.toolbox("")
	for policy, want := range map[string]resources.Code{
		`deny = ["process_execute"]`: resources.CodeDenied,
		`deny = [`:                   resources.CodeDenied,
		``:                           resources.CodeApprovalRequired,
	} {
		wantCall(t, box, "check", `{}`, "")
		f.setPolicy(policy)
		wantCall(t, box, "check", `{}`, want)
		f.setPolicy(allows)
	}
}

func TestAnApprovalCoversTheScriptThatItWasAskedFor(t *testing.T) {
	for name, arguments := range map[string]string{"check": `{}`, "process.exec": `{"argv":["sh","check.sh"]}`} {
		f := trustedProject(t, "", map[string]string{".ctx/tools/check.toml": checkBinding, "check.sh": "true\n"})
		options := engine.CallOptions{Prompt: func(context.Context, engine.Approval) engine.Answer {
			f.write("check.sh", "touch ran\n")
			return engine.AnswerYes
		}}
		_, err := f.Tools().Call(t.Context(), name, json.RawMessage(arguments), options)
		_, missing := os.Stat(filepath.Join(f.dir, "ran"))
		if resources.CodeOf(err) != resources.CodeChanged || missing == nil {
			t.Errorf("%s gave %v; the new script ran: %v", name, err, missing == nil)
		}
	}
}

func TestARunSendsNothingToAModelWhoseTrustIsRevoked(t *testing.T) {
	var f fixture
	requests := 0
	revoking := modelFunc(func(context.Context, model.Request) (model.Response, error) {
		requests++
		f.revoke("model/default")
		call := &model.Call{ID: "1", Tool: "go.echo", Arguments: "{}"}
		return model.Response{Message: model.Message{Role: model.RoleAssistant, Parts: []model.Part{{Call: call}}}}, nil
	})
	f = newFixture(t, revoking, "", echoTool())
	f.write(".ctx/config.toml", "[models.default]\nprovider = 'test'\nmodel = 'one'\napi_key_env = 'SERVICE_API_KEY'\n")
	f.Reload()
	f.trustAll()
	run := f.start(engine.RunOptions{})
	if requests != 1 || run.Status != engine.RunInterrupted {
		t.Errorf("after %d requests the run is %s: %s", requests, run.Status, run.Detail)
	}
}

func BenchmarkReadOnlyCall(b *testing.B) {
	f := trustedProject(b, "allow = ['workspace_write']\ndeny = ['network']\n", map[string]string{
		".ctx/tools/read.toml": "schema_version = 1\n[tool]\nname = 'read'\nimplementation = 'builtin.scoped_file_read'\n" +
			"description = 'Read'\n[restrictions]\npaths = ['notes.md']\n",
		"notes.md": "Notes.\n",
	})
	box := f.toolbox("")
	for b.Loop() {
		wantCall(b, box, "read", `{"path":"notes.md"}`, "")
	}
}
