//go:build unix

package cli

import (
	"fmt"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agt/agt/engine/enginetest"
)

func editCall(path, oldText, newText string) enginetest.Turn {
	const arguments = `{"path":%q,"edits":[{"old_text":%q,"new_text":%q}]}`
	return enginetest.Call("workspace.edit", fmt.Sprintf(arguments, path, oldText, newText))
}

func shellCall(command string) enginetest.Turn {
	return enginetest.Call("shell", fmt.Sprintf(`{"command":%q}`, command))
}

// coderExample returns a git repository that holds examples/coder, with script in place of its model.
func coderExample(t *testing.T, script *enginetest.Model) sandbox {
	if _, err := exec.LookPath("bwrap"); err != nil {
		t.Skip("bubblewrap is not installed")
	}
	server := httptest.NewServer(script)
	t.Cleanup(server.Close)
	s := exampleSandbox(t)
	s.dir = filepath.Join(s.dir, "examples", "coder")
	const config = "[models.default]\nprovider = 'openai'\nmodel = 'scripted'\nbase_url = '%s/v1'\n"
	s.write(".ctx/config.toml", fmt.Sprintf(config, server.URL))
	setUp := exec.Command("sh", "-c", "git init -q && git add . && git commit -qm start")
	setUp.Dir = s.dir
	setUp.Env = s.command().Env
	if out, err := setUp.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	// This compiles the standard library into the sandbox's own cache, which may take longer than a chat is waited for.
	s.json(new(any), "sandbox", "run", "--agent", "coder", "--trust", "--timeout-seconds", "500", "go test -run '^$' ./...")
	return s
}

func TestCoderExampleIsMendedInAChatThatIsKilled(t *testing.T) {
	t.Parallel()
	const share = "shares[i] = cents / people\n"
	script := enginetest.Script(
		enginetest.Calls(
			enginetest.Call("workspace.search", `{"query":"func Split"}`),
			enginetest.Call("workspace.read", `{"path":"bill.go"}`),
		),
		shellCall("go test ./..."),
		editCall("bill_test.go", "334", "333"),
		editCall("bill.go", share, share+"\t\tif i < cents%people {\n\t\t\tshares[i]++\n\t\t}\n"),
		shellCall("go test ./..."),
		enginetest.Say("`Split` dropped the remainder."),
		enginetest.Call("user.ask", `{"question":"Who pays the odd cent?","choices":["The first","The last"]}`),
		shellCall("sleep 600"),
		enginetest.Call("git.diff", `{}`),
		enginetest.Say("Only bill.go has changed."),
	)
	s := coderExample(t, script)
	testsBefore := s.read("bill_test.go")

	chat := s.onTerminal("agent", "chat", "coder", "--trust")
	chat.send("Fix the failing test.")
	chat.await("✓ workspace.read bill.go")
	chat.answer("Run it?", "a")
	chat.await("! shell go test ./... · exit 1", "+++ b/bill_test.go")
	chat.answer("Run it?", "r")
	chat.answer("why:", "The test is right.")
	chat.await("denied: The test is right.", "+\t\t\tshares[i]++")
	chat.answer("Run it?", "y")
	chat.await("✓ shell go test ./...", "Split dropped the remainder.", "tokens in")

	chat.send("Is that fair?")
	chat.await("2. The last")
	chat.answer("Your answer", "1")
	chat.await("shell sleep 600 · 1s")
	chat.kill()

	chat = s.onTerminal("agent", "chat", "coder", "--trust", "--continue", "last")
	chat.await("> Fix the failing test.", "Split dropped the remainder.", "> Is that fair?", "cut off: shell sleep 600")
	chat.answer("cannot tell:", "n")
	chat.send("Go on.")
	chat.await("Only bill.go has changed.", "tokens in")
	expectText(t, chat.leave(), "3 messages")

	conversation := told(script)
	expectText(t, conversation, "FAIL: TestSplitLosesNoCent", "The test is right.", "ok  \texample.com/bill")
	expectText(t, conversation, "The first", "was not made")
	_, diff, _ := strings.Cut(conversation, "Go on.")
	expectText(t, diff, "+\t\t\tshares[i]++")
	if s.read("bill_test.go") != testsBefore {
		t.Error("the edit that was denied was made")
	}
}
