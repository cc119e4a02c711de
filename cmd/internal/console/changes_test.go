package console_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agt/agt/engine/enginetest"
)

const clerkText = "[agent]\nname = 'clerk'\n[prompt]\nsystem = 'Count it.'\n"

func (s *site) hook(script string) {
	s.write(".git/hooks/pre-commit", "#!/bin/sh\n"+script+"\n")
	s.must(os.Chmod(filepath.Join(s.dir, ".git/hooks/pre-commit"), 0o755))
}

func TestCommitTakesOnlyWhatWasReviewed(t *testing.T) {
	b, s := newBrowser(t), newSite(t)
	s.replace(researcherFile, "max_turns = 6", "max_turns = 5")
	b.visit(s, "/changes")
	b.see(".diff .added", "max_turns = 5")
	s.replace(researcherFile, `"handbook.get"`, `"handbook.get", "workspace.read"`)
	b.see("#moved", "Files have changed")
	b.fill("message", "Fewer turns")
	b.click("Commit")
	b.see(".refusal", "changed since you reviewed them")
	b.see("#authority", "workspace.read")
	if log := s.run("git", "log"); strings.Contains(log, "Fewer turns") {
		t.Fatalf("what was not reviewed was committed:\n%s", log)
	}

	s.hook("echo 'Not on a Friday.' >&2; exit 1")
	b.click("Commit")
	b.see(".refusal", "Not on a Friday.")
	b.look("refused-commit")
	// The refusal goes with the changes that it was about, and the message stays.
	s.replace(researcherFile, "max_turns = 5", "max_turns = 4")
	b.until(`!document.querySelector(".problem")`)
	b.reloadPage()
	b.see("[name=message]", "Fewer turns")

	// The hook holds the commit until the browser has left, which ends the request.
	s.hook("touch .git/began; while test -e .git/began; do sleep 0.05; done")
	b.until(`(fetch("/changes", {method: "POST", body: new URLSearchParams(new FormData(commit))}), true)`)
	s.run("sh", "-c", "for i in $(seq 1200); do test -e .git/began && exit; sleep 0.05; done; exit 1")
	b.click("Tests")
	b.see("h1", "Tests")
	s.must(os.Remove(filepath.Join(s.dir, ".git/began")))
	b.click("Changes")
	b.see("#changes", "Every resource is as committed")
	if log := s.run("git", "log", "-p", "-1"); !strings.Contains(log, "Fewer turns") || !strings.Contains(log, "max_turns = 4") {
		t.Errorf("the commit:\n%s", log)
	}
}

func TestChangesSaysWhatTheCommandsSay(t *testing.T) {
	b, s := newBrowser(t), newSite(t)
	s.write("server.sh", "exec mcptest\n")
	s.write(".gitignore", "clerk.toml\n")
	s.run("agt", "mcp", "create", "notes", "--", "sh", "server.sh")
	s.run("agt", "agent", "update", "researcher", "--add-mcp", "notes")
	s.write(".ctx/agents/guide.lua", "-- Ask first.\nagent = { description = 'Guides', tools = { 'search' } }\nfunction agent.resolve() return { system = '.' } end\n")
	s.run("git", "add", "-A")
	s.run("git", "commit", "-qm", "Add a server")

	s.write("server.sh", "exec mcptest -faults\n")
	b.visit(s, "/changes")
	b.see("#programs", "server.sh")
	b.see("#authority .authority", "server.sh")
	b.until(`!changes.textContent.includes("Every resource is as committed") && !document.getElementById("commit")`)

	committed := s.read(researcherFile)
	s.replace(researcherFile, "max_turns = 6", "max_turns = 9")
	s.run("git", "add", researcherFile)
	s.write(researcherFile, committed)
	s.write(".ctx/agents/clerk.toml", clerkText)
	s.replace(".ctx/agents/guide.lua", "-- Ask first.\n", "")
	b.see(`[id="change-agent/clerk"]`, "ignored by git")
	b.see(`[id="change-agent/researcher"]`, "only staged")
	b.see(".diff .removed", "--- Ask first.")
	b.look("changes-of-all-kinds")

	b.reloadPage()
	b.fill("message", "Drop a comment")
	b.click("Commit")
	b.see(".notice", "Committed 1 resource")
	b.click("Resources")
	b.see("#resources", "ignored by git")
	b.see("#resources", "only staged")
}

func TestAChangedGitignoreIsAChangeOfAuthority(t *testing.T) {
	b, s := newBrowser(t), newSite(t)
	s.write(".gitignore", ".env\n")
	s.run("agt", "agent", "update", "researcher", "--add-tool", "workspace.read")
	s.run("git", "add", "-A")
	s.run("git", "commit", "-qm", "Let it read")
	b.visit(s, "/changes")
	b.see("#changes", "Every resource is as committed")

	s.write(".gitignore", "")
	b.see("#authority .authority", ".env")
	b.see("#authority", "Commit those with git")
	b.until(`!changes.textContent.includes("Every resource is as committed")`)
}

func TestDiscardHistoryAndRestore(t *testing.T) {
	b, s := newBrowser(t), newSite(t)
	s.run("agt", "agent", "update", "researcher", "--add-tool", "workspace.read")
	s.write(".ctx/agents/clerk.toml", clerkText)
	s.run("agt", "commit", "-m", "Let it read "+markup)
	reading := s.read(researcherFile)
	s.run("agt", "agent", "update", "researcher", "--remove-tool", "workspace.read")
	s.run("agt", "agent", "delete", "clerk", "--yes")
	s.run("agt", "commit", "-m", "Keep it to the handbook")
	committed := s.read(researcherFile)

	s.replace(researcherFile, "max_turns = 6", "max_turns = 60")
	b.visit(s, "/changes")
	b.click("Discard")
	b.see("#changes", "Every resource is as committed")
	if got := s.read(researcherFile); got != committed {
		t.Errorf("after Discard:\n%s", got)
	}
	b.click("Undo")
	b.see("[name=max_turns]", "60")

	b.click("History")
	b.see("#history", markup)
	b.check(".commits > li:nth-child(2) a")
	b.see("#earlier", "workspace.read")
	b.see("#restore .authority", "workspace.read")
	b.look("earlier")
	s.replace(researcherFile, "max_turns = 60", "max_turns = 61")
	b.click("Restore")
	b.see(".notice", "Nothing was restored")
	b.see("#restore .removed", "max_turns = 61")
	b.click("Restore")
	b.see(".notice", "Restored agent/researcher")
	if got := s.read(researcherFile); got != reading {
		t.Errorf("after Restore:\n%s", got)
	}

	// What a commit deleted can come back, and what is new can be discarded.
	b.click("History")
	b.see("#history", "Keep it to the handbook")
	b.look("history")
	b.click("agent/clerk")
	b.click("Restore")
	b.see(`[id="change-agent/clerk"]`, "added")
	b.check(`[id="change-agent/clerk"] button:enabled`)
	b.see(".notice", "Deleted agent/clerk")
	if s.read(".ctx/agents/clerk.toml") != "" {
		t.Error("the new agent is still there")
	}
}

func TestTestsAreReplayedAndManaged(t *testing.T) {
	b := newBrowser(t)
	s := newSite(t, enginetest.Say("A rollback takes two minutes. "+markup))
	s.run("agt", "agent", "run", "researcher", "How long does a rollback take?")
	for _, name := range []string{"rollback", "rollback-again"} {
		s.run("agt", "agent", "record", "last", name)
	}
	s.run("agt", "commit", "-m", "Test the researcher")
	b.visit(s, "/tests")
	b.click("Replay all")
	b.see(".notice", "2 tests passed")

	b.click("rollback")
	b.see("#result", "passed")
	b.fill("text", "[test]\nname = 'rollback'\nagent = 'researcher'\ninput = 'How long does a rollback take?'\n[expect]\ncontains = ['five minutes']\n")
	b.click("Save")
	b.see("#result .failure", "five minutes")
	b.look("test")
	b.click("All tests")
	b.see("#test-rollback .failure", markup)
	b.look("tests")
	b.click("Changes")
	b.see("#behaviour", "passed → failed")
	b.look("behaviour")

	b.click("Tests")
	b.see("#test-rollback-again", "passed")
	s.replace(researcherFile, "Search first", "Guess first")
	b.see("#test-rollback-again", "the system prompt has changed")
	b.see("#test-rollback-again .added", "Guess first")
	b.see("#test-rollback-again code", "agt test --live --update rollback-again")
	b.look("stale-tests")
	s.run("agt", "agent", "record", "last", "rollback-new")
	b.click("Changes")
	b.see("#behaviour .note", "rollback-again")
	b.see("#behaviour-rollback-new summary", "stale")
	b.click("Tests")

	b.click("rollback-again")
	b.click("Delete")
	b.click("Move to the trash")
	b.see(".notice", "Deleted test/rollback-again")
	if left, _ := filepath.Glob(filepath.Join(s.dir, ".ctx/tests/rollback-again*")); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestLongListsArePaged(t *testing.T) {
	b, s := newBrowser(t), newSite(t)
	for i := range 45 {
		name := fmt.Sprintf("shelf-%02d", i)
		s.write(".ctx/tools/"+name+".toml", "[tool]\nname = '"+name+"'\nimplementation = 'builtin.scoped_file_read'\n[config]\nroot = 'handbook'\n")
	}
	s.write(".ctx/agents/long.toml", strings.Replace(clerkText, "clerk", strings.Repeat("long", 15), 1))
	b.visit(s, "/resources")
	b.see("#resources", "longlong")
	b.see("#resources", "Show all 47")
	b.look("many-resources")
	b.click("Show all 47")
	b.click("Next")
	b.see(".slice", "31–47 of 47")
	b.visit(s, "/resources?filter=SHELF-44")
	b.until(`document.querySelectorAll("#resources td:first-child").length === 1`)

	b.click("Changes")
	b.see(".slice", "1–15 of 46")
	b.visit(s, researcherPage)
	b.fill("other_tools", "shelf-44, shelf-07")
	b.click("Save")
	b.see(".notice", "Saved")
	s.expectIn(researcherFile, `"handbook.get", "shelf-44", "shelf-07"`)
}
