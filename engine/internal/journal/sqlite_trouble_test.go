package journal

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"zombiezen.com/go/sqlite/sqlitex"

	"github.com/agt/agt/engine/internal/policy"
	"github.com/agt/agt/resources"
)

// filledJournal returns a journal of 5 MB, its file, and its runs from the oldest.
func filledJournal(t *testing.T) (j *Journal, path string, ids []string) {
	path = filepath.Join(t.TempDir(), "a #b 100%", "journal")
	j = must(OpenSQLite(t.Context(), path))
	t.Cleanup(func() { j.Close() })
	for range 50 {
		owner, _, err := j.Create(t.Context(), Request{Input: strings.Repeat("x", 100_000)})
		if err != nil {
			t.Fatal(err)
		}
		owner.Release()
		ids = append(ids, owner.ID)
	}
	return j, path, ids
}

func wantCause(t *testing.T, err error, cause string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), cause) || resources.HintOf(err) == "" {
		t.Errorf("got %v, want %q and a hint", err, cause)
	}
}

func TestShrinkGivesSpaceBack(t *testing.T) {
	for _, released := range []bool{false, true} {
		j, path, ids := filledJournal(t)
		if d := j.driver.(*sqliteDriver); released {
			if d.pragma("auto_vacuum = NONE") != nil || sqlitex.ExecuteTransient(d.conn, "VACUUM", nil) != nil {
				t.Fatal("cannot make a file as the release did")
			}
		}
		for _, id := range ids[1:] {
			if err := j.Delete(t.Context(), id); err != nil {
				t.Fatal(err)
			}
		}
		if err := j.Shrink(t.Context()); err != nil {
			t.Fatal(err)
		}
		if size := must(os.Stat(path)).Size() + must(os.Stat(path+"-wal")).Size(); size > 300_000 {
			t.Errorf("%d bytes are left", size)
		}
		must(j.Events(t.Context(), ids[0]))
	}
}

func TestAJournalThatIsCutShortIsReadAndNotWritten(t *testing.T) {
	j, path, ids := filledJournal(t)
	j.Close()
	if err := os.Truncate(path, 3_000_000); err != nil {
		t.Fatal(err)
	}
	j = must(OpenSQLite(t.Context(), path))
	defer j.Close()
	must(j.Events(t.Context(), ids[0]))
	_, err := j.Events(t.Context(), ids[len(ids)-1])
	wantCause(t, err, "damaged or cut short")
	_, _, err = j.Enqueue(t.Context(), Request{}, policy.Grants{})
	wantCause(t, err, "damaged or cut short")
	if size := must(os.Stat(path)).Size(); size != 3_000_000 {
		t.Errorf("the file was changed to %d bytes", size)
	}
}

func TestAnOlderJournalThatCannotBeWrittenIsReadWhole(t *testing.T) {
	j := must(OpenSQLite(t.Context(), filepath.Join(t.TempDir(), "journal")))
	defer j.Close()
	owner := create(t, j)
	check(t, owner.Append(t.Context(), turnOf("a", nil)))
	owner.Release()
	d := j.driver.(*sqliteDriver)
	const toFirstFormat = `DROP TABLE turns; DROP TABLE notes; DROP TABLE follow_ups; DROP TABLE texts; DROP TABLE text_uses;
		DELETE FROM journal_versions WHERE version > 1;`
	check(t, sqlitex.ExecuteScript(d.conn, toFirstFormat, nil))
	// File modes would not stop root.
	d.disconnect()
	check(t, d.openForReading())

	check(t, d.migrateInMemory())
	wantUsage(t, j, time.Time{}, ByAgent, UsageRow{Key: "scribe", Runs: 1, InputTokens: 10, OutputTokens: 2, UnpricedTurns: 1})
	if version := must(formatOf(d)); version != 1 {
		t.Errorf("the file now has format %d", version)
	}
}

func TestAFileThatIsNoJournal(t *testing.T) {
	path := filepath.Join(t.TempDir(), "journal")
	if err := os.WriteFile(path, []byte(strings.Repeat("text\n", 1000)), 0o600); err != nil {
		t.Fatal(err)
	}
	_, err := OpenSQLite(t.Context(), path)
	wantCause(t, err, "damaged")
}

func TestSyncsReachTheDrive(t *testing.T) {
	j := must(OpenSQLite(t.Context(), filepath.Join(t.TempDir(), "journal")))
	defer j.Close()
	var on int64
	if err := j.driver.(*sqliteDriver).query(`PRAGMA fullfsync`, nil, []any{&on}, nil); err != nil || on != 1 {
		t.Errorf("fullfsync is %d, %v", on, err)
	}
}

func TestTheNewestRunComesFirstAfterTheClockWentBack(t *testing.T) {
	j, _, ids := filledJournal(t)
	must(j.driver.(*sqliteDriver).exec(`UPDATE runs SET created = ?2 WHERE id = ?1`, ids[0], time.Now().AddDate(1, 0, 0).UnixMicro()))
	id, _, err := j.Enqueue(t.Context(), Request{}, policy.Grants{})
	if newest := must(j.List(t.Context(), Filter{Limit: 1})); err != nil || newest[0].ID != id {
		t.Errorf("got %v, %v", newest, err)
	}
}
