package journal

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/agt/agt/resources"
)

func saveNote(t *testing.T, j *Journal, agent, scope, text string) string {
	t.Helper()
	id, err := j.SaveNote(t.Context(), Note{Agent: agent, Scope: scope, Run: "first", Text: text, SavedAt: time.Now()})
	check(t, err)
	return id
}

func wantNotes(t *testing.T, j *Journal, f NoteFilter, want string) {
	t.Helper()
	var texts []string
	for _, note := range must(j.Notes(t.Context(), f)) {
		texts = append(texts, note.Text)
	}
	if got := strings.Join(texts, ", "); got != want {
		t.Errorf("%+v selects %q, want %q", f, got, want)
	}
}

func testNoteScopes(t *testing.T, open func() *Journal) {
	j, other := open(), open()
	private := saveNote(t, j, "a", resources.MemoryOfAgent, "a's own")
	shared := saveNote(t, j, "a", resources.MemoryOfProject, "for all ?1 'é'")
	saveNote(t, j, "b", resources.MemoryOfAgent, "b's own")
	wantNotes(t, other, NoteFilter{}, "b's own, for all ?1 'é', a's own")
	wantNotes(t, other, NoteFilter{Agent: "b"}, "b's own")
	wantNotes(t, other, NoteFilter{Agent: "b", Shared: true}, "b's own, for all ?1 'é'")

	for id, f := range map[string]NoteFilter{private: {Agent: "b", Shared: true}, shared: {Agent: "b"}} {
		if err := other.DeleteNote(t.Context(), f, id); resources.CodeOf(err) != resources.CodeNotFound {
			t.Errorf("%+v deleted a note that it does not select: %v", f, err)
		}
	}
	check(t, other.DeleteNote(t.Context(), NoteFilter{Agent: "b", Shared: true}, shared))
	if again := saveNote(t, j, "a", resources.MemoryOfAgent, "a's own"); again != private {
		t.Errorf("the same note has the ids %s and %s", private, again)
	}
	wantNotes(t, j, NoteFilter{}, "a's own, b's own")
}

func testNoteExpiry(t *testing.T, open func() *Journal) {
	j, now := open(), time.Now()
	expired := must(j.SaveNote(t.Context(), Note{Agent: "a", Text: "expired", SavedAt: now, ExpiresAt: now.Add(-time.Second)}))
	must(j.SaveNote(t.Context(), Note{Agent: "a", Text: "new", SavedAt: now, ExpiresAt: now.Add(time.Hour)}))
	must(j.SaveNote(t.Context(), Note{Agent: "a", Text: "old", SavedAt: now.Add(-2 * time.Hour)}))
	must(j.SaveNote(t.Context(), Note{Agent: "b", Text: "another's", SavedAt: now.Add(-3 * time.Hour)}))
	wantNotes(t, j, NoteFilter{}, "new, old, another's")

	check(t, j.ExpireNotes(t.Context(), "a", now.Add(-time.Hour)))
	wantNotes(t, j, NoteFilter{}, "new, another's")
	if _, err := j.FindNote(t.Context(), expired); resources.CodeOf(err) != resources.CodeNotFound {
		t.Errorf("the expired note is only hidden: %v", err)
	}
}

func testNoteLimit(t *testing.T, open func() *Journal) {
	j := open()
	saveNote(t, j, "a", resources.MemoryOfAgent, "kept")
	check(t, j.driver.transact(t.Context(), write, func(tx tx) error {
		var rows []string
		for i := range MaxNotes - 1 {
			rows = append(rows, fmt.Sprintf("('%d', 'a', 'agent', '', 0, %d, 'filler')", i, int64(never)))
		}
		_, err := tx.exec(`INSERT INTO notes VALUES ` + strings.Join(rows, ","))
		return err
	}))
	if _, err := j.SaveNote(t.Context(), Note{Agent: "a", Text: "one more"}); resources.CodeOf(err) != resources.CodeTooLarge {
		t.Errorf("a full memory took another note: %v", err)
	}
	saveNote(t, j, "a", resources.MemoryOfAgent, "kept")
	saveNote(t, j, "b", resources.MemoryOfAgent, "one more")
}

func TestDeletedNoteLeavesTheFiles(t *testing.T) {
	path := filepath.Join(t.TempDir(), "runs.db")
	j := must(OpenSQLite(t.Context(), path))
	defer j.Close()
	isOnDisk := func() bool {
		database, _ := os.ReadFile(path)
		log, _ := os.ReadFile(path + "-wal")
		return bytes.Contains(append(database, log...), []byte("quokka"))
	}
	id := saveNote(t, j, "a", resources.MemoryOfAgent, strings.Repeat("quokka ", 200))
	for i := range 20 {
		saveNote(t, j, "a", resources.MemoryOfAgent, strings.Repeat(fmt.Sprint(i, " "), 300))
	}
	if !isOnDisk() {
		t.Fatal("the note was never in the files")
	}
	check(t, j.DeleteNote(t.Context(), NoteFilter{}, id))
	if isOnDisk() {
		t.Error("the deleted note is still in the files")
	}
}
