package console_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/agt/agt/engine/enginetest"
)

const researcherFile = ".ctx/agents/researcher.toml"

// siteWithApprovals has that many runs, each of which waits for the approval of one patch.
func siteWithApprovals(t *testing.T, count int) *site {
	var turns []enginetest.Turn
	for i := range count {
		turns = append(turns, enginetest.Call("workspace.patch",
			fmt.Sprintf(`{"path":"handbook/releases.md","old_text":"about two minutes","new_text":"about %d minutes"}`, i)))
	}
	s := newSite(t, turns...)
	s.run("agt", "agent", "update", "researcher", "--add-tool", "workspace.patch", "--require-approval", "workspace_write")
	for range count {
		parked := s.command("agt", "agent", "run", "researcher", "Update the handbook.", "--on-approval", "park")
		out, _ := parked.CombinedOutput()
		if parked.ProcessState.ExitCode() != 3 {
			t.Fatalf("the run did not park:\n%s", out)
		}
	}
	return s
}

func (b browser) focus(selector string) {
	b.t.Helper()
	b.until(fmt.Sprintf(`(e => e && (e.focus(), document.activeElement === e))(document.querySelector(%q))`, selector))
}

func (b browser) pressCtrlEnter() {
	b.t.Helper()
	b.do(chromedp.KeyEvent("\r", chromedp.KeyModifiers(kb.ModifierCtrl)))
}

// centre returns where an element is in the window.
func (b browser) centre(selector string) (x, y float64) {
	b.t.Helper()
	const script = `(r => [r.x + r.width / 2, r.y + r.height / 2])(document.querySelector(%q).getBoundingClientRect())`
	point, err := chromedp.Run(b.ctx, chromedp.Evaluate[[2]float64](fmt.Sprintf(script, selector)))
	if err != nil {
		b.t.Fatal(err)
	}
	return point[0], point[1]
}

// leaveBy runs a script that leaves the page at once. The page can be gone before it has
// answered, so an error means nothing here, and until would run the script a second time.
func (b browser) leaveBy(script string) {
	b.t.Helper()
	b.until(`true`)
	_, _ = chromedp.Run(b.ctx, chromedp.Evaluate[bool](`(`+script+`, true)`))
}

func (b browser) back() {
	b.t.Helper()
	b.leaveBy(`history.back()`)
}

func TestCtrlEnterPressesTheFocusedButton(t *testing.T) {
	b := newBrowser(t)
	s := siteWithApprovals(t, 1)
	b.do(chromedp.Navigate(s.entry), chromedp.Navigate(s.origin+"/approvals"))
	b.focus("[value=approve]")
	b.do(chromedp.KeyEvent("\t"))
	b.until(`document.activeElement.value === "deny"`)
	b.pressCtrlEnter()
	b.see(".notice", "is denied")

	b.do(chromedp.Navigate(s.origin + "/resources/agent/researcher"))
	b.fill("description", "Saved from a field")
	b.pressCtrlEnter()
	b.see(".notice", "Saved")
}

func TestCtrlEnterInTheReasonDenies(t *testing.T) {
	b := newBrowser(t)
	s := siteWithApprovals(t, 1)
	b.do(chromedp.Navigate(s.entry), chromedp.Navigate(s.origin+"/approvals"))
	b.until(`!document.querySelector("[value=deny]").disabled`)
	b.fill("reason", "Ask <b>first</b>.")
	b.look("deny-reason")
	b.pressCtrlEnter()
	b.see(".notice", "is denied")
	// How the run then ends does not matter here.
	resumed, _ := s.command("agt", "agent", "resume", "last", "--json").Output()
	if !strings.Contains(string(resumed), `"denial_reason": "Ask <b>first</b>."`) {
		t.Errorf("the run does not have the reason:\n%s", resumed)
	}
}

func TestARefreshKeepsTheFocusOnTheSameDecision(t *testing.T) {
	b := newBrowser(t)
	s := siteWithApprovals(t, 1)
	b.do(chromedp.Navigate(s.entry), chromedp.Navigate(s.origin+"/approvals"))
	b.focus("[value=deny]")
	// The next page from the server has one more control before the buttons, and nothing moves.
	b.until(`(window.old = document.activeElement, window.realFetch = fetch, window.fetch = async (...args) => {
		const text = await (await realFetch(...args)).text();
		return new Response(text.replace("<footer>", "<a href='/runs' hidden></a><footer>"));
	})`)
	b.until(`old.form.querySelector("a[hidden]")`)
	b.until(`document.activeElement.value === "deny"`)
}

func TestADoubleClickDecidesOneCall(t *testing.T) {
	b := newBrowser(t)
	s := siteWithApprovals(t, 4)
	b.do(chromedp.Navigate(s.entry), chromedp.Navigate(s.origin+"/approvals"))
	// From here on each page has a notice, so each card comes to stand where the last one stood.
	b.click("Deny")
	b.see(".notice", "is denied")
	b.focus("[value=approve]")
	x, y := b.centre("[value=approve]")

	b.do(chromedp.MouseClickXY(x, y))
	b.see(".notice", "is approved")
	if nextX, nextY := b.centre("[value=approve]"); nextX != x || nextY != y {
		t.Fatalf("the next button is at %v, %v, and the pointer at %v, %v", nextX, nextY, x, y)
	}
	b.until(`window.samePage = true`)
	b.do(chromedp.MouseClickXY(x, y))
	time.Sleep(time.Second)
	b.until(`window.samePage && document.querySelectorAll("[value=approve]:enabled").length === 2`)

	b.do(chromedp.MouseClickXY(x, y))
	b.until(`document.querySelectorAll("[value=approve]").length === 1`)
}

func TestTypingThatComesBackKeepsItsRevision(t *testing.T) {
	for view, field := range map[string]string{"form": "prompt", "text": "text"} {
		t.Run(view, func(t *testing.T) {
			b, s := newBrowser(t), newSite(t)
			s.run("agt", "agent", "update", "researcher", "--allow", "workspace_write")
			typed := "Answer in one line."
			if view == "text" {
				typed = s.read(researcherFile) + "# Answer in one line.\n"
			}
			b.do(chromedp.Navigate(s.entry), chromedp.Navigate(s.origin+"/resources/agent/researcher?view="+view))
			b.fill(field, typed)
			b.click("Runs")
			b.see("#runs", "No runs yet")
			s.replace(researcherFile, `, "workspace_write"`, "")
			revoked := s.read(researcherFile)

			b.back()
			b.see("[name="+field+"]", "Answer in one line.")
			b.click("Save")
			b.see("#about pre", `allow = ["read_only"]`)
			b.see("[name="+field+"]", "Answer in one line.")
			if saved := s.read(researcherFile); saved != revoked {
				t.Errorf("the newer file was overwritten:\n%s", saved)
			}

			b.back()
			b.until(`!document.getElementById("draft").hidden`)
			b.click("Discard it")
			b.until(`document.getElementById("draft").hidden && !editor.elements.` + field + `.value.includes("in one line")`)
		})
	}
}

func TestTypingThatCameBackSurvivesAnEditOnDisk(t *testing.T) {
	b, s := newBrowser(t), newSite(t)
	b.visit(s, researcherPage)
	b.fill("prompt", "Answer in one line.")
	b.click("Runs")
	b.see("#runs", "No runs yet")
	b.back()
	b.see("[name=prompt]", "Answer in one line.")

	s.replace(researcherFile, "max_turns = 6", "max_turns = 9")
	b.see("#newer", "max_turns = 9")
	b.see("[name=prompt]", "Answer in one line.")
}

func TestTheFormWritesOnlyWhatWasChanged(t *testing.T) {
	b, s := newBrowser(t), newSite(t)
	const file = ".ctx/agents/clerk.toml"
	const text = `[agent]
name = "clerk"
description = "First line\r\nSecond line"

[prompt]
system = "Sign in with password: Summer2024! and be brief."
`
	s.write(file, text)
	b.do(chromedp.Navigate(s.entry), chromedp.Navigate(s.origin+"/resources/agent/clerk"))
	b.see("[name=prompt]", "password: **** and be brief.")
	b.fill("prompt", "Sign in with password: **** and be kind.")
	b.click("Save")
	b.see(".notice", "Saved")
	if saved, want := s.read(file), strings.Replace(text, "brief", "kind", 1); saved != want {
		t.Errorf("saved:\n%s\nwant:\n%s", saved, want)
	}

	b.fill("description", "First line\nLast line")
	b.click("Save")
	b.until(`editor.elements.description.defaultValue === "First line\nLast line"`)
}
