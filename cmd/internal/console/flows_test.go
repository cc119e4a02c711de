package console_test

import (
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/agt/agt/engine/enginetest"
)

const markup = `<script>window.injected=1</script><img src=x onerror=window.injected=1>`

func TestFromAPastedServerToACommit(t *testing.T) {
	b := newBrowser(t)
	s := newSite(t,
		enginetest.Call("handbook.search", `{"query":"roll back"}`),
		enginetest.Call("mcp.notes.append", `{"path":"notes.txt","text":"Rollbacks take two minutes."}`),
		enginetest.Say("Noted. "+markup))
	b.do(chromedp.Navigate(s.entry))
	b.until(`location.pathname === "/resources" && location.search === "" && document.cookie === ""`)

	b.click("New resource")
	b.click("MCP")
	b.fill("text", "{\"mcpServers\": {\"notes\": {\n  \"command\": \"mcptest\"\n  \"args\": []\n}}}")
	b.see(".gutter .error", "3")
	b.look("new-server")
	b.fill("text", "{\"servers\": {\"notes\": {\n  \"command\": \"mcptest\",\n  \"args\": [\"-describe\", \""+markup+"\"],\n}}}")
	b.see("#verdict", "Valid.")
	b.click("Save and probe")
	b.see("#tool-echo", markup)
	b.see("#tool-append pre", `"path"`)
	b.check("#tool-append summary")
	b.look("server")

	b.click("Attach")
	b.see(".notice", "external_side_effect")
	b.see("#about li", "mcp.notes.*")
	b.look("agent")

	b.click("Run")
	b.fill("input", "Note how long a rollback takes.")
	b.click("Start")
	b.see("#status", "waiting")
	b.see(".attention pre", "Rollbacks take two minutes.")
	b.do(chromedp.KeyEvent("3"))
	b.see("#approvals", "mcp.notes.append")
	b.look("approvals")
	if s.read("notes.txt") != "" {
		t.Fatal("the call ran before it was approved")
	}
	b.check("#approvals header a")
	b.see("#status", "waiting")
	b.click("Approve")
	b.see("#answer", markup)
	b.look("run")
	if got := s.read("notes.txt"); strings.Count(got, "two minutes") != 1 {
		t.Errorf("notes.txt = %q", got)
	}
	b.click("Runs")
	b.see("#runs", "completed")
	b.look("runs")

	b.click("Resources")
	b.see(".badge.added", "added")
	b.look("resources")
	b.click("Changes")
	b.see(".authority", "notes")
	b.see(".diff .added", "mcps = ")
	b.look("changes")
	b.fill("message", "Let the researcher take notes")
	b.click("Commit")
	b.see("#changes", "Every resource is as committed")
	if log := s.run("git", "show", "--stat"); !strings.Contains(log, "take notes") || !strings.Contains(log, "mcp.json") || strings.Contains(log, "notes.txt") {
		t.Errorf("the commit:\n%s", log)
	}
}

func TestEditsOnDiskAppearAndAreNeverOverwrittenUnseen(t *testing.T) {
	b, s := newBrowser(t), newSite(t)
	const file = ".ctx/agents/researcher.toml"
	b.do(chromedp.Navigate(s.entry))
	b.click("researcher")
	b.see("[name=description]", "Tidewater handbook")
	s.replace(file, "Tidewater handbook\"", "ferry handbook\" # ours")
	b.see("[name=description]", "ferry handbook")

	b.fill("prompt", "Answer in one line.")
	b.check(`[name=tools][value="workspace.patch"]`)
	b.check(`[name=workspace_write][value=ask]`)
	b.see("#verdict .authority", "workspace.patch")
	s.replace(file, "max_turns = 6", "max_turns = 7")
	b.click("Save")
	b.see("#about pre", "max_turns = 7")
	b.see("[name=prompt]", "Answer in one line.")
	b.look("conflict")
	if strings.Contains(s.read(file), "one line") {
		t.Fatal("the newer file was overwritten")
	}
	b.click("Overwrite the newer file")
	b.see("#about li", "workspace.patch")
	if saved := s.read(file); !strings.Contains(saved, "one line") || !strings.Contains(saved, "# ours") || !strings.Contains(saved, `require_approval = ["workspace_write"]`) {
		t.Errorf("saved:\n%s", saved)
	}

	s.write("handbook/markup.md", "# Lighthouse "+markup+"\n\nThe lighthouse is closed. "+markup+"\n")
	b.do(chromedp.KeyEvent("/"))
	b.fill("q", "lighthouse refund")
	b.do(chromedp.KeyEvent("\r"))
	b.see(".hit mark", "lighthouse")
	b.look("search")
	b.click("Lighthouse " + markup)
	b.see(".document .found", markup)
	b.look("document")

	s.write(".ctx/schedules/nightly.toml", "[schedule]\nname = 'nightly'\nagent = 'researcher'\ninput = 'What changed?'\ncron = '0 3 29 2 *'\n")
	b.click("Queue")
	b.click("untrusted")
	b.see("form", "What changed?")
	b.look("trust")
	b.click("Trust")
	b.see(".notice", "Trusted 1 item")
	b.click("Queue")
	b.see("#queue", "29 Feb")
	b.look("queue")
}

func TestRunsAreResumedResolvedAndCancelled(t *testing.T) {
	b := newBrowser(t)
	s := newSite(t,
		enginetest.Calls(enginetest.Say("I will check what the handbook says first."), enginetest.Call("handbook.search", `{"query":"roll back a release"}`)),
		enginetest.Call("handbook.get", `{"id":"handbook/releases.md"}`),
		enginetest.Calls(enginetest.Say("The page still says two minutes."),
			enginetest.Call("workspace.patch", `{"path":"handbook/releases.md","old_text":"about two minutes","new_text":"about five minutes"}`)),
		enginetest.Call("mcp.deploy.crash", `{}`),
		enginetest.Say("late").After(time.Hour))
	s.write("server.json", `{"mcpServers": {"deploy": {"command": "mcptest", "args": ["-faults"], "resumable": true}}}`)
	s.run("agt", "mcp", "create", "deploy", "--file", "server.json")
	s.run("agt", "agent", "update", "researcher", "--add-mcp", "deploy", "--add-tool", "workspace.patch", "--require-approval", "workspace_write")
	s.run("agt", "commit", "-m", "Let the researcher edit")
	b.do(chromedp.Navigate(s.entry))
	b.click("Runs")
	b.see("#runs", "No runs yet")
	b.look("empty")

	parked := s.command("agt", "agent", "run", "researcher", "Rollbacks now take five minutes. Update the handbook.", "--on-approval", "park", "--approve", "mcp.*")
	if out, _ := parked.CombinedOutput(); parked.ProcessState.ExitCode() != 3 {
		t.Fatalf("the run did not park:\n%s", out)
	}
	b.check("#runs a.mono")
	b.see(".diff .added", "five minutes")
	b.until(`document.querySelector("[value=approve]:enabled")`)
	b.look("waiting")
	b.click("Approve")
	b.click("Resume")
	b.see("#status", "uncertain_call")
	b.look("uncertain")
	b.click("It took effect")
	b.see("#status", "resolved")
	b.click("Resume")
	b.see("#status", "running")
	b.until(`window.confirm = () => true`)
	b.click("Cancel")
	b.see("#status", "cancelled")
	if !strings.Contains(s.read("handbook/releases.md"), "five minutes") {
		t.Error("the approved patch was not made")
	}
}
