package console_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/agt/agt/engine/enginetest"
)

func TestNotesArePagedSearchedAndDeleted(t *testing.T) {
	calls := []enginetest.Turn{enginetest.Call("memory.save", `{"text":"Deploys happen on Tuesdays. `+markup+`"}`)}
	for i := range 22 {
		calls = append(calls, enginetest.Call("memory.save", fmt.Sprintf(`{"text":"Ferry %d docks at the north berth."}`, i)))
	}
	b, s := newBrowser(t), newSite(t, enginetest.Calls(calls...), enginetest.Say("Noted."))
	b.visit(s, "/memory")
	b.see("#notes", "No notes yet")
	s.addAgent("clerk", "[agent.memory]\nenabled = true\nretention_days = 30")
	s.run("agt", "agent", "run", "clerk", "Remember the berths.", "--trust")
	b.see(".slice", "1–20 of 23")
	b.click("Next")
	b.see(".slice", "21–23 of 23")
	b.look("memory")

	b.fill("q", "TUESDAYS deploys")
	b.click("Filter")
	b.until(`notes.querySelectorAll("li").length === 1`)
	b.check("#notes a[href^='/runs/']")
	b.see(".said", "Remember the berths.")
	b.back()
	b.until(`document.getElementById("notes") && (window.confirm = () => true)`)
	b.click("Delete")
	b.see("#notes", "No note matches")
	if left := s.run("agt", "memory", "list"); strings.Contains(left, "Tuesdays") || strings.Count(left, "Ferry") != 22 {
		t.Errorf("the notes that are left:\n%s", left)
	}
}
