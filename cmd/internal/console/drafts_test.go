package console_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agt/agt/engine/enginetest"
)

func TestTheBrowserKeepsNoDraftWithACredential(t *testing.T) {
	b, s := newBrowser(t), newSite(t)
	b.visit(s, researcherPage)
	b.fill("prompt", "Answer in one line.")
	b.until(`JSON.stringify(localStorage).includes("one+line")`)
	b.until(`(sessionStorage.clear(), true)`) // as in a new tab
	b.reloadPage()
	b.see("[name=prompt]", "Answer in one line.")

	b.fill("prompt", "Sign in first.\npassword: Summer2024!")
	b.until(`localStorage.length === 0`)
	b.reloadPage()
	b.see("[name=prompt]", "Summer2024!")
	b.until(`localStorage.length === 0`)
}

func TestADenialsReasonSurvivesAReload(t *testing.T) {
	b, s := newBrowser(t), siteWithApprovals(t, 1)
	b.visit(s, "/approvals")
	b.fill("reason", "Ask the release manager.")
	b.reloadPage()
	b.see("[name=reason]", "Ask the release manager.")
	b.click("Deny")
	b.see(".notice", "denied")
	b.until(`!JSON.stringify([localStorage, sessionStorage]).includes("manager")`)
}

func TestAMessageThatWasCommittedAfterLeavingDoesNotComeBack(t *testing.T) {
	b, s := newBrowser(t), newSite(t)
	s.replace(researcherFile, "max_turns = 6", "max_turns = 5")
	s.hook("touch .git/began; while test -e .git/began; do sleep 0.05; done")
	b.visit(s, "/changes")
	b.fill("message", "Fewer turns")
	// The form is sent by fetch, since the browser cannot be driven while a page loads.
	b.until(`(addEventListener("submit", e => (e.preventDefault(), fetch("/changes", {method: "POST", body: new URLSearchParams(new FormData(commit))}))), true)`)
	b.click("Commit")
	s.run("sh", "-c", "for i in $(seq 1200); do test -e .git/began && exit; sleep 0.05; done; exit 1")
	b.reloadPage()
	b.see("[name=message]", "Fewer turns")
	s.must(os.Remove(filepath.Join(s.dir, ".git/began")))
	b.see("#changes", "Every resource is as committed")
	b.until(`!document.getElementById("commit")`)

	s.replace(researcherFile, "max_turns = 5", "max_turns = 4")
	b.reloadPage()
	b.until(`document.getElementById("commit")?.elements.message.value === ""`)
	if log := s.run("git", "log"); strings.Count(log, "Fewer turns") != 1 {
		t.Errorf("the log:\n%s", log)
	}
}

func TestASaveKeepsTheDraftOfAnotherTab(t *testing.T) {
	b, s := newBrowser(t), newSite(t)
	b.visit(s, researcherPage)
	other, closeOther := b.newTab()
	other.visit(s, researcherPage)
	other.fill("prompt", "Answer in one line.")
	other.until(`JSON.stringify(localStorage).includes("one+line")`)
	closeOther()

	b.fill("description", "Typed here")
	b.until(`JSON.stringify(localStorage).includes("Typed+here") && localStorage.length === 2`)
	b.click("Save")
	b.see(".notice", "Saved")
	s.expectIn(researcherFile, "Typed here")
	b.see("[name=prompt]", "Answer in one line.")
	b.see("#newer", "Typed here")
	b.click("Discard it")
	b.until(`localStorage.length === 0 && editor.elements.description.value === "Typed here"`)
}

func TestTwoTabsThatGoOnFromOneDraftKeepBoth(t *testing.T) {
	b, s := newBrowser(t), newSite(t)
	b.visit(s, researcherPage)
	b.fill("prompt", "First thought.")
	b.until(`JSON.stringify(localStorage).includes("First+thought")`)
	other, _ := b.newTab()
	other.visit(s, researcherPage)
	other.see("[name=prompt]", "First thought.")

	b.fill("prompt", "Second thought.")
	other.until(`JSON.stringify(localStorage).includes("Second+thought")`)
	other.fill("prompt", "Third thought.")
	other.click("Save")
	other.see(".notice", "Saved")
	other.see("[name=prompt]", "Second thought.")
}

func TestBackDoesNotShowWhatWasSent(t *testing.T) {
	b, s := newBrowser(t), newSite(t, enginetest.Say("Two minutes."))
	b.ask(s, "How long?")
	b.see("#answer", "Two minutes.")
	b.back()
	b.see("#runs", "How long?")
	b.until(`start.elements.input.value === ""`)
}
