package index_test

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode"
)

const createTable = "CREATE VIRTUAL TABLE docs USING fts5(path UNINDEXED, body, tokenize='porter unicode61');"

// fts5 is the baseline: the C SQLite's full-text search, through its command.
type fts5 struct {
	b   *testing.B
	db  string
	cpu time.Duration // of the last run
}

func newFTS5(b *testing.B) *fts5 {
	if _, err := exec.LookPath("sqlite3"); err != nil {
		b.Skip("the FTS5 baseline needs the sqlite3 command")
	}
	return &fts5{b: b, db: filepath.Join(b.TempDir(), "fts5.db")}
}

func (f *fts5) run(script string) string {
	cmd := exec.Command("sqlite3", "-bail", f.db)
	cmd.Stdin = strings.NewReader(script)
	out, err := cmd.CombinedOutput()
	if err != nil {
		f.b.Fatalf("sqlite3: %v: %.500s", err, out)
	}
	f.cpu = cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	return strings.ReplaceAll(string(out), "\r", "")
}

// queryTime returns the processor time of a warm query, as SQLite itself measures it.
func (f *fts5) queryTime(query string, limit int) time.Duration {
	const repeats = 5 // in one timed line, since the timer is coarse
	statement := selectTop(query, limit) + ";"
	out := f.run(statement + "\n.timer on\n" + strings.Repeat(statement, repeats) + "\n")
	timing := strings.Fields(out[strings.LastIndex(out, "Run Time:"):]) // Run Time: real R user U sys S
	var seconds float64
	for _, field := range []string{timing[5], timing[7]} {
		s, err := strconv.ParseFloat(field, 64)
		must(f.b, err)
		seconds += s
	}
	return time.Duration(seconds * float64(time.Second) / repeats)
}

func selectTop(query string, limit int) string {
	words := strings.FieldsFunc(query, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	return fmt.Sprintf(`SELECT path FROM docs WHERE docs MATCH '"%s"' ORDER BY bm25(docs) LIMIT %d`, strings.Join(words, `" OR "`), limit)
}

func quote(s string) string { return "'" + strings.ReplaceAll(s, "'", "''") + "'" }
