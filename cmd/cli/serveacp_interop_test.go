//go:build interop

package cli

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/agt/agt/engine/enginetest"
)

func TestInteropACP(t *testing.T) {
	bin := os.Getenv("AGT_NODE_BIN")
	if bin == "" {
		t.Fatal("AGT_NODE_BIN is not set: run `just interop`")
	}
	neverMade := enginetest.Call("workspace.patch", `{"path":"a.txt","old_text":"two","new_text":"three"}`)
	script := enginetest.Script(
		enginetest.Call("workspace.patch", `{"path":"a.txt","old_text":"one","new_text":"two"}`),
		enginetest.Call("user.ask", `{"question":"Which?","choices":["red","blue"]}`),
		enginetest.Echo(),
		neverMade,
		neverMade,
		enginetest.Say("Back."),
	)
	const agent = `[agent]
name = "coder"
tools = ["workspace.patch", "user.ask"]
[agent.permissions]
allow = ["read_only"]
require_approval = ["workspace_write"]
[prompt]
system = "Test."
`
	project := newSandbox(t, script, map[string]string{".ctx/agents/coder.toml": agent, "a.txt": "one\n"})
	cmd := exec.CommandContext(t.Context(), "node", filepath.Join(bin, "..", "..", "acp-client.js"))
	cmd.Dir = project.dir
	cmd.Env = append(os.Environ(), isolated(project.home)...)
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	t.Logf("%s", out)
}
