package console_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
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
