package console_test

import (
	"testing"

	"github.com/agt/agt/engine/enginetest"
)

// discard presses Discard once the Changes page shows this text.
func (b browser) discard(s *site, text string) {
	b.t.Helper()
	b.visit(s, "/changes")
	b.see(".diff .added", text)
	b.click("Discard")
	b.see("#undo", "agent/researcher")
}

func TestUndoReversesOnlyItsOwnDiscard(t *testing.T) {
	b, s := newBrowser(t), newSite(t)
	other, _ := b.newTab()
	s.replace(researcherFile, "max_turns = 6", "max_turns = 11")
	b.discard(s, "max_turns = 11")
	s.replace(researcherFile, "max_turns = 6", "max_turns = 22")
	other.discard(s, "max_turns = 22")

	b.click("Undo")
	b.see(".problem", "another version has gone to the trash")
	s.expectIn(researcherFile, "max_turns = 6")

	s.replace(researcherFile, "max_turns = 6", "max_turns = 33")
	other.click("Undo")
	other.see(".problem", "would replace that newer work")
	s.expectIn(researcherFile, "max_turns = 33")

	s.replace(researcherFile, "max_turns = 33", "max_turns = 6")
	other.until(`(e => e?.checkVisibility() && e.textContent === "Go back")(document.querySelector("button[data-back]:enabled"))`)
	other.leaveBy(`document.querySelector("button[data-back]").click()`)
	other.click("Undo")
	other.see("[name=max_turns]", "22")
}

func TestUndoOfADeletionRestoresAllOrNothing(t *testing.T) {
	b, s := newBrowser(t), newSite(t)
	b.visit(s, "/delete/resources/tool/handbook.get")
	b.click("Delete it and 1 other")
	b.see("#undo", "agent/researcher")
	s.addAgent("researcher", "description = 'A new one'")
	b.click("Undo")
	b.see(".problem", "agent/researcher has changed since")
	s.expectIn(researcherFile, "A new one")
	if s.read(".ctx/tools/handbook-get.toml") != "" {
		t.Error("a part of the deletion was undone")
	}
}

func TestUndoOfARestoreKeepsALaterEdit(t *testing.T) {
	b, s := newBrowser(t), newSite(t)
	s.replace(researcherFile, "max_turns = 6", "max_turns = 11")
	b.visit(s, "/history/HEAD"+researcherPage)
	b.see("#restore .removed", "max_turns = 11")
	b.click("Restore")
	b.see("#undo", "agent/researcher")
	s.replace(researcherFile, "max_turns = 6", "max_turns = 33")
	b.click("Undo")
	b.see(".problem", "would replace that newer work")
	s.expectIn(researcherFile, "max_turns = 33")
}

func TestUndoAnywayReplacesOnlyWhatItWarnedOf(t *testing.T) {
	b := newBrowser(t)
	s := newProject(t, enginetest.Script(
		enginetest.Call("workspace.create", `{"path":"a.txt","text":"a\n"}`),
		enginetest.Call("workspace.create", `{"path":"b.txt","text":"b\n"}`),
		enginetest.Say("Done.")))
	s.addAgent("researcher", "tools = ['workspace.create']\npermissions.require_approval = ['workspace_write']")
	s.start()
	b.ask(s, "Write both.")
	for _, file := range []string{"a.txt", "b.txt"} {
		b.see(".attention", file)
		b.click("Approve")
	}
	b.see("#answer", "Done.")
	s.write("a.txt", "mine\n")
	b.click("Undo")
	b.see("#refusal", "a.txt")
	b.until(`!refusal.textContent.includes("--force") && !refusal.textContent.includes("b.txt")`)

	// First a file that the warning did not name, and then one that it did.
	for _, file := range []string{"b.txt", "a.txt"} {
		s.write(file, "mine, later\n")
		b.until(`window.before = true`)
		b.click("Undo anyway")
		b.until(`!window.before`)
		b.see("#refusal", "changed again")
		b.see("#refusal", "b.txt")
		s.expectIn(file, "mine, later")
	}
	b.look("undo-asks-again")
	b.click("Undo anyway")
	b.see(".notice", "Undid the changes to 2 files")
}
