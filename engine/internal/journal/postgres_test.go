package journal

import (
	"context"
	"errors"
	"os"
	"strings"
	"testing"
	"time"
)

// newPostgres makes an empty project, which it drops after the test.
func newPostgres(t testing.TB) func() *Journal {
	url, project := os.Getenv("AGT_TEST_POSTGRES"), "Test-"+newID()
	if url == "" {
		t.Skip("needs PostgreSQL: export AGT_TEST_POSTGRES=$(.ci/postgres start)")
	}
	t.Cleanup(func() {
		j := must(OpenPostgres(context.Background(), url, project))
		defer j.Close()
		pool, schema := j.Postgres()
		must(pool.Exec(context.Background(), `DROP SCHEMA `+schema+` CASCADE`))
	})
	return func() *Journal {
		j := must(OpenPostgres(t.Context(), url, project))
		t.Cleanup(func() { j.Close() })
		return j
	}
}

func TestPostgres(t *testing.T) {
	testContract(t, func(t *testing.T) func() *Journal { return newPostgres(t) })
}

func TestPostgresKeepsProjectsApart(t *testing.T) {
	one, other := newPostgres(t)(), newPostgres(t)()
	create(t, one).Release()
	if runs := must(other.List(t.Context(), Filter{})); len(runs) != 0 {
		t.Errorf("another project sees %v", runs)
	}
}

func awaitOwned(t *testing.T, j *Journal, id string, want bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); must(j.Owned(t.Context(), id)) != want; time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("owned is still %v", !want)
		}
	}
}

func TestPostgresOwnerThatLostItsSessionIsFenced(t *testing.T) {
	open := newPostgres(t)
	former, other := create(t, open()), open()
	former.journal.driver.(*postgresDriver).locks.close()
	awaitOwned(t, other, former.ID, false)
	owner, _, err := other.Claim(t.Context(), former.ID)
	check(t, err)
	defer owner.Release()
	if err := former.Append(t.Context(), Event{Type: EventCallStarted, SideEffects: true}); !errors.Is(err, ErrLost) {
		t.Errorf("append by the former owner: %v", err)
	}
	former.Release()
	if !must(other.Owned(t.Context(), owner.ID)) {
		t.Error("the former owner released its successor's lock")
	}
}

func TestPostgresOwnerSurvivesCutConnections(t *testing.T) {
	open := newPostgres(t)
	owner, other := create(t, open()), open()
	defer owner.Release()
	d := owner.journal.driver.(*postgresDriver)
	var pids []uint32
	for _, conn := range d.pool.AcquireAllIdle(t.Context()) {
		pids = append(pids, conn.Conn().PgConn().PID())
		conn.Release()
	}
	pool, _ := other.Postgres()
	cut := must(pool.Exec(t.Context(), `SELECT pg_terminate_backend(pid, 30000) FROM pg_stat_activity WHERE pid = ANY($1)
		OR pid IN (SELECT pid FROM pg_locks WHERE locktype = 'advisory' AND (classid::bigint << 32 | objid::bigint) = $2)`, pids, d.locks.holder))
	if cut.RowsAffected() < 2 {
		t.Fatalf("cut %d connections", cut.RowsAffected())
	}
	check(t, owner.Append(t.Context(), turn("a")))
	awaitOwned(t, other, owner.ID, true)
	if run := load(t, other, owner.ID); run.Turns != 1 {
		t.Errorf("turns = %d", run.Turns)
	}
}

func TestSchemaNamesDiffer(t *testing.T) {
	seen, long := map[string]string{}, strings.Repeat("x", 70)
	for _, project := range []string{"a_b", "a-b", "A_B", `a";b`, long + "1", long + "2"} {
		name := schemaName(project)
		if seen[name] != "" || len(name) > 45 || strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789_") != "" {
			t.Errorf("%q gives %q, as does %q", project, name, seen[name])
		}
		seen[name] = project
	}
}

func TestBrokenURLIsNotQuoted(t *testing.T) {
	if _, err := OpenPostgres(t.Context(), "postgres://user:hunter2/@127.0.0.1:x/db", "p"); err == nil || strings.Contains(err.Error(), "hunter2") {
		t.Error(err)
	}
}
