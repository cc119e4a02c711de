package console_test

import (
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/agt/agt/engine/enginetest"
)

// tabTo presses Tab until the button with this text has the focus.
func (b browser) tabTo(text string) {
	b.t.Helper()
	for range 40 {
		b.do(chromedp.KeyEvent("\t"))
		focused, _ := chromedp.Run(b.ctx, chromedp.Evaluate[string](`document.activeElement.textContent`))
		if focused == text {
			return
		}
	}
	b.t.Fatalf("Tab never came to %q", text)
}

func TestAStoppedRunIsApprovedAndResumedByKeyboardAlone(t *testing.T) {
	b, s := newBrowser(t), siteWithApprovals(t, 1)
	b.visit(s, "/runs")
	b.see("#runs", "waiting")
	b.do(chromedp.KeyEvent("3"))
	b.until(`document.querySelector("[value=approve]:enabled")`)
	b.tabTo("Approve")
	b.do(chromedp.KeyEvent("\r"))
	b.see(".notice", "is approved. Its run has stopped, and goes on when you resume it.")
	b.until(`document.querySelector("#stopped button:enabled")`)
	b.look("stopped")
	b.tabTo("Resume")
	b.do(chromedp.KeyEvent(" "))
	b.see(".call .badge", "completed")
	if !strings.Contains(s.read("handbook/releases.md"), "about 0 minutes") {
		t.Error("the approved patch was not made")
	}
}

func TestApprovingForAnInterruptedRunSaysWhyNothingHappens(t *testing.T) {
	b, s := newBrowser(t), newSite(t, enginetest.Call("workspace.create", `{"path":"fares.txt","text":"child 0"}`))
	// The server's session dies with the run's process, so the run cannot be resumed.
	s.run("agt", "mcp", "create", "notes", "--", "mcptest")
	s.run("agt", "agent", "update", "researcher", "--add-mcp", "notes", "--add-tool", "workspace.create", "--require-approval", "workspace_write")
	waiting := s.command("agt", "agent", "run", "researcher", "Children ride free.", "--on-approval", "wait")
	s.must(waiting.Start())
	kill := sync.OnceFunc(func() {
		_ = waiting.Process.Kill()
		_ = waiting.Wait()
	})
	defer kill()
	b.visit(s, "/approvals")
	b.until(`document.querySelector("[value=approve]:enabled")`)
	b.stopRefreshing()
	kill()

	b.click("Approve")
	b.see(".notice", "its run has stopped and cannot go on: the session with MCP server notes is not resumable")
}

func TestAnApprovalCoversOnlyWhatWasShown(t *testing.T) {
	b := newBrowser(t)
	s := newProject(t, enginetest.Script(
		enginetest.Call("workspace.patch", `{"path":"fares.txt","old_text":"5","new_text":"0"}`), enginetest.Say("Done.")))
	s.write("fares.txt", "child 5\n")
	s.run("agt", "agent", "update", "researcher", "--add-tool", "workspace.patch", "--require-approval", "workspace_write")
	s.start()
	b.ask(s, "Children ride free.")
	b.see(".attention .added", "child 0")
	s.write("fares.txt", "adult 5\n")
	b.click("Approve")
	b.until(`!document.querySelector(".attention")?.textContent.includes("child 0")`)
	b.until(`document.querySelector(".attention .added")?.textContent.includes("adult 0") || window.answer`)
	if got := s.read("fares.txt"); got != "adult 5\n" {
		t.Errorf("a change was made that nobody saw: %q", got)
	}
}

func TestASecondAnswerIsRefused(t *testing.T) {
	b, s := newBrowser(t), siteWithApprovals(t, 1)
	current, _ := b.newTab()
	current.visit(s, "/approvals")
	current.fill("reason", "Not today.")
	current.until(`!document.querySelector(".if-gone").checkVisibility()`)
	b.visit(s, "/approvals")
	b.fill("reason", "No.")
	b.until(`document.querySelector("[value=deny]:enabled")`)
	b.stopRefreshing()
	action, err := chromedp.Run(b.ctx, chromedp.Evaluate[string](`document.querySelector(".attention").getAttribute("action")`))
	s.must(err)
	s.run("agt", "approval", "approve", strings.TrimPrefix(action, "/approvals/"))
	// This uses the approval. How the run then ends does not matter here.
	_ = s.command("agt", "agent", "resume", "last").Run()

	// Typing keeps the card on the page, but it can decide nothing.
	current.until(`document.querySelector(".if-gone").checkVisibility() && !document.querySelector(".attention button:enabled")`)
	current.see("[name=reason]", "Not today.")
	current.look("decided-elsewhere")

	b.click("Deny")
	b.see(".notice", "too late: the request for workspace.patch is already approved")
	b.see(".notice", "Your reason was not sent: No.")
}
